// What the extensions in this folder share: registering builtins, refusing, and calling MeTTa.
#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/query.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/print.h"
#include "runtime/terms/unify.h"

namespace mj {

inline Term Word(Machine& m, std::string_view name) { return m.runtime.symbols.Intern(name); }
// The same for a name that comes from a program's data, which is freed once nothing mentions it.
inline Term TransientWord(Machine& m, std::string_view name) {
  return m.runtime.symbols.InternTransient(name);
}
// The name of a symbol, and nothing for any other term.
inline std::string_view WordOf(Machine& m, Term t) {
  return IsSymbol(t) ? m.runtime.symbols.Name(t) : std::string_view();
}
inline std::string Quoted(Machine& m, Term t) { return Quoted(m.runtime.symbols, t); }

// The elements of a proper list, and none for any other term.
Terms PartsOf(Term t);

// Raises (NAME PART...) with a message that stands by itself.
Term Refuse(Machine& m, std::string_view name, std::initializer_list<Term> parts,
            std::string message);

// Adds a builtin whose errors name `shown`, the form or library function that calls it.
void AddBuiltinFor(Runtime& runtime, std::string_view shown, Builtin builtin);

// A member function of an Extension, as the code of a builtin. The arguments come dereferenced,
// in a place that nothing else uses.
template <class T, Term (T::*kMethod)(Machine&, const Term*), size_t kArity>
Term Method(Machine& m, const Term* args) {
  std::array<Term, kArity + 1> own{};
  for (size_t i = 0; i < kArity; ++i) own[i] = Deref(args[i]);
  return (m.runtime.Get<T>().*kMethod)(m, own.data());
}

// Nested queries, which need the machine at rest. Each returns kLeave after an error.
// A copy of the first answer, or kFail.
Term FirstAnswer(Machine& m, Function& function, std::span<const Term> arguments);
// A list with a copy of (ANSWER WITNESS RELATION...) for each answer, so that the bindings of the
// witness's variables, and the integer relations that it left waiting, outlast the query.
Term AllAnswers(Machine& m, Function& function, std::span<const Term> arguments, Term witness,
                Query::Sharing sharing = Query::Sharing::kIfOutermost);
// The same for a lambda without parameters, with what it has captured as the witness.
Term AllAnswersOf(Machine& m, Term thunk, Query::Sharing sharing = Query::Sharing::kIfOutermost);
// Those answers again, one by one, as what a builtin of many answers returns.
Term Replay(Machine& m, Term answers, Term witness);
inline Term CapturedBy(Term thunk) { return IsPartial(thunk) ? PartialArguments(thunk) : kNil; }

// Runs `step` as one more part of a computation that may make `budget` calls in all and has made
// `spent`. A step counts as a call itself. It is in limits.cc.
Term WithinBudget(Machine& m, int64_t budget, int64_t& spent, const std::function<Term()>& step);
// The same for a computation that may take so many seconds in all.
Term WithinTime(Machine& m, double seconds, double& spent, const std::function<Term()>& step);

// Does evaluating in the space have to go through `evalc`? It is in spaces/guarded.cc.
bool IsGuarded(Machine& m, const Space& space);

// A body for Hooks::intercept, in which ARGUMENTS is the list of them and SUBJECT is that constant.
Term InterceptingBody(Machine& m, const Function& function, Term subject, std::string_view text);

}  // namespace mj
