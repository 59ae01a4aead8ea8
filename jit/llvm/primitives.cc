// Arithmetic and tests, for the kinds of operand that the interpreter has seen.
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/codegen.h"

namespace mj::jit {

using ir::Op;
namespace seen = ir::seen;

Codegen::Word Codegen::AsInt(Val& value, Block* slow) {
  if (value.type != Type::kInt) {
    Require(value.word != nullptr ? HasTag(value.word, 7, 0) : b_.getFalse(), slow);
    value = {.word = value.word != nullptr ? value.word : Constant(Int(0)), .type = Type::kInt};
  }
  return value.word;
}

llvm::Value* Codegen::AsFloat(Val& value, Block* slow) {
  if (value.real != nullptr) return value.real;
  Word word = Boxed(value);
  if (value.type != Type::kFloat) {
    Require(HasTag(word, 7, tag::kBox), slow);
    Require(Equals(Part(word, 0), Header(Box::kFloat, 0)), slow);
  }
  value = {.word = word,
           .real = b_.CreateBitCast(Part(word, 1), b_.getDoubleTy()),
           .type = Type::kFloat};
  return value.real;
}

llvm::Value* Codegen::AsTruth(Val& value, Block* slow) {
  if (value.truth != nullptr) return value.truth;
  Word word = Boxed(value);
  if (value.type != Type::kBool)
    Require(Equals(b_.CreateOr(word, Bits(kTrue) ^ Bits(kFalse)), kTrue), slow);
  value = {.word = word, .truth = Equals(word, kTrue), .type = Type::kBool};
  return value.truth;
}

Codegen::Val Codegen::OnInts(Op op, Word a, Word b, Block* slow) {
  const auto integer = [](Word word) { return Val{.word = word, .type = Type::kInt}; };
  const auto checked = [&](llvm::Intrinsic::ID operation, Word x, Word y) {
    llvm::Value* pair = b_.CreateBinaryIntrinsic(operation, x, y);
    Require(b_.CreateNot(b_.CreateExtractValue(pair, 1)), slow);
    return integer(b_.CreateExtractValue(pair, 0));
  };
  const auto untagged = [&](Word word) {
    return b_.CreateAShr(word, tag::kIntShift, "", /*isExact=*/true);
  };
  Word zero = Constant(Int(0));
  if (op == Op::kDivide || op == Op::kModulo) Require(b_.CreateICmpSGT(b, zero), slow);
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(b);
  const bool by_power_of_two = constant != nullptr && constant->getValue().isPowerOf2();
  switch (op) {
    case Op::kAdd:
      return checked(llvm::Intrinsic::sadd_with_overflow, a, b);
    case Op::kSubtract:
      return checked(llvm::Intrinsic::ssub_with_overflow, a, b);
    case Op::kMultiply:
      if (llvm::isa<llvm::Constant>(a)) std::swap(a, b);
      return checked(llvm::Intrinsic::smul_with_overflow, a, untagged(b));
    case Op::kDivide:
      Require(b_.CreateICmpEQ(b_.CreateSRem(a, b), zero), slow);
      return integer(b_.CreateExactSDiv(a, untagged(b)));
    case Op::kModulo: {
      if (by_power_of_two) return integer(b_.CreateAnd(a, constant->getValue() - 1));
      Word rest = b_.CreateSRem(a, b);
      return integer(b_.CreateSelect(b_.CreateICmpSLT(rest, zero), b_.CreateAdd(rest, b), rest));
    }
    case Op::kMinimum:
      return integer(b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b));
    case Op::kMaximum:
      return integer(b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b));
    case Op::kAbsolute:
      Require(b_.CreateNot(Equals(a, Int(kMinInt))), slow);
      return integer(b_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, a, b_.getFalse()));
    case Op::kLess:
      return Truth(b_.CreateICmpSLT(a, b));
    case Op::kLessOrEqual:
      return Truth(b_.CreateICmpSLE(a, b));
    case Op::kGreater:
      return Truth(b_.CreateICmpSGT(a, b));
    default:
      return Truth(b_.CreateICmpSGE(a, b));
  }
}

Codegen::Val Codegen::OnFloats(Op op, llvm::Value* a, llvm::Value* b, Block* slow) {
  const auto magnitude = [&](llvm::Value* x) {
    return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
  };
  const auto finite = [&](llvm::Value* x) {
    Require(b_.CreateFCmpOLT(magnitude(x), llvm::ConstantFP::getInfinity(b_.getDoubleTy())), slow);
    return Val{.real = x, .type = Type::kFloat};
  };
  switch (op) {
    case Op::kAdd:
      return finite(b_.CreateFAdd(a, b));
    case Op::kSubtract:
      return finite(b_.CreateFSub(a, b));
    case Op::kMultiply:
      return finite(b_.CreateFMul(a, b));
    case Op::kDivide:
      return finite(b_.CreateFDiv(a, b));
    case Op::kAbsolute:
      return finite(magnitude(a));
    case Op::kLess:
      return Truth(b_.CreateFCmpOLT(a, b));
    case Op::kLessOrEqual:
      return Truth(b_.CreateFCmpOLE(a, b));
    case Op::kGreater:
      return Truth(b_.CreateFCmpOGT(a, b));
    case Op::kGreaterOrEqual:
      return Truth(b_.CreateFCmpOGE(a, b));
    default:
      Require(b_.getFalse(), slow);
      return {.real = a, .type = Type::kFloat};
  }
}

