// The few tests and operations of python.metta that MeTTa does not have.
#include "pyext/builtin/install.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

template <class Small, void (*kBig)(mpz_ptr, mpz_srcptr, mpz_srcptr)>
Outcome Bitwise(Machine& m, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  if (IsInt(a) && IsInt(b)) return Int(Small()(IntValue(a), IntValue(b)));
  if (!IsInteger(a) || !IsInteger(b)) return RaiseTypeError(m, "integer", IsInteger(a) ? b : a);
  Big result;
  kBig(result.get(), BigView(a).get(), BigView(b).get());
  return IntegerOf(m, result);
}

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
  program.AddBuiltin({.spelling = "python-bit-and",
                      .arity = 2,
                      .run = Bitwise<std::bit_and<>, mpz_and>,
                      .result = Type::kInteger});
  program.AddBuiltin({.spelling = "python-bit-or",
                      .arity = 2,
                      .run = Bitwise<std::bit_or<>, mpz_ior>,
                      .result = Type::kInteger});
  program.AddBuiltin({.spelling = "python-bit-xor",
                      .arity = 2,
                      .run = Bitwise<std::bit_xor<>, mpz_xor>,
                      .result = Type::kInteger});
  seams.frontend.shipped.LoadBuiltins("python");
}

}  // namespace mj
