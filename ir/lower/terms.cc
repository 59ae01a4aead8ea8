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
  ++arena_.visit;
  Walk(to, [node](Node* part) { part->last_use = std::max(part->last_use, node->last_use); });
}

void Builder::Undo(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) trail_.back()->binding = nullptr;
}

Node* Builder::NewToken() {
  Node* token = arena_.Value(kNil);
  token->binding = token;
  trail_.push_back(token);
  return token;
}

void Builder::Walk(Node* node, absl::FunctionRef<void(Node*)> visit) {
  Nodes work{node};
  while (!work.empty()) {
    node = ResolveBuilt(work.back());
    work.pop_back();
    if (std::exchange(node->visit, arena_.visit) == arena_.visit) continue;
    if (node->items.empty()) visit(node);
    work.insert(work.end(), node->items.rbegin(), node->items.rend());
  }
}

bool Builder::Occurs(Node* variable, Node* node) {
  bool occurs = false;
  ++arena_.visit;
  if (!node->items.empty()) Walk(node, [&](Node* part) { occurs |= part == variable; });
  return occurs;
}

void Builder::Delay(Node* node) {
  ++arena_.visit;
  Walk(node, [this](Node* part) {
    if (part->kind == Node::Kind::kVariable) delayed_.push_back(part);
  });
}

void Builder::MakeDelayed(const Node* until) {
  for (Node* delayed : delayed_) {
    Node* variable = Resolve(delayed);
    if (variable == until) return;
    if (IsFresh(variable) && variable->last_use >= position_) NewVariable(variable);
  }
}

Operand Builder::NewVariable(Node* variable) {
  out_.Emit(Op::kNewVariable);
  const Operand value = out_.Results(Type::kAny);
  Bind(variable, arena_.Value(value));
  return value;
}

// Those of (cons a (cons b ())) are a, b and (), so that it is one flat expression.
Nodes Builder::ItemsToBuild(Node* structure) {
  Nodes items;
  Node* rest = structure;
  for (; rest->kind == Node::Kind::kList && items.size() < kMostFlat;
       rest = ResolveBuilt(rest->items.back())) {
    items.insert(items.end(), rest->elements().begin(), rest->elements().end());
  }
  if (!rest->IsConstant() || rest->value != kNil) {
    return {structure->items.begin(), structure->items.end()};
  }
  items.push_back(rest);
  return items;
}

Operand Builder::Materialize(Node* node) {
  CheckStack();
  node = ResolveBuilt(node);
  if (node->kind == Node::Kind::kValue) return node->value;
  if (node->kind == Node::Kind::kVariable) {
    MakeDelayed(node);
    return NewVariable(node);
  }
  Operands parts = MaterializeAll(ItemsToBuild(node));
  const bool constant = std::ranges::none_of(parts, &Operand::IsRegister);
  Operand value;
  if (node->kind == Node::Kind::kPartial && constant) {
    value = runtime_.store.Partial(node->constant(), parts[0].constant());
  } else if (node->kind == Node::Kind::kPartial) {
    out_.Emit(Op::kPartial, {node->value, parts[0]});
    value = out_.Results(Type::kOther);
  } else {
    // The constant end of a list of cells is shared, not built.
    const bool is_flat = !constant && parts.back() == kNil && MayBeFlat(parts.size() - 1);
    while (!is_flat && parts.size() > 1 && !parts.back().IsRegister() &&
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
  NoteMatched(value, node);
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
