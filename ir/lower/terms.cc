#include "ir/lower/builder.h"

namespace mj::ir {

Node* Builder::Resolve(Node* node) {
  while (node->kind == Node::Kind::kVariable && node->binding != nullptr) node = node->binding;
  return node;
}

Node* Builder::ResolveBuilt(Node* node) {
  while (node->binding != nullptr) node = node->binding;
  return node;
}

void Builder::Bind(Node* node, Node* to) {
  node->binding = to;
  trail_.push_back(node);
  if (to->kind == Node::Kind::kValue) return;
  ++visit_;
  Walk(to, [node](Node* part) { part->last_use = std::max(part->last_use, node->last_use); });
}

void Builder::Undo(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) trail_.back()->binding = nullptr;
}

void Builder::Walk(Node* node, absl::FunctionRef<void(Node*)> visit) {
  Nodes work{node};
  while (!work.empty()) {
    node = ResolveBuilt(work.back());
    work.pop_back();
    if (std::exchange(node->visit, visit_) == visit_) continue;
    if (node->items.empty()) visit(node);
    work.insert(work.end(), node->items.rbegin(), node->items.rend());
  }
}

Operand Builder::Materialize(Node* node) {
  CheckStack();
  node = ResolveBuilt(node);
  if (node->kind == Node::Kind::kValue) return node->value;
  Operands parts = MaterializeAll(node->items);
  const bool constant = std::ranges::none_of(parts, &Operand::IsRegister);
  Operand value;
  if (node->kind == Node::Kind::kVariable) {
    out_.Emit(Op::kNewVariable);
    value = out_.Results(Type::kAny);
  } else if (node->kind == Node::Kind::kPartial && constant) {
    value = runtime_.store.Partial(node->constant(), parts[0].constant());
  } else if (node->kind == Node::Kind::kPartial) {
    out_.Emit(Op::kPartial, {node->value, parts[0]});
    value = out_.Results(Type::kOther);
  } else {
    // The constant end of a list is shared, not built.
    while (parts.size() > 1 && !parts.back().IsRegister() &&
           !parts[parts.size() - 2].IsRegister()) {
      const Term tail = parts.back().constant();
      parts.pop_back();
      parts.back() = runtime_.store.Cons(parts.back().constant(), tail);
    }
    constexpr size_t kMostAtOnce = 128;
    while (parts.size() > 1) {
      const size_t count = std::min(parts.size(), kMostAtOnce);
      out_.Emit(Op::kList, std::span<const Operand>(parts).last(count), {});
      parts.resize(parts.size() - count);
      parts.push_back(out_.Results(Type::kExpression));
    }
    value = parts[0];
  }
  Bind(node, arena_.Value(value));
  return value;
}

Operands Builder::MaterializeAll(std::span<Node* const> nodes) {
  Operands values;
  for (Node* node : nodes) values.push_back(Materialize(node));
  return values;
}

void Builder::Refresh(size_t mark, const Goal& goal) {
  for (size_t i = mark, end = trail_.size(); i < end; ++i) {
    Node* node = trail_[i];
    if (node->kind != Node::Kind::kVariable || node->last_use <= goal.end) continue;
    out_.Emit(Op::kDeref, {node->binding->value});
    node->binding = arena_.Value(out_.Results(Type::kAny));
  }
}

Type Builder::TypeOfNode(Node* node) const {
  node = Resolve(node);
  if (node->kind == Node::Kind::kValue) return out_.TypeOfOperand(node->value);
  return node->kind == Node::Kind::kList ? Type::kExpression : Type::kOther;
}

}  // namespace mj::ir
