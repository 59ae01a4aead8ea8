// Spaces and state cells.
#include <absl/strings/str_cat.h>

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/builtins/reach.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Outcome AddAtom(Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? m.runtime.program.Add(m, *space, args[1]) : kUnwind;
}

Outcome RemoveAtom(Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? m.runtime.program.Remove(m, *space, args[1]) : kUnwind;
}

bool ReadsPlainly(Machine& m, const Space* space) {
  return space != nullptr && !space->routes_reads && m.runtime.confined_to == nullptr;
}

// Reads anything but plain storage. A name that nothing has written to is an empty space.
[[gnu::noinline]] Outcome OpenSlowly(Machine& m, Term name, std::span<const Term> given,
                                     bool whole) {
  Program& program = m.runtime.program;
  const Terms columns(given.begin(), given.end());
  if (!PermitsReading(m, program.FindSpace(name), "match")) return kUnwind;
  Space* space = program.SpaceToRead(name);
  if (space == nullptr && !CheckNotFreed(m, name)) return kUnwind;
  if (space == nullptr) return IsName(name) ? kFail : RaiseTypeError(m, "space", name);
  if (space->routes_reads) return program.router->Open(m, *space, columns, whole);
  return whole ? space->OpenAtom(m, columns[0]) : space->Open(m, columns);
}

// For a machine that lacks the lock. It takes that only if sharing it will not do.
[[gnu::noinline]] Outcome OpenAsReader(Machine& m, Term name, std::span<const Term> given,
                                       bool whole) {
  m.LockToRead();
  // Opening may overwrite them. A call of memcpy would cost more than this loop.
  std::array<Term, kMaxArguments> kept;
#pragma clang loop vectorize(disable)
  for (size_t i = 0; i < given.size(); ++i) kept[i] = Deref(given[i]);
  const std::span<const Term> columns(kept.data(), given.size());
  Space* space = IsSymbol(name) ? m.runtime.program.FindSpace(name) : nullptr;
  if (ReadsPlainly(m, space)) {
    const Outcome cursor = whole ? space->OpenAtom(m, columns[0]) : space->Open(m, columns);
    if (cursor != kUndecided) return cursor;
  }
  m.Lock();
  return OpenSlowly(m, name, columns, whole);
}

Outcome OpenAtom(Machine& m, Term name, Term pattern) {
  if (!m.locked) return OpenAsReader(m, Deref(name), {&pattern, 1}, /*whole=*/true);
  Space* space = m.runtime.program.FindSpace(Deref(name));
  if (ReadsPlainly(m, space)) return space->OpenAtom(m, pattern);
  return OpenSlowly(m, Deref(name), {&pattern, 1}, /*whole=*/true);
}

Outcome GetAtoms(Machine& m, const Term* args) { return OpenAtom(m, args[0], kNone); }
Outcome MatchAtom(Machine& m, const Term* args) { return OpenAtom(m, args[0], args[1]); }

Outcome TableStamp(Machine& m, const Term* args) {
  m.LockToRead();
  const Space* space = m.runtime.program.FindSpace(args[0]);
  const Table* table = ReadsPlainly(m, space) && m.match_interceptor == nullptr
                           ? space->OnlyTableFor(IntValue(args[1]), args[2])
                           : nullptr;
  return Int(table != nullptr ? static_cast<int64_t>(table->stamp()) : 0);
}

Outcome IsConjunction(Machine&, const Term* args) {
  const Term pattern = Deref(args[0]);
  return Bool(IsCons(pattern) && Deref(Head(pattern)) == sym::kComma);
}

Outcome NewSpace(Machine& m, const Term*) { return m.runtime.program.NewSpace().name(); }

Outcome BoundName(Machine& m, const Term* args) {
  const Space* space = m.runtime.program.FindSpace(args[0]);
  return space != nullptr && space->aliases.size() > 1 ? space->aliases[1] : args[0];
}

Outcome SetState(OwnStateCells& cells, Machine& m, Term name, Term value) {
  if (!IsName(name)) return RaiseTypeError(m, "symbol", name);
  const Outcome cell = cells.NameOf(m, name, "change-state!");
  if (cell == kUnwind) return kUnwind;
  if (!m.runtime.program.NoteWrite(m, nullptr, kNone)) return m.Defer();
  StateCells& states = m.runtime.states;
  if (states.shared && IsCyclic(m, value)) return RaiseCyclic(m);
  states.Set(*cell, states.shared ? m.runtime.store.Intern(value) : Copy(m, value));
  return kTrue;
}

Outcome ChangeState(OwnStateCells& cells, Machine& m, const Term* args) {
  return SetState(cells, m, Deref(args[0]), args[1]);
}

Outcome GetState(OwnStateCells& cells, Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  if (!IsName(name)) return RaiseTypeError(m, "symbol", name);
  const Outcome cell = cells.NameOf(m, name, "get-state");
  if (cell == kUnwind) return kUnwind;
  const Term value = m.runtime.states.Get(*cell);
  if (value != kNone) return IsOnHeap(value) ? Copy(m, value) : Instantiate(m, value);
  return m.Raise(Formal(m, "existence_error", {m.runtime.symbols.Intern("variable"), name}),
                 absl::StrCat("finds no state named ", Quoted(m.runtime.symbols, name)));
}

