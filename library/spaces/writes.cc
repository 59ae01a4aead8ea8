#include "library/spaces/install.h"
#include "runtime/builtins/reach.h"

namespace mj {
namespace {

// Runs at a safepoint, on the space that the first argument names and the second argument.
template <Outcome (*kRun)(Router&, Machine&, Space&, Term)>
Outcome OnSpace(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const Term argument = args[1];
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? kRun(router, m, *space, argument) : kUnwind;
}

Outcome AddAtoms(Router& router, Machine& m, Space& space, Term atoms) {
  return IsList(atoms) ? router.writer.AddAll(m, space, atoms)
                       : RaiseBadArgument(m, 2, "Expression", atoms);
}

// Removes one copy of the first atom that unifies.
Outcome SubtractAtom(Router& router, Machine& m, Space& space, Term pattern) {
  if (IsCyclic(m, pattern)) return RaiseCyclic(m);
  return router.writer.Subtract(m, space, pattern);
}

Outcome AdmissionVerdict(Router& router, Machine& m, Space& space, Term atom) {
  if (!PermitsReading(m, &space, "space-admission-verdict")) return kUnwind;
  return router.admission.VerdictOn(m, space, atom);
}

template <bool kBefore>
Outcome DeclareHook(Router&, Machine& m, Space& space, Term handler) {
  if (!IsSymbol(handler)) return RaiseBadArgument(m, 2, "Symbol", handler);
  Space& metta = m.runtime.program.SpaceNamed(sym::kMetta);
  const Term row = Formal(m, kBefore ? "pre-add" : "post-add", {space.name(), handler});
  if (!metta.FindSame(m, row).empty()) return kNil;
  return m.runtime.program.Add(m, metta, row) == kUnwind ? kUnwind : kNil;
}

template <bool kBefore>
Outcome UndeclareHook(Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kUnwind;
  Program& program = m.runtime.program;
  const Term rows = Formal(m, kBefore ? "pre-add" : "post-add", {space->name(), m.NewVariable()});
  return program.Remove(m, program.SpaceNamed(sym::kMetta), rows) == kUnwind ? kUnwind : kNil;
}

Node* WriteForm(Function* write, Translator& t, Arguments a) {
  return Call(t, write, {t.SpaceOperand(a[0]), t.AsWritten(a[1])});
}

}  // namespace

void InstallSpaceWrites(Seams& seams) {
  Program& program = seams.program;
  Router& router = seams.router;
  Function* add_atoms = &program.AddBuiltin({.spelling = "add-atoms!",
                                             .arity = 2,
                                             .run = Method<OnSpace<AddAtoms>>(router),
                                             .result = Type::kBool,
                                             .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "space-admission-verdict",
                      .arity = 2,
                      .run = Method<OnSpace<AdmissionVerdict>>(router),
                      .effect = Effect::kReads});
  program.AddBuiltin({.spelling = "declare-pre-add!",
                      .arity = 2,
                      .run = Method<OnSpace<DeclareHook<true>>>(router),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "declare-post-add!",
                      .arity = 2,
                      .run = Method<OnSpace<DeclareHook<false>>>(router),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "undeclare-pre-add!",
                      .arity = 1,
                      .run = UndeclareHook<true>,
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "undeclare-post-add!",
                      .arity = 1,
                      .run = UndeclareHook<false>,
                      .effect = Effect::kWrites});
  Function* subtract = &program.AddBuiltin({.spelling = "__subtract-atom",
                                            .shown = "subtract-atom",
                                            .arity = 2,
                                            .run = Method<OnSpace<SubtractAtom>>(router),
                                            .result = Type::kBool,
                                            .effect = Effect::kWrites});
  seams.forms.Add(
      {.name = "add-atoms", .arguments = 2, .translate = std::bind_front(WriteForm, add_atoms)});
  seams.forms.Add(
      {.name = "subtract-atom", .arguments = 2, .translate = std::bind_front(WriteForm, subtract)});
}

}  // namespace mj
