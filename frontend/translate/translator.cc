#include "frontend/translate/translator.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include "frontend/partition.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/native_stack.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/print.h"

namespace mj {

using ir::Goal;
using ir::Node;

ir::Code* Lower(Frontend& frontend, Machine& m, Version& version, Purpose purpose) {
  Runtime& runtime = m.runtime;
  const Runtime::Pin pin(runtime);
  auto* code = runtime.New<ir::Code>();
  code->version = &version;
  code->assumptions.AssumeRegime(runtime.program);
  const auto arena = std::make_unique_for_overwrite<ir::Arena>();
  try {
    ir::Build(runtime, *arena, Translator(frontend, m, *arena, *code, purpose).Clauses(), *code);
  } catch (const Translator::Stopped&) {
    return nullptr;
  } catch (const Translator::Outdated&) {
    return Lower(frontend, m, version, purpose);
  } catch (const StackExhausted&) {
    m.Raise(Formal(m, "resource_error", {runtime.symbols.Intern("stack")}),
            std::string(StackExhausted::kMessage), Error::Kind::kBare);
    return nullptr;
  }
  if (purpose != Purpose::kRun) return code;
  ++runtime.stats.lowered;
  if (runtime.options.dump_ir) {
    std::string listing = ir::Print(runtime.symbols, *code) + "\n";
    listing.insert(listing.find('\n'), "  ; " + ir::Describe(frontend.survey.Of(m, *code)));
    std::fputs(listing.c_str(), runtime.options.diagnostics);
  }
  if (runtime.options.gc_stress || runtime.options.dump_ir ||
      runtime.options.jit == JitMode::kEager) {
    if (const std::string fault = ir::Verify(*code); !fault.empty()) {
      m.Raise(runtime.symbols.Intern("internal_error"),
              "the compiler made faulty code for " + ir::NameOf(runtime.symbols, version) + ": " +
                  fault,
              Error::Kind::kFatal);
      return nullptr;
    }
  }
  return code;
}

Translator::Translator(Frontend& frontend, Machine& m, ir::Arena& arena, ir::Code& code,
                       Purpose purpose)
    : frontend_(frontend),
      m_(m),
      program_(m.runtime.program),
      arena_(arena),
      code_(code),
      function_(code.version->function->Source()),
      scope_{function_.space},
      slots_(arena.resource()),
      purpose_(purpose) {}

std::span<ir::Clause> Translator::Clauses() {
  if (function_.kind >= Function::Kind::kMap) return LoopClauses();
  if (function_.kind != Function::Kind::kEquations) return {arena_.New(BuiltinClause()), 1};

  // Extensions see a function whole, not the parts of its partition.
  const bool announced =
      purpose_ == Purpose::kRun && function_.space != nullptr &&
      program_.Find({function_.space}, function_.name, function_.arity) == &function_;
  if (announced) {
    if (const auto clause = InterceptedClause()) return {arena_.New(*clause), 1};
  }
  if (purpose_ == Purpose::kRun && Partition::Suits(function_) && function_.name != sym::kGetType)
    return {arena_.New(PartitionClause()), 1};

  if (!function_.anonymous) code_.assumptions.AssumeEquations(function_);
  // A rule that runs on the way may change the function.
  const absl::InlinedVector<Equation, 4> equations(function_.equations.begin(),
                                                   function_.equations.end());
  const bool extends_builtin =
      function_.name == sym::kGetType && function_.arity == 1 && function_.space != nullptr;
  const std::span<ir::Clause> clauses =
      arena_.Array<ir::Clause>(equations.size() + (extends_builtin ? 1 : 0));
  ir::Clause* clause = clauses.data();
  if (extends_builtin) {
    Node* atom = arena_.Variable();
    clause->patterns = arena_.Nodes({&atom, 1});
    clause->body =
        Nested([&] { clause->result = Internal("__type-of", {Value(sym::kSelf), atom}); });
    ++clause;
  }
  const bool as_written = ReturnsAtom(function_);
  for (const Equation& equation : equations) *clause++ = ClauseOf(equation, as_written);
  for (const Equation& equation : equations) {
    if (announced) m_.runtime.hooks.equation_compiled.Notify(function_, equation);
  }
  return clauses;
}

void Translator::BeginEquation(const Equation& equation) {
  equation_ = &equation;
  scope_.library = equation.library;
  origin_ = {equation.where};
  slots_.clear();
  visible_.clear();
  knows_visible_ = has_cut_ = false;
}

ir::Clause Translator::ClauseOf(const Equation& equation, bool body_as_written) {
  BeginEquation(equation);
  ir::Clause clause;
  clause.body = Nested([&] {
    ir::Nodes patterns;
    ForEachElement(equation.parameters,
                   [&](Term parameter) { patterns.push_back(Pattern(parameter)); });
    clause.patterns = arena_.Nodes(patterns);
    clause.result = body_as_written ? AsWritten(equation.body) : Expression(equation.body);
  });
  clause.has_cut = has_cut_;
  return clause;
}

Term Translator::ParameterSlots() {
  Terms slots;
  for (uint32_t i = 0; i < function_.arity; ++i) slots.push_back(Slot(i));
  return m_.runtime.store.List(slots);
}

// A builtin that is called as a value needs a body: (= (f $0 $1) (f $0 $1)).
ir::Clause Translator::BuiltinClause() {
  const Term parameters = ParameterSlots();
  return ClauseOf({parameters, m_.runtime.store.Cons(function_.name, parameters)}, false);
}

ir::Clause Translator::PartitionClause() {
  code_.is_partition = true;
  ir::Clause clause{.patterns = arena_.Array<Node*>(function_.arity)};
  for (Node*& pattern : clause.patterns) pattern = arena_.Variable();
  clause.body = Nested([&] {
    clause.result = Dispatch(ResolvePartition, "partition", clause.patterns);
    block_->last->dispatcher->context = m_.runtime.New<Partition>(function_);
  });
  return clause;
}

Node*& Translator::SlotNode(Term slot) {
  if (SlotNumber(slot) >= slots_.size()) slots_.resize(std::max(SlotNumber(slot) + 1, 16U));
  return slots_[SlotNumber(slot)];
}

Node* Translator::Variable(Term slot) {
  Node*& node = SlotNode(slot);
  if (node == nullptr) node = arena_.Variable();
  return node;
}

void Translator::Refuse(std::string_view formal, std::string message) {
  m_.Raise(Formal(m_, formal, {m_.String(message)}), message, Error::Kind::kBare);
  m_.error.origin = origin_;
  throw Stopped{};
}

namespace {

// Bounds the recursion of the translator, and so of all that follows it.
class Deeper {
 public:
  explicit Deeper(Frontend& frontend) : frontend_(frontend) { ++frontend_.depth; }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --frontend_.depth; }

