// Finds the answers of a conjunction of patterns over ground rows, in whatever order is cheapest.
//
// It starts from the pattern that seems to have the fewest rows: the root. From then on each
// partial answer takes the pattern that has the fewest rows for its values. So a constant is used
// wherever it was written, a product is never formed while some pattern connects its sides, and a
// cycle is closed from its smaller end.
//
// Partial answers that have the same patterns left wait in one stage, and move on in batches, so
// that their cache misses overlap. If the root is the first pattern, the answers come in
// instalments, each for some of its rows. The search can be paused after any batch.
#pragma once

#include <map>

#include "runtime/spaces/join_answers.h"

namespace mj {

class JoinSearch {
 public:
  explicit JoinSearch(std::vector<JoinPattern> patterns);
  JoinSearch(const JoinSearch&) = delete;
  JoinSearch& operator=(const JoinSearch&) = delete;
  ~JoinSearch() = default;

  // Work is counted in steps, of which trying one row is one.
  static int64_t StepsToScan(uint32_t rows) { return rows / kRowsScannedPerStep; }

  const std::vector<JoinPattern>& patterns() const { return patterns_; }
  // Works for about that long, on the answers from this row of the first pattern on.
  void Continue(uint32_t first_row, int64_t steps);
  // Does it have all the answers that start with this row?
  bool Covers(uint32_t first_row) const { return is_sorted_ && first_row < end_; }
  // Has it finished an instalment that ends before this row?
  bool EndsBefore(uint32_t first_row) const { return is_sorted_ && first_row >= end_; }
  int64_t steps_of_instalment() const { return steps_of_instalment_; }
  size_t answers_held() const { return answers_.size(); }
  // For rows that it covers; see JoinAnswers::NextAfter(). The first pattern may go on to a row
  // that fits it, but is not covered yet.
  uint32_t NextUseful(std::span<const uint32_t> rows) {
    const uint32_t row = answers_.NextAfter(rows);
    return row == kNoRow && rows.size() == 1 ? end_ : row;
  }

  // How a pattern is read, after those before it.
  struct Reading {
    uint32_t pattern;
    uint64_t rows;  // That it tries each time, on average.
  };
  // Searches for a moment, and gives the order that it took most often.
  std::vector<Reading> Sample();

  void Trace(Marker& marker) const;
  size_t bytes() const;

 private:
  static constexpr uint32_t kRowsScannedPerStep = 8;

  struct Stage;
  // One way out of a stage.
  struct Way {
    JoinAccess access;
    uint32_t pattern;
    PatternSet rest;  // Those still to be read after it.
    uint32_t end;     // Later rows are newer than the search.
    bool is_ready = false;
    Index* index = nullptr;
    Stage* next = nullptr;
    // The first way of that, if its index refuses most rows, and what the row adds to the hash.
    const Way* filter = nullptr;
    std::vector<JoinAccess::Weight> weights;
    uint64_t uses = 0;
    uint64_t rows = 0;       // In all of those.
    uint64_t dead_ends = 0;  // Uses that found no row.

    uint32_t After(uint32_t row) const { return index != nullptr ? index->After(row) : row + 1; }
  };
  // The rows that one partial answer has yet to try.
  struct Walk {
    const Term* partial;
    Way* way;
    uint32_t row;
    uint32_t length;
    uint64_t hash;  // For the way's filter, while the row's columns are kNone.
  };
  // A partial answer is a value or kNone for each variable, and then a row for each pattern.
  struct Stage {
    std::vector<Way> ways;
    std::vector<Term> waiting;  // With room for more.
    size_t count = 0;           // Of the partial answers there.
    std::vector<Term> batch;
    std::vector<Walk> walks;  // For that batch.
  };
  struct FewestFirst {
    bool operator()(PatternSet a, PatternSet b) const {
      return std::pair(std::popcount(a), a) < std::pair(std::popcount(b), b);
    }
  };

  Stage& StageFor(PatternSet rest);
  void ChooseRoot();
  void BeginInstalment(uint32_t first_row);
  void Step();
  void FeedRoot();
  // `is_last` if the stage will get no more.
  void Choose(Stage& stage, bool is_last);
  void Probe(Way& way, std::span<Walk* const> walks);
  // Returns false if it must first earn the steps.
  bool Prepare(Way& way, const Stage* last_of);
  bool Afford(int64_t steps);
  void Connect(Way& way);
  void Follow(Stage& stage);
  void Extend(const Term* partial, Way& way, uint32_t row);

  std::vector<JoinPattern> patterns_;
  size_t variables_ = 0;
  size_t width_ = 0;  // Of a partial answer.
  std::map<PatternSet, Stage, FewestFirst> stages_;
  std::vector<Term> no_values_;

  Way* root_ = nullptr;
  uint32_t root_row_ = 0;  // The next to be tried.
  size_t roots_per_instalment_ = SIZE_MAX;
  size_t roots_left_ = 0;
  bool is_fed_ = false;     // All the root's rows of this instalment are under way.
  bool is_sorted_ = false;  // It is finished.
  uint32_t end_ = kNoRow;   // The root's first row that fits, after those.
  JoinAnswers answers_;

  int64_t credit_ = 0;
  int64_t owed_ = 0;  // Before it can go on.
  int64_t steps_of_instalment_ = 0;
};

}  // namespace mj
