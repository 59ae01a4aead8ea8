// The atoms that mean something to the program: equations and type declarations.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/program.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

// The number of parameters, if `head` can stand on the left of an equation.
int ArityOfHead(Term head) {
  head = Deref(head);
  if (!IsCons(head) || !IsSymbol(Deref(Head(head)))) return -1;
  int count = 0;
  return ForEachElement(Tail(head), [&count](Term) { ++count; }) == kNil ? count : -1;
}

bool IsEquationForm(const Term* parts) {
  return parts[0] == sym::kEquals && ArityOfHead(parts[1]) >= 0;
}

bool IsEquationRow(const Space& space, Space::Row row) {
  return space.IsExpression(row, 3) && row.head() == sym::kEquals && IsEquationForm(row.columns());
}

bool IsDeclarationRow(const Space& space, Space::Row row) {
  return space.IsExpression(row, 3) && row.head() == sym::kColon;
}

// (SUBJECT TYPE)
Term PairOf(Machine& m, Space::Row declaration) {
  SlotValues slots;
  const Term* parts = declaration.columns();
  return m.List({Instantiate(m, parts[1], slots), Instantiate(m, parts[2], slots)});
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
  const Name* record = FindRecord(name);
  if (scope.space == nullptr || record == nullptr || !record->has_arrows) return {};
  return NearestTypes(m, scope.space, name, /*arrows=*/true);
}

std::vector<Term> Program::OwnTypes(Machine& m, Space& space, Term symbol) {
  for (Space* at = &space; at != nullptr; at = at->parent) at->gives_types = true;
  return NearestTypes(m, &space, symbol, /*arrows=*/false);
}

void Program::NoteDeclarationChanged(Space& space, Space::Row row) {
  const Term subject = row.columns()[1];
  if (IsSymbol(subject) && IsArrow(row.columns()[2])) {
    Record(subject).has_arrows = true;
    if (MayBeFunction(subject)) {
      Touch(subject);
    } else {
      // Code that was lowered while it was a function may run again once it is one again.
      Record(subject).fingerprint ^= Mix(++last_serial_, 3);
    }
  }
  if (space.gives_types) ++changes_;
}

void Program::DeclareType(Machine& m, Space::Row row) {
  const Term pair = PairOf(m, row);
  if (!declarations().FindSame(m, pair).empty()) return;
  const Term* added = declarations().Add(pair).columns();
  declared_types_.Add(added[0], added[1]);
}

bool Program::Undeclare(Machine& m, Space::Row row) {
  const Term pair = PairOf(m, row);
  const Space::Rows copies = self().FindSame(m, m.Cons(sym::kColon, pair));
  if (!copies.empty()) return copies.front().born() < row.born();
  const Space::Rows same = declarations().FindSame(m, pair);
  for (const Space::Row one : same) declared_types_.Remove(one.columns()[0], one.columns()[1]);
  declarations().Remove(same);
  return true;
}

void Program::DeclareAllAgain(Machine& m) {
  declarations().Remove(declarations().AllRows());
  declared_types_ = {};
  const Term pattern = m.List({sym::kColon, m.NewVariable(), m.NewVariable()});
  for (const Space::Row row : self().Find(m, pattern)) {
    if (IsDeclarationRow(self(), row)) DeclareType(m, row);
  }
}

Term Program::WatchWrites(const Space* space, Term head) {
  const uint64_t serial = space != nullptr ? space->serial : 0;
  for (const Watch& watch : watches_) {
    if (watch.space == serial && watch.head == head) return watch.name;
  }
  return watches_.emplace_back(Watch{serial, head, runtime_.symbols.Private("write")}).name;
}

bool Program::TouchWatches(Machine& m, const Space* space, Term head) {
  const auto is_due = [&](const Watch& watch) {
    return watch.space == 0 || (space != nullptr && watch.space == space->serial &&
                                (watch.head == kNone || !IsSymbol(head) || watch.head == head));
  };
  if (!m.at_safepoint) return std::ranges::none_of(watches_, is_due);
  for (const Watch& watch : watches_) {
    if (is_due(watch)) Touch(watch.name);
  }
  std::erase_if(watches_, is_due);
  return true;
}

