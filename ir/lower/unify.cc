#include "ir/lower/builder.h"

namespace mj::ir {

void Builder::Unify(Node* a, Node* b) {
  CheckStack();
  a = Resolve(a);
  b = Resolve(b);
  if (a == b || !out_.reachable()) return;
  if (b->kind == Node::Kind::kVariable) std::swap(a, b);
  if (a->kind == Node::Kind::kVariable) {
    if (!Occurs(a, b)) return Bind(a, b);
    const Operand variable = Materialize(a);
    out_.Emit(Op::kUnify, {variable, Materialize(b)});
  } else if (a->kind == Node::Kind::kValue) {
    UnifyValue(a->value, b);
  } else if (b->kind == Node::Kind::kValue) {
    UnifyValue(b->value, a);
  } else {
    UnifyStructures(a, b);
  }
}

void Builder::UnifyStructures(Node* a, Node* b) {
  if (a->kind != b->kind || a->value != b->value) return out_.Jump(out_.fail());
  if (a->items.size() > b->items.size()) std::swap(a, b);
  const size_t shared = a->items.size() - 1;
  for (size_t i = 0; i < shared; ++i) Unify(a->items[i], b->items[i]);
  Unify(a->items.back(), arena_.List(b->elements().subspan(shared), b->items.back()));
}

// `list` must be a list that is not built yet. Gives the nodes that the results must match.
Operand Builder::EmitUnpack(Operand value, Node* list, Emitter::Branches branches, Nodes& parts) {
  Node* rest = list;
  for (; rest->kind == Node::Kind::kList; rest = ResolveBuilt(rest->items.back())) {
    parts.insert(parts.end(), rest->elements().begin(), rest->elements().end());
  }
  Operand head = ResolveBuilt(parts[0])->value;
  if (ResolveBuilt(parts[0])->IsConstant() && head.Is(IsName)) {
    parts.erase(parts.begin());
  } else {
    head = kNone;
  }
  const bool open_tail = !rest->IsConstant() || rest->value != kNil;
  if (open_tail) parts.push_back(rest);
  out_.Emit(Op::kUnpack, std::array{value, head}, branches).open_tail = open_tail;
  return out_.Results(Type::kAny, parts.size());
}

// What a handle reads as is known only at run time, so a constant that meets one is made a value.
Operand Builder::HiddenIfHandled(Operand value, const Node* pattern) {
  if (value.IsRegister() ||
      !(HoldsHandle(runtime_, value) || HoldsHandle(runtime_, pattern->value)))
    return value;
  out_.Emit(Op::kMove, {value});
  return out_.Results(Type::kAny);
}

// What a list or a number in a pattern has matched may be a handle or a stand-in, so those parts
// are not known.
Node* Builder::KnownParts(Operand value, const Node* pattern) {
  const auto found = value.IsRegister() ? matched_.find(value.reg()) : matched_.end();
  if (found == matched_.end()) return nullptr;
  Node* known = found->second;
  const auto is_exact = [known](Node* item) {
    const Operand part = ResolveBuilt(item)->value;
    if (ResolveBuilt(item)->kind != Node::Kind::kValue) return false;
    return part.IsRegister() || part.Is(IsSymbol) || (part == kNil && item == known->items.back());
  };
  const bool holds = known->binding != nullptr && known->binding->value == value;
  return holds && known->items.size() == pattern->items.size() &&
                 std::ranges::all_of(known->items, is_exact)
             ? known
             : nullptr;
}

// The structure is what that operand holds.
void Builder::NoteMatched(Operand value, Node* structure) {
  if (structure->items.empty() || structure->binding != nullptr) return;
  Bind(structure, arena_.Value(value));
  if (!value.IsRegister() || structure->kind != Node::Kind::kList) return;
  if (simplify_.reuse) matched_[value.reg()] = structure;
  const auto proofs = proofs_.find(value.reg());
  if (proofs == proofs_.end()) return;
  for (const Proof proof : decltype(proofs->second)(proofs->second)) {
    if (proof.token->binding != nullptr) NoteProved(structure, proof.type);
  }
}

void Builder::UnifyValue(Operand value, Node* pattern) {
  CheckStack();
  pattern = ResolveBuilt(pattern);
  if (pattern->kind == Node::Kind::kVariable) return Bind(pattern, arena_.Value(value));
  value = HiddenIfHandled(value, pattern);
  if (!HoldsHandle(runtime_, pattern->value) &&
      Excludes(out_.TypeOfOperand(value), TypeOfNode(pattern)) &&
      Excludes(TypeOfNode(pattern), out_.TypeOfOperand(value))) {
    return out_.Jump(out_.fail());
  }
  if (pattern->kind != Node::Kind::kList) {
    const Operand other = Materialize(pattern);
    if (value == other) return;
    if (!value.IsRegister() && !other.IsRegister()) return out_.Jump(out_.fail());
    out_.Emit(Op::kUnify, {value, other});
    return;
  }
  if (!value.IsRegister()) {
    Term rest = value.constant();
    for (Node* element : pattern->elements()) {
      if (!IsCons(rest)) return out_.Jump(out_.fail());
      UnifyValue(Head(rest), element);
      rest = Tail(rest);
    }
    return UnifyValue(rest, pattern->items.back());
  }
  if (Node* known = KnownParts(value, pattern)) return UnifyStructures(known, pattern);
  const Label unbound = out_.NewLabel();
  BothWays(
      unbound,
      [&] {
        Nodes parts;
        const Operand first = EmitUnpack(value, pattern, {out_.fail(), unbound}, parts);
        for (uint32_t i = 0; i < parts.size(); ++i)
          UnifyValue(Operand::Register(first.reg() + i), parts[i]);
      },
      [&] {
        bool is_fresh = simplify_.fresh;
        ++arena_.visit;
        Walk(pattern, [&](const Node* part) { is_fresh &= !part->value.IsRegister(); });
        out_.Emit(Op::kUnify, {value, Materialize(pattern)}).is_fresh = is_fresh;
      });
  NoteMatched(value, pattern);
}

void Builder::Read(Operand value, Node* pattern, Emitter::Branches branches,
                   Equalities& equalities) {
  CheckStack();
  pattern = ResolveBuilt(pattern);
  if (pattern->kind == Node::Kind::kVariable) return Bind(pattern, arena_.Value(value));
  value = HiddenIfHandled(value, pattern);
  if (pattern->IsConstant() && !value.IsRegister()) {
    if (value != pattern->value) out_.Jump(branches.otherwise);
  } else if (pattern->IsConstant()) {
    out_.Emit(Op::kIsConstant, std::array{value, pattern->value}, branches);
  } else if (pattern->kind == Node::Kind::kList) {
    if (Node* known = KnownParts(value, pattern)) {
      for (size_t i = 0; i < known->items.size(); ++i) {
        Read(known->items[i], pattern->items[i], branches, equalities);
      }
      return;
    }
    Nodes parts;
    const Operand first = EmitUnpack(value, pattern, branches, parts);
    for (uint32_t i = 0; i < parts.size(); ++i) {
      Read(Operand::Register(first.reg() + i), parts[i], branches, equalities);
    }
  } else {
    equalities.emplace_back(value, pattern);
  }
}

void Builder::Read(Node* a, Node* b, Emitter::Branches branches, Equalities& equalities) {
  CheckStack();
  a = ResolveBuilt(a);
  b = ResolveBuilt(b);
  if (a == b) return;
  if (a->kind == Node::Kind::kValue) return Read(a->value, b, branches, equalities);
  if (b->kind == Node::Kind::kValue) return Read(b->value, a, branches, equalities);
  if (b->kind == Node::Kind::kVariable) std::swap(a, b);
  if (a->kind == Node::Kind::kVariable && !Occurs(a, b)) return Bind(a, b);
  if (a->kind != Node::Kind::kList || b->kind != Node::Kind::kList) {
    return out_.Jump(branches.unbound);
  }
  if (a->items.size() > b->items.size()) std::swap(a, b);
  const size_t shared = a->items.size() - 1;
  for (size_t i = 0; i < shared; ++i) Read(a->items[i], b->items[i], branches, equalities);
  Read(a->items.back(), arena_.List(b->elements().subspan(shared), b->items.back()), branches,
       equalities);
}

void Builder::BothWays(Label unbound, Action quick, Action general) {
  const size_t mark = trail_.size();
  const uint32_t first_new = out_.NewRegisters(0, Type::kAny);
  quick();
  if (!out_.reachable()) {
    Undo(mark);
    out_.Place(unbound);
    return general();
  }
  // The general way writes each variable to the register that the quick way loaded it into. One
  // that stands for a whole operand does so both ways.
  absl::InlinedVector<std::pair<Node*, Node*>, 8> loaded;
  absl::InlinedVector<std::pair<Node*, Node*>, 8> whole;
  for (size_t i = mark; i < trail_.size(); ++i) {
    Node* value = trail_[i]->binding;
    if (trail_[i]->kind != Node::Kind::kVariable) continue;
    const bool is_new = value->value.IsRegister() && value->value.reg() >= first_new;
    (is_new ? loaded : whole).emplace_back(trail_[i], value);
  }
  Undo(mark);
  for (const auto& [variable, value] : whole) Bind(variable, value);
  const Label end = out_.NewLabel();
  out_.Jump(end);
  out_.Place(unbound);
  general();
  for (const auto& [variable, value] : loaded) {
    Instruction& read = out_.Emit(Op::kDeref, {Materialize(variable)});
    read.dst = value->value.reg();
    read.results = 1;
  }
  Undo(mark + whole.size());
  out_.Place(end);
  for (const auto& [variable, value] : loaded) Bind(variable, value);
}

}  // namespace mj::ir
