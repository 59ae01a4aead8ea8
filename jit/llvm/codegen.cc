#include "jit/llvm/codegen.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>

namespace mj::jit {

using ir::Op;

Codegen::Codegen(llvm::Module& module, const Plan& plan, const Helpers& helpers)
    : module_(module), plan_(plan), helpers_(helpers), b_(module.getContext()) {
  llvm::SmallVector<llvm::Type*, 8> parameters(2 + kRegisterArguments, b_.getInt64Ty());
  parameters[0] = b_.getPtrTy();
  entry_type_ = llvm::FunctionType::get(b_.getInt64Ty(), parameters, false);
}

llvm::Function* Codegen::Run(const std::string& symbol) {
  function_ = llvm::Function::Create(entry_type_, llvm::Function::ExternalLinkage, symbol, module_);
  function_->setCallingConv(llvm::CallingConv::PreserveNone);
  function_->setDoesNotThrow();
  function_->setUWTableKind(llvm::UWTableKind::Async);
  function_->addParamAttr(0, llvm::Attribute::NoAlias);
  function_->setSubprogram(scope);
  machine_ = function_->getArg(0);
  b_.SetInsertPoint(NewBlock());
  if (scope != nullptr) {
    b_.SetCurrentDebugLocation(llvm::DILocation::get(b_.getContext(), scope->getLine(), 0, scope));
  }
  if (plan_.relocator != nullptr)
    table_ = Load(At(function_->getArg(1), offsetof(Entry, table) / sizeof(Term)));
  plan_.site == nullptr ? EnterAtStart() : EnterAtSite();
  return function_;
}

void Codegen::EnterAtStart() {
  const Body& body = *plan_.bodies[0];
  std::vector<Val> arguments(body.parameters);
  for (uint32_t i = 0; i < body.parameters; ++i) {
    arguments[i].word = i < kRegisterArguments ? function_->getArg(2 + i) : Load(Argument(i));
  }
  Word stack = b_.CreatePtrToInt(b_.CreateStackSave(), b_.getInt64Ty());
  llvm::Value* may_start = b_.CreateICmpUGE(stack, StackLimit());
  searches_ = body.searches;
  Unless(searches_ ? b_.CreateAnd(may_start, IsAtBottom()) : may_start, [&] {
    const std::vector<Word> words = BoxedAll(arguments);
    DeliverCall(Stub(searches_ ? Helper::kSeekBottom : Helper::kInterrupt), Address(body.version),
                words, true);
  });
  if (!searches_ && llvm::any_of(body.instructions, ir::BuildsList))
    return EmitListLoop(body, std::move(arguments));
  EmitBody(body, std::move(arguments), nullptr, nullptr);
}

void Codegen::EnterAtSite() {
  const Body& body = *plan_.bodies[0];
  const Site& site = *plan_.site;
  const Instruction& at = body.instructions[site.instruction];
  activation_ = &activations_.emplace_back(Activation{.body = body});
  activation_->edges.resize(body.instructions.size());
  index_ = site.instruction;
  state_.registers.resize(body.registers);
  Word frame = function_->getArg(2);
  int word = site.FirstValue();
  for (const uint32_t reg : site.live) {
    const Type type = body.types[reg];
    state_.registers[reg] = {.word = Load(At(b_.CreateSub(frame, Constant(tag::kBox)), word++)),
                             .type = Excludes(type, Type::kNothing) ? type : Type::kAny};
  }
  // A frame that has its parent is resumed only at the bottom, and one after a call always has.
  searches_ = body.searches || site.kind == Site::Kind::kAfter;
  if (site.kind == Site::Kind::kAfter) {
    Define(at, {.word = function_->getArg(3)});
    Goto(at.next);
  } else {
    if (searches_) {
      Word parent = Load(At(b_.CreateSub(frame, Constant(tag::kBox)), frame::kParent));
      Unless(b_.CreateNot(Equals(parent, kNil)), [&] {
        DeliverCall(Stub(Helper::kRetryAtBottom), function_->getArg(1),
                    std::array<Word, 2>{frame, function_->getArg(4)}, true);
      });
    } else {
      state_.base = function_->getArg(4);
    }
    site.kind == Site::Kind::kRetry ? EmitNext(at, frame) : Goto(at.otherwise);
    if (Reachable()) Goto(at.next);
  }
  EmitFrom(*activation_, site.instruction + 1);
}

void Codegen::EmitFrom(Activation& activation, uint32_t start) {
  const Body& body = activation.body;
  for (uint32_t i = start; i < body.instructions.size(); ++i) {
    activation_ = &activation;
    index_ = i;
    const Instruction& at = body.instructions[i];
    if (!Merge(activation.edges[i], [&](uint32_t reg) { return body.liveness->IsLive(i, reg); }))
      continue;
    if (scope != nullptr && body.notes[i].line != 0) {
      b_.SetCurrentDebugLocation(
          llvm::DILocation::get(b_.getContext(), body.notes[i].line, 0, scope));
    }
    EnsureCheckpoint();
    Emit(at);
    activation_ = &activation;
    index_ = i;
    if (Reachable()) Goto(at.next);
  }
}

void Codegen::Require(llvm::Value* condition, Block* otherwise, bool likely) {
  if (condition == b_.getTrue()) return;
  constexpr uint32_t kNearlyAlways = 2000;
  Block* next = NewBlock();
  InheritRoom(b_.GetInsertBlock(), next);
  b_.CreateCondBr(
      condition, next, otherwise,
      likely ? llvm::MDBuilder(b_.getContext()).createBranchWeights(kNearlyAlways, 1) : nullptr);
  b_.SetInsertPoint(next);
}

void Codegen::Aside(Block* block, llvm::function_ref<void()> emit) {
  Block* present = b_.GetInsertBlock();
  // The aside works on a copy, so references to the present registers stay good.
  State state = std::exchange(state_, State(state_));
  Activation* activation = activation_;
  const uint32_t index = index_;
  b_.SetInsertPoint(block);
  emit();
  state_ = std::move(state);
  activation_ = activation;
  index_ = index;
  present != nullptr ? b_.SetInsertPoint(present) : EndPath();
}

void Codegen::Unless(llvm::Value* condition, llvm::function_ref<void()> emit, bool likely) {
  if (condition == b_.getTrue()) return;
  Block* otherwise = NewBlock();
  InheritRoom(b_.GetInsertBlock(), otherwise);
  Require(condition, otherwise, likely);
  Aside(otherwise, emit);
}

void Codegen::Sometimes(llvm::Value* condition, llvm::function_ref<void()> emit) {
  Block* rare = NewBlock();
  Block* done = NewBlock();
  b_.CreateCondBr(condition, rare, done,
                  llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights());
  b_.SetInsertPoint(rare);
  emit();
  b_.CreateBr(done);
  b_.SetInsertPoint(done);
}

// `to` is reached only through the end of `from`, with nothing allocated on the way.
void Codegen::InheritRoom(Block* from, Block* to) {
  if (const Room room = rooms_.lookup(from); room.words != 0) rooms_[to] = room;
}

void Codegen::Goto(uint32_t distance) {
  const uint32_t target = index_ + distance;
  if (activation_->body.instructions[target].op == Op::kFail) return Fail();
  activation_->edges[target].push_back({b_.GetInsertBlock(), state_});
  EndPath();
}

bool Codegen::Expects(uint32_t distance, uint8_t seen) const {
  const Instruction& at = Current();
  constexpr uint8_t kEdges = ir::seen::kNext | ir::seen::kOtherwise | ir::seen::kUnbound;
  const bool has_branched = at.otherwise == 0 ? at.seen != 0 : (at.seen & kEdges) != 0;
  // Returning and failing are less code than an exit.
  return !plan_.speculates || !has_branched || (at.seen & seen) != 0 ||
         ir::EndsPath((&at)[distance].op);
}

void Codegen::Follow(uint32_t distance, uint8_t seen) {
  if (Expects(distance, seen)) return Goto(distance);
  b_.CreateBr(Exit());
  EndPath();
}

bool Codegen::Merge(std::vector<Edge>& edges, llvm::function_ref<bool(uint32_t)> is_live) {
  if (edges.empty()) return false;
  if (edges.size() == 1) {
    b_.SetInsertPoint(edges[0].from);
    state_ = std::move(edges[0].state);
    return true;
  }
  Block* joined = NewBlock();
  // One form of one value, made on each edge by `form`.
  std::vector<std::pair<llvm::PHINode*, std::vector<llvm::Value*>>> phis;
  const auto join = [&](llvm::function_ref<llvm::Value*(State&)> form) -> llvm::Value* {
    std::vector<llvm::Value*> values;
    for (Edge& edge : edges) {
      b_.SetInsertPoint(edge.from);
      values.push_back(form(edge.state));
      edge.from = b_.GetInsertBlock();
    }
    if (llvm::is_contained(values, nullptr)) return nullptr;
    if (llvm::all_equal(values)) return values[0];
    b_.SetInsertPoint(joined);
    llvm::PHINode* phi = b_.CreatePHI(values[0]->getType(), values.size());
    phis.emplace_back(phi, std::move(values));
    return phi;
  };

  State merged{.registers = std::vector<Val>(edges[0].state.registers.size()),
               .checkpoint = edges[0].state.checkpoint,
               .newest = edges[0].state.newest};
  for (uint32_t reg = 0; reg < merged.registers.size(); ++reg) {
    if (!is_live(reg)) continue;
    Val& value = merged.registers[reg];
    value = {.real = join([&](State& s) { return s.registers[reg].real; }),
             .truth = join([&](State& s) { return s.registers[reg].truth; }),
             .type = Type::kNothing,
             .is_floor = true,
             .newest = edges[0].state.registers[reg].newest};
    const bool optional = value.real != nullptr || value.truth != nullptr;
    value.word =
        join([&](State& s) { return optional ? s.registers[reg].word : Boxed(s.registers[reg]); });
    for (const Edge& edge : edges) {
      value.type = value.type | edge.state.registers[reg].type;
      value.is_floor &= edge.state.registers[reg].is_floor;
      if (edge.state.registers[reg].newest != value.newest) value.newest = nullptr;
    }
  }
  if (llvm::any_of(edges, [](const Edge& edge) { return edge.state.base != nullptr; })) {
    merged.base = join([&](State& s) { return s.base != nullptr ? s.base : Choice(); });
  }
  for (size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].state.checkpoint != merged.checkpoint) merged.checkpoint = nullptr;
    if (edges[i].state.newest != merged.newest) merged.newest = nullptr;
    b_.SetInsertPoint(edges[i].from);
    b_.CreateBr(joined);
    for (auto& [phi, values] : phis) phi->addIncoming(values[i], edges[i].from);
  }
  b_.SetInsertPoint(joined);
  state_ = std::move(merged);
  return true;
}

