// Keeps a walk linear in the distinct parts of a term, however often they are shared.
//
// Forty nested (P $a $a) are 120 cells, but a tree of 2^40 leaves. Noting every cell in a hash
// table would make the usual, unshared term ten times slower to walk. So a walk alternates, as in
// Adams and Dybvig's equality test: it takes a thousand steps unchecked, and then checks each step
// until it has noted a few parts that it had not noted before. There are only so many distinct
// parts, which bounds the number of rounds. The same argument ends a walk round a cycle.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <variant>

namespace mj {

enum class Meeting : uint8_t {
  kUnchecked,
  kFirst,  // It has been noted now.
  kAgain,  // It was noted before, so the walk can pass over it.
};

template <class Part, class Result = std::monostate>
class SharedParts {
 public:
  // To be called for each compound part, before the walk enters it.
  Meeting Meet(const Part& part) { return --steps_ >= 0 ? Meeting::kUnchecked : Check(part); }

  // For a walk that makes something of each part. It gives the result of each kFirst part.
  void SetResult(const Part& part, Result result) { noted_->at(part) = result; }
  bool HasResult(const Part& part) const { return noted_->at(part).has_value(); }
  Result ResultOf(const Part& part) const { return *noted_->at(part); }

 private:
  static constexpr int kUncheckedSteps = 1024;
  static constexpr size_t kNotesPerRound = 32;
  using Noted = absl::flat_hash_map<Part, std::optional<Result>>;

  [[gnu::noinline]] Meeting Check(const Part& part) {
    if (noted_ == nullptr) noted_ = std::make_unique<Noted>();
    steps_ = 0;
    if (!noted_->try_emplace(part).second) return Meeting::kAgain;
    if (noted_->size() % kNotesPerRound == 0) steps_ = kUncheckedSteps;
    return Meeting::kFirst;
  }

  int steps_ = kUncheckedSteps;
  std::unique_ptr<Noted> noted_;
};

}  // namespace mj