Codegen::Val Codegen::OnEquality(const Instruction& at, uint8_t kinds, Block* slow) {
  Val& a = Operand(at.a);
  Val& b = Operand(at.b);
  const auto answer = [&](llvm::Value* same) {
    return Truth(at.op == Op::kEqual ? same : b_.CreateNot(same));
  };
  if (a.real != nullptr && b.real != nullptr) {
    return answer(b_.CreateICmpEQ(b_.CreateBitCast(a.real, b_.getInt64Ty()),
                                  b_.CreateBitCast(b.real, b_.getInt64Ty())));
  }
  if (kinds == seen::kInts) {
    AsInt(a, slow);
    AsInt(b, slow);
  }
  constexpr Type kImmediate = Type::kInt | Type::kBool | Type::kSymbol;
  const auto settles = [&](Term operand, const Val& x, const Val& y) -> llvm::Value* {
    const bool is_immediate = operand == kNil || Within(x.type, kImmediate);
    llvm::Value* immediate = is_immediate ? b_.getTrue() : HasTag(x.word, 3, 0);
    // An integer may equal a box on the heap, if that is a stand-in.
    if (operand != kNil && !Excludes(x.type, Type::kInt) && !Excludes(y.type, Type::kBigInt)) {
      return b_.CreateAnd(b_.CreateNot(IsVariableOr(tag::kBox, y.word)), immediate);
    }
    return Excludes(y.type, Type::kNothing)
               ? immediate
               : b_.CreateAnd(b_.CreateNot(IsVariable(y.word)), immediate);
  };
  Word left = Boxed(a);
  llvm::Value* same = b_.CreateICmpEQ(left, Boxed(b));
  llvm::Value* settled = settles(at.b, b, a);
  if (at.b != kNil && !Within(b.type, kImmediate)) {
    settled = at.a == kNil || Within(a.type, kImmediate)
                  ? settles(at.a, a, b)
                  : b_.CreateOr({same, settled, settles(at.a, a, b)});
  }
  Require(settled, slow);
  return answer(same);
}

Codegen::Val Codegen::OnKind(const Instruction& at, uint8_t kinds, Block* slow) {
  Val& value = Operand(at.a);
  if (at.op == Op::kIsNumber && Within(value.type, Type::kNumber)) return Truth(b_.getTrue());
  if (at.op == Op::kIsNumber && kinds == seen::kInts)
    return AsInt(value, slow), Truth(b_.getTrue());
  if (Excludes(value.type, at.op == Op::kIsCallable ? Type::kSymbol | Type::kBool
                           : at.op == Op::kIsNumber ? Type::kNumber
                                                    : Type::kNothing)) {
    return Truth(b_.getFalse());
  }
  Word term = Boxed(value);
  if (MeetsVariables(at)) {
    term = Deref(term);
  } else {
    Require(b_.CreateNot(IsVariable(term)), slow);
  }
  if (at.op == Op::kIsVariable) return Truth(MeetsVariables(at) ? IsVariable(term) : b_.getFalse());

  std::vector<Edge> outcomes;
  const auto settle_if = [&](llvm::Value* condition, llvm::function_ref<llvm::Value*()> holds) {
    Unless(
        b_.CreateNot(condition),
        [&] {
          const Val outcome = Truth(holds());
          outcomes.push_back({b_.GetInsertBlock(), {{outcome}}});
        },
        /*likely=*/false);
  };
  const auto header_kind = [&] { return b_.CreateAnd(Part(term, 0), 0xFF); };
  if (at.op == Op::kIsNumber) {
    settle_if(HasTag(term, 6, tag::kBox),
              [&] { return b_.CreateICmpULE(header_kind(), Constant(Header(Box::kBigInt, 0))); });
  } else {
    Word id = b_.CreateLShr(term, 4);
    settle_if(HasTag(term, 6, tag::kBox), [&] {
      return b_.CreateOr(Equals(header_kind(), Header(Box::kPartial, 0)),
                         Equals(header_kind(), Header(Box::kHandle, 0)));
    });
    llvm::Value* known = b_.CreateICmpULT(id, Load(Field(offsetof(Registers, callable_count))));
    settle_if(b_.CreateAnd(HasTag(term, tag::kMask, tag::kSymbol), known), [&] {
      llvm::Value* flags = b_.CreateLoad(b_.getPtrTy(), Field(offsetof(Registers, callable)));
      return b_.CreateIsNotNull(
          b_.CreateLoad(b_.getInt8Ty(), b_.CreateGEP(b_.getInt8Ty(), flags, id)));
    });
  }
  const Val otherwise = Truth(at.op == Op::kIsNumber ? HasTag(term, 7, 0) : b_.getFalse());
  outcomes.push_back({b_.GetInsertBlock(), {{otherwise}}});
  const State before = state_;
  Merge(outcomes, [](uint32_t) { return true; });
  return std::exchange(state_, before).registers[0];
}

