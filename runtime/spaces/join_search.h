// Finds every answer of a conjunction of patterns over ground rows, in whatever order is cheapest.
//
// Each step takes the pattern that has the fewest candidate rows, given the values so far. So a
// constant is used wherever it was written, a product is never formed while some pattern connects
// its sides, and a cycle is closed from its smaller end. The search can be paused at any row.
#pragma once

#include <absl/container/node_hash_map.h>

#include "runtime/spaces/table.h"

namespace mj {

class JoinSearch {
 public:
  static constexpr size_t kMostPatterns = 16;
  static constexpr size_t kMostVariables = 64;

  struct Pattern {
    Term space;  // Its name.
    Table* table;
    Terms columns;  // Templates, which share their slots with the other patterns.
  };

  JoinSearch(SharedState& shared, std::vector<Pattern> patterns);

  const std::vector<Pattern>& patterns() const { return patterns_; }
  // Does about `steps` more rows' worth of work.
  void Continue(int64_t steps);
  bool is_finished() const { return is_finished_; }
  // Once finished. An answer is a row of each pattern, and nested loops would give them in the
  // order of those numbers. This finds the first answer that starts with `rows`, or with a greater
  // last one, and returns that last one, or kNoRow. `rows` must not go back from one call to the
  // next.
  uint32_t NextUseful(std::span<const uint32_t> rows);

  // How a pattern is read, after those before it.
  struct Reading {
    uint32_t pattern;
    Terms keys;     // Of its index. It is scanned if there are none.
    uint64_t rows;  // That it tries each time, on average.
  };
  // Searches for a moment, and gives the order that it took most often.
  std::vector<Reading> Sample();

  void Trace(Marker& marker) const;
  size_t bytes() const { return answers_.bytes() + order_.size() * sizeof(Ranked); }

 private:
  using PatternSet = uint32_t;
  using VariableSet = uint64_t;

  // Where a row has the value of a key: a column, and then the place in each expression.
  struct KeySource {
    uint64_t factor;  // Of the key, in the hash.
    uint32_t column;
    absl::InlinedVector<uint32_t, 2> path;
  };
  // One pattern, as it can be read once some others have been.
  struct Access;
  using Choice = std::vector<Access>;
  struct Access {
    uint32_t pattern;
    VariableSet binds;
    PatternSet rest;  // Those still to be read after it.
    KeyShape shape;
    Terms keys;  // Constants and slots.
    Index* index = nullptr;
    bool is_ready = false;
    uint64_t uses = 0;
    uint64_t rows = 0;  // In all of those.
    Choice* next = nullptr;
    std::vector<KeySource> sources;  // Of the keys that it gives the first access of `next`.
  };
  struct Loop {
    Access* access;
    Table* table;
    Index* index;  // Null if its rows follow one another.
    uint32_t row;
    uint32_t end;
    bool is_long;
  };
  // The rows that a loop has yet to try before its `row`, last first.
  using Batch = absl::InlinedVector<uint32_t, 64>;
  struct Ranked {
    uint64_t first_rows;
    uint32_t answer;
  };

  Choice& ChoiceAmong(PatternSet patterns);
  static void AddKeys(Access& access, Term part, VariableSet bound);
  // Returns false if it must first earn the steps for an index.
  bool Choose(Choice& choice);
  bool Fits(Term part, Term value);
  void PrepareNext(Access& access);
  void Fill(Loop& loop, Batch& batch);
  void Step(const Loop& loop, uint32_t row);
  void SortAnswers();
  std::span<const uint32_t> RowsOf(Ranked ranked) const {
    return {&answers_[size_t{ranked.answer} * patterns_.size()], patterns_.size()};
  }

  SharedState& shared_;
  std::vector<Pattern> patterns_;
  std::vector<VariableSet> variables_;  // Of each pattern.
  absl::node_hash_map<PatternSet, Choice> choices_;

  int64_t credit_ = 0;
  int64_t steps_to_index_row_ = 2;
  Choice* due_ = nullptr;  // The choice to be made before the innermost loop goes on.
  std::vector<Loop> loops_;
  std::array<Batch, kMostPatterns> batches_;  // Of each loop.
  std::array<Term, kMostVariables> values_{};
  std::array<uint32_t, kMostPatterns> rows_{};

  bool is_finished_ = false;
  FlatArray<uint32_t> answers_;
  std::vector<Ranked> order_;
  size_t passed_ = 0;  // How much of that order lies before the last NextUseful().
};

}  // namespace mj
