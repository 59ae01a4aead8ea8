// The integers that a variable may still be, as ranges in ascending order.
//
// The largest small integer stands for all from there on, and its negative for all below.
#pragma once

#include <absl/container/inlined_vector.h>

#include "runtime/machine/machine.h"

namespace mj {

class Domain {
 public:
  using Bound = __int128;
  static constexpr Bound kNoBound = Bound{1} << 125;
  static constexpr int64_t kEnd = kMaxInt;
  static bool IsExact(Bound value) { return -kEnd < value && value < kEnd; }

  static Domain Between(Bound low, Bound high);
  static Domain All() { return Between(-kNoBound, kNoBound); }
  static Domain Only(Term integer);
  // (LOW HIGH LOW HIGH...)
  static Domain Read(Term list);
  Term Write(Machine& m) const;

  bool operator==(const Domain&) const = default;
  bool empty() const { return ranges_.empty(); }
  // These need a domain that is not empty.
  Bound low() const { return ranges_.front().low == -kEnd ? -kNoBound : ranges_.front().low; }
  Bound high() const { return ranges_.back().high == kEnd ? kNoBound : ranges_.back().high; }
  bool is_finite() const { return IsExact(low()) && IsExact(high()); }
  int64_t size() const;

  Domain Intersection(const Domain& other) const;
  Domain Complement() const;
  // Each value times `sign`, which is 1 or -1, plus `offset`.
  Domain Moved(int sign, Bound offset) const;

 private:
  struct Range {
    bool operator==(const Range&) const = default;
    int64_t low;
    int64_t high;
  };

  void Append(Bound low, Bound high);

  absl::InlinedVector<Range, 16> ranges_;
};

}  // namespace mj