Codegen::Val Codegen::Quickly(const Instruction& at, uint8_t kinds, Block* slow) {
  Val& a = Operand(at.a);
  Val& b = Operand(at.operand_count == 2 ? at.b : at.a);
  switch (at.op) {
    case Op::kCar:
    case Op::kCdr:
      Require(HasTag(Boxed(a), 6, tag::kCons), slow);
      a = {.word = a.word, .type = Type::kExpression};
      return {.word = Part(a.word, at.op == Op::kCar ? 0 : 1)};
    case Op::kAcyclic:
      if (!Excludes(a.type, Type::kExpression)) Require(HasTag(a.word, tag::kOpen, 0), slow);
      return Truth(b_.getTrue());
    case Op::kEqual:
    case Op::kNotEqual:
      return OnEquality(at, kinds, slow);
    case Op::kAnd:
    case Op::kOr: {
      llvm::Value* left = AsTruth(a, slow);
      llvm::Value* right = AsTruth(b, slow);
      return Truth(at.op == Op::kAnd ? b_.CreateAnd(left, right) : b_.CreateOr(left, right));
    }
    case Op::kNot:
      return Truth(b_.CreateNot(AsTruth(a, slow)));
    case Op::kIsVariable:
    case Op::kIsNumber:
    case Op::kIsCallable:
      return OnKind(at, kinds, slow);
    default:
      break;
  }
  // What is known beats what was seen, which may have come from other callers.
  const auto is_float = [](const Val& value, bool was) {
    return value.type == Type::kFloat || (was && value.type != Type::kInt);
  };
  const bool only_floats = kinds != 0 && (kinds & seen::kInts) == 0;
  const bool a_float =
      is_float(a, only_floats && (kinds & (seen::kFloats | seen::kFloatThenInt)) != 0);
  const bool b_float =
      is_float(b, only_floats && (kinds & (seen::kFloats | seen::kIntThenFloat)) != 0);
  if (!a_float && !b_float) {
    Word left = AsInt(a, slow);
    return OnInts(at.op, left, AsInt(b, slow), slow);
  }
  const auto real = [&](Val& value, bool already) {
    return already ? AsFloat(value, slow)
                   : b_.CreateSIToFP(b_.CreateAShr(AsInt(value, slow), tag::kIntShift),
                                     b_.getDoubleTy());
  };
  llvm::Value* left = real(a, a_float);
  return OnFloats(at.op, left, real(b, b_float), slow);
}

void Codegen::EmitPrimitive(const Instruction& at) {
  const uint8_t kinds = at.seen & seen::kOperands & ~seen::kSlow;
  const bool arithmetic =
      at.op <= Op::kAbsolute || (at.op >= Op::kLess && at.op <= Op::kGreaterOrEqual);
  const bool one_case =
      Knows(at) && (at.seen & seen::kSlow) == 0 && (!arithmetic || std::has_single_bit(kinds));
  const auto conclude = [&](Val answer) {
    if (at.results == 0) return Decide(at, answer.truth);
    Define(at, answer);
    Goto(at.next);
  };
  const State before = state_;
  Block* slow = one_case ? Exit() : NewBlock();
  conclude(Quickly(at, kinds, slow));
  if (one_case) return;
  const uint8_t with_floats = kinds & ~seen::kInts;
  if (arithmetic && with_floats != 0 && with_floats != kinds && !llvm::pred_empty(slow)) {
    state_ = before;
    b_.SetInsertPoint(std::exchange(slow, NewBlock()));
    conclude(Quickly(at, with_floats, slow));
  }
  if (llvm::pred_empty(slow)) return void(slow->eraseFromParent());

  state_ = before;
  b_.SetInsertPoint(slow);
  Word a = Boxed(Operand(at.a), /*rarely=*/true);
  Word b = at.operand_count == 2 ? Boxed(Operand(at.b), /*rarely=*/true) : a;
  Word answer = Help(Helper::kPrimitive, {Address(at.site), a, b});
  Unless(b_.CreateNot(HasTag(answer, tag::kMask, tag::kStatus)), [&] { OnStatus(at, answer); });
  // These two bind an unbound argument.
  if (at.op == Op::kCar || at.op == Op::kCdr) NoteEffect();
  conclude(ir::IsTest(at.op) || at.op == Op::kAcyclic ? Truth(Equals(answer, kTrue))
                                                      : Val{.word = answer});
}

}  // namespace mj::jit
