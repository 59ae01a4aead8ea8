#include "runtime/spaces/layout.h"

#include "runtime/machine/shared_state.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

constexpr size_t kMostElements = 32;
constexpr int kMostDepth = 3;
// Rows may share a long expression, and should not each get a copy.
constexpr size_t kMostExtraFields = 6;
static_assert(kMostElements + kMostExtraFields < kMostFields);

// Most nested places are like (gene 0), and have quick paths.
bool IsPair(Term place) {
  return IsCons(place) && IsSymbol(Head(place)) && Head(Tail(place)) == kField &&
         Tail(Tail(place)) == kNil;
}

bool HaveOneHead(std::span<const Term> a, std::span<const Term> b) {
  return IsSymbol(a[0]) && a[0] == b[0];
}

Term CommonPlace(Store& store, std::span<const Term> a, std::span<const Term> b, int depth,
                 size_t& spare_fields) {
  Terms places;
  if (HaveOneHead(a, b)) places.push_back(a[0]);
  for (size_t i = places.size(); i < a.size(); ++i) {
    const bool may_enter = depth < kMostDepth && IsCons(a[i]) && IsCons(b[i]);
    const Terms x = may_enter ? PartsOf(a[i]) : Terms();
    const Terms y = may_enter ? PartsOf(b[i]) : Terms();
    const bool is_alike = x.size() >= 2 && x.size() == y.size();
    const size_t extra_fields = is_alike ? x.size() - (HaveOneHead(x, y) ? 2 : 1) : SIZE_MAX;
    if (extra_fields > spare_fields) {
      places.push_back(kField);
      continue;
    }
    spare_fields -= extra_fields;
    places.push_back(CommonPlace(store, x, y, depth + 1, spare_fields));
  }
  return store.List(places);
}

// Walks a term along a place of a layout. False if they differ, or `at_variable` says so.
template <class AtVariable>
bool Split(Term place, Term part, Term*& fields, AtVariable at_variable) {
  for (;; place = Tail(place), part = Tail(part)) {
    part = Deref(part);
    if (part == kNone || IsVariable(part)) return at_variable(place, part);
    if (place == kField) break;
    if (!IsCons(place) || !IsCons(part)) return place == part;
    if (IsSymbol(Head(place)) && Head(place) == Head(part)) continue;
    if (!Split(Head(place), Head(part), fields, at_variable)) return false;
  }
  *fields++ = part;
  return true;
}

template <class AtVariable>
[[gnu::always_inline]] inline bool SplitAll(Term layout, std::span<const Term> elements,
                                            Term*& fields, AtVariable at_variable) {
  for (const Term element : elements.subspan(1)) {
    layout = Tail(layout);
    const Term place = Head(layout);
    if (element == kNone) {
      at_variable(place, element);
    } else if (place == kField && !IsVariable(element)) {
      *fields++ = element;
    } else if (IsFlat(element, 2) && !IsOpen(element) && IsPair(place)) {
      if (Head(element) != Head(place)) return false;
      *fields++ = Head(Tail(element));
    } else if (!Split(place, element, fields, at_variable)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool MayHaveLayout(Term head, size_t length) {
  return IsSymbol(head) && head != sym::kEquals && head != sym::kColon && length >= 2 &&
         length <= kMostElements;
}

Term CommonLayout(Store& store, std::span<const Term> a, std::span<const Term> b) {
  size_t spare_fields = kMostExtraFields;
  return CommonPlace(store, a, b, 0, spare_fields);
}

bool IsLayout(Store& store, Term term) {
  const Terms places = PartsOf(term);
  return !places.empty() && MayHaveLayout(places[0], places.size()) &&
         CommonLayout(store, places, places) == term;
}

uint32_t CountFields(Term place) {
  uint32_t count = place == kField ? 1 : 0;
  for (; IsCons(place); place = Tail(place)) count += CountFields(Head(place));
  return count;
}

bool Pack(Term layout, std::span<const Term> elements, Term* row) {
  return SplitAll(layout, elements, row, [&row](Term place, Term variable) {
    if (place == kField) *row++ = variable;
    return place == kField;
  });
}

Terms Repack(Store& store, Term from, std::span<const Term> row, Term to) {
  if (from == to) return {row.begin(), row.end()};
  const Terms parts = from != kWhole ? PartsOf(from) : Terms(row.begin(), row.end());
  Terms fields = to != kWhole ? Terms(CountFields(to)) : parts;
  if (to != kWhole) Pack(to, parts, fields.data());
  if (from == kWhole) return fields;
  // So far each is a place of the old layout.
  for (const Term* next = row.data(); Term & field : fields) field = Unpack(store, field, next);
  return fields;
}

RowPattern::RowPattern(Term layout, std::span<const Term> elements) {
  Term* next = fields_.data();
  may_match = SplitAll(layout, elements, next, [&](Term place, Term variable) {
    *next = kNone;
    next =
        place == kField || IsPair(place) ? next + 1 : std::fill_n(next, CountFields(place), kNone);
    holes_.push_back(place);
    holes_.push_back(variable != kNone ? variable : kNil);
    needs_filling_ |= place != kField || variable != kNone;
    return true;
  });
  width_ = next - fields_.data();
}

bool FillHoles(Machine& m, Term holes) {
  const Term* fields = m.args;
  Term* out = m.args;
  for (; holes != kNil; holes = Tail(Tail(holes))) {
    const Term place = Head(holes);
    const auto element = [&](size_t i) { return i == 0 ? Head(place) : *fields++; };
    const Term value = place == kField ? *fields++
                       : IsPair(place) ? m.Flat(2, element)
                                       : Unpack(m, place, fields);
    const Term variable = Head(Tail(holes));
    if (variable == kNil) {
      *out++ = value;
    } else if (!Unify(m, variable, value)) {
      return false;
    }
  }
  if (out == m.args) *out = kTrue;
  return true;
}

}  // namespace mj
