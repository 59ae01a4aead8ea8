#include "library/standard/install.h"

#include "runtime/builtins/natives.h"
#include "runtime/builtins/sorting.h"
#include "runtime/machine/arithmetic.h"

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

// Adds the weights of the (WEIGHT VALUE) pairs whose values are `==`.
Outcome CollapseWeights(Machine& m, std::vector<Term> pairs) {
  const auto hash = [&m](Term t) { return HashTerm(m, t, HashBy::kIdentity); };
  const auto same = [&m](Term a, Term b) { return Identical(m, a, b); };
  absl::flat_hash_map<Term, size_t, decltype(hash), decltype(same)> places(0, hash, same);
  std::vector<std::array<Term, 2>> totals;
  for (const Term pair : pairs) {
    const Terms parts = PartsOf(pair);
    if (parts.size() != 2) return kFail;
    const auto [place, is_new] = places.try_emplace(parts[1], totals.size());
    if (is_new) totals.push_back({Int(0), parts[1]});
    Term& total = totals[place->second][0];
    const Outcome sum = Add(m, std::array{total, parts[0]}.data());
    if (sum == kUnwind) return kUnwind;
    total = *sum;
  }
  pairs.clear();
  for (const auto& total : totals) pairs.push_back(m.List(total));
  return m.List(pairs);
}

Outcome RegisterLibraryPath(Importer& importer, Machine& m, std::string_view alias,
                            SystemText folder) {
  const std::optional<std::string> path = importer.FindFolder(folder.text);
  if (!path)
    return m.Raise(Formal(m, "existence_error", {Word(m, "directory"), m.String(folder.text)}),
                   "finds no folder `" + folder.text + "`");
  importer.library_aliases.emplace_back(alias, *path);
  return kTrue;
}

}  // namespace

void InstallStandard(Seams& seams) {
  Program& program = seams.program;
  AddNative<SortByKey>(program, {.spelling = "sort"});
  AddNative<CollapseWeights>(program, {.spelling = "__ws-collapse"});
  AddNative<RegisterLibraryPath>(program, seams.frontend.importer,
                                 {.spelling = "register_metta_library_path",
                                  .result = Type::kBool,
                                  .effect = Effect::kIo,
                                  .needs = Capability::kFile});
  seams.frontend.importer.always_shipped.emplace_back("lib_import");
  seams.frontend.importer.always_shipped.emplace_back("lib_spaces");
}

}  // namespace mj