 private:
  Frontend& frontend_;
};

}  // namespace

void Translator::CheckGrowth() {
  CheckStack();
  const uint32_t most_parts = m_.runtime.options.limits.expansions;
  const uint32_t most = m_.runtime.options.limits.nesting;
  const bool too_deep = frontend_.depth > most;
  // A term that shares its parts can stand for more code than fits.
  constexpr size_t kBytesPerPart = 1024;
  if (++parts_ > m_.runtime.options.limits.memory_bytes / kBytesPerPart) {
    Refuse("resource_error", "this code has too many parts for the memory limit");
  }
  if (!too_deep && (expanding_ == kNone || ++expanded_ <= most_parts)) return;
  const std::string excess = too_deep ? absl::StrCat("nests more than ", most, " deep")
                                      : absl::StrCat("has over ", most_parts, " parts");
  Refuse("resource_error", expanding_ == kNone
                               ? "this code " + excess
                               : "the translator rule " + Quoted(m_.runtime.symbols, expanding_) +
                                     " keeps expanding: its code " + excess);
}

Node* Translator::AsWritten(Term t) {
  if (!IsOpen(t)) return Value(t);
  if (IsSlot(t)) return Variable(t);
  const Deeper deeper(frontend_);
  CheckGrowth();
  ir::Nodes elements;
  const Term tail = ForEachElement(IsCons(t) ? t : PartialArguments(t),
                                   [&](Term element) { elements.push_back(AsWritten(element)); });
  return IsCons(t) ? arena_.List(elements, AsWritten(tail))
                   : arena_.Partial(PartialName(t), elements);
}

