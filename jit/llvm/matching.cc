// Matching, unifying and copying terms.
#include <map>

#include "jit/llvm/operations.h"

namespace mj::jit {
namespace {

using ir::Op;

llvm::Value* IsVariableOrHandle(ControlFlow& c, Word term) {
  llvm::Value* stored_box = c.HasTag(term, tag::kMask, tag::kBox | tag::kStored);
  // Any other term reads a word that is no header.
  Word header =
      c.Load(c.build.CreateSelect(stored_box, c.At(c.build.CreateAnd(term, ~tag::kMask), 0),
                                  c.Field(offsetof(Registers, serial))));
  return c.build.CreateOr(c.IsVariable(term), c.Equals(header, Header(Box::kHandle, 0)));
}

llvm::Value* AreImmediate(ControlFlow& c, Word a, Word b) {
  return c.HasTag(c.build.CreateOr(a, b), tag::kImmediateMask, 0);
}

// Ends the path of a match that has failed at `culprit`. That decides nothing if it is a variable,
// or a handle where an expression was wanted.
void Mismatch(ControlFlow& c, const Instruction& at, Word culprit) {
  const bool wants_expression = at.op == Op::kUnpack || (at.op == Op::kIsConstant && at.b == kNil);
  const auto undecided = [&] {
    if (!wants_expression) return c.IsVariable(culprit);
    // Precompiled code is never made again, so it cannot wait to be told of stored boxes.
    const bool exact = c.MeetsVariables(at) || c.plan.relocator != nullptr;
    return exact ? IsVariableOrHandle(c, culprit)
                 : c.IsVariableOr(tag::kBox | tag::kStored, culprit);
  };
  if (!c.MeetsVariables(at)) {
    if (c.Expects(at.otherwise, ir::profile::kOtherwise))
      c.Require(c.build.CreateNot(undecided()), c.Deoptimise());
  } else if (at.unbound != 0) {
    c.Unless(
        c.build.CreateNot(undecided()), [&] { c.Follow(at.unbound, ir::profile::kUnbound); },
        false);
  }
  c.Follow(at.otherwise, ir::profile::kOtherwise);
}

// Ends the path if `variable` is unbound and `value` is no variable, and otherwise goes on.
void EmitBind(ControlFlow& c, const Instruction& at, Word variable, Word value) {
  Block* general = c.NewBlock();
  if (at.is_fresh) variable = c.Deref(variable);
  c.Require(c.build.CreateAnd(c.IsVariable(variable), c.build.CreateNot(c.IsVariable(value))),
            general);
  llvm::Value* cell = c.At(c.build.CreateSub(variable, c.Constant(tag::kVariable)), 0);
  c.Require(c.build.CreateICmpEQ(c.Load(cell), variable), general);
  Word height = c.Load(c.Field(offsetof(Registers, trail_height)));
  if (at.is_fresh) c.Require(c.HasTag(c.Part(variable, 1), kConstrainedBit, 0), general);
  const size_t room =
      at.is_fresh ? offsetof(Registers, trail_size) : offsetof(Registers, trail_capacity);
  c.Require(c.build.CreateICmpULT(height, c.Load(c.Field(room))), general);
  llvm::Value* trail = c.build.CreateLoad(c.build.getPtrTy(), c.Field(offsetof(Registers, trail)));
  c.build.CreateStore(variable, c.build.CreateGEP(c.build.getInt64Ty(), trail, height));
  c.build.CreateStore(c.build.CreateAdd(height, c.Constant(1)),
                      c.Field(offsetof(Registers, trail_height)));
  c.build.CreateStore(value, cell);
  c.Goto(at.next);
  c.build.SetInsertPoint(general);
}

}  // namespace

namespace {

// Emits the ways in which an `unpack` has taken its operand apart.
class Unpacker {
 public:
  Unpacker(ControlFlow& c, const Instruction& at) : c_(c), at_(at) {}

  void Run() {
    const State before = c_.path;
    Word list = Through(c_.Boxed(at_.a));
    const uint32_t length = ir::FlatLength(at_);
    if (length != 0 && c_.Meets(at_, ir::profile::kAtOnce)) {
      TryAtOnce(list, length);
    } else {
      Stepwise(list);
    }
    if (!c_.Merge(failures_, [](uint32_t) { return true; })) return;
    Word culprit = c_.path.registers[0].word;
    c_.path = before;
    Mismatch(c_, at_, culprit);
  }

 private:
  Word Through(Word term) { return c_.MeetsVariables(at_) ? c_.Deref(term) : term; }

