// Which parts of a row an index is keyed on, and choosing those for a pattern.
#pragma once

#include <absl/container/inlined_vector.h>

#include "runtime/machine/machine.h"
#include "runtime/terms/lists.h"

namespace mj {

// A walk over the columns of a row. In (binds (protein P1) $other) the keys are `binds`, `protein`
// and `P1`, and the steps are: key, enter, key, key, leave.
class KeyShape {
 public:
  static constexpr size_t kMostKeys = 64;

  bool operator==(const KeyShape&) const = default;

  void Key() { steps_.push_back(Step::kKey); }
  void Skip() { steps_.push_back(Step::kSkip); }
  void Enter() { steps_.push_back(Step::kEnter); }
  void Leave();
  // After the last column.
  void Finish();

  size_t size() const { return steps_.size(); }
  // One bit for each column that is a key, or zero if some key lies deeper.
  uint64_t Columns() const;
  // Appends the keys of a row. One that a variable covers is open. False if the row has another
  // shape.
  bool KeysOf(const Term* columns, Terms& keys) const;

 private:
  enum class Step : uint8_t { kKey, kSkip, kEnter, kLeave };

  absl::InlinedVector<Step, 23> steps_;
};

// The ground parts of a pattern, as the keys of an index.
struct Probe {
  // How far to look. The fewer keys, the more patterns share an index.
  struct Reach {
    size_t keys;
    int depth;
    bool splits;  // A ground expression gives a key for each part, for rows that fix only some.
    // So does a pair on the heap, such as (gene $id), to save looking it up in a large store.
    bool splits_pairs = false;
  };

  // Columns that are ground are replaced by their stored twins.
  Probe(Machine& m, std::span<Term> columns, Reach reach);

  KeyShape shape;
  Terms keys;
  bool is_absent = false;   // Some part is stored nowhere, so only a row with variables can match.
  bool is_flat = true;      // Each column is ground, or an output.
  bool is_partial = false;  // A longer reach might find more keys.
  bool needs_lock = false;  // A machine that only reads could not look some part up.

 private:
  // Returns the stored twin, or kNone.
  Term Add(Term part, int depth);
  Term AddSlowly(Term part, int depth);
  Term StoredTwin(Term part);
  bool HasRoom() const;

  Machine& m_;
  Reach reach_;
};

}  // namespace mj
