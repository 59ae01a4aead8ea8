// Arithmetic and tests, for the kinds of operand that the profile shows.
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/operations.h"

namespace mj::jit {
namespace {

using ir::Op;
namespace profile = ir::profile;

Value Truth(llvm::Value* holds) { return {.truth = holds, .type = Type::kBool}; }

Value OnInts(ControlFlow& c, Op op, Word a, Word b, Block* slow) {
  const auto integer = [](Word word) { return Value{.word = word, .type = Type::kInt}; };
  const auto checked = [&](llvm::Intrinsic::ID operation, Word x, Word y) {
    llvm::Value* pair = c.build.CreateBinaryIntrinsic(operation, x, y);
    c.Require(c.build.CreateNot(c.build.CreateExtractValue(pair, 1)), slow);
    return integer(c.build.CreateExtractValue(pair, 0));
  };
  const auto untagged = [&](Word word) {
    return c.build.CreateAShr(word, tag::kIntShift, "", /*isExact=*/true);
  };
  Word zero = c.Constant(Int(0));
  if (op == Op::kDivide || op == Op::kModulo) c.Require(c.build.CreateICmpSGT(b, zero), slow);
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
      c.Require(c.build.CreateICmpEQ(c.build.CreateSRem(a, b), zero), slow);
      return integer(c.build.CreateExactSDiv(a, untagged(b)));
    case Op::kModulo: {
      if (by_power_of_two) return integer(c.build.CreateAnd(a, constant->getValue() - 1));
      Word rest = c.build.CreateSRem(a, b);
      return integer(c.build.CreateSelect(c.build.CreateICmpSLT(rest, zero),
                                          c.build.CreateAdd(rest, b), rest));
    }
    case Op::kMinimum:
      return integer(c.build.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b));
    case Op::kMaximum:
      return integer(c.build.CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b));
    case Op::kAbsolute:
      c.Require(c.build.CreateNot(c.Equals(a, Int(kMinInt))), slow);
      return integer(c.build.CreateBinaryIntrinsic(llvm::Intrinsic::abs, a, c.build.getFalse()));
    case Op::kLess:
      return Truth(c.build.CreateICmpSLT(a, b));
    case Op::kLessOrEqual:
      return Truth(c.build.CreateICmpSLE(a, b));
    case Op::kGreater:
      return Truth(c.build.CreateICmpSGT(a, b));
    default:
      return Truth(c.build.CreateICmpSGE(a, b));
  }
}

Value OnFloats(ControlFlow& c, Op op, llvm::Value* a, llvm::Value* b, Block* slow) {
  const auto magnitude = [&](llvm::Value* x) {
    return c.build.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
  };
  const auto finite = [&](llvm::Value* x) {
    c.Require(
        c.build.CreateFCmpOLT(magnitude(x), llvm::ConstantFP::getInfinity(c.build.getDoubleTy())),
        slow);
    return Value{.real = x, .type = Type::kFloat};
  };
  switch (op) {
    case Op::kAdd:
      return finite(c.build.CreateFAdd(a, b));
    case Op::kSubtract:
      return finite(c.build.CreateFSub(a, b));
    case Op::kMultiply:
      return finite(c.build.CreateFMul(a, b));
    case Op::kDivide:
      return finite(c.build.CreateFDiv(a, b));
    case Op::kAbsolute:
      return finite(magnitude(a));
    case Op::kLess:
      return Truth(c.build.CreateFCmpOLT(a, b));
    case Op::kLessOrEqual:
      return Truth(c.build.CreateFCmpOLE(a, b));
    case Op::kGreater:
      return Truth(c.build.CreateFCmpOGT(a, b));
    case Op::kGreaterOrEqual:
      return Truth(c.build.CreateFCmpOGE(a, b));
    default:
      c.Require(c.build.getFalse(), slow);
      return {.real = a, .type = Type::kFloat};
  }
}

