// Answers of a conjunction. Each is a row of each pattern, and nested loops would give them in the
// order of those numbers.
#pragma once

#include <span>
#include <vector>

#include "runtime/spaces/join_access.h"

namespace mj {

class JoinAnswers {
 public:
  explicit JoinAnswers(std::span<const JoinPattern> patterns) : patterns_(patterns) {}

  size_t size() const { return rows_.size() / patterns_.size(); }
  size_t bytes() const { return rows_.capacity() * sizeof(uint32_t); }

  void Clear() { rows_.clear(); }
  // Each row is an integer term.
  void Add(const Term* rows) {
    for (size_t i = 0; i < patterns_.size(); ++i) rows_.push_back(IntValue(rows[i]));
  }
  void Sort();

  // Once sorted. Finds the first answer that starts with `rows`, or with a greater last one, and
  // returns that last one, or kNoRow. `rows` must not go back from one call to the next.
  uint32_t NextAfter(std::span<const uint32_t> rows);

 private:
  std::span<const JoinPattern> patterns_;
  std::vector<uint32_t> rows_;  // Of one answer after another.
  size_t passed_ = 0;           // How many of those lie before the last one that was asked for.
};

}  // namespace mj