void Codegen::EnsureCheckpoint() {
  if (state_.checkpoint != nullptr || !plan_.speculates) return;
  state_.checkpoint = &checkpoints_.emplace_back(Checkpoint{activation_, index_, state_});
}

Codegen::Block* Codegen::Exit() {
  Checkpoint& checkpoint = *state_.checkpoint;
  if (checkpoint.exit != nullptr) return checkpoint.exit;
  checkpoint.exit = NewBlock();
  Aside(checkpoint.exit, [&] {
    state_ = checkpoint.state;
    activation_ = checkpoint.activation;
    Transfer(Helper::kExit, *activation_->body.notes[checkpoint.instruction].before,
             Address(plan_.native));
  });
  return checkpoint.exit;
}

// Ends the path in a stub that makes the site's frame. It is seldom run, so it is kept small.
void Codegen::Transfer(Helper stub, const Site& site, Word subject) {
  std::vector<Word> values;
  for (const uint32_t reg : site.live) values.push_back(Boxed(state_.registers[reg], true));
  const bool on_heap = values.size() > kMostPassed;
  Word rest = on_heap ? Allocate(EvenWords(values.size())) : nullptr;
  for (size_t i = on_heap ? 0 : kPassedInRegisters; i < values.size(); ++i) {
    const size_t spilled = offsetof(Registers, spilled) + (i - kPassedInRegisters) * sizeof(Term);
    b_.CreateStore(values[i], on_heap ? At(rest, static_cast<int>(i)) : Field(spilled));
  }
  values.resize(std::min(values.size(), kPassedInRegisters));
  if (on_heap) values = {rest};
  values.insert(values.begin(), {subject, state_.base != nullptr ? state_.base : Constant(kNone)});
  DeliverCall(Stub(stub), Address(&site), values, /*rarely=*/true);
}

}  // namespace mj::jit
