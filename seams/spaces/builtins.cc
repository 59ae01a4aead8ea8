// The builtins through which programs, and the forms that they use, reach the router.
#include "runtime/builtins/reach.h"
#include "runtime/spaces/cursor.h"
#include "seams/install.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

Spaces& Router(Machine& m) {
  SpaceRouter* known = m.runtime.program.router;
  return known != nullptr ? static_cast<Spaces&>(*known) : m.runtime.Get<Spaces>();
}

Term EachOf(Machine& m, Term list) { return OpenList(m, list, std::array{kNone}, /*whole=*/true); }

// Runs at rest, on the space that the first argument names and the second argument.
template <Term (*kRun)(Machine&, Space&, Term)>
Term OnSpace(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const Term argument = Deref(args[1]);
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? kRun(m, *space, argument) : kLeave;
}

Term AddAtoms(Machine& m, Space& space, Term atoms) {
  return IsList(atoms) ? Router(m).AddAll(m, space, atoms)
                       : RaiseBadArgument(m, 2, "Expression", atoms);
}

// Removes one copy of the first atom that unifies.
Term SubtractAtom(Machine& m, Space& space, Term pattern) {
  if (IsCyclic(m, pattern)) return RaiseCyclic(m);
  return Router(m).Subtract(m, space, pattern);
}

Term AdmissionVerdict(Machine& m, Space& space, Term atom) {
  if (!PermitsReading(m, &space, "space-admission-verdict")) return kLeave;
  return Router(m).AdmissionVerdict(m, space, atom);
}

template <bool kBefore>
Term DeclareHook(Machine& m, Space& space, Term handler) {
  if (!IsSymbol(handler)) return RaiseBadArgument(m, 2, "Symbol", handler);
  Space& metta = m.runtime.program.SpaceNamed(sym::kMetta);
  const Term row = Formal(m, kBefore ? "pre-add" : "post-add", {space.name(), handler});
  if (!metta.FindSame(m, row).empty()) return kNil;
  return m.runtime.program.Add(m, metta, row) == kLeave ? kLeave : kNil;
}

template <bool kBefore>
Term UndeclareHook(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kLeave;
  Program& program = m.runtime.program;
  const Term rows = Formal(m, kBefore ? "pre-add" : "post-add", {space->name(), m.NewVariable()});
  return program.Remove(m, program.SpaceNamed(sym::kMetta), rows) == kLeave ? kLeave : kNil;
}

Term OnlyJudge(Machine& m, const Term* args) {
  const Space* space = m.runtime.program.FindSpace(Deref(args[0]));
  return space != nullptr && space->routes_writes ? Router(m).OnlyJudge(*space, Deref(args[1]))
                                                  : kFalse;
}

// (SPACE ATOM [VERDICT])
template <bool kAnswered>
Term AddJudged(Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kLeave;
  return Router(m).AddJudged(m, *space, Deref(args[1]), kAnswered ? Deref(args[2]) : kFail);
}

Term Transaction(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const Root thunk(m, Deref(args[0]));
  const Term answers = Router(m).Transact(m, [&] {
    const Term all = AllAnswersOf(m, *thunk);
    return all == kNil ? kFail : all;
  });
  return answers == kFail ? kFail : Replay(m, answers, CapturedBy(*thunk));
}

Term IsProvided(Machine& m, const Term* args) {
  const Space* space = m.runtime.program.SpaceToRead(Deref(args[0]));
  return Bool(space != nullptr && space->foreign && space->parent == nullptr);
}

// (SPACE QUERY LIMIT RANKED)
Term MatchProvided(Machine& m, const Term* args) {
  const Term limit = Deref(args[2]);
  return Router(m).OpenQuery(m, *m.runtime.program.FindSpace(Deref(args[0])), Deref(args[1]),
                             IsInt(limit) ? std::optional<size_t>(IntValue(limit)) : std::nullopt,
                             args[3] == kTrue);
}

Term KeptErrors(Machine& m, const Term* args) {
  const Space* space = m.runtime.program.FindSpace(Deref(args[0]));
  return space != nullptr ? EachOf(m, Router(m).TakeKeptErrors(m, *space)) : kFail;
}

Term RequireOrder(Machine& m, const Term* args) {
  const Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kLeave;
  if (AlgebraIs(m, AlgebraOf(m, *space), "ordered")) return kTrue;
  return Refuse(m, "metta_top_unordered", {space->name()},
                "`top` needs answers that have an order, and " + Quoted(m, space->name()) +
                    " has no `annotations` row that names `ranked`, `prob` or `tropical`");
}

