// Proving type checks.
//
// A value is *proved* to have a type if it is ground, and has that type in exactly one way. A check
// of it then does nothing. A proof comes from one test at run time, and is handed on for free: to
// the fields of a constructor, from fields to their constructor, to a callee in Mode::proved, and
// back in Mode::check. Proofs rest on the declarations, so each use needs the body to be current.
#include "ir/lower/builder.h"
#include "runtime/builtins/builtins.h"

namespace mj::ir {
namespace {

// A program that keeps declaring types would have its code optimised again and again.
constexpr uint32_t kMostRelowerings = 4;

void AssumeDeclarations(Program& program, Assumptions& assumptions) {
  assumptions.AssumeName(program, program.WatchWrites(&program.self(), sym::kColon));
  assumptions.AssumeName(program, sym::kGetType);
}

Type KindOfLiterals(Term type) {
  if (type == sym::kNumber) return Type::kNumber;
  if (type == sym::kBool) return Type::kBool;
  return type == sym::kString ? Type::kString : Type::kNothing;
}

// The types of the elements after the first, if the list is a constructor that has `type`.
std::optional<Terms> TypesOfFields(Machine& m, const Node* head, const Node* list, Term type) {
  const Node* end = list->items.back();
  if (!head->IsConstant() || !end->IsConstant() || end->value != kNil) return std::nullopt;
  const std::optional<Terms> types = FieldTypes(m, head->constant(), type);
  return types && types->size() + 1 == list->elements().size() ? types : std::nullopt;
}

}  // namespace

bool Builder::TracksTypes() const {
  return simplify_.types && !is_rare_ && code_.version->function->relowerings <= kMostRelowerings &&
         !runtime_.program.HasOwnTypeRules();
}

void Builder::NoteProved(Node* node, Term type) {
  CheckStack();
  if (type == sym::kUndefined) return;
  AssumeDeclarations(runtime_.program, code_.assumptions);
  if (const Node* built = ResolveBuilt(node); built->value.IsRegister()) {
    proofs_[built->value.reg()].push_back({NewToken(), type});
  }
  node = Resolve(node);
  if (node->kind != Node::Kind::kList) return;
  const auto types = TypesOfFields(*runtime_.running, Resolve(node->items[0]), node, type);
  for (size_t i = 0; types && i < types->size(); ++i) NoteProved(node->items[i + 1], (*types)[i]);
}

bool Builder::IsProved(Node* node, Term type) {
  CheckStack();
  if (Within(TypeOfNode(node), KindOfLiterals(type))) return true;
  AssumeDeclarations(runtime_.program, code_.assumptions);
  Machine& m = *runtime_.running;
  if (const Node* built = ResolveBuilt(node); built->IsConstant()) {
    const std::array operands{built->constant(), type};
    return runtime_.program.core.is_proved->builtin->Run(m, operands.data()) == kTrue;
  } else if (built->value.IsRegister() && proofs_.contains(built->value.reg())) {
    const auto holds = [type](Proof proof) {
      return proof.type == type && proof.token->binding != nullptr;
    };
    if (std::ranges::any_of(proofs_[built->value.reg()], holds)) return true;
  }
  node = Resolve(node);
  if (node->kind != Node::Kind::kList) return false;
  const auto types = TypesOfFields(m, Resolve(node->items[0]), node, type);
  for (size_t i = 0; types && i < types->size(); ++i) {
    if (!IsProved(node->items[i + 1], (*types)[i])) return false;
  }
  return types.has_value();
}

void Builder::EmitProof(Operand value, Term type, Label otherwise) {
  const CoreFunctions& core = runtime_.program.core;
  if (type == sym::kNumber) return EmitBuiltin(*core.is_number->builtin, {&value, 1}, {otherwise});
  EmitBuiltin(*core.is_proved->builtin, Operands{value, type}, {});
  out_.Emit(Op::kIsTrue, std::array{out_.Results(Type::kBool)}, {otherwise});
}

bool Builder::TrySplitCheck(Goal& goal, bool tail) {
  Node* value = goal.arguments[0];
  if (!TracksTypes() || IsFresh(value)) return false;
  const bool is_proved = IsProved(value, goal.check);
  if (is_proved && (out_.is_current || Within(TypeOfNode(value), KindOfLiterals(goal.check)))) {
    LowerFrom(goal.next, tail);
    return true;
  }
  if (!Afford(goal, 1)) return false;
  if (!is_proved) Materialize(value);
  const auto usually = [&](Label doubtful) {
    if (is_proved) return RequireCurrent(doubtful);
    EmitProof(Materialize(value), goal.check, doubtful);
    NoteProved(value, goal.check);
  };
  Speculate(goal, tail, usually, goal.blocks[0]);
  return true;
}

// The callee checks its own result, where it may know more.
bool Builder::TrySplitTypedCall(Goal& goal, bool tail) {
  if (goal.blocks.empty() || goal.blocks[0].first->kind != Goal::Kind::kCheck || !TracksTypes()) {
    return false;
  }
  MakeDelayed();
  const size_t mark = trail_.size();
  const Operands operands = MaterializeAll(goal.arguments);
  Mode mode = ModeForResult(goal);
  mode.check = goal.blocks[0].first->check;
  if (mode.expecting || !mode.ProvesResult() || !HasRoomFor(*goal.function, mode) ||
      !Afford(goal, 1)) {
    return false;
  }
  const Operand answer = EmitCall(goal, mode, operands, /*is_tail=*/false);
  AfterCall(goal, mark);
  Node* result = arena_.Value(answer);
  const auto usually = [&](Label open) {
    out_.Emit(Op::kIsClosed, std::array{answer}, {open});
    NoteProved(result, mode.check);
    Unify(result, goal.out);
  };
  const std::span<Node*> both = arena_.Nodes(std::array{result, goal.out});
  Speculate(
      goal, tail, usually,
      arena_.Only({.kind = Goal::Kind::kUnify, .position = goal.position, .arguments = both}));
  return true;
}

// The call's Goal::types, if they are all proved.
Term Builder::ProvedTypesOf(const Goal& call) {
  if (call.types == kNone || !TracksTypes() || !out_.is_current) return kNone;
  const Terms types = PartsOf(call.types);
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] != sym::kUndefined && !IsProved(call.arguments[i], types[i])) return kNone;
  }
  return call.types;
}

// A result that passes its check with no proof is returned as an open word.
void Builder::ReturnProved(Operand result, bool is_proved) {
  const Label doubtful = out_.NewLabel();
  is_proved ? RequireCurrent(doubtful) : EmitProof(result, mode_.check, doubtful);
  out_.Emit(Op::kReturn, {result});
  out_.Place(doubtful);
  ReturnChecked(*runtime_.program.core.checked_open, result);
}

}  // namespace mj::ir
