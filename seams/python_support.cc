// What equations that were lowered from Python call: frontend/library/python.metta, and the few
// tests and operations that MeTTa does not have. Every engine has them, since any may be given such
// equations in a saved space.
#include "frontend/frontend.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "seams/install.h"
#include "seams/support.h"

namespace mj {
namespace {

template <class Small, void (*kBig)(mpz_ptr, mpz_srcptr, mpz_srcptr)>
Term Bitwise(Machine& m, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  if (IsInt(a) && IsInt(b)) return Int(Small()(IntValue(a), IntValue(b)));
  if (!IsInteger(a) || !IsInteger(b)) return RaiseTypeError(m, "integer", IsInteger(a) ? b : a);
  Big result;
  kBig(result.get(), BigView(a).get(), BigView(b).get());
  return result.ToTerm(m);
}

Term TestHandle(Machine&, const Term* args) { return Bool(IsHandle(Original(Deref(args[0])))); }

// Unlike `is-expr` it does not walk to the end, which would make a loop over a list quadratic.
Term TestTuple(Machine&, const Term* args) {
  const Term t = Deref(args[0]);
  return Bool(t == kNil || IsCons(t));
}

Term RaiseNoPackage(Machine& m, const Term*) {
  m.Lock();
  return Refuse(m, "existence_error", {Word(m, "function"), Word(m, "python-package-operator")},
                "these equations come from `@m.define` and need Python here; run them from the "
                "Python package");
}

}  // namespace

void InstallPythonSupport(Runtime& runtime) {
  Program& program = runtime.program;
  program.AddBuiltin({"__py-no-package", 0, RaiseNoPackage});
  program.AddBuiltin({"__is-handle", 1, TestHandle, Type::kBool});
  program.AddBuiltin({"python-is-tuple", 1, TestTuple, Type::kBool});
  program.AddBuiltin({"python-bit-and", 2, Bitwise<std::bit_and<>, mpz_and>, Type::kInteger});
  program.AddBuiltin({"python-bit-or", 2, Bitwise<std::bit_or<>, mpz_ior>, Type::kInteger});
  program.AddBuiltin({"python-bit-xor", 2, Bitwise<std::bit_xor<>, mpz_xor>, Type::kInteger});
  Frontend::Of(runtime.machine).LoadBuiltins("python");
}

}  // namespace mj
