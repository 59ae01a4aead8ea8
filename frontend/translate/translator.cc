#include "frontend/translate/translator.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "frontend/translate/calls.h"
#include "frontend/translate/expand.h"
#include "frontend/translate/types.h"
#include "runtime/base/native_stack.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

// Counts a level of the translator's recursion, which CheckGrowth() bounds.
class Deeper {
 public:
  explicit Deeper(uint32_t& depth) : depth_(depth) { ++depth_; }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --depth_; }

 private:
  uint32_t& depth_;
};

}  // namespace

Translator::Translator(TranslationContext& shared, Machine& machine, ir::Arena& memory,
                       ir::Code& target, Purpose why)
    : GoalBuilder(memory),
      context(shared),
      m(machine),
      program(m.runtime.program),
      core(program.core),
      code(target),
      function(code.version->function->Source()),
      purpose(why),
      scope{function.space},
      variables(memory) {}

void Translator::Refuse(std::string_view formal, std::string message) {
  m.Raise(Formal(m, formal, {m.String(message)}), message, Error::Kind::kBare);
  m.error.origin = origin;
  throw Stopped{};
}

void Translator::CheckGrowth() {
  CheckStack();
  const uint32_t most_parts = m.runtime.options.limits.expansions;
  const uint32_t most = m.runtime.options.limits.nesting;
  const bool too_deep = context.depth > most;
  // A term that shares its parts can stand for more code than fits.
  constexpr size_t kBytesPerPart = 1024;
  if (++parts_ > m.runtime.options.limits.memory_bytes / kBytesPerPart) {
    Refuse("resource_error", "this code has too many parts for the memory limit");
  }
  if (!too_deep && (expanding == kNone || ++expanded_ <= most_parts)) return;
  const std::string excess = too_deep ? absl::StrCat("nests more than ", most, " deep")
                                      : absl::StrCat("has over ", most_parts, " parts");
  Refuse("resource_error", expanding == kNone
                               ? "this code " + excess
                               : "the translator rule " + Quoted(m.runtime.symbols, expanding) +
                                     " keeps expanding: its code " + excess);
}

Node* Translator::AsWritten(Term term) {
  if (!IsOpen(term)) return Value(term);
  if (IsSlot(term)) return variables.NodeOf(term);
  const Deeper deeper(context.depth);
  CheckGrowth();
  ir::Nodes elements;
  const Term tail = ForEachElement(IsCons(term) ? term : PartialArguments(term),
                                   [&](Term element) { elements.push_back(AsWritten(element)); });
  return IsCons(term) ? arena.List(elements, AsWritten(tail))
                      : arena.Partial(PartialName(term), elements);
}

Node* Translator::AsWritten(Term term, Variables::Slots& slots) {
  variables.Swap(slots);
  Node* node = AsWritten(term);
  variables.Swap(slots);
  return node;
}

// Is it data through and through? Such a term may nest without limit.
bool Translator::IsInert(Term term) {
  if (IsOpen(term)) return false;
  absl::flat_hash_set<Term> seen;
  for (std::vector<Term> work{term}; !work.empty();) {
    const Term list = work.back();
    work.pop_back();
    const Term head = Head(list);
    if (IsPartial(head) || IsHandle(head)) return false;
    if (IsSymbol(head) && seen.insert(head).second) {
      Autoload(head);
      Assume(head);
      if (program.IsFunction(scope, head) || context.forms.Has(head) || context.rules.Has(head)) {
        return false;
      }
    }
    ForEachElement(list, [&](Term element) {
      if (IsCons(element) && seen.insert(element).second) work.push_back(element);
    });
  }
  return true;
}

// Data may nest without limit and share its parts, so the translator must not descend into all of
// it. Looking costs a walk, which is taken only now and then.
bool Translator::IsLargeData(Term term) {
  constexpr uint32_t kLevelsBetweenLooks = 64;
  constexpr size_t kExpressionsBetweenLooks = 4096;
  const bool is_due =
      context.depth % kLevelsBetweenLooks == 0 || ++expressions_ >= kExpressionsBetweenLooks;
  if (!is_due) return false;
  if (IsInert(term)) return true;
  if (!IsOpen(term)) expressions_ = 0;
  return false;
}

Node* Translator::Expression(Term term) {
  if (IsSymbol(term)) Autoload(term);
  if (!IsCons(term)) return AsWritten(term);
  const Deeper deeper(context.depth);
  if (IsLargeData(term)) return Value(term);
  CheckGrowth();
  Terms parts;
  if (const Term tail = Elements(term, parts); tail != kNil) {
    if (!function.from_eval) return AsWritten(term);
    // Only a list is a call or data, so an open one ends here, and any other has no answer.
    Unify(AsWritten(tail), Value(kNil));
  }
  const Origin outer = origin;
  if (expanding == kNone) origin.form = term;
  Node* result = Compound(term, parts);
  origin = outer;
  return result;
}

