#include "runtime/machine/domain.h"

#include "runtime/terms/lists.h"
#include "runtime/terms/numbers.h"

namespace mj {

void Domain::Append(Bound low, Bound high) {
  if (low > high) return;
  const auto clamp = [](Bound value) {
    return static_cast<int64_t>(std::clamp<Bound>(value, -kEnd, kEnd));
  };
  if (!empty() && clamp(low) <= ranges_.back().high + 1) {
    ranges_.back().high = clamp(high);
  } else {
    ranges_.push_back({clamp(low), clamp(high)});
  }
}

Domain Domain::Between(Bound low, Bound high) {
  Domain domain;
  domain.Append(low, high);
  return domain;
}

Domain Domain::Only(Term integer) {
  if (IsInt(integer)) return Between(IntValue(integer), IntValue(integer));
  return CompareNumbers(integer, Int(0)) > 0 ? Between(kEnd, kEnd) : Between(-kEnd, -kEnd);
}

Domain Domain::Read(Term list) {
  Domain domain;
  for (; list != kNil; list = Tail(Tail(list))) {
    domain.ranges_.push_back({IntValue(Head(list)), IntValue(Head(Tail(list)))});
  }
  return domain;
}

Term Domain::Write(Machine& m) const {
  absl::InlinedVector<Term, 32> ends;
  for (const auto [low, high] : ranges_) ends.insert(ends.end(), {Int(low), Int(high)});
  return m.List(ends);
}

int64_t Domain::size() const {
  int64_t size = 0;
  for (const auto [low, high] : ranges_) size += high - low + 1;
  return size;
}

Domain Domain::Intersection(const Domain& other) const {
  Domain both;
  for (auto a = ranges_.begin(), b = other.ranges_.begin();
       a != ranges_.end() && b != other.ranges_.end(); ++(a->high < b->high ? a : b)) {
    const Range common{std::max(a->low, b->low), std::min(a->high, b->high)};
    if (common.low <= common.high) both.ranges_.push_back(common);
  }
  return both;
}

Domain Domain::Complement() const {
  Domain rest;
  int64_t next = -kEnd;
  for (const auto [low, high] : ranges_) rest.Append(std::exchange(next, high + 1), low - 1);
  rest.Append(next, kEnd);
  return rest;
}

Domain Domain::Moved(int sign, Bound offset) const {
  Domain moved;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const Range range = ranges_[sign > 0 ? i : ranges_.size() - 1 - i];
    const Bound from = sign * (range.low == -kEnd ? -kNoBound : range.low);
    const Bound to = sign * (range.high == kEnd ? kNoBound : range.high);
    moved.Append(std::min(from, to) + offset, std::max(from, to) + offset);
  }
  return moved;
}

}  // namespace mj
