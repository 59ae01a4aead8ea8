// What one table's body has read of tables that are still growing, for semi-naive evaluation.
//
// Reads nest: each happens under an answer of the one that was open, or at the top. A body that
// runs again meets the same reads in the same places. So each is given only its new answers, and
// those old ones under which some other read has new answers.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <vector>

#include "runtime/terms/term.h"

namespace mj {

struct AnswerTable;

class ReadLog {
 public:
  using ReadId = uint32_t;

  // Before the body runs. Unless it `replays`, it is given all the answers again.
  void Begin(bool replays);
  // A read that `must_finish` loses answers if it is cut.
  ReadId Open(AnswerTable& table, bool must_finish);
  size_t size() const { return reads_.size(); }
  AnswerTable& TableOf(ReadId id) const { return *reads_[id].table; }
  // The position of its next answer. After the last, the read is closed.
  std::optional<uint32_t> Next(ReadId id);

  // While it keeps places, it looks for news only at the reads that have been flagged.
  bool keeps_places() const { return keeps_places_; }
  void Flag(ReadId id);
  std::span<const ReadId> flagged() const { return flagged_; }
  void ClearFlags();

  bool HasUnfinished() const { return unfinished_ != 0; }
  // Has a table grown since a read came to its end?
  bool IsStale() const;
  // The reads of such tables give no more.
  void Forget(absl::FunctionRef<bool(const AnswerTable&)> is_lost);

 private:
  static constexpr ReadId kTop = UINT32_MAX;
  struct Read {
    bool HasNews() const;

    AnswerTable* table;  // Null if it is forgotten.
    ReadId outer;
    uint32_t outer_answer;
    bool must_finish;
    bool has_ended = false;
    bool is_flagged = false;
    uint32_t seen = 0;
    std::vector<uint32_t> due;  // Old answers to be given again, the last first.
    // While it is open.
    uint32_t answer = 0;
    uint32_t inner_reads = 0;  // Under that answer.
  };

  std::vector<Read> reads_;  // Each comes after its outer one.
  std::vector<ReadId> flagged_;
  // By the outer read, its answer, and how many reads there were before under that.
  absl::flat_hash_map<std::array<uint32_t, 3>, ReadId> places_;
  bool keeps_places_ = false;
  ReadId innermost_ = kTop;
  uint32_t top_reads_ = 0;
  size_t unfinished_ = 0;
};

}  // namespace mj
