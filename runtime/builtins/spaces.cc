// Spaces and state cells.
#include <absl/strings/str_cat.h>

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/builtins/reach.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Term AddAtom(Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? m.runtime.program.Add(m, *space, args[1]) : kLeave;
}

Term RemoveAtom(Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? m.runtime.program.Remove(m, *space, args[1]) : kLeave;
}

bool ReadsPlainly(Machine& m, const Space* space) {
  return space != nullptr && !space->routes_reads && m.runtime.confined_to == nullptr;
}

// Reads anything but plain storage. A name that nothing has written to is an empty space.
[[gnu::noinline]] Term OpenSlowly(Machine& m, Term name, std::span<const Term> given, bool whole) {
  Program& program = m.runtime.program;
  const Terms columns(given.begin(), given.end());
  if (!PermitsReading(m, program.FindSpace(name), "match")) return kLeave;
  Space* space = program.SpaceToRead(name);
  if (space == nullptr) return IsName(name) ? kFail : RaiseTypeError(m, "space", name);
  if (space->routes_reads) return program.router->Open(m, *space, columns, whole);
  return whole ? space->OpenAtom(m, columns[0]) : space->Open(m, columns);
}

Term OpenAtom(Machine& m, Term name, Term pattern) {
  Space* space = m.runtime.program.FindSpace(Deref(name));
  if (ReadsPlainly(m, space)) return space->OpenAtom(m, pattern);
  return OpenSlowly(m, Deref(name), {&pattern, 1}, /*whole=*/true);
}

Term GetAtoms(Machine& m, const Term* args) { return OpenAtom(m, args[0], kNone); }
Term MatchAtom(Machine& m, const Term* args) { return OpenAtom(m, args[0], args[1]); }

Term IsConjunction(Machine&, const Term* args) {
  const Term pattern = Deref(args[0]);
  return Bool(IsCons(pattern) && Deref(Head(pattern)) == sym::kComma);
}

Term NewSpace(Machine& m, const Term*) { return m.runtime.program.NewSpace().name(); }

Term SetState(Machine& m, Term name, Term value) {
  if (!IsName(name)) return RaiseTypeError(m, "symbol", name);
  const Term cell = OwnStateCells::NameOf(m, name, "change-state!");
  if (cell == kLeave) return kLeave;
  if (!m.runtime.program.NoteWrite(m, nullptr, kNone)) return m.Defer();
  StateCells& states = m.runtime.states;
  if (states.shared && IsCyclic(m, value)) return RaiseCyclic(m);
  states.Set(cell, states.shared ? m.runtime.store.Intern(value) : Copy(m, value));
  return kTrue;
}

Term ChangeState(Machine& m, const Term* args) { return SetState(m, Deref(args[0]), args[1]); }

Term GetState(Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  if (!IsName(name)) return RaiseTypeError(m, "symbol", name);
  const Term cell = OwnStateCells::NameOf(m, name, "get-state");
  if (cell == kLeave) return kLeave;
  const Term value = m.runtime.states.Get(cell);
  if (value != kNone) return IsOnHeap(value) ? Copy(m, value) : Instantiate(m, value);
  return m.Raise(Formal(m, "existence_error", {m.runtime.symbols.Intern("variable"), name}),
                 absl::StrCat("finds no state named ", Quoted(m.runtime.symbols, name)));
}

Term BindName(Machine& m, const Term* args) {
  Program& program = m.runtime.program;
  const Term name = Deref(args[0]);
  Terms parts;
  if (IsForm(args[1], sym::kNewState, 2, parts)) return SetState(m, name, parts[1]);
  if (Is(Box::kHandle, Deref(args[1]))) return kUndecided;
  Space* space = program.FindSpace(Deref(args[1]));
  if (space == nullptr || !IsSymbol(name) || name == sym::kSelf) return kFail;
  if (name == sym::kMetta) return kFail;
  if (!Permits(m, Capability::kProcess, "bind!")) return kLeave;
  // Binding a name to a new space twice, as files that share it do, must not lose its atoms.
  if (space->size() != 0 || program.FindSpace(name) == nullptr) program.BindSpace(name, *space);
  return kTrue;
}

}  // namespace

Space* SpaceArgument(Machine& m, Term name) {
  name = Deref(name);
  Program& program = m.runtime.program;
  if (Space* known = program.FindSpace(name)) return known;
  if (IsName(name)) return &program.SpaceNamed(name);
  RaiseTypeError(m, "space", name);
  return nullptr;
}

Term OpenMatch(Machine& m, uint32_t count) {
  m.Lock();
  const Term name = Deref(m.args[0]);
  Space* space = m.runtime.program.FindSpace(name);
  if (ReadsPlainly(m, space)) return space->Open(m, {m.args + 1, count});
  return OpenSlowly(m, name, {m.args + 1, count}, /*whole=*/false);
}

void AddSpaceBuiltins(Program& program) {
  program.AddBuiltin(AlwaysTrue({"add-atom", 2, AddAtom, Type::kBool, Effect::kWrites}));
  program.AddBuiltin({"remove-atom", 2, RemoveAtom, Type::kBool, Effect::kWrites});
  program.AddBuiltin({"get-atoms", 1, GetAtoms, Type::kAny, Effect::kReads, Answers::kMany});
  program.AddBuiltin({"__match-atom", 2, MatchAtom, Type::kAny, Effect::kReads, Answers::kMany});
  program.AddBuiltin({"__is-conjunction", 1, IsConjunction, Type::kBool});
  program.AddBuiltin({"new-space", 0, NewSpace, Type::kSymbol, Effect::kWrites});
  program.AddBuiltin(AlwaysTrue({"change-state!", 2, ChangeState, Type::kBool, Effect::kWrites}));
  program.AddBuiltin({"get-state", 1, GetState, Type::kAny, Effect::kReads});
  program.AddBuiltin(
      AlwaysTrue({"bind!", 2, BindName, Type::kBool, Effect::kWrites, Answers::kAtMostOne}));
}

}  // namespace mj
