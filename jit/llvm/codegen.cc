#include "jit/llvm/codegen.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "jit/llvm/operations.h"

namespace mj::jit {

using ir::Op;

llvm::Function* Codegen::Run(const std::string& symbol) {
  llvm::SmallVector<llvm::Type*, 8> parameters(2 + kRegisterArguments, build.getInt64Ty());
  parameters[0] = build.getPtrTy();
  llvm::FunctionType* type = llvm::FunctionType::get(build.getInt64Ty(), parameters, false);
  function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol, module_);
  function_->setCallingConv(llvm::CallingConv::PreserveNone);
  function_->setDoesNotThrow();
  function_->setUWTableKind(llvm::UWTableKind::Async);
  function_->addParamAttr(0, llvm::Attribute::NoAlias);
  function_->setSubprogram(scope);
  machine_ = function_->getArg(0);
  build.SetInsertPoint(NewBlock());
  if (scope != nullptr) {
    build.SetCurrentDebugLocation(
        llvm::DILocation::get(build.getContext(), scope->getLine(), 0, scope));
  }
  if (plan.relocator != nullptr)
    table_ = Load(At(function_->getArg(1), offsetof(Entry, table) / sizeof(Term)));
  plan.resume_point == nullptr ? EnterAtStart() : EnterAtResumePoint();
  return function_;
}

void Codegen::EnterAtStart() {
  const Body& body = *plan.bodies[0];
  std::vector<Value> arguments(body.parameters);
  for (uint32_t i = 0; i < body.parameters; ++i) {
    arguments[i].word = i < kRegisterArguments ? function_->getArg(2 + i) : Load(Argument(i));
  }
  Word stack = build.CreatePtrToInt(build.CreateStackSave(), build.getInt64Ty());
  llvm::Value* may_start = build.CreateICmpUGE(stack, StackLimit());
  runs_at_bottom = body.searches;
  Unless(runs_at_bottom ? build.CreateAnd(may_start, IsAtBottom()) : may_start, [&] {
    const std::vector<Word> words = BoxedAll(arguments);
    DeliverCall(Stub(runs_at_bottom ? Helper::kSeekBottom : Helper::kInterrupt),
                Address(body.version), words, true);
  });
  if (!runs_at_bottom && llvm::any_of(body.instructions, ir::BuildsList))
    return EmitListLoop(body, std::move(arguments));
  EmitBody(body, std::move(arguments), nullptr, nullptr);
}

void Codegen::EnterAtResumePoint() {
  const Body& body = *plan.bodies[0];
  const ResumePoint& point = *plan.resume_point;
  const Instruction& at = body.instructions[point.instruction];
  current = &activations_.emplace_back(Activation{.body = body});
  current->edges.resize(body.instructions.size());
  position = point.instruction;
  path.registers.resize(body.registers);
  Word frame = function_->getArg(2);
  int word = point.FirstValue();
  for (const uint32_t reg : point.live) {
    const Type type = body.types[reg];
    path.registers[reg] = {.word = Load(At(build.CreateSub(frame, Constant(tag::kBox)), word++)),
                           .type = Excludes(type, Type::kNothing) ? type : Type::kAny};
  }
  // A frame that has its parent is resumed only at the bottom, and one after a call always has.
  runs_at_bottom = body.searches || point.kind == ResumePoint::Kind::kAfter;
  if (point.kind == ResumePoint::Kind::kAfter) {
    Define(at, {.word = function_->getArg(3)});
    Goto(at.next);
  } else {
    if (runs_at_bottom) {
      Word parent = Load(At(build.CreateSub(frame, Constant(tag::kBox)), frame::kParent));
      Unless(build.CreateNot(Equals(parent, kNil)), [&] {
        DeliverCall(Stub(Helper::kRetryAtBottom), function_->getArg(1),
                    std::array<Word, 2>{frame, function_->getArg(4)}, true);
      });
    } else {
      path.base = function_->getArg(4);
    }
    point.kind == ResumePoint::Kind::kRetry ? EmitNext(*this, at, frame) : Goto(at.otherwise);
    if (Reachable()) Goto(at.next);
  }
  EmitFrom(*current, point.instruction + 1);
}

void Codegen::EmitFrom(Activation& activation, uint32_t start) {
  const Body& body = activation.body;
  for (uint32_t i = start; i < body.instructions.size(); ++i) {
    current = &activation;
    position = i;
    const Instruction& at = body.instructions[i];
    if (!Merge(activation.edges[i], [&](uint32_t reg) { return body.liveness->IsLive(i, reg); }))
      continue;
    if (scope != nullptr && body.details[i].line != 0) {
      build.SetCurrentDebugLocation(
          llvm::DILocation::get(build.getContext(), body.details[i].line, 0, scope));
    }
    EnsureCheckpoint();
    Emit(at);
    current = &activation;
    position = i;
    if (Reachable()) Goto(at.next);
  }
}