  void Check(llvm::Value* holds, Word culprit) {
    if (!c_.Meets(at_, ir::profile::kOtherwise | ir::profile::kUnbound)) {
      return c_.Require(holds, c_.Deoptimise());
    }
    Block* failure = c_.NewBlock();
    c_.Require(holds, failure, /*likely=*/false);
    failures_.push_back({failure, {{Value{.word = culprit}}}});
  }

  void CheckHead(Word head) {
    head = Through(head);
    Check(c_.Equals(head, at_.b.constant()), head);
  }

  void TryAtOnce(Word list, uint32_t length) {
    llvm::Value* fits = c_.HasTag(list, tag::kFlatMask, FlatTags(length));
    const auto otherwise = [&] {
      llvm::Value* is_cell = c_.HasTag(list, tag::kFlat | tag::kPointerMask, tag::kCons);
      Check(is_cell, list);
      if (c_.Meets(at_, ir::profile::kStepwise)) return Stepwise(list);
      c_.build.CreateBr(c_.Deoptimise());
    };
    if (c_.Meets(at_, ir::profile::kStepwise | ir::profile::kOtherwise | ir::profile::kUnbound)) {
      c_.Unless(fits, otherwise, /*likely=*/false);
    } else {
      c_.Require(fits, c_.Deoptimise());
    }
    Word words = c_.WordsOf(list);
    const int count = static_cast<int>(at_.results);
    if (at_.b != kNone) CheckHead(c_.Load(c_.At(words, count)));
    std::vector<Word> results;
    for (int i = count; i-- > 0;) results.push_back(c_.Load(c_.At(words, i)));
    Conclude(results);
  }

  void Stepwise(Word list) {
    const bool any_form = c_.Meets(at_, ir::profile::kFlatTail);
    const auto next_element = [&] {
      Check(c_.IsCons(list), list);
      if (!any_form) c_.Require(c_.IsCell(list), c_.Deoptimise());
      Word element = any_form ? c_.Head(list) : c_.Part(list, 0);
      list = any_form ? c_.Tail(list) : c_.Part(list, 1);
      return element;
    };
    if (at_.b != kNone) CheckHead(next_element());
    std::vector<Word> results;
    while (results.size() + (at_.open_tail ? 1 : 0) < at_.results) {
      if (at_.b != kNone || !results.empty()) list = Through(list);
      results.push_back(next_element());
    }
    if (at_.open_tail) {
      results.push_back(list);
    } else {
      list = Through(list);
      Check(c_.Equals(list, kNil), list);
    }
    Conclude(results);
  }

  void Conclude(std::span<const Word> results) {
    if (!c_.MeetsVariables(at_) && at_.a.IsRegister()) c_.ValueOf(at_.a).type = Type::kExpression;
    for (uint32_t i = 0; i < results.size(); ++i) c_.Define(at_, {.word = results[i]}, i);
    c_.Follow(at_.next, ir::profile::kNext);
  }

