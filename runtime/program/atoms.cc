// The atoms that mean something to the program: equations and type declarations.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtime/machine/errors.h"
#include "runtime/program/program.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

// The number of parameters, if `head` can stand on the left of an equation.
int ArityOfHead(Term head) {
  head = Deref(head);
  if (!IsCons(head) || !IsSymbol(Deref(Head(head)))) return -1;
  int count = 0;
  return ForEachElement(Tail(head), [&count](Term) { ++count; }) == kNil ? count : -1;
}

bool IsEquationRow(const Term* parts) {
  return parts[0] == sym::kEquals && ArityOfHead(parts[1]) >= 0;
}

bool IsArrow(Term type) { return IsCons(type) && Deref(Head(type)) == sym::kArrow; }

}  // namespace

std::vector<Term> Program::NearestTypes(Machine& m, Space* from, Term name, bool arrows) {
  std::vector<Term> types;
  for (Space* space = from;; space = space->parent != nullptr ? space->parent : &self()) {
    if (!arrows && space == &self()) break;
    for (const Space::Row row : space->Find(m, m.List({sym::kColon, name, m.NewVariable()}))) {
      if (!space->IsExpression(row, 3) || row.columns()[1] != name) continue;
      const Term written = row.columns()[2];
      if (arrows && (!IsArrow(written) || !IsList(written) || Tail(written) == kNil)) continue;
      const Term type = runtime_.store.Intern(Instantiate(m, arrows ? Tail(written) : written));
      if (std::ranges::none_of(types, [&](Term seen) { return Identical(m, seen, type); }))
        types.push_back(type);
    }
    if (!types.empty() || space == &self() || space->restricted) break;
  }
  return types;
}

std::vector<Term> Program::ArrowTypes(Machine& m, Scope scope, Term name) {
  if (scope.space == nullptr || !Record(name).has_arrows) return {};
  return NearestTypes(m, scope.space, name, /*arrows=*/true);
}

std::vector<Term> Program::OwnTypes(Machine& m, Space& space, Term symbol) {
  for (Space* at = &space; at != nullptr; at = at->parent) at->gives_types = true;
  return NearestTypes(m, &space, symbol, /*arrows=*/false);
}

void Program::NoteDeclaration(Machine& m, Space& space, Term subject, Term type, bool present) {
  if (IsSymbol(subject) && IsArrow(type)) {
    Record(subject).has_arrows = true;
    if (MayBeFunction(subject)) Touch(subject);
  }
  if (space.gives_types) ++changes_;
  if (&space != &self()) return;
  SlotValues slots;
  const Term pair = m.List({Instantiate(m, subject, slots), Instantiate(m, type, slots)});
  const Space::Rows same = declarations().FindSame(m, pair);
  if (present && same.empty()) {
    const Term* added = declarations().Add(pair).columns();
    declared_types_.Add(added[0], added[1]);
  }
  // Removal takes every atom that unifies, so no copy is left.
  if (present) return;
  for (const Space::Row row : same) declared_types_.Remove(row.columns()[0], row.columns()[1]);
  declarations().Remove(same);
}

bool Program::IsEquation(Term atom) {
  Terms parts;
  return IsForm(atom, sym::kEquals, 3, parts) && IsEquationRow(parts.data());
}

Term Program::Store(Machine& m, Space& space, Term atom, Location where, bool library,
                    Space::Row* added) {
  atom = Deref(atom);
  if (IsCyclic(m, atom)) return RaiseCyclic(m);
  const Term first = IsCons(atom) ? Deref(Head(atom)) : kNil;
  Terms parts;
  if ((first != sym::kEquals && first != sym::kColon) || !IsForm(atom, first, 3, parts)) {
    const Space::Row row = space.Add(atom);
    if (added != nullptr) *added = row;
    return kTrue;
  }

  const int arity = first == sym::kEquals ? ArityOfHead(parts[1]) : -1;
  if (arity >= static_cast<int>(kMaxArguments)) {
    return m.Raise(Formal(m, "resource_error", {runtime_.symbols.Intern("arguments")}),
                   absl::StrCat("an equation takes at most ", kMaxArguments - 1, " arguments"),
                   Error::Kind::kBare);
  }
  const bool retypes = first == sym::kColon && MayBeFunction(parts[1]) && IsArrow(parts[2]);
  if ((arity >= 0 || retypes) && !m.at_rest) return m.Defer();
  const Space::Row row = space.Add(atom);
  if (added != nullptr) *added = row;
  const Term left = row.columns()[1];
  const Term right = row.columns()[2];
  if (arity >= 0)
    AddEquation(&space, Head(left), arity, {Tail(left), right, where, library, row.born()});
  if (first == sym::kColon) NoteDeclaration(m, space, left, right, /*present=*/true);
  return kTrue;
}

Term Program::Discard(Machine& m, Space& space, Term pattern,
                      std::vector<Space::Removed>* removed) {
  const Space::Rows rows = space.Find(m, pattern);
  for (const Space::Row row : rows) {
    if (m.at_rest || !space.IsExpression(row, 3)) continue;
    const Term* parts = row.columns();
    if (IsEquationRow(parts) || (parts[0] == sym::kColon && MayBeFunction(parts[1]))) {
      // Finding the rows has used the arguments' place.
      m.args[0] = space.name();
      m.args[1] = pattern;
      return m.Defer();
    }
  }
  if (removed != nullptr) {
    for (const Space::Row row : rows) removed->push_back(space.Remember(row));
  }
  Erase(m, space, rows);
  return Bool(!rows.empty() || !IsEquation(pattern));
}

void Program::Erase(Machine& m, Space& space, const Space::Rows& rows) {
  for (const Space::Row row : rows) {
    if (!space.IsExpression(row, 3)) continue;
    const Term* parts = row.columns();
    if (IsEquationRow(parts)) RemoveEquation(space, row);
    if (parts[0] == sym::kColon) NoteDeclaration(m, space, parts[1], parts[2], /*present=*/false);
  }
  space.Remove(rows);
}

void Program::Restore(Machine& m, Space& space, const std::vector<Space::Removed>& removed) {
  space.Restore(removed);
  for (const auto& [row, among_others] : removed) {
    if (!space.IsExpression(row, 3)) continue;
    const Term* parts = row.columns();
    if (IsEquationRow(parts)) {
      AddEquation(&space, Head(parts[1]), ArityOfHead(parts[1]),
                  {.parameters = Tail(parts[1]), .body = parts[2], .born = row.born()});
    }
    if (parts[0] == sym::kColon) NoteDeclaration(m, space, parts[1], parts[2], /*present=*/true);
  }
}

}  // namespace mj
