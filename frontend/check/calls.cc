#include "frontend/check/calls.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include "frontend/reader/diagnostics.h"
#include "frontend/translate/translator.h"
#include "runtime/execution/nested_query.h"

namespace mj {
namespace {

// The type that a literal has by its nature, or kNone.
Term LiteralType(Term t) {
  return IsNumber(t) ? sym::kNumber : IsString(t) ? sym::kString : IsBool(t) ? sym::kBool : kNone;
}

bool IsLiteralType(Term type) {
  return type == sym::kNumber || type == sym::kString || type == sym::kBool;
}

std::string Takes(Machine& m, Term name, std::span<const uint32_t> arities, size_t given) {
  return absl::StrCat(Quoted(m, name), " takes ", absl::StrJoin(arities, " or "),
                      arities.back() == 1 ? " argument" : " arguments", ", but is given ", given);
}

}  // namespace

CallChecker::CallChecker(Frontend& frontend)
    : frontend_(frontend), m_(frontend.runtime.machine), program_(frontend.runtime.program) {}

void CallChecker::Start() {
  frontend_.loader.admits_form = std::bind_front(&CallChecker::Admits, this);
}

bool CallChecker::Admits(Scope scope, Term form, Location where) {
  const Terms parts = PartsOf(form);
  const std::string_view head = parts.empty() ? "" : WordOf(m_, parts[0]);
  constexpr std::array<std::string_view, 7> kDeclaring{"import!",
                                                       "add-translator-rule!",
                                                       "remove-translator-rule!",
                                                       "register-token!",
                                                       "unregister-token!",
                                                       "new-space",
                                                       "add-pattern-modifier!"};
  Terms declaration;
  const bool defines =
      head == "add-atom" && parts.size() == 3 && IsSymbol(parts[1]) &&
      (Program::IsEquation(parts[2]) || IsForm(parts[2], sym::kColon, 3, declaration));
  if (defines || std::ranges::count(kDeclaring, head) != 0) return true;
  forms_.push_back(&FormFunction(m_.runtime, scope, form, where));
  return false;
}

void CallChecker::Note(Origin origin, bool is_error, const std::string& message) {
  if (origin.top.source == 0) return;
  const size_t offset = ExtentOf(m_, frontend_.sources[origin.top.source], origin).begin;
  std::string text =
      Describe(m_, frontend_.sources, origin, is_error ? "error" : "warning", message);
  if (std::ranges::count(findings_, text, &Finding::text) != 0) return;
  findings_.push_back({{origin.top.source, offset}, is_error, std::move(text)});
}

void CallChecker::CheckCount(const Call& call) {
  const size_t count = call.arguments.size();
  const auto arities = program_.Arities(call.scope, call.name);
  if (count > arities.back() && !program_.FindCurried(call.scope, call.name, count, nullptr)) {
    Note(call.origin, true, Takes(m_, call.name, arities, count));
  }
}

// Too few arguments make a partial application, which is a mistake only where no function can go.
void CallChecker::CheckComplete(Scope scope, Term argument, Origin origin) {
  const Terms parts = PartsOf(argument);
  if (parts.empty() || !IsSymbol(parts[0]) || frontend_.translation.rules.Has(parts[0]) ||
      frontend_.translation.forms.Has(parts[0])) {
    return;
  }
  const size_t count = parts.size() - 1;
  const auto arities = program_.Arities(scope, parts[0]);
  if (arities.empty() || count >= arities.front()) return;
  Note({origin.top, argument}, false,
       Takes(m_, parts[0], arities, count) + ", so this is a partial application");
}

std::string CallChecker::Mismatch(Scope scope, Term argument, Term type) {
  if (!IsSymbol(type) || type == sym::kAtom || type == sym::kUndefined ||
      type == sym::kUnderscore) {
    return {};
  }
  const std::string wanted = std::string(WordOf(m_, type));
  if (!IsCons(argument)) {
    if (IsSlot(argument)) return {};
    const Term space = scope.space != &program_.self() ? scope.space->name() : kNil;
    const Outcome fits =
        FirstAnswer(m_, *program_.core.check_in, std::array{space, argument, type});
    if (fits != kFail) return {};
    const Term own = LiteralType(argument);
    return own != kNone ? "is a " + std::string(WordOf(m_, own)) + ", not a " + wanted
                        : "is " + Quoted(m_, argument) + ", which is not declared a " + wanted;
  }
  const Terms parts = PartsOf(argument);
  if (parts.empty() || !IsSymbol(parts[0]) || frontend_.translation.rules.Has(parts[0])) return {};
  const Function* function = program_.Find(scope, parts[0], parts.size() - 1);
  if (function == nullptr || type == sym::kGrounded) return {};
  absl::flat_hash_set<Term> results;
  for (const Term arrow : program_.ArrowTypes(m_, scope, parts[0])) {
    const Terms types = PartsOf(arrow);
    if (types.size() == parts.size()) results.insert(types.back());
  }
  if (results.empty() && function->builtin != nullptr) {
    if (Within(function->builtin->result, Type::kNumber)) results.insert(sym::kNumber);
    if (function->builtin->result == Type::kBool) results.insert(sym::kBool);
  }
  if (results.size() != 1 || results.contains(type) || !IsLiteralType(*results.begin()) ||
      !IsLiteralType(type)) {
    return {};
  }
  return "is a " + std::string(WordOf(m_, *results.begin())) + ", not a " + wanted;
}

void CallChecker::CheckTypes(const Call& call) {
  // A program that adds to `get-type` may give anything any type.
  if (program_.HasOwnTypeRules()) return;
  std::string first_fault;
  for (const Term arrow : program_.ArrowTypes(m_, call.scope, call.name)) {
    const Terms types = PartsOf(arrow);
    if (types.size() != call.arguments.size() + 1) continue;
    std::string fault;
    for (size_t i = 0; i < call.arguments.size() && fault.empty(); ++i) {
      if (IsLiteralType(types[i])) CheckComplete(call.scope, call.arguments[i], call.origin);
      fault = Mismatch(call.scope, call.arguments[i], types[i]);
      if (!fault.empty())
        fault = absl::StrCat("argument ", i + 1, " of ", Quoted(m_, call.name), " ", fault);
    }
    if (fault.empty()) return;
    if (first_fault.empty()) first_fault = fault;
  }
  if (!first_fault.empty()) Note(call.origin, true, "this call can never answer: " + first_fault);
}

void CallChecker::Translate(Function& function) {
  std::vector<Call> calls;
  frontend_.translation.hooks.on_call = [&](Scope scope, Term name, std::span<const Term> arguments,
                                            Origin origin) {
    if (scope.space == nullptr || scope.library) return;
    calls.push_back({scope, name, Terms(arguments.begin(), arguments.end()), origin});
  };
  const ir::Code* code = Lower(frontend_.translation, m_, function.Plain(), Purpose::kAnalysis);
  frontend_.translation.hooks.on_call = nullptr;
  if (code == nullptr) Note(m_.error.origin, true, m_.error.message);
  for (const Call& call : calls) {
    CheckCount(call);
    CheckTypes(call);
    const Function* callee = program_.Find(call.scope, call.name, call.arguments.size());
    if (callee == nullptr || callee->builtin == nullptr ||
        !Within(callee->builtin->result, Type::kNumber)) {
      continue;
    }
    for (const Term argument : call.arguments) CheckComplete(call.scope, argument, call.origin);
  }
}

std::vector<CallChecker::Finding> CallChecker::Finish() {
  const Runtime::Pin pin(m_.runtime);
  frontend_.loader.admits_form = nullptr;
  for (Function* form : forms_) {
    const Equation& equation = form->equations[0];
    CheckComplete({form->space}, equation.body, {equation.where});
    Translate(*form);
  }
  for (Function* function : program_.Functions()) {
    if (function->space != nullptr) Translate(*function);
  }
  // Translating makes functions of lambdas and loops, and those may hold more.
  absl::flat_hash_set<const Function*> done;
  for (bool more = true; std::exchange(more, false);) {
    for (Function* function : frontend_.translation.anonymous.All()) {
      if (done.insert(function).second) Translate(*function), more = true;
    }
  }
  std::ranges::stable_sort(findings_, {}, [](const Finding& finding) {
    return std::pair(finding.where.source, finding.where.offset);
  });
  forms_.clear();
  return std::exchange(findings_, {});
}

void CallChecker::Trace(Marker& marker) const {
  for (const Function* form : forms_) marker.Mark(form);
}

}  // namespace mj
