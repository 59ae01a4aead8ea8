// The few tests and operations of python.metta that MeTTa does not have.
#include "pyext/builtin/install.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

Outcome TestHandle(Machine&, const Term* args) { return Bool(IsHandle(Original(Deref(args[0])))); }

// Unlike `is-expr` it does not walk to the end, which would make a loop over a list quadratic.
Outcome TestTuple(Machine&, const Term* args) {
  const Term t = Deref(args[0]);
  return Bool(t == kNil || IsCons(t));
}

Outcome RaiseNoPackage(Machine& m, const Term*) {
  m.Lock();
  return Refuse(m, "existence_error", {Word(m, "function"), Word(m, "python-package-operator")},
                "these equations come from `@m.define` and need Python here; run them from the "
                "Python package");
}

}  // namespace

void InstallPythonSupport(Seams& seams) {
  Program& program = seams.program;
  program.AddBuiltin({.spelling = "__py-no-package", .run = RaiseNoPackage});
  program.AddBuiltin(
      {.spelling = "__is-handle", .arity = 1, .run = TestHandle, .result = Type::kBool});
  program.AddBuiltin(
      {.spelling = "python-is-tuple", .arity = 1, .run = TestTuple, .result = Type::kBool});
  seams.frontend.shipped.LoadBuiltins("python");
}

}  // namespace mj