  ControlFlow& c_;
  const Instruction& at_;
  std::vector<Edge> failures_;  // Each with the term at which it failed.
};

}  // namespace

void EmitUnpack(ControlFlow& c, const Instruction& at) { Unpacker(c, at).Run(); }

void EmitIsConstant(ControlFlow& c, const Instruction& at) {
  Value& value = c.ValueOf(at.a);
  const Term constant = at.op == Op::kIsTrue ? kTrue : at.b.constant();
  if (constant == kTrue && value.truth != nullptr) return c.Decide(at, value.truth);
  Word term = c.Boxed(value);
  const bool plain = Excludes(value.type, Type::kNothing);
  const bool may_stand_in = IsInt(constant) && !Excludes(value.type, Type::kBigInt);
  if (IsImmediate(constant) && plain && !may_stand_in)
    return c.Decide(at, c.Equals(term, constant));
  if (!IsImmediate(constant)) {
    Word same = c.CallHelper(Helper::kMatchConstant, {term, c.Constant(constant)});
    c.Unless(c.build.CreateNot(c.Equals(same, kUndecided)),
             [&] { c.Follow(at.unbound, ir::profile::kUnbound); });
    return c.Decide(at, c.Equals(same, kTrue));
  }
  if (c.MeetsVariables(at)) term = c.Deref(term);
  const bool usually = c.Knows(at) && (at.profile & ~ir::profile::kSlow) == ir::profile::kNext;
  const auto mismatch = [&] {
    if (may_stand_in) {
      const auto otherwise = [&] { c.Follow(at.otherwise, ir::profile::kOtherwise); };
      c.Unless(c.build.CreateNot(c.HasTag(term, tag::kWordMask, 0)), otherwise, /*likely=*/false);
      c.Unless(c.build.CreateNot(c.HasTag(term, tag::kMask, tag::kBox)), [&] {
        c.Unless(c.HasTag(c.Part(term, 0), kStandInFlag, kStandInFlag), otherwise,
                 /*likely=*/false);
        c.Decide(at, c.Equals(c.Part(term, 2), constant));
      });
    }
    Mismatch(c, at, term);
  };
  c.Unless(c.Equals(term, constant), mismatch, usually);
  c.Follow(at.next, ir::profile::kNext);
}

void EmitIsSame(ControlFlow& c, const Instruction& at) {
  Word a = c.Boxed(at.a);
  Word b = c.Boxed(at.b);
  const auto differ = [&] {
    c.Unless(AreImmediate(c, a, b), [&] { c.Follow(at.unbound, ir::profile::kUnbound); });
    c.Follow(at.otherwise, ir::profile::kOtherwise);
  };
  c.Unless(c.build.CreateICmpEQ(a, b), differ, /*likely=*/false);
  c.Follow(at.next, ir::profile::kNext);
}

// Symbols have other numbers in another process, so precompiled code takes each test in turn.
void EmitSwitch(ControlFlow& c, const Instruction& at) {
  if (c.plan.relocator != nullptr) return;
  Word term = c.Boxed(at.a);
  // Any other term reads a word that is then not used.
  llvm::Value* is_cell = c.IsCons(term);
  Word first = c.Load(c.build.CreateSelect(is_cell, c.At(c.WordsOf(term), c.FirstIndex(term)),
                                           c.Field(offsetof(Registers, serial))));
  Word key = c.build.CreateSelect(is_cell, first, term);
  Block* unlisted = c.NewBlock();
  llvm::SwitchInst* jump = c.build.CreateSwitch(key, unlisted);
  std::map<uint32_t, Term> cases;
  for (const auto [listed, distance] : *at.table) cases[distance] = listed;
  for (const auto [distance, listed] : cases) {
    const bool has_run = !c.Knows(at) || (&at)[distance].profile != 0;
    Block* block = has_run ? c.NewBlock() : c.Deoptimise();
    jump->addCase(c.build.getInt64(Bits(listed)), block);
    if (has_run) c.EmitElsewhere(block, [&] { c.Goto(distance); });
  }
  c.build.SetInsertPoint(unlisted);
  c.Unless(c.HasTag(key, tag::kImmediateMask, 0), [&] { c.Follow(at.next, ir::profile::kNext); });
  c.Follow(at.otherwise, ir::profile::kOtherwise);
}

void EmitUnify(ControlFlow& c, const Instruction& at) {
  Word a = c.Boxed(at.a);
  Word b = c.Boxed(at.b);
  const auto refuse = [&] { at.op == Op::kUnify ? c.Fail() : c.Goto(at.otherwise); };
  c.Unless(c.build.CreateICmpNE(a, b), [&] { c.Goto(at.next); }, /*likely=*/false);
  constexpr Type kImmediate = Type::kInt | Type::kBool | Type::kSymbol;
  if (Within(c.ValueOf(at.a).type, kImmediate) && Within(c.ValueOf(at.b).type, kImmediate))
    return refuse();
  c.Unless(c.build.CreateNot(AreImmediate(c, a, b)), refuse, /*likely=*/false);
  c.NoteEffect();
  if (c.Knows(at) && at.op == Op::kUnify) {
    // An unbound variable takes a value.
    if ((at.profile & ir::profile::kBindsFirst) != 0) EmitBind(c, at, a, b);
    if ((at.profile & ir::profile::kBindsSecond) != 0) EmitBind(c, at, b, a);
  }
  Word unifies = c.CallHelper(at.op == Op::kUnify ? Helper::kUnify : Helper::kTryUnify, {a, b});
  c.Unless(c.build.CreateIsNotNull(unifies), refuse, /*likely=*/false);
}

void EmitCopy(ControlFlow& c, const Instruction& at) {
  Word open = c.Constant(uint64_t{0});
  for (const ir::Operand operand : at.operands()) {
    if (!Excludes(c.ValueOf(operand).type, Type::kExpression))
      open = c.build.CreateOr(c.Boxed(operand), open);
  }
  c.Unless(c.HasTag(open, tag::kOpen, 0), [&] {
    c.PassOperands(at);
    c.CallHelper(Helper::kCopyArguments, {c.Constant(at.results)});
    for (uint32_t i = 0; i < at.results; ++i) c.Define(at, {.word = c.Load(c.Argument(i))}, i);
    c.Goto(at.next);
  });
  for (uint32_t i = 0; i < at.results; ++i) c.Define(at, c.ValueOf(at.operands()[i]), i);
}

}  // namespace mj::jit