Outcome NewState(OwnStateCells& cells, Machine& m, const Term* args) {
  const Term name = cells.NewAnonymous(m);
  return SetState(cells, m, name, args[0]) == kUnwind ? kUnwind : name;
}

Outcome BindName(OwnStateCells& cells, Machine& m, const Term* args) {
  Program& program = m.runtime.program;
  const Term name = Deref(args[0]);
  Terms parts;
  if (IsForm(args[1], sym::kNewState, 2, parts)) return SetState(cells, m, name, parts[1]);
  if (cells.IsAnonymous(args[1])) {
    const Outcome value = GetState(cells, m, args + 1);
    return value != kUnwind ? SetState(cells, m, name, *value) : kUnwind;
  }
  if (Is(Box::kHandle, Deref(args[1]))) return kUndecided;
  Space* space = program.FindSpace(Deref(args[1]));
  if (space == nullptr || !IsSymbol(name) || name == sym::kSelf) return kFail;
  if (name == sym::kMetta) return kFail;
  if (!Permits(m, Capability::kProcess, "bind!")) return kUnwind;
  // Binding a name to a new space twice, as files that share it do, must not lose its atoms.
  if (space->size() != 0 || program.FindSpace(name) == nullptr) program.BindSpace(name, *space);
  return kTrue;
}

}  // namespace

Space* SpaceArgument(Machine& m, Term name) {
  name = Deref(name);
  Program& program = m.runtime.program;
  if (Space* known = program.FindSpace(name)) return known;
  if (!CheckNotFreed(m, name)) return nullptr;
  if (IsName(name)) return &program.SpaceNamed(name);
  RaiseTypeError(m, "space", name);
  return nullptr;
}

Outcome OpenMatch(Machine& m, uint32_t count) {
  const Term name = Deref(m.args[0]);
  if (m.match_interceptor != nullptr) [[unlikely]] {
    const Outcome cursor = m.match_interceptor->Open(m, name, {m.args + 1, count});
    if (cursor != kNone) return cursor;
  }
  if (!m.locked) return OpenAsReader(m, name, {m.args + 1, count}, /*whole=*/false);
  Space* space = m.runtime.program.FindSpace(name);
  if (ReadsPlainly(m, space)) return space->Open(m, {m.args + 1, count});
  return OpenSlowly(m, name, {m.args + 1, count}, /*whole=*/false);
}

const Builtin& TableStampBuiltin() {
  static constexpr Builtin kRow{.spelling = "table-stamp",
                                .arity = 3,
                                .run = TableStamp,
                                .result = Type::kNumber,
                                .needs_lock = false};
  return kRow;
}

void AddSpaceBuiltins(Runtime& runtime) {
  Program& program = runtime.program;
  auto& cells = runtime.Add<OwnStateCells>(runtime);
  CoreFunctions& core = program.core;
  core.add_atom = &program.AddBuiltin({.spelling = "add-atom",
                                       .arity = 2,
                                       .run = AddAtom,
                                       .result = Type::kBool,
                                       .effect = Effect::kWrites,
                                       .only_answer = kTrue});
  core.remove_atom = &program.AddBuiltin({.spelling = "remove-atom",
                                          .arity = 2,
                                          .run = RemoveAtom,
                                          .result = Type::kBool,
                                          .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "get-atoms",
                      .arity = 1,
                      .run = GetAtoms,
                      .effect = Effect::kReads,
                      .answers = Answers::kMany,
                      .needs_lock = false,
                      .reads = Reads::kSpace});
  core.match_atom = &program.AddBuiltin({.spelling = "__match-atom",
                                         .arity = 2,
                                         .run = MatchAtom,
                                         .effect = Effect::kReads,
                                         .answers = Answers::kMany,
                                         .needs_lock = false,
                                         .reads = Reads::kSpace});
  core.is_conjunction = &program.AddBuiltin({.spelling = "__is-conjunction",
                                             .arity = 1,
                                             .run = IsConjunction,
                                             .result = Type::kBool,
                                             .needs_lock = false});
  program.AddBuiltin({.spelling = "new-space",
                      .arity = 0,
                      .run = NewSpace,
                      .result = Type::kSymbol,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "change-state!",
                      .arity = 2,
                      .run = Method<ChangeState>(cells),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .only_answer = kTrue});
  program.AddBuiltin({.spelling = "__bound-name",
                      .arity = 1,
                      .run = BoundName,
                      .result = Type::kSymbol,
                      .effect = Effect::kReads});
  program.AddBuiltin({.spelling = "new-state",
                      .arity = 1,
                      .run = Method<NewState>(cells),
                      .result = Type::kSymbol,
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "get-state",
                      .arity = 1,
                      .run = Method<GetState>(cells),
                      .effect = Effect::kReads});
  core.bind = &program.AddBuiltin({.spelling = "bind!",
                                   .arity = 2,
                                   .run = Method<BindName>(cells),
                                   .result = Type::kBool,
                                   .effect = Effect::kWrites,
                                   .answers = Answers::kAtMostOne,
                                   .only_answer = kTrue});
}

}  // namespace mj