bool Program::NoteWrite(Machine& m, const Space& space, Space::Row row) {
  return NoteWrite(m, &space, row.head());
}

bool Program::IsEquation(Term atom) {
  Terms parts;
  return IsForm(atom, sym::kEquals, 3, parts) && IsEquationForm(parts.data());
}

Outcome Program::Store(Machine& m, Space& space, Term atom, Location where, bool library,
                       Space::Row* added) {
  atom = Deref(atom);
  if (IsCyclic(m, atom)) return RaiseCyclic(m);
  const Term first = IsCons(atom) ? Deref(Head(atom)) : kNil;
  if (!NoteWrite(m, &space, first)) return m.Defer();
  if (space.is_set) [[unlikely]] {
    // Looking uses the arguments' place, which a deferred call still needs.
    if (!m.at_safepoint && (first == sym::kEquals || first == sym::kColon)) return m.Defer();
    if (space.Has(m, atom)) return kTrue;
  }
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
  if ((arity >= 0 || retypes) && !m.at_safepoint) return m.Defer();
  const Space::Row row = space.Add(atom);
  if (added != nullptr) *added = row;
  const Term left = row.columns()[1];
  const Term right = row.columns()[2];
  if (arity >= 0)
    AddEquation(&space, Head(left), arity, {Tail(left), right, where, library, row.born()});
  if (first == sym::kColon) NoteDeclarationChanged(space, row);
  if (first == sym::kColon && &space == &self()) DeclareType(m, row);
  return kTrue;
}

Outcome Program::Discard(Machine& m, Space& space, Term pattern,
                         std::vector<Space::Removed>* removed) {
  if (space.is_backed() && IsVariable(Deref(pattern)) && removed == nullptr) {
    if (!m.at_safepoint) return m.Defer();
    SetBacking(m, space, nullptr);
  }
  if (!space.ReadBacking(m, pattern)) return kUnwind;
  const Space::Rows rows = space.Find(m, pattern);
  for (const Space::Row row : rows) {
    if (m.at_safepoint) break;
    if (IsEquationRow(space, row) || !NoteWrite(m, space, row) ||
        (IsDeclarationRow(space, row) && MayBeFunction(row.columns()[1]))) {
      // Finding the rows has used the arguments' place.
      m.args[0] = space.name();
      m.args[1] = pattern;
      return m.Defer();
    }
  }
  if (removed != nullptr) {
    for (const Space::Row row : rows) removed->push_back(Remember(space, row));
  }
  Erase(m, space, rows);
  return Bool(!rows.empty() || !IsEquation(pattern));
}

void Program::SetBacking(Machine& m, Space& space, std::unique_ptr<Backing> backing) {
  space.SetBacking(std::move(backing));
  NoteWrite(m, &space, kNone);
}

Space::Removed Program::Remember(Space& space, Space::Row row) {
  if (!IsEquationRow(space, row)) return {row, space.IsAmongOthers(row)};
  const Equation& equation = *EquationOf(space, row).second;
  return {.row = row, .where = equation.where, .library = equation.library};
}

void Program::Erase(Machine& m, Space& space, const Space::Rows& rows) {
  space.Remove(rows);
  bool in_order = true;
  for (const Space::Row row : rows) {
    NoteWrite(m, space, row);
    if (IsEquationRow(space, row)) RemoveEquation(space, row);
    if (!IsDeclarationRow(space, row)) continue;
    NoteDeclarationChanged(space, row);
    if (&space == &self()) in_order &= Undeclare(m, row);
  }
  if (!in_order) DeclareAllAgain(m);
}

void Program::Restore(Machine& m, Space& space, const std::vector<Space::Removed>& removed) {
  space.Restore(removed);
  bool declares = false;
  for (const auto& [row, among_others, where, library] : removed) {
    NoteWrite(m, space, row);
    if (IsEquationRow(space, row)) {
      const Term head = row.columns()[1];
      AddEquation(&space, Head(head), ArityOfHead(head),
                  {Tail(head), row.columns()[2], where, library, row.born()});
    } else if (IsDeclarationRow(space, row)) {
      NoteDeclarationChanged(space, row);
      declares = true;
    }
  }
  // They return to their old places among the others.
  if (declares && &space == &self()) DeclareAllAgain(m);
}

}  // namespace mj
