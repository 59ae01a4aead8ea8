#include "library/assertions/checks.h"

#include <absl/strings/str_cat.h>

#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

std::string Shown(Machine& m, Term t) {
  // Only a term that shares its parts can be this large, and its text would take long to make.
  constexpr size_t kExcerptBytes = 1000;
  const size_t most = MostTextBytes(m) / 4;
  return Print(m.runtime.symbols, t, LeastTextSize(t, most) > most ? kExcerptBytes : most);
}

Outcome Fails(Machine& m, std::string message) {
  m.Raise(m.runtime.symbols.Intern("assertion_failed"), std::move(message), Error::Kind::kFatal);
  m.error.is_self_inflicted = true;
  return kUnwind;
}

Outcome Test(Machine& m, const Term* args) {
  const Symbols& symbols = m.runtime.symbols;
  const bool holds = Variant(m, args[0], args[1]);
  m.runtime.WriteLine(absl::StrCat("is ", Shown(m, args[0]), ", should ", Shown(m, args[1]),
                                   holds ? ". ✅" : ". ❌"));
  if (holds) return kTrue;
  return Fails(m, absl::StrCat("this test failed: it is ", Quoted(symbols, args[0]),
                               ", and should be ", Quoted(symbols, args[1])));
}

Outcome TestWithoutExpected(Machine& m, const Term* args) {
  m.runtime.WriteLine(absl::StrCat("is ", Shown(m, args[0]), ", should have no answer. ❌"));
  return Fails(m, "this test failed: its expected side has no answer");
}

// One answer stands for itself.
Outcome Tested(Machine&, const Term* args) {
  return IsCons(args[0]) && Tail(args[0]) == kNil ? Head(args[0]) : args[0];
}

Outcome Assert(Machine& m, const Term* args) {
  if (Deref(args[0]) == kTrue) return kTrue;
  m.runtime.WriteLine("Assertion failed: " + Shown(m, args[0]));
  return Fails(m, "this assertion failed");
}

// (((COPIES . ANSWER)...) VARIABLES): the answers. Gathering copied the variables of the assertion,
// and each one that an answer left unbound becomes itself again, so that `==` can recognise it.
Outcome RejoinAnswers(Machine& m, const Term* args) {
  Terms originals;
  Elements(args[1], originals);
  Terms answers;
  ForEachElement(args[0], [&](Term gathered) {
    const auto* original = originals.begin();
    ForEachElement(Head(gathered), [&](Term copy) {
      if (IsVariable(copy) && std::ranges::count(originals, copy) == 0) m.Bind(copy, *original);
      ++original;
    });
    answers.push_back(Tail(gathered));
  });
  return m.List(answers);
}

// Compares two lists as multisets.
bool Agree(Machine& m, Agreement how, Term answers, Term expected) {
  absl::flat_hash_map<uint64_t, Terms> unmatched;
  size_t count = 0;
  ForEachElement(answers, [&](Term answer) {
    unmatched[HashTerm(m, answer)].push_back(answer);
    ++count;
  });
  bool has_all = true;
  const Term end = ForEachElement(expected, [&](Term wanted) {
    Terms& alike = unmatched[HashTerm(m, wanted)];
    auto* found = std::ranges::find_if(alike, [&](Term answer) {
      return (how == Agreement::kAlphaEqual ? Variant : Identical)(m, answer, wanted);
    });
    has_all &= found != alike.end();
    if (found == alike.end()) return;
    *found = alike.back();
    alike.pop_back();
    --count;
  });
  return end == kNil && has_all && (count == 0 || how == Agreement::kIncludes);
}

Agreement AgreementOf(Term code) { return static_cast<Agreement>(IntValue(code)); }

// (AGREEMENT ANSWERS EXPECTED), as is the next.
Outcome AnswersAgree(Machine& m, const Term* args) {
  return Bool(Agree(m, AgreementOf(args[0]), args[1], args[2]));
}

// EXPECTED is a list with one element: the list of answers, or the only answer.
Outcome ResultAgrees(Machine& m, const Term* args) {
  Terms expected;
  Elements(args[2], expected);
  const Agreement how = AgreementOf(args[0]);
  return Bool(expected.size() == 1 &&
              (Agree(m, how, args[1], expected[0]) || Agree(m, how, args[1], args[2])));
}

// (AGREEMENT ANSWERS EXPECTED MESSAGE), where the message is a list of one element or none.
Outcome FailAssertion(Machine& m, const Term* args) {
  const char* should = AgreementOf(args[0]) == Agreement::kIncludes ? "include" : "be";
  const Term message = Deref(args[3]);
  const std::string note = message == kNil ? "" : ": " + Shown(m, Head(message));
  m.runtime.WriteLine(absl::StrCat("Assertion failed: the answers are ", Shown(m, args[1]),
                                   ", should ", should, " ", Shown(m, args[2]), note));
  const Symbols& symbols = m.runtime.symbols;
  return Fails(m, absl::StrCat("this assertion failed: the answers are ", Quoted(symbols, args[1]),
                               ", and should ", should, " ", Quoted(symbols, args[2]), note));
}

}  // namespace

// None declares its result, so that a check is made whatever its caller expects of it.
Checks AddChecks(Program& program) {
  Checks checks{};
  program.AddBuiltin({.spelling = "assert", .arity = 1, .run = Assert, .effect = Effect::kIo});
  checks.test =
      &program.AddBuiltin({.spelling = "test", .arity = 2, .run = Test, .effect = Effect::kIo});
  checks.test_without_expected = &program.AddBuiltin({.spelling = "__test-without-expected",
                                                      .arity = 1,
                                                      .run = TestWithoutExpected,
                                                      .effect = Effect::kIo});
  checks.tested = &program.AddBuiltin({.spelling = "__tested", .arity = 1, .run = Tested});
  checks.rejoin_answers = &program.AddBuiltin({.spelling = "__rejoin-answers",
                                               .arity = 2,
                                               .run = RejoinAnswers,
                                               .result = Type::kExpression});
  checks.answers_agree = &program.AddBuiltin(
      {.spelling = "__answers-agree", .arity = 3, .run = AnswersAgree, .result = Type::kBool});
  checks.result_agrees = &program.AddBuiltin(
      {.spelling = "__result-agrees", .arity = 3, .run = ResultAgrees, .result = Type::kBool});
  checks.fail_assertion = &program.AddBuiltin(
      {.spelling = "__fail-assertion", .arity = 4, .run = FailAssertion, .effect = Effect::kIo});
  return checks;
}

}  // namespace mj
