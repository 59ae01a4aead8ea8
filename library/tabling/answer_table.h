// The tables of lib_tabling: the set of answers of each call, up to the names of variables.
#pragma once

#include <absl/container/node_hash_map.h>

#include "ir/analysis/facts.h"
#include "library/tabling/answer_rows.h"
#include "library/tabling/read_log.h"

namespace mj {

struct Tables;

struct AnswerTable {
  enum class State : uint8_t {
    kUnevaluated,
    kIncomplete,
    kWanted,  // Incomplete, and about to be evaluated again.
    kComplete,
    kBehind,  // It was complete, until an atom was added that it may need.
  };
  // What only a table that takes part in a negation has.
  struct Estimates {
    // Until it is complete, the answers of the round before. Then, those that are undefined.
    AnswerRows other;
    bool is_optimistic = true;
    Term cycle = kNil;  // Some of the calls that the undefined answers rest on.
  };
  struct Reader {
    AnswerTable* table;
    ReadLog::ReadId read;
  };

  bool IsIncomplete() const { return state == State::kIncomplete || state == State::kWanted; }
  bool IsStale() const { return must_repeat || reads.IsStale(); }
  size_t OtherCount() const { return estimates != nullptr ? estimates->other.size() : 0; }
  Estimates& NeedEstimates();
  // Returns false if it has that answer.
  bool Insert(Machine& m, AnswerRows::Row answer);
  void KeepOnlyAnswers();
  // Forgets all that has been worked out.
  void Reset();
  void Trace(Marker& marker) const;

  Tables* owner = nullptr;  // Null for the atoms that match a pattern.
  Term arguments = kNil;    // A template.
  State state = State::kUnevaluated;
  bool must_repeat = false;  // A new round has begun.
  size_t position = 0;       // Among the incomplete tables.
  AnswerRows answers;        // Each is a result, and then a value for each of the call's variables.
  // Once it is complete, it has these two only if its owner is maintained.
  ReadLog reads;
  absl::InlinedVector<Reader, 1> readers;  // Those whose logs are to hear of it.
  std::unique_ptr<Estimates> estimates;
};

// Those of one function.
struct Tables {
  Function* function = nullptr;
  ir::Facts facts;
  absl::node_hash_map<Term, AnswerTable> by_key;
  size_t answers = 0;
  size_t incomplete = 0;
  bool outdated = false;
  bool replays = false;  // Its body makes the same reads each time, and each answer counts alone.
  bool guarded = false;  // Only running it shows whether it has an effect.
  bool is_maintained = false;  // See maintenance.h.
  uint32_t pause = 0;          // How many changes it last had to wait to be maintained again.
  uint32_t pause_left = 0;
  uint64_t stamp = 0;          // Of all that it reads.
  uint64_t program_stamp = 0;  // Of the part of that which is not atoms.
  uint64_t checked_in = 0;     // The outermost call in which that was last compared.
  int64_t calls = 0;
  int64_t reuses = 0;
  int64_t invalidations = 0;
};

}  // namespace mj