Node* Translator::Compound(Term term, const Terms& parts) {
  const Arguments arguments = Arguments(parts).subspan(1);
  Node* head = Expression(parts[0]);
  if (head->IsConstant() && IsSymbol(head->constant())) {
    if (Node* result = Named(head->constant(), arguments)) return result;
  }
  ir::Nodes values = Expressions(arguments);
  const bool is_literal = function.from_eval && IsSlot(parts[0]) && SlotNumber(parts[0]) % 4 == 0;
  if (is_literal || head->kind == Node::Kind::kList ||
      (head->IsConstant() && !IsPartial(head->constant()) && !IsHandle(head->constant()))) {
    values.insert(values.begin(), head);
    return Data(term, values);
  }
  return CallValue(*this, head, values);
}

bool Translator::IsKeptAsData(Term name) const {
  if (context.rules.Has(function.name) && WordOf(m, name) == "refuse") return true;
  return context.hooks.is_data.Ask(false, function.name, name);
}

// A rule, a form or a call. Null if the name is none of these.
Node* Translator::Named(Term name, Arguments arguments) {
  Assume(name);
  if (Node* expansion = context.rules.Has(name) ? Expand(*this, name, arguments) : nullptr)
    return expansion;
  Function* callee = program.Find(scope, name, arguments.size());
  if (callee != nullptr && callee->space != nullptr && IsKeptAsData(name)) return nullptr;
  // A shipped library keeps the forms, and replaces one only by a rule.
  if (callee == nullptr || callee->space == nullptr || scope.library ||
      callee->equations[0].library) {
    if (Node* result = context.forms.Translate(*this, name, arguments)) return result;
  }
  if (callee == nullptr && !program.IsFunction(scope, name)) return RaiseIfMissing(name);
  if (callee == nullptr && IsKeptAsData(name)) return nullptr;
  if (context.hooks.on_call) context.hooks.on_call(scope, name, arguments, origin);
  if (Node* result = callee != nullptr ? WithDelayedArgument(*this, *callee, arguments) : nullptr)
    return result;
  const bool keeps_builtin = scope.library && callee != nullptr && callee->space == nullptr;
  const std::vector<Term> arrows =
      keeps_builtin ? std::vector<Term>() : ArrowsFor(*this, name, arguments.size());
  if (!arrows.empty()) return TypedCall(*this, name, arguments, arrows);
  ir::Nodes values;
  const bool builtin = callee != nullptr && callee->builtin != nullptr;
  for (const Term argument : arguments) {
    // A builtin with an effect may take a space first.
    const bool space = builtin && values.empty() && callee->builtin->effect != Effect::kPure;
    values.push_back(space ? SpaceOperand(argument) : Expression(argument));
  }
  if (name == sym::kGetType && values.size() == 1 && IsOutsideSelf(*this) &&
      callee->space == nullptr)
    return Call(*this, core.type_in, {Value(scope.space->name()), values[0]});
  return callee != nullptr ? Call(*this, *callee, values) : CallByName(*this, name, values);
}

ir::Nodes Translator::Expressions(Arguments arguments) {
  ir::Nodes values;
  for (const Term argument : arguments) values.push_back(Expression(argument));
  return values;
}

Node* Translator::Data(Term written, NodeSpan elements) {
  Term rest = written;
  for (const Node* element : elements) {
    if (!element->IsConstant() || element->constant() != Head(rest)) return arena.List(elements);
    rest = Tail(rest);
  }
  // `eval` has closed an open end, which is no part of the result.
  return rest == kNil ? Value(written) : arena.List(elements);
}

Node* Translator::Pattern(Term term) {
  if (!IsCons(term)) return AsWritten(term);
  const Deeper deeper(context.depth);
  if (IsLargeData(term)) return Value(term);
  CheckGrowth();
  Terms parts;
  if (Elements(term, parts) != kNil) return AsWritten(term);
  if (parts[0] == sym::kCons && parts.size() == 3) {
    Node* head = Pattern(parts[1]);
    return arena.List({&head, 1}, Pattern(parts[2]));
  }
  if (IsSymbol(parts[0])) {
    Assume(parts[0]);
    if (program.IsFunction(scope, parts[0])) return Expression(term);
  }
  ir::Nodes elements;
  for (const Term part : parts) elements.push_back(Pattern(part));
  return arena.List(elements);
}

void Translator::RequireSafepoint() {
  if (m.at_safepoint) return;
  m.UnwindToCall(code.version);
  throw Stopped{};
}

Node* Translator::SpaceOperand(Term term) {
  if (!IsCons(term) || !IsSymbol(Head(term))) return Expression(term);
  Assume(Head(term));
  return program.FindSpace(term) != nullptr ? Value(term) : Expression(term);
}

void Translator::Autoload(Term name) {
  Autoloader* autoloader = context.hooks.autoloader;
  if (autoloader == nullptr || scope.space == nullptr || program.IsFunction(scope, name) ||
      autoloader->StateOf(m, name) != Autoloader::State::kNotTried) {
    return;
  }
  if (purpose >= Purpose::kAnalysisWithoutRules) throw Stopped{};
  RequireSafepoint();
  autoloader->Load(m, name);
  throw Outdated{};
}

Node* Translator::RaiseIfMissing(Term name) {
  Autoloader* autoloader = context.hooks.autoloader;
  if (autoloader == nullptr || autoloader->StateOf(m, name) != Autoloader::State::kMissing)
    return nullptr;
  return Call(*this, autoloader->raise_missing, {Value(name)});
}

}  // namespace mj