Term EnterNegation(Machine& m, const Term* args) {
  if (!IsGround(m, args[0])) {
    return m.Raise(Word(m, "instantiation_error"),
                   "needs a goal with no unbound variable, not " + Quoted(m, args[0]));
  }
  if (!m.exclusive) return m.Defer();
  Router(m).EnterNegation(m);
  return kTrue;
}

Term LeaveNegation(Machine& m, const Term* args) {
  Router(m).LeaveNegation();
  m.EndAtomic();
  return args[0];
}

Term Claims(Machine& m, const Term*) {
  Terms rows;
  for (const Spaces::Claimed& claim : Router(m).claims()) {
    const Term name = Word(m, claim.extent.name);
    rows.push_back(
        m.List({claim.extent.prefix ? Formal(m, "prefix", {name}) : name, Word(m, claim.owner)}));
  }
  return EachOf(m, m.List(rows));
}

// (KIND SPACE QUERY)
Term ShapeRoute(Machine& m, const Term* args) {
  const Term kind = Deref(args[0]);
  const Term query = Deref(args[2]);
  if (!IsSymbol(kind)) return RaiseBadArgument(m, 1, "Symbol", kind);
  const Space* space = SpaceArgument(m, args[1]);
  if (space == nullptr || !PermitsReading(m, space, "shape-route")) return kLeave;
  const Term row = m.runtime.Get<Catalog>().Route(m, WordOf(m, kind), *space, query);
  return row == kNone ? kFail : row == kLeave ? kLeave : Instantiate(m, row);
}

}  // namespace

void InstallSpaces(Runtime& runtime) {
  Program& program = runtime.program;
  program.router = &runtime.Get<Spaces>();
  constexpr Type kAny = Type::kAny;
  constexpr Effect kReads = Effect::kReads;
  constexpr Effect kWrites = Effect::kWrites;
  constexpr Answers kMany = Answers::kMany;
  program.AddBuiltin({"add-atoms!", 2, OnSpace<AddAtoms>, Type::kBool, kWrites});
  program.AddBuiltin({"space-admission-verdict", 2, OnSpace<AdmissionVerdict>, kAny, kReads});
  program.AddBuiltin({"declare-pre-add!", 2, OnSpace<DeclareHook<true>>, kAny, kWrites});
  program.AddBuiltin({"declare-post-add!", 2, OnSpace<DeclareHook<false>>, kAny, kWrites});
  program.AddBuiltin({"undeclare-pre-add!", 1, UndeclareHook<true>, kAny, kWrites});
  program.AddBuiltin({"undeclare-post-add!", 1, UndeclareHook<false>, kAny, kWrites});
  const auto add = std::bind_front(AddBuiltinFor, std::ref(runtime));
  add("add-atom", Builtin{"__only-judge", 2, OnlyJudge, kAny, kReads});
  add("add-atom", Builtin{"__add-by-verdict", 3, AddJudged<true>, Type::kBool, kWrites});
  add("add-atom", Builtin{"__add-without-verdict", 2, AddJudged<false>, Type::kBool, kWrites});
  add("subtract-atom", Builtin{"__subtract-atom", 2, OnSpace<SubtractAtom>, Type::kBool, kWrites});
  // Inference cannot see into what it runs.
  add("transaction", Builtin{"__transaction", 1, Transaction, kAny, Effect::kIo, kMany});
  add("match", Builtin{"__is-provided", 1, IsProvided, Type::kBool, kReads});
  add("match", Builtin{"__match-provided", 4, MatchProvided, kAny, kReads, kMany});
  add("match", Builtin{"__kept-errors", 1, KeptErrors, kAny, kReads, kMany});
  add("top", Builtin{"__require-order", 1, RequireOrder, Type::kBool, kReads});
  add("not-provable", Builtin{"__enter-negation", 1, EnterNegation, Type::kBool, kReads});
  add("not-provable", Builtin{"__leave-negation", 1, LeaveNegation, Type::kBool, kReads});
  add("space-claims", Builtin{"__space-claims", 0, Claims, kAny, kReads, kMany});
  add("shape-route", Builtin{"__shape-route", 3, ShapeRoute, kAny, kReads, Answers::kAtMostOne});
}

}  // namespace mj
