#include "library/negation/logical.h"

#include "frontend/translate/clauses.h"
#include "runtime/base/native_stack.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

bool IsAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

// Those that are relations already.
bool IsRelational(std::string_view name) {
  return IsAmong(name, {"and", "or", "not", "xor", "implies", "cons", "cons-atom", "id", "empty",
                        "dif", "#+", "#-", "#*", "#div", "#//", "#mod", "#min", "#max", "#in"});
}

std::string_view OppositeOf(std::string_view name) {
  constexpr std::array<std::string_view, 6> kPairs{"#=", "#\\=", "#<", "#>=", "#>", "#=<"};
  const auto found = std::ranges::find(kPairs, name);
  return found != kPairs.end() ? kPairs[(found - kPairs.begin()) ^ 1] : "";
}

}  // namespace

Term LogicalCode::Helper(std::string_view name, std::initializer_list<Term> arguments) const {
  return m_.List(std::array{Word(m_, kHelperForm), Word(m_, name)}, m_.List(arguments));
}

Term LogicalCode::OfEach(std::span<const Term> parts, size_t first) {
  Terms rewritten(parts.begin(), parts.end());
  for (size_t i = first; i < parts.size(); ++i) rewritten[i] = Of(parts[i]);
  return m_.List(rewritten);
}

Term LogicalCode::Guarded(Term code, Term inputs, Term name) {
  return Formal(m_, "progn",
                {Helper("__require-closed", {open_, Quote(inputs), Quote(name)}), code});
}

Term LogicalCode::Decided(Term condition) { return Helper("__decided", {open_, Of(condition)}); }

Term LogicalCode::OfCase(Term code, const Terms& parts) {
  const Term key = m_.NewVariable();
  Term rest = Formal(m_, "empty", {});
  for (const Term branch : std::views::reverse(PartsOf(parts[2]))) {
    const Terms pair = PartsOf(branch);
    if (pair.size() != 2 || pair[0] == sym::kEmpty) return Guarded(code, code, parts[0]);
    rest = Formal(m_, "if", {Helper("__unifies", {open_, key, Of(pair[0])}), Of(pair[1]), rest});
  }
  return Formal(m_, "let", {key, Of(parts[1]), rest});
}

Term LogicalCode::OfForm(Term code, std::string_view name, const Terms& parts) {
  if (IsAmong(name, {"quote", "noeval"})) return code;
  if (IsAmong(name, {"let", "chain", "progn", "prog1"})) return OfEach(parts, 1);
  if (IsAmong(name, {"if", "and-then", "or-else"}) && parts.size() >= 3) {
    return m_.List(std::array{parts[0], Decided(parts[1])}, OfEach(std::span(parts).subspan(2), 0));
  }
  if (name == "let*" && parts.size() == 3) {
    Terms bindings = PartsOf(parts[1]);
    for (Term& binding : bindings) binding = OfEach(PartsOf(binding), 0);
    return m_.List({parts[0], m_.List(bindings), Of(parts[2])});
  }
  if (name == "superpose" && parts.size() == 2) {
    return IsList(parts[1]) ? m_.List({parts[0], OfEach(PartsOf(parts[1]), 0)}) : code;
  }
  if (name == "case" && parts.size() == 3) return OfCase(code, parts);
  if (name == "match" && parts.size() == 4) {
    bool compares = false;
    ForEachLeaf(parts[2], [&](Term leaf) { compares |= WordOf(m_, leaf) == ":="; });
    if (!compares) return OfEach(parts, 3);
  }
  if (name == "not-provable" && parts.size() == 2) {
    return Helper("__not-provable", {m_.List(SharedBetween(parts[1], {&equation_, 1})), parts[1]});
  }
  // A cut drops the later equations, for whatever values they were meant.
  return Guarded(code, name == "cut" ? open_ : code, parts[0]);
}

Term LogicalCode::OfCall(Function& function, const Terms& parts) {
  const std::string_view name = function.space == nullptr ? WordOf(m_, parts[0]) : "";
  if (IsRelational(name)) return OfEach(parts, 1);
  Terms values;
  Terms bindings;
  Terms operands;
  // A comparison keeps its sums, so that it stays one relation.
  const auto operand = [&](const auto& self, Term argument) -> Term {
    CheckStack();
    const Terms sum = OppositeOf(name).empty() ? Terms() : PartsOf(argument);
    if (sum.size() == 3 && IsAmong(WordOf(m_, sum[0]), {"#+", "#-"})) {
      return m_.List({sum[0], self(self, sum[1]), self(self, sum[2])});
    }
    bindings.push_back(m_.List({values.emplace_back(m_.NewVariable()), Of(argument)}));
    return values.back();
  };
  for (const Term argument : std::span(parts).subspan(1))
    operands.push_back(operand(operand, argument));
  const Term inputs = m_.List(values);
  const Term call = m_.Cons(parts[0], m_.List(operands));
  Assumptions unused;
  Term open_call = kNone;
  if (IsAmong(name, {"==", "!="})) {
    open_call =
        Formal(m_, "==", {Helper("__is-same", {open_, values[0], values[1]}), Bool(name == "==")});
  } else if (name == "=") {
    open_call = Helper("__unifies", {open_, values[0], values[1]});
  } else if (!OppositeOf(name).empty()) {
    const auto gives = [&](Term test, Term answer) { return Formal(m_, "if", {test, answer}); };
    const Term opposite = m_.Cons(Word(m_, OppositeOf(name)), Tail(call));
    open_call = Formal(m_, "superpose", {m_.List({gives(call, kTrue), gives(opposite, kFalse)})});
  } else if (function.space != nullptr && !IsIntercepted(m_, function, unused)) {
    open_call = Helper("__unfold", {space_.name(), open_, Quote(call)});
  } else {
    open_call = Guarded(call, inputs, parts[0]);
  }
  const Term is_closed = Helper("__is-closed", {open_, Quote(inputs)});
  return Formal(m_, "let*", {m_.List(bindings), Formal(m_, "if", {is_closed, call, open_call})});
}

Term LogicalCode::Of(Term code) {
  CheckStack();
  const Terms parts = PartsOf(code);
  if (parts.empty()) return code;
  const Term head = parts[0];
  if (IsVariable(head) || IsCons(head) || IsPartial(head) || IsHandle(head)) {
    // Only a value that turns out to be a function is called.
    const Term value = m_.NewVariable();
    const Term rest = m_.List(std::span<const Term>(parts).subspan(1));
    const Term data = m_.Cons(value, OfEach(std::span(parts).subspan(1), 0));
    const Term checked = Helper("__require-data", {open_, value, Quote(rest)});
    return Formal(m_, "let", {value, Of(head), Formal(m_, "progn", {checked, data})});
  }
  if (!IsSymbol(head)) return OfEach(parts, 1);
  Program& program = m_.runtime.program;
  const Scope scope{&space_};
  Function* function = program.Find(scope, head, parts.size() - 1);
  const std::string_view name = WordOf(m_, head);
  if (translation_.rules.Has(head) ||
      (function != nullptr && !program.ArrowTypes(m_, scope, head).empty())) {
    return Guarded(code, code, head);
  }
  const bool is_own = function != nullptr && function->space != nullptr;
  if (!is_own && translation_.forms.Has(head) && OppositeOf(name).empty())
    return OfForm(code, name, parts);
  if (function != nullptr) return OfCall(*function, parts);
  return program.IsFunction(scope, head) ? Guarded(code, code, head) : OfEach(parts, 1);
}

}  // namespace mj