Value OnEquality(ControlFlow& c, const Instruction& at, ir::profile::Bits kinds, Block* slow) {
  Value& a = c.ValueOf(at.a);
  Value& b = c.ValueOf(at.b);
  const auto answer = [&](llvm::Value* same) {
    return Truth(at.op == Op::kEqual ? same : c.build.CreateNot(same));
  };
  if (a.real != nullptr && b.real != nullptr) {
    return answer(c.build.CreateICmpEQ(c.build.CreateBitCast(a.real, c.build.getInt64Ty()),
                                       c.build.CreateBitCast(b.real, c.build.getInt64Ty())));
  }
  if (kinds == profile::kInts) {
    c.AsInt(a, slow);
    c.AsInt(b, slow);
  }
  constexpr Type kImmediate = Type::kInt | Type::kBool | Type::kSymbol;
  const auto settles = [&](ir::Operand operand, const Value& x, const Value& y) -> llvm::Value* {
    const bool is_immediate = operand == kNil || Within(x.type, kImmediate);
    llvm::Value* immediate =
        is_immediate ? c.build.getTrue() : c.HasTag(x.word, tag::kImmediateMask, 0);
    // An integer may equal a box on the heap, if that is a stand-in.
    if (operand != kNil && !Excludes(x.type, Type::kInt) && !Excludes(y.type, Type::kBigInt)) {
      return c.build.CreateAnd(c.build.CreateNot(c.IsVariableOr(tag::kBox, y.word)), immediate);
    }
    return Excludes(y.type, Type::kNothing)
               ? immediate
               : c.build.CreateAnd(c.build.CreateNot(c.IsVariable(y.word)), immediate);
  };
  Word left = c.Boxed(a);
  llvm::Value* same = c.build.CreateICmpEQ(left, c.Boxed(b));
  llvm::Value* settled = settles(at.b, b, a);
  if (at.b != kNil && !Within(b.type, kImmediate)) {
    settled = at.a == kNil || Within(a.type, kImmediate)
                  ? settles(at.a, a, b)
                  : c.build.CreateOr({same, settled, settles(at.a, a, b)});
  }
  c.Require(settled, slow);
  return answer(same);
}

Value OnKind(ControlFlow& c, const Instruction& at, ir::profile::Bits kinds, Block* slow) {
  Value& value = c.ValueOf(at.a);
  if (at.op == Op::kIsNumber && Within(value.type, Type::kNumber)) return Truth(c.build.getTrue());
  if (at.op == Op::kIsNumber && kinds == profile::kInts) {
    c.AsInt(value, slow);
    return Truth(c.build.getTrue());
  }
  if (Excludes(value.type, at.op == Op::kIsCallable ? Type::kSymbol | Type::kBool
                           : at.op == Op::kIsNumber ? Type::kNumber
                                                    : Type::kNothing)) {
    return Truth(c.build.getFalse());
  }
  Word term = c.Boxed(value);
  if (c.MeetsVariables(at)) {
    term = c.Deref(term);
  } else {
    c.Require(c.build.CreateNot(c.IsVariable(term)), slow);
  }
  if (at.op == Op::kIsVariable)
    return Truth(c.MeetsVariables(at) ? c.IsVariable(term) : c.build.getFalse());

  std::vector<Edge> outcomes;
  const auto settle_if = [&](llvm::Value* condition, llvm::function_ref<llvm::Value*()> holds) {
    c.Unless(
        c.build.CreateNot(condition),
        [&] {
          const Value outcome = Truth(holds());
          outcomes.push_back({c.build.GetInsertBlock(), {{outcome}}});
        },
        /*likely=*/false);
  };
  const auto header_kind = [&] {
    return c.build.CreateAnd(c.Part(term, 0), (1 << tag::kPayloadShift) - 1);
  };
  if (at.op == Op::kIsNumber) {
    settle_if(c.HasTag(term, tag::kPointerMask, tag::kBox), [&] {
      return c.build.CreateICmpULE(header_kind(), c.Constant(Header(Box::kBigInt, 0)));
    });
  } else {
    Word id = c.build.CreateLShr(term, tag::kIdShift);
    settle_if(c.HasTag(term, tag::kPointerMask, tag::kBox), [&] {
      return c.build.CreateOr(c.Equals(header_kind(), Header(Box::kPartial, 0)),
                              c.Equals(header_kind(), Header(Box::kHandle, 0)));
    });
    llvm::Value* known =
        c.build.CreateICmpULT(id, c.Load(c.Field(offsetof(Registers, callable_count))));
    settle_if(c.build.CreateAnd(c.HasTag(term, tag::kMask, tag::kSymbol), known), [&] {
      llvm::Value* flags =
          c.build.CreateLoad(c.build.getPtrTy(), c.Field(offsetof(Registers, callable)));
      return c.build.CreateIsNotNull(c.build.CreateLoad(
          c.build.getInt8Ty(), c.build.CreateGEP(c.build.getInt8Ty(), flags, id)));
    });
  }
  const Value otherwise =
      Truth(at.op == Op::kIsNumber ? c.HasTag(term, tag::kWordMask, 0) : c.build.getFalse());
  outcomes.push_back({c.build.GetInsertBlock(), {{otherwise}}});
  const State before = c.path;
  c.Merge(outcomes, [](uint32_t) { return true; });
  return std::exchange(c.path, before).registers[0];
}