Node* Translator::Foreign(Term t, std::vector<Node*>& slots) {
  std::pmr::vector<Node*> own(slots.begin(), slots.end(), arena_.resource());
  slots_.swap(own);
  Node* node = AsWritten(t);
  slots_.swap(own);
  slots.assign(own.begin(), own.end());
  return node;
}

// Is it data through and through? Such a term may nest without limit.
bool Translator::IsInert(Term t) {
  if (IsOpen(t)) return false;
  absl::flat_hash_set<Term> seen;
  for (std::vector<Term> work{t}; !work.empty();) {
    const Term list = work.back();
    work.pop_back();
    const Term head = Head(list);
    if (IsPartial(head) || IsHandle(head)) return false;
    if (IsSymbol(head) && seen.insert(head).second) {
      Summon(head);
      Assume(head);
      if (program_.IsFunction(scope_, head) || frontend_.vocabulary->forms.contains(head) ||
          frontend_.rules.Has(head)) {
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
bool Translator::IsLargeData(Term t) {
  constexpr uint32_t kLevelsBetweenLooks = 64;
  constexpr size_t kExpressionsBetweenLooks = 4096;
  const bool is_due =
      frontend_.depth % kLevelsBetweenLooks == 0 || ++expressions_ >= kExpressionsBetweenLooks;
  if (!is_due) return false;
  if (IsInert(t)) return true;
  if (!IsOpen(t)) expressions_ = 0;
  return false;
}

Node* Translator::Expression(Term t) {
  if (IsSymbol(t)) Summon(t);
  if (!IsCons(t)) return AsWritten(t);
  const Deeper deeper(frontend_);
  if (IsLargeData(t)) return Value(t);
  CheckGrowth();
  Terms parts;
  if (const Term tail = Elements(t, parts); tail != kNil) {
    if (!function_.from_eval) return AsWritten(t);
    // Only a list is a call or data, so an open one ends here, and any other has no answer.
    Unify(AsWritten(tail), Value(kNil));
  }
  const Origin outer = origin_;
  if (expanding_ == kNone) origin_.form = t;
  Node* result = Compound(t, parts);
  origin_ = outer;
  return result;
}

Node* Translator::Compound(Term t, const Terms& parts) {
  const Arguments arguments = Arguments(parts).subspan(1);
  Node* head = Expression(parts[0]);
  if (head->IsConstant() && IsSymbol(head->value)) {
    if (Node* result = Named(head->value, arguments)) return result;
  }
  ir::Nodes values = Expressions(arguments);
  const bool is_literal = function_.from_eval && IsSlot(parts[0]) && SlotNumber(parts[0]) % 4 == 0;
  if (is_literal || head->kind == Node::Kind::kList ||
      (head->IsConstant() && !IsPartial(head->value) && !IsHandle(head->value))) {
    values.insert(values.begin(), head);
    return Data(t, values);
  }
  return CallValue(head, values);
}

bool Translator::IsVerdict(Term name) const {
  const std::string_view word = m_.runtime.symbols.Name(name);
  if (word != "refuse" && word != "accept" && word != "drop") return false;
  return frontend_.judges.contains(function_.name) ||
         (word == "refuse" && frontend_.rules.Has(function_.name));
}

// A rule, a form or a call. Null if the name is none of these.
Node* Translator::Named(Term name, Arguments arguments) {
  Assume(name);
  if (Node* expansion = frontend_.rules.Has(name) ? Expand(name, arguments) : nullptr)
    return expansion;
  Function* function = program_.Find(scope_, name, arguments.size());
  if (function != nullptr && function->space != nullptr && IsVerdict(name)) return nullptr;
  // A shipped library keeps the forms, and replaces one only by a rule.
  if (function == nullptr || function->space == nullptr || scope_.library ||
      function->equations[0].library) {
    const auto& forms = frontend_.vocabulary->forms;
    const auto form = forms.find(name);
    if (form != forms.end() && arguments.size() >= form->second.least &&
        arguments.size() <= form->second.most) {
      if (Node* result = (this->*form->second.translate)(arguments)) return result;
    }
  }
  if (function == nullptr && !program_.IsFunction(scope_, name)) return Absent(name);
  if (function == nullptr && IsVerdict(name)) return nullptr;
  if (frontend_.on_call) frontend_.on_call(scope_, name, arguments, origin_);
  if (Node* result = function != nullptr ? WithDelayedArgument(*function, arguments) : nullptr)
    return result;
  const bool keeps_builtin = scope_.library && function != nullptr && function->space == nullptr;
  const std::vector<Term> arrows =
      keeps_builtin ? std::vector<Term>() : ArrowsFor(name, arguments.size());
  if (!arrows.empty()) return TypedCall(name, arguments, arrows);
  ir::Nodes values;
  const bool builtin = function != nullptr && function->builtin != nullptr;
  for (const Term argument : arguments) {
    // A builtin with an effect may take a space first.
    const bool space = builtin && values.empty() && function->builtin->effect != Effect::kPure;
    values.push_back(space ? SpaceOperand(argument) : Expression(argument));
  }
  if (name == sym::kGetType && values.size() == 1 && IsOutsideSelf() && function->space == nullptr)
    return Internal("__type-in", {Value(scope_.space->name()), values[0]});
  return function != nullptr ? Call(*function, values) : CallByName(name, values);
}

ir::Nodes Translator::Expressions(Arguments arguments) {
  ir::Nodes values;
  for (const Term argument : arguments) values.push_back(Expression(argument));
  return values;
}

Node* Translator::Data(Term written, NodeSpan elements) {
  Term rest = written;
  for (const Node* element : elements) {
    if (!element->IsConstant() || element->value != Head(rest)) return arena_.List(elements);
    rest = Tail(rest);
  }
  // `eval` has closed an open end, which is no part of the result.
  return rest == kNil ? Value(written) : arena_.List(elements);
}

// In a head or a case, (cons $h $t) is a list, and a call runs backwards.
Node* Translator::Pattern(Term t) {
  if (!IsCons(t)) return AsWritten(t);
  const Deeper deeper(frontend_);
  if (IsLargeData(t)) return Value(t);
  CheckGrowth();
  Terms parts;
  if (Elements(t, parts) != kNil) return AsWritten(t);
  if (parts[0] == sym::kCons && parts.size() == 3) {
    Node* head = Pattern(parts[1]);
    return arena_.List({&head, 1}, Pattern(parts[2]));
  }
  if (IsSymbol(parts[0])) {
    Assume(parts[0]);
    if (program_.IsFunction(scope_, parts[0])) return Expression(t);
  }
  ir::Nodes elements;
  for (const Term part : parts) elements.push_back(Pattern(part));
  return arena_.List(elements);
}

Goal& Translator::Add(Goal::Kind kind, NodeSpan arguments, Node* out) {
  Goal* goal = arena_.New(
      Goal{.kind = kind, .arguments = arena_.Nodes(arguments), .out = out, .origin = origin_});
  Append({goal, goal});
  return *goal;
}

void Translator::Append(Block block) {
  if (block.first == nullptr) return;
  (block_->first == nullptr ? block_->first : block_->last->next) = block.first;
  block_->last = block.last;
}

ir::Block Translator::Nested(Action action) {
  Block block;
  Block* outer = std::exchange(block_, &block);
  action();
  block_ = outer;
  return block;
}

ir::Block Translator::Branch(Node* out, Maker make) {
  return Nested([&] {
    Goal& first = Unify(out, out);
    first.arguments[1] = make();
  });
}

void Translator::Choose(Goal::Kind kind, NodeSpan arguments, std::span<const Block> blocks,
                        Node* out) {
  Goal& goal = Add(kind, arguments, out);
  if (kind == Goal::Kind::kSoftIf) goal.role = ChoiceRole::kAggregate;
  goal.blocks = arena_.Array<Block>(blocks.size());
  std::ranges::copy(blocks, goal.blocks.begin());
}

Goal& Translator::Scoped(Goal::Kind kind, Action action) {
  const bool outer = std::exchange(has_cut_, false);
  Choose(kind, {}, std::array{Nested(action), Block{}});
  block_->last->has_cut = std::exchange(has_cut_, outer);
  return *block_->last;
}

Node* Translator::If(Node* condition, Maker then, Maker otherwise) {
  Node* out = arena_.Variable();
  const Block first = Branch(out, then);
  Choose(Goal::Kind::kIf, {&condition, 1}, std::array{first, Branch(out, otherwise)});
  return out;
}

Node* Translator::Fail() {
  Add(Goal::Kind::kFail);
  return arena_.Variable();
}

}  // namespace mj
