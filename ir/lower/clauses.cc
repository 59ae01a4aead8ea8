// Choosing among equations without a choice point, where the arguments allow it.
//
// A head is first read without binding anything. If that succeeds, the arguments are an instance
// of it, so only later heads that overlap it can match too. If it meets an unbound variable, it
// starts again the general way, behind a choice point.
#include "ir/lower/builder.h"

namespace mj::ir {
namespace {

constexpr size_t kMostRepeatedGoals = 600;

bool MayUnify(const Runtime& runtime, const Node* a, const Node* b) {
  CheckStack();
  if (a->kind == Node::Kind::kVariable || b->kind == Node::Kind::kVariable) return true;
  if (HoldsHandle(runtime, a->value) || HoldsHandle(runtime, b->value)) return true;
  if (a->kind == Node::Kind::kValue && b->kind == Node::Kind::kValue) return a->value == b->value;
  if (a->kind == Node::Kind::kValue) return a->value.Is(IsCompound);
  if (b->kind == Node::Kind::kValue) return b->value.Is(IsCompound);
  if (a->kind != b->kind) return false;
  if (a->items.size() > b->items.size()) std::swap(a, b);
  const size_t shared = a->items.size() - 1;
  for (size_t i = 0; i < shared; ++i) {
    if (!MayUnify(runtime, a->items[i], b->items[i])) return false;
  }
  if (a->items.size() == b->items.size())
    return MayUnify(runtime, a->items.back(), b->items.back());
  return !a->items.back()->IsConstant() || IsCons(a->items.back()->constant());
}

bool Overlap(const Runtime& runtime, const Clause& a, const Clause& b) {
  return std::ranges::equal(a.patterns, b.patterns, std::bind_front(MayUnify, std::cref(runtime)));
}

}  // namespace

Builder::Builder(Runtime& runtime, Arena& arena, Code& code, const Simplifications& simplify)
    : runtime_(runtime),
      arena_(arena),
      code_(code),
      mode_(code.version->mode),
      simplify_(simplify),
      out_(arena.resource()),
      trail_(arena.resource()),
      delayed_(arena.resource()),
      spare_goals_(kMostRepeatedGoals) {
  trail_.reserve(64);
}

Node* Builder::NodeForShape(Term shape) {
  if (shape == kHole) return arena_.Variable();
  if (!IsCons(shape)) return arena_.Value(shape);
  const Term whole = shape;
  Nodes elements;
  for (; IsCons(shape); shape = Tail(shape)) elements.push_back(NodeForShape(Head(shape)));
  elements.push_back(NodeForShape(shape));
  if (std::ranges::all_of(elements, &Node::IsConstant)) return arena_.Value(whole);
  return arena_.List(std::span(elements).first(elements.size() - 1), elements.back());
}

std::span<Label> Builder::LabelsFor(std::span<const Clause> clauses) {
  const std::span<Label> labels = arena_.Array<Label>(clauses.size());
  for (Label& label : labels) label = out_.NewLabel();
  return labels;
}

void Builder::LowerHead(std::span<Clause> clauses, size_t index, std::span<const Label> labels,
                        std::span<const Operand> arguments) {
  const Clause& clause = clauses[index];
  const auto unify_head = [&] {
    for (size_t i = 0; i < arguments.size(); ++i) UnifyValue(arguments[i], clause.patterns[i]);
  };
  if (index + 1 == clauses.size()) return unify_head();

  size_t rival = index + 1;
  while (rival < clauses.size() && !Overlap(runtime_, clause, clauses[rival])) ++rival;
  const Label unbound = out_.NewLabel();
  const auto quick = [&] {
    Equalities equalities;
    for (size_t i = 0; i < arguments.size(); ++i) {
      Read(arguments[i], clause.patterns[i], {labels[index + 1], unbound}, equalities);
    }
    if (rival < clauses.size()) out_.Emit(Op::kTry, {}, {labels[rival]});
    for (const auto& [value, pattern] : equalities) UnifyValue(value, pattern);
  };
  BothWays(unbound, quick, [&] {
    out_.Emit(Op::kTry, {}, {labels[index + 1]});
    unify_head();
  });
  for (size_t i = 0; i < arguments.size(); ++i) NoteMatched(arguments[i], clause.patterns[i]);
}

void Builder::LowerInlined(Goal& goal, bool tail) {
  const std::span<Clause> clauses = goal.clauses;
  const Origin* caller =
      IsTailCall(goal) ? inlined_.caller : &code_.inlined_calls.emplace_back(out_.origin);
  const InlinedCall outer = std::exchange(inlined_, {goal.out, caller});
  const Operand barrier = barrier_;
  if (std::ranges::any_of(clauses, &Clause::has_cut)) {
    out_.Emit(Op::kMark);
    barrier_ = out_.Results(Type::kOther);
  }
  const auto lower_body = [&](const Clause& clause) {
    Unify(goal.out, clause.result);
    Lower(clause.body, tail);
    if (!tail) Delay(goal.out);
  };
  if (clauses.size() == 1) {
    for (Node* argument : goal.arguments) Delay(argument);
    for (size_t i = 0; i < goal.arguments.size(); ++i) {
      Unify(goal.arguments[i], clauses[0].patterns[i]);
    }
    lower_body(clauses[0]);
  } else {
    const Operands arguments = MaterializeAll(goal.arguments);
    const std::span<Label> labels = LabelsFor(clauses);
    Join join = BeginJoin(goal, tail);
    for (size_t i = 0; i < clauses.size(); ++i) {
      out_.Place(labels[i]);
      Branch(join, [&] {
        LowerHead(clauses, i, labels, arguments);
        lower_body(clauses[i]);
      });
    }
    EndJoin(join);
  }
  barrier_ = barrier;
  inlined_ = outer;
}

void Builder::Run(std::span<Clause> clauses) {
  out_.NewRegisters(code_.version->Parameters(), Type::kAny);
  Operands arguments;
  for (uint32_t i = 0; i < code_.version->function->arity; ++i) {
    arguments.push_back(Operand::Register(i));
  }
  MarkRunning(/*starts=*/true);
  if (std::ranges::any_of(clauses, &Clause::has_cut)) {
    out_.Emit(Op::kMark);
    barrier_ = out_.Results(Type::kOther);
  }
  if (mode_.proved != kNone && TracksTypes()) {
    const Terms types = PartsOf(mode_.proved);
    for (size_t i = 0; i < types.size(); ++i) NoteProved(arena_.Value(arguments[i]), types[i]);
  }
  const size_t mark = trail_.size();
  const std::span<Label> labels = LabelsFor(clauses);
  for (size_t i = 0; i < clauses.size(); ++i) {
    const Clause& clause = clauses[i];
    position_ = 0;
    Number(clause.body);
    result_ = mode_.shape != kNone ? NodeForShape(mode_.shape) : clause.result;
    ++arena_.visit;
    for (Node* node : {result_, clause.result}) {
      Walk(node, [](Node* part) { part->last_use = UINT32_MAX; });
    }
    out_.Place(labels[i]);
    LowerHead(clauses, i, labels, arguments);
    if (mode_.expecting) UnifyValue(Operand::Register(arguments.size()), clause.result);
    Unify(result_, clause.result);
    Lower(clause.body, /*tail=*/true);
    Undo(mark);
    delayed_.clear();
  }
  out_.Finish(code_);
}

void Build(Runtime& runtime, Arena& arena, std::span<Clause> clauses, Code& code,
           const Simplifications& simplify) {
  Builder(runtime, arena, code, simplify).Run(clauses);
  runtime.NoteGrowth(code.Bytes());
}

}  // namespace mj::ir