Value FastPath(ControlFlow& c, const Instruction& at, ir::profile::Bits kinds, Block* slow) {
  if (ir::IsIn(at.op, ir::Family::kStructure)) return OnStructure(c, at, slow);
  if (ir::IsIn(at.op, ir::Family::kAggregate)) return OnCell(c, at, slow);
  Value& a = c.ValueOf(at.a);
  Value& b = c.ValueOf(at.operand_count == 2 ? at.b : at.a);
  switch (at.op) {
    case Op::kEqual:
    case Op::kNotEqual:
      return OnEquality(c, at, kinds, slow);
    case Op::kAnd:
    case Op::kOr: {
      llvm::Value* left = c.AsTruth(a, slow);
      llvm::Value* right = c.AsTruth(b, slow);
      return Truth(at.op == Op::kAnd ? c.build.CreateAnd(left, right)
                                     : c.build.CreateOr(left, right));
    }
    case Op::kNot:
      return Truth(c.build.CreateNot(c.AsTruth(a, slow)));
    case Op::kIsVariable:
    case Op::kIsNumber:
    case Op::kIsCallable:
      return OnKind(c, at, kinds, slow);
    default:
      break;
  }
  // What is known beats what was seen, which may have come from other callers.
  const auto is_float = [](const Value& value, bool was) {
    return value.type == Type::kFloat || (was && value.type != Type::kInt);
  };
  const bool only_floats = kinds != 0 && (kinds & profile::kInts) == 0;
  const bool a_float =
      is_float(a, only_floats && (kinds & (profile::kFloats | profile::kFloatThenInt)) != 0);
  const bool b_float =
      is_float(b, only_floats && (kinds & (profile::kFloats | profile::kIntThenFloat)) != 0);
  if (!a_float && !b_float) {
    Word left = c.AsInt(a, slow);
    return OnInts(c, at.op, left, c.AsInt(b, slow), slow);
  }
  const auto real = [&](Value& value, bool already) {
    return already ? c.AsFloat(value, slow)
                   : c.build.CreateSIToFP(c.build.CreateAShr(c.AsInt(value, slow), tag::kIntShift),
                                          c.build.getDoubleTy());
  };
  llvm::Value* left = real(a, a_float);
  return OnFloats(c, at.op, left, real(b, b_float), slow);
}

}  // namespace

void EmitPrimitive(ControlFlow& c, const Instruction& at) {
  const ir::profile::Bits kinds = at.profile & profile::kOperands & ~profile::kSlow;
  const bool arithmetic = ir::TakesNumbers(at.op);
  // The profile does not say when a cell needs the write barrier.
  const bool aggregates = ir::IsIn(at.op, ir::Family::kAggregate);
  const bool one_case = c.Knows(at) && !aggregates && (at.profile & profile::kSlow) == 0 &&
                        (!arithmetic || std::has_single_bit(kinds));
  const auto conclude = [&](Value answer) {
    if (at.results == 0) return c.Decide(at, answer.truth);
    c.Define(at, answer);
    c.Goto(at.next);
  };
  const State before = c.path;
  Block* slow = one_case ? c.Deoptimise() : c.NewBlock();
  conclude(FastPath(c, at, kinds, slow));
  if (one_case) return;
  const ir::profile::Bits with_floats = kinds & ~profile::kInts;
  if (arithmetic && with_floats != 0 && with_floats != kinds && !llvm::pred_empty(slow)) {
    c.path = before;
    c.build.SetInsertPoint(std::exchange(slow, c.NewBlock()));
    conclude(FastPath(c, at, with_floats, slow));
  }
  if (llvm::pred_empty(slow)) return void(slow->eraseFromParent());

  c.path = before;
  c.build.SetInsertPoint(slow);
  Word a = c.Boxed(c.ValueOf(at.a), /*rarely=*/true);
  Word b = at.operand_count == 2 ? c.Boxed(c.ValueOf(at.b), /*rarely=*/true) : a;
  Word answer = c.CallHelper(Helper::kPrimitive, {c.Address(at.resume_point), a, b});
  c.Unless(c.build.CreateNot(c.HasTag(answer, tag::kMask, tag::kStatus)),
           [&] { c.OnStatus(at, answer); });
  // `car` and `cdr` bind an unbound argument, and a handle may run its plugin's code.
  if (aggregates || (ir::IsIn(at.op, ir::Family::kStructure) && at.op != Op::kAcyclic))
    c.NoteEffect();
  conclude(ir::IsTest(at.op) || at.op == Op::kAcyclic ? Truth(c.Equals(answer, kTrue))
                                                      : Value{.word = answer});
}

}  // namespace mj::jit