void Codegen::Emit(const Instruction& at) {
  switch (at.op) {
    case Op::kMove:
      return Define(at, ValueOf(at.a));
    case Op::kDeref: {
      const Value& value = ValueOf(at.a);
      return Define(
          at, Excludes(value.type, Type::kNothing) ? value : Value{.word = Deref(value.word)});
    }
    case Op::kNewVariable: {
      Word cell = Allocate(2);
      Word variable = build.CreateAdd(cell, Constant(tag::kVariable));
      Word serial = Load(Field(offsetof(Registers, serial)));
      build.CreateStore(variable, At(cell, 0));
      build.CreateStore(serial, At(cell, 1));
      build.CreateStore(build.CreateAdd(serial, Constant(Int(kSerialStep))),
                        Field(offsetof(Registers, serial)));
      return Define(at, {.word = variable});
    }
    case Op::kList: {
      const std::span<const ir::Operand> elements = at.operands().first(at.operand_count - 1);
      Word list = ir::MakesFlat(at) ? Flat(elements) : Cells(elements, Boxed(at.operands().back()));
      return Define(at, {.word = list, .type = Type::kExpression});
    }
    case Op::kPartial: {
      Word list = Boxed(at.b);
      Word box = Allocate(2);
      build.CreateStore(Constant(Header(Box::kPartial, SymbolId(at.a.constant()))), At(box, 0));
      build.CreateStore(list, At(box, 1));
      return Define(at, {.word = build.CreateAdd(
                             box, build.CreateOr(build.CreateAnd(list, tag::kOpen), tag::kBox))});
    }
    case Op::kCopy:
      return EmitCopy(*this, at);
    case Op::kUnify:
    case Op::kTryUnify:
      return EmitUnify(*this, at);
    case Op::kUnpack:
      return EmitUnpack(*this, at);
    case Op::kIsConstant:
    case Op::kIsTrue:
      return EmitIsConstant(*this, at);
    case Op::kIsSame:
      return EmitIsSame(*this, at);
    case Op::kIsClosed:
      return Decide(at, HasTag(Boxed(at.a), tag::kOpen, 0));
    case Op::kIsCurrent:
      // Precompiled code that has asked for this slot is bound only while the body holds.
      if (plan.relocator != nullptr) plan.relocator->SlotOfGuard(current->body);
      return Goto(current->body.is_current ? at.next : at.otherwise);
    case Op::kSwitch:
      return EmitSwitch(*this, at);
    case Op::kJump:
      return;
    case Op::kCall:
      return EmitCall(at, ValuesOf(at));
    case Op::kDispatch:
      return EmitDispatch(at);
    case Op::kBuiltin: {
      PassOperands(at);
      if (at.builtin->needs_lock) {
        Word locked = build.CreateLoad(build.getInt8Ty(), Field(offsetof(Registers, locked)));
        Rarely(build.CreateIsNull(locked), [&] { CallHelper(Helper::kLock, {}); });
      }
      llvm::SmallVector<Word, 2> arguments{Argument(0)};
      if (at.builtin->run.method != nullptr) arguments.push_back(Address(at.builtin));
      return Receive(at, Invoke(build.getInt64Ty(), Address(at.builtin->run.address()), arguments));
    }
    case Op::kReturn:
      return Return(ValueOf(at.a));
    case Op::kFail:
      return Fail();
    case Op::kMark:
      return Define(at,
                    {.word = Choice(), .is_floor = path.base == nullptr, .newest = path.newest});
    case Op::kCut:
    case Op::kDrop:
    case Op::kEndCatch:
      return EmitCut(*this, at);
    case Op::kTry:
      return EmitTry(*this, at);
    case Op::kCaught: {
      Word error = Load(Field(offsetof(Registers, caught)));
      Unless(build.CreateNot(Equals(error, kNone)), [&] { Fail(); }, /*likely=*/false);
      build.CreateStore(Constant(kNone), Field(offsetof(Registers, caught)));
      NoteEffect();
      return Define(at, {.word = error});
    }
    case Op::kOpen:
      PassOperands(at);
      return Receive(at, CallHelper(Helper::kOpenMatch, {Constant(at.operand_count - 1)}));
    case Op::kOpenJoined:
      PassOperands(at);
      return Receive(at, CallHelper(Helper::kOpenJoined, {Constant(at.operand_count - 3)}));
    case Op::kNext:
      return EmitNext(*this, at, nullptr);
#define MJ_OP(name, ...)
#define MJ_PRIMITIVE(name, ...) case Op::k##name:
#include "ir/code/ops.def"
      return EmitPrimitive(*this, at);
  }
}

}  // namespace mj::jit
