// Choosing among equations without a choice point, where the arguments allow it.
//
// A head is first read without binding anything. If that succeeds, the arguments are an instance
// of it, so only later heads that overlap it can match too. If it meets an unbound variable, it
// starts again the general way, behind a choice point.
#include "ir/lower/builder.h"

namespace mj::ir {
namespace {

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

Builder::Builder(Runtime& runtime, Arena& arena, Code& code)
    : runtime_(runtime),
      arena_(arena),
      code_(code),
      mode_(code.version->mode),
      out_(arena.resource()),
      trail_(arena.resource()) {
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

void Builder::LowerClause(std::span<Clause> clauses, size_t index, std::span<const Label> labels) {
  Clause& clause = clauses[index];
  size_t rival = index + 1;
  while (rival < clauses.size() && !Overlap(runtime_, clause, clauses[rival])) ++rival;

  Number(clause.body);
  result_ = mode_.shape != kNone ? NodeForShape(mode_.shape) : clause.result;
  ++visit_;
  for (Node* node : {result_, clause.result})
    Walk(node, [](Node* part) { part->last_use = UINT32_MAX; });

  const auto unify_head = [&] {
    for (uint32_t i = 0; i < clause.patterns.size(); ++i)
      UnifyValue(Operand::Register(i), clause.patterns[i]);
  };
  if (index + 1 == clauses.size()) {
    unify_head();
  } else {
    const Label unbound = out_.NewLabel();
    const auto quick = [&] {
      Equalities equalities;
      for (uint32_t i = 0; i < clause.patterns.size(); ++i) {
        Read(Operand::Register(i), clause.patterns[i], {labels[index + 1], unbound}, equalities);
      }
      if (rival < clauses.size()) out_.Emit(Op::kTry, {}, {labels[rival]});
      for (const auto& [value, pattern] : equalities) UnifyValue(value, pattern);
    };
    BothWays(unbound, quick, [&] {
      out_.Emit(Op::kTry, {}, {labels[index + 1]});
      unify_head();
    });
  }
  if (mode_.expecting) UnifyValue(Operand::Register(clause.patterns.size()), clause.result);
  Unify(result_, clause.result);
  Lower(clause.body, /*tail=*/true);
  Undo(0);
}

void Builder::Run(std::span<Clause> clauses) {
  out_.NewRegisters(code_.version->Parameters(), Type::kAny);
  MarkRunning(/*starts=*/true);
  if (std::ranges::any_of(clauses, &Clause::has_cut)) {
    out_.Emit(Op::kMark);
    barrier_ = out_.Results(Type::kOther);
  }
  const std::span<Label> labels = arena_.Array<Label>(clauses.size());
  for (Label& label : labels) label = out_.NewLabel();
  for (size_t i = 0; i < clauses.size(); ++i) {
    out_.Place(labels[i]);
    LowerClause(clauses, i, labels);
  }
  out_.Finish(code_);
}

void Build(Runtime& runtime, Arena& arena, std::span<Clause> clauses, Code& code) {
  Builder(runtime, arena, code).Run(clauses);
  runtime.NoteGrowth(code.Bytes());
}

}  // namespace mj::ir
