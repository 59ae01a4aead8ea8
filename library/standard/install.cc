#include "library/standard/install.h"

#include "runtime/builtins/natives.h"
#include "runtime/builtins/sorting.h"

namespace mj {
namespace {

// (sort KEY ORDER LIST), which PeTTa programs have from Prolog. Key 0 is the whole element, 1 its
// head and 2 its tail.
Outcome SortByKey(Machine& m, int64_t key, std::string_view order, std::vector<Term> items) {
  if (key < 0 || key > 2) return RaiseDomainError(m, "key", Int(key), "needs the key 0, 1 or 2");
  if (order != "@<" && order != "@=<" && order != "@>" && order != "@>=") {
    return RaiseDomainError(m, "order", Word(m, order), "needs the order @<, @=<, @> or @>=");
  }
  for (const Term item : items) {
    if (key != 0 && !IsCons(item)) return RaiseTypeError(m, "compound", item);
  }
  const auto compare = [&](Term a, Term b) {
    return key == 0   ? Compare(m, a, b)
           : key == 1 ? Compare(m, Head(a), Head(b))
                      : Compare(m, Tail(a), Tail(b));
  };
  const bool descends = order[1] == '>';
  StableSort(items,
             [&](Term a, Term b) { return descends ? compare(a, b) > 0 : compare(a, b) < 0; });
  if (order.find('=') == std::string_view::npos) {
    const auto same = [&](Term a, Term b) { return compare(a, b) == 0; };
    items.erase(std::unique(items.begin(), items.end(), same), items.end());
  }
  return m.List(items);
}

}  // namespace

void InstallStandard(Seams& seams) {
  Program& program = seams.program;
  AddNative<SortByKey>(program, {.spelling = "sort"});
  seams.frontend.importer.always_shipped.emplace_back("lib_import");
  seams.frontend.importer.always_shipped.emplace_back("lib_spaces");
}

}  // namespace mj
