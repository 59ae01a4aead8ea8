#include "jit/llvm/paths.h"

namespace mj::jit {

Value& Paths::ValueOf(ir::Operand operand) {
  if (operand.IsRegister()) return path.registers[operand.reg()];
  const Term constant = operand.constant();
  Value& value = constants_.emplace_back(Value{.word = Constant(constant)});
  if (constant == kNone) return value;
  value.type = TypeOf(constant);
  if (IsFloat(constant))
    value.real = llvm::ConstantFP::get(build.getDoubleTy(), FloatValue(constant));
  if (IsBool(constant)) value.truth = build.getInt1(constant == kTrue);
  return value;
}

std::vector<Value> Paths::ValuesOf(const Instruction& at) {
  std::vector<Value> values;
  for (const ir::Operand operand : at.operands()) values.push_back(ValueOf(operand));
  return values;
}

// With `last`, the final tail is left for the caller to store there.
Word Paths::Cells(std::span<const ir::Operand> elements, Word tail, Word* last) {
  for (const ir::Operand element : elements) Boxed(element);
  const int count = static_cast<int>(elements.size());
  Word cells = Allocate(2 * elements.size());
  Word open = Constant(uint64_t{0});
  if (last != nullptr) *last = build.CreateAdd(cells, Constant((2 * count - 1) * sizeof(Term)));
  if (last == nullptr) open = build.CreateAnd(tail, tag::kOpen);
  for (int i = count; i-- > 0;) {
    const Value& element = ValueOf(elements[i]);
    build.CreateStore(element.word, At(cells, 2 * i));
    if (tail != nullptr) build.CreateStore(tail, At(cells, 2 * i + 1));
    if (!Excludes(element.type, Type::kExpression))
      open = build.CreateOr(build.CreateAnd(element.word, tag::kOpen), open);
    tail =
        build.CreateAdd(build.CreateAdd(cells, Constant(2 * sizeof(Term) * i + tag::kCons)), open);
  }
  return tail;
}

Word Paths::Flat(std::span<const ir::Operand> elements) {
  for (const ir::Operand element : elements) Boxed(element);
  const int count = static_cast<int>(elements.size());
  Word words = Allocate(EvenWords(count));
  Word all = Constant(uint64_t{0});
  for (int i = 0; i < count; ++i) {
    const ir::Operand operand = elements[count - 1 - i];
    const Value& element = ValueOf(operand);
    build.CreateStore(element.word, At(words, i));
    if (operand.IsRegister() && !Excludes(element.type, Type::kExpression))
      all = build.CreateOr(element.word, all);
  }
  if (count % 2 != 0) build.CreateStore(Constant(kNil), At(words, count));
  return build.CreateAdd(build.CreateAdd(words, Constant(FlatTags(count))),
                         build.CreateAnd(all, tag::kOpen));
}

void Paths::PassOperands(const Instruction& at) {
  for (size_t i = 0; i < at.operand_count; ++i)
    build.CreateStore(Boxed(at.operands()[i]), Argument(i));
}

void Paths::Define(const Instruction& at, Value value, uint32_t result) {
  // A register that several paths write has the union of their types.
  const Type declared = current->body.types[at.dst + result];
  if (value.type == Type::kAny && Excludes(declared, Type::kNothing)) value.type = declared;
  path.registers[at.dst + result] = value;
}

bool Paths::Expects(uint32_t distance, ir::profile::Bits profile) const {
  const Instruction& at = Current();
  constexpr ir::profile::Bits kEdges =
      ir::profile::kNext | ir::profile::kOtherwise | ir::profile::kUnbound | ir::profile::kCase;
  const bool has_branched = at.otherwise == 0 ? at.profile != 0 : (at.profile & kEdges) != 0;
  // Returning and failing are less code than deoptimising.
  return !plan.speculates || !has_branched || (at.profile & profile) != 0 ||
         ir::EndsPath((&at)[distance].op);
}

void Paths::EmitElsewhere(Block* block, llvm::function_ref<void()> emit) {
  Block* present = build.GetInsertBlock();
  // The aside works on a copy, so references to the present registers stay good.
  State state = std::exchange(path, State(path));
  Activation* activation = current;
  const uint32_t index = position;
  build.SetInsertPoint(block);
  emit();
  path = std::move(state);
  current = activation;
  position = index;
  present != nullptr ? build.SetInsertPoint(present) : EndPath();
}

void Paths::Unless(llvm::Value* condition, llvm::function_ref<void()> emit, bool likely) {
  if (condition == build.getTrue()) return;
  Block* otherwise = NewBlock();
  InheritRoom(build.GetInsertBlock(), otherwise);
  Require(condition, otherwise, likely);
  EmitElsewhere(otherwise, emit);
}

bool Paths::Merge(std::vector<Edge>& edges, llvm::function_ref<bool(uint32_t)> is_live) {
  if (edges.empty()) return false;
  if (edges.size() == 1) {
    build.SetInsertPoint(edges[0].from);
    path = std::move(edges[0].state);
    return true;
  }
  Block* joined = NewBlock();
  // One form of one value, made on each edge by `form`.
  std::vector<std::pair<llvm::PHINode*, std::vector<llvm::Value*>>> phis;
  const auto join = [&](llvm::function_ref<llvm::Value*(State&)> form) -> llvm::Value* {
    std::vector<llvm::Value*> values;
    for (Edge& edge : edges) {
      build.SetInsertPoint(edge.from);
      values.push_back(form(edge.state));
      edge.from = build.GetInsertBlock();
    }
    if (llvm::is_contained(values, nullptr)) return nullptr;
    if (llvm::all_equal(values)) return values[0];
    build.SetInsertPoint(joined);
    llvm::PHINode* phi = build.CreatePHI(values[0]->getType(), values.size());
    phis.emplace_back(phi, std::move(values));
    return phi;
  };

  State merged{.registers = std::vector<Value>(edges[0].state.registers.size()),
               .checkpoint = edges[0].state.checkpoint,
               .newest = edges[0].state.newest,
               .generator = edges[0].state.generator};
  for (uint32_t reg = 0; reg < merged.registers.size(); ++reg) {
    if (!is_live(reg)) continue;
    Value& value = merged.registers[reg];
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
    if (edges[i].state.generator != merged.generator) merged.generator = nullptr;
    build.SetInsertPoint(edges[i].from);
    build.CreateBr(joined);
    for (auto& [phi, values] : phis) phi->addIncoming(values[i], edges[i].from);
  }
  build.SetInsertPoint(joined);
  path = std::move(merged);
  return true;
}

void Paths::EnsureCheckpoint() {
  if (path.checkpoint != nullptr || !plan.speculates) return;
  path.checkpoint = &checkpoints_.emplace_back(Checkpoint{current, position, path});
}

}  // namespace mj::jit
