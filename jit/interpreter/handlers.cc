// One handler for each operation.
#include "jit/interpreter/interpreter.h"
#include "jit/interpreter/primitives.h"
#include "jit/interpreter/step.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/joins.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/cursor.h"
#include "runtime/machine/patterns.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"

// A handler is an entry whose first three terms are really the instruction, the registers and
// the base: the newest choice point that this call of the body did not push.
#define MJ_HANDLER(name) \
  MJ_ENTRY Outcome name(Machine& m, Entry* at, Term registers, Term base, Term, Term, Term, Term)
#define MJ_STEP \
  Step { m, *reinterpret_cast<Instruction*>(at), std::bit_cast<Term*>(registers) }
#define MJ_CONTINUE(next)                                                                       \
  const Next to = next;                                                                         \
  [[clang::musttail]] return to->run(m, reinterpret_cast<Entry*>(const_cast<Instruction*>(to)), \
                                     registers, base, Unused(), Unused(), Unused(), Unused())

namespace mj::ir {
namespace {

template <Op kOp>
struct Tag {};

Next Answered(const Step& s, Outcome answer) {
  return IsStatus(answer) ? HandleStatus(s.m, s.at, s.r, answer) : s.Set(*answer);
}

Next Run(Tag<Op::kMove>, const Step& s, Term a, Term) { return s.Set(a); }
Next Run(Tag<Op::kDeref>, const Step& s, Term a, Term) { return s.Set(Deref(a)); }
Next Run(Tag<Op::kNewVariable>, const Step& s, Term, Term) { return s.Set(s.m.NewVariable()); }
Next Run(Tag<Op::kPartial>, const Step& s, Term a, Term b) { return s.Set(s.m.Partial(a, b)); }
Next Run(Tag<Op::kJump>, const Step& s, Term, Term) { return &s.at + s.at.next; }
Next Run(Tag<Op::kFail>, const Step&, Term, Term) { return &kBacktrack; }
Next Run(Tag<Op::kMark>, const Step& s, Term, Term) { return s.Set(s.m.choice); }

Next Run(Tag<Op::kList>, const Step& s, Term, Term) {
  const std::span<const Operand> operands = s.at.operands();
  if (MakesFlat(s.at)) {
    return s.Set(s.m.Flat(operands.size() - 1, [&](size_t i) { return s.Get(operands[i]); }));
  }
  Term list = s.Get(operands.back());
  for (size_t i = operands.size() - 1; i-- > 0;) list = s.m.Cons(s.Get(operands[i]), list);
  return s.Set(list);
}

Next Run(Tag<Op::kCopy>, const Step& s, Term, Term) {
  const std::span<Term> copies(s.r + s.at.dst, s.at.results);
  for (size_t i = 0; i < copies.size(); ++i) copies[i] = s.Get(s.at.first_operand[i]);
  if (std::ranges::any_of(copies, IsOpen)) CopyAll(s.m, copies);
  return &s.at + 1;
}

Next Run(Tag<Op::kUnify>, const Step& s, Term a, Term b) {
  if (IsVariable(a) != IsVariable(b))
    s.Record(IsVariable(a) ? profile::kBindsFirst : profile::kBindsSecond);
  if (s.at.is_fresh && IsVariable(a = Deref(a)) && !IsConstrained(a)) {
    s.m.Bind(a, b);
    return &s.at + 1;
  }
  return UnifyPattern(s.m, a, b) ? &s.at + 1 : &kBacktrack;
}

Next Run(Tag<Op::kTryUnify>, const Step& s, Term a, Term b) {
  return s.Branch(TryUnifyPattern(s.m, a, b));
}

// Looks through a variable, noting that there was one.
Term Through(const Step& s, Term t) {
  if (!IsVariable(t)) [[likely]] {
    return t;
  }
  s.Record(profile::kSlow);
  return Deref(t);
}

Next Mismatch(const Step& s, Term t) { return IsVariable(t) ? s.Unbound() : s.Branch(false); }

// The pattern needs a list and `t` is not one. A handle may expose its elements, so it takes the
// slow path. Native code tells a handle from other stored boxes only once the profile shows such a
// box.
Next NoExpression(const Step& s, Term t) {
  if (!IsStoredBox(t)) [[likely]] {
    return Mismatch(s, t);
  }
  s.Record(profile::kSlow);
  return IsHandle(t) ? s.Unbound() : s.Branch(false);
}

[[gnu::always_inline]] inline Next UnpackFlat(const Step& s, Term flat, Term head,
                                              uint32_t elements) {
  s.Record(profile::kAtOnce);
  if (!IsFlat(flat, elements + (head != kNone ? 1 : 0))) return s.Branch(false);
  const Term* words = Words(flat);
  if (head != kNone) {
    if (const Term first = Through(s, words[elements]); first != head) {
      return NoExpression(s, first);
    }
  }
  Term* out = s.r + s.at.dst;
#pragma clang loop vectorize(disable)
  for (uint32_t i = 0; i < elements; ++i) out[i] = words[elements - 1 - i];
  return s.Branch(true);
}

[[gnu::always_inline]] inline Next Unpack(const Step& s, Term list, Term head, uint32_t elements,
                                          bool open_tail) {
  list = Through(s, list);
  if (IsFlat(list) && !open_tail && MayBeFlat(elements + (head != kNone ? 1 : 0))) {
    return UnpackFlat(s, list, head, elements);
  }
  if (!IsCons(list)) return NoExpression(s, list);
  s.Record(profile::kStepwise);
  if (head != kNone) {
    const Term first = Through(s, Head(list));
    list = s.TailOf(list);
    if (first != head) return NoExpression(s, first);
  }
  Term* out = s.r + s.at.dst;
  for (uint32_t i = 0; i < elements; ++i) {
    if (!IsCons(list)) [[unlikely]] {
      if (list = Through(s, list); !IsCons(list)) return NoExpression(s, list);
    }
    out[i] = Head(list);
    list = s.TailOf(list);
  }
  if (open_tail) {
    out[elements] = list;
  } else if (list = Through(s, list); list != kNil) {
    return NoExpression(s, list);
  }
  return s.Branch(true);
}

Next Run(Tag<Op::kUnpack>, const Step& s, Term list, Term head) {
  return Unpack(s, list, head, s.at.results - (s.at.open_tail ? 1 : 0), s.at.open_tail);
}

Next Run(Tag<Op::kIsConstant>, const Step& s, Term a, Term constant) {
  a = Plain(Through(s, a));
  if (a == constant) return s.Branch(true);
  if (IsImmediate(constant)) return constant == kNil ? NoExpression(s, a) : Mismatch(s, a);
  const Outcome same = MatchConstant(s.m, a, constant);
  return same == kUndecided ? s.Unbound() : s.Branch(same == kTrue);
}

Next Run(Tag<Op::kIsSame>, const Step& s, Term a, Term b) {
  return a == b || (IsImmediate(a) && IsImmediate(b)) ? s.Branch(a == b) : s.Unbound();
}

Next Run(Tag<Op::kIsClosed>, const Step& s, Term a, Term) { return s.Branch(!IsOpen(a)); }

[[gnu::noinline]] bool CheckAssumptions(Machine& m, Code& code) {
  m.Lock();
  if (!code.Holds(m.runtime.program)) return false;
  code.current_at = m.runtime.program.epoch();
  return true;
}

Next Run(Tag<Op::kIsCurrent>, const Step& s, Term, Term) {
  Code& code = *s.at.code;
  return s.Branch(code.current_at == s.m.runtime.program.epoch() || CheckAssumptions(s.m, code));
}

Next Run(Tag<Op::kSwitch>, const Step& s, Term a, Term) {
  const Term key = SwitchKey(a);
  if (key == kNone) return s.Branch(true);
  const auto found = s.at.table->find(key);
  if (found == s.at.table->end()) return s.Branch(false);
  s.Record(profile::kCase);
  return &s.at + found->second;
}

Next Run(Tag<Op::kIsTrue>, const Step& s, Term a, Term) { return s.Branch(Through(s, a) == kTrue); }

Next Run(Tag<Op::kBuiltin>, const Step& s, Term, Term) {
  s.Record(profile::kNext);
  return Answered(s, s.RunBuiltin());
}

Next Run(Tag<Op::kOpen>, const Step& s, Term, Term) {
  s.PassOperands();
  return Answered(s, OpenMatch(s.m, s.at.operand_count - 1));
}

Next Run(Tag<Op::kOpenJoined>, const Step& s, Term, Term) {
  s.PassOperands();
  return Answered(s, OpenJoined(s.m, s.at.operand_count - 3));
}

Next Run(Tag<Op::kTry>, const Step& s, Term, Term) {
  const ResumePoint& point = s.OwnResumePoint();
  s.Save(point, s.m.PushChoice(&point, s.m.trail_height) + frame::kSaved);
  if (s.at.results != 0) s.r[s.at.dst] = s.m.choice;
  return &s.at + s.at.next;
}

Next Run(Tag<Op::kCaught>, const Step& s, Term, Term) {
  return s.m.caught == kNone ? &kBacktrack : s.Set(std::exchange(s.m.caught, kNone));
}

// On a retry, Machine::value is the choice point, which serves again as it is.
template <bool kRetry>
Next NextAnswer(const Step& s, Term cursor) {
  const uint64_t height = s.m.trail_height;
  const Yield step = Advance(s.m, cursor);
  if (step == Yield::kNoAnswer) return &kBacktrack;
  if (step == Yield::kError) {
    s.m.SaveErrorFrame(s.OwnResumePoint());
    return &kKeepUnwinding;
  }
  if (step >= Yield::kAnswer && kRetry) s.m.choice = s.m.value;
  if (step >= Yield::kAnswer && !kRetry) {
    const ResumePoint& point = s.OwnResumePoint();
    s.Save(point, s.m.PushChoice(&point, height) + frame::kSaved);
  }
  if (step == Yield::kWait) return &kBacktrack;
  for (uint32_t i = 0; i < s.at.results; ++i) s.r[s.at.dst + i] = s.m.args[i];
  return &s.at + 1;
}

Next Run(Tag<Op::kNext>, const Step& s, Term cursor, Term) { return NextAnswer<false>(s, cursor); }

[[gnu::noinline]] Next RunBuiltin(Machine& m, Instruction& at, Term* r) {
  const Step s{m, at, r};
  s.Record(profile::kSlow);
  const Outcome answer = s.RunBuiltin();
  return at.results == 0 && !IsStatus(answer) ? s.Branch(answer == kTrue) : Answered(s, answer);
}

template <Op kOp>
  requires(IsPrimitive(kOp))
[[gnu::always_inline]] inline Next Run(Tag<kOp>, const Step& s, Term a, Term b) {
  const Term answer = FastPath<kOp>(s, a, b);
  if (answer == kNone) [[unlikely]] {
    return RunBuiltin(s.m, s.at, s.r);
  }
  return IsTest(kOp) && s.at.results == 0 ? s.Branch(answer == kTrue) : s.Set(answer);
}

// These move the base.
Term Run(Tag<Op::kCut>, Machine& m, Term base, Term barrier, Term) { return m.Cut(barrier, base); }
Term Run(Tag<Op::kDrop>, Machine& m, Term base, Term choice, Term) {
  return m.DropChoice(choice, base);
}
Term Run(Tag<Op::kEndCatch>, Machine& m, Term base, Term choice, Term ended) {
  return m.EndCatch(choice, ended, base);
}

template <bool kInRegister>
Term Read(const Step& s, Operand operand) {
  return kInRegister ? s.r[operand.reg()] : operand.constant();
}

template <Op kOp, bool kRegisterA, bool kRegisterB>
[[gnu::flatten]] MJ_HANDLER(Handle) {
  const Step s = MJ_STEP;
  // An operation with any number of operands reads them itself.
  const Term a = Info(kOp).operands >= 1 ? Read<kRegisterA>(s, s.at.a) : kNone;
  const Term b = Info(kOp).operands >= 2 ? Read<kRegisterB>(s, s.at.b) : kNone;
  Next next = &s.at + 1;
  if constexpr (kOp == Op::kCut || kOp == Op::kDrop || kOp == Op::kEndCatch) {
    base = Run(Tag<kOp>{}, m, base, a, b);
  } else {
    next = Run(Tag<kOp>{}, s, a, b);
  }
  MJ_CONTINUE(next);
}

// The commonest shapes have handlers of their own, whose branches are then predicted apart.
template <bool kHead, uint32_t kElements, bool kOpenTail>
[[gnu::flatten]] MJ_HANDLER(HandleUnpack) {
  const Step s = MJ_STEP;
  MJ_CONTINUE(
      Unpack(s, Read<true>(s, s.at.a), kHead ? s.at.b.constant() : kNone, kElements, kOpenTail));
}

EntryCode UnpackHandler(const Instruction& instruction) {
  static constexpr std::array<std::array<EntryCode, 4>, 2> kClosed{{
      {nullptr, HandleUnpack<false, 1, false>, HandleUnpack<false, 2, false>,
       HandleUnpack<false, 3, false>},
      {nullptr, HandleUnpack<true, 1, false>, HandleUnpack<true, 2, false>,
       HandleUnpack<true, 3, false>},
  }};
  const bool head = instruction.b != kNone;
  if (!instruction.a.IsRegister() || instruction.results >= kClosed[0].size()) return nullptr;
  if (!instruction.open_tail) return kClosed[head ? 1 : 0][instruction.results];
  return !head && instruction.results == 2 ? HandleUnpack<false, 1, true> : nullptr;
}

template <bool kRegisterA, bool kRegisterB>
[[gnu::flatten]] MJ_HANDLER(HandleCons) {
  const Step s = MJ_STEP;
  MJ_CONTINUE(s.Set(m.Cons(Read<kRegisterA>(s, s.at.a), Read<kRegisterB>(s, s.at.b))));
}

template <uint32_t kLength>
[[gnu::flatten]] MJ_HANDLER(HandleFlat) {
  const Step s = MJ_STEP;
  MJ_CONTINUE(s.Set(m.Flat(kLength, [&s](size_t i) { return s.Get(s.at.first_operand[i]); })));
}

template <bool kInRegister>
MJ_HANDLER(HandleReturn) {
  const Step s = MJ_STEP;
  const Term answer = Read<kInRegister>(s, s.at.a);
  if (m.choice == base) [[likely]] {
    return answer;
  }
  s.NoteSearch();
  m.UnwindWithAnswer(answer);
  m.ReleaseChoices(base);
  return kUnwind;
}

// A tail call is real only if this body has no choice point to come back to.
#define MJ_CALL(callee, argument)                                                             \
  const std::array x{                                                                         \
      argument(0), argument(1), argument(2), argument(3), argument(4), argument(5)};          \
  if (kTail && m.choice == base) [[likely]] {                                                 \
    [[clang::musttail]] return (callee)->code(m, callee, x[0], x[1], x[2], x[3], x[4], x[5]); \
  }                                                                                           \
  m.register_top = s.r + s.at.frame_size;                                                     \
  const Outcome answer = (callee)->code(m, callee, x[0], x[1], x[2], x[3], x[4], x[5]);       \
  m.register_top = s.r;                                                                       \
  MJ_CONTINUE(Answered(s, answer))

template <uint32_t kCount, bool kTail>
[[gnu::flatten]] MJ_HANDLER(HandleCall) {
  const Step s = MJ_STEP;
  s.Record(profile::kNext);
  if constexpr (kCount == kRegisterArguments) {
    for (uint32_t i = kCount; i < s.at.operand_count; ++i) m.args[i] = s.Get(s.at.first_operand[i]);
  }
  const auto argument = [&s](uint32_t i) {
    return i < kCount ? s.Get(s.at.first_operand[i]) : Unused();
  };
  Entry* callee = s.at.callee;
  // From one interpreted body to another, the arguments go straight into the callee's registers.
  if (callee->code == Interpret && s.at.operand_count == kCount) {
    const bool reuses = kTail && m.choice == base;
    Instruction* first = CodeOf(*callee).instructions.data();
    Term* r = reuses ? s.r : s.r + s.at.frame_size;
    if (TryStart(m, *callee, *first, r)) [[likely]] {
      std::array<Term, kRegisterArguments> values;
#pragma clang loop unroll(full)
      for (uint32_t i = 0; i < kCount; ++i) values[i] = argument(i);
#pragma clang loop unroll(full)
      for (uint32_t i = 0; i < kCount; ++i) r[i] = values[i];
      if (reuses) {
        MJ_CONTINUE(first);
      }
      m.register_top = r;
      const Outcome answer = first->run(m, reinterpret_cast<Entry*>(first), std::bit_cast<Term>(r),
                                        m.choice, Unused(), Unused(), Unused(), Unused());
      m.register_top = s.r;
      MJ_CONTINUE(Answered(s, answer));
    }
  }
  MJ_CALL(callee, argument);
}

template <bool kTail>
MJ_HANDLER(HandleDispatch) {
  const Step s = MJ_STEP;
  s.Record(profile::kNext);
  s.PassOperands();
  Entry* callee = s.at.dispatcher->resolve(m, *s.at.dispatcher);
  if (callee == nullptr) {
    MJ_CONTINUE(Answered(s, m.outcome));
  }
  const auto argument = [&m](uint32_t i) { return m.args[i]; };
  MJ_CALL(callee, argument);
}

MJ_HANDLER(HandleBacktrack) {
  (void)at, (void)registers;
  if (m.choice == base) return kFail;
  [[clang::musttail]] return Backtrack(m, nullptr, Unused(), Unused(), base, Unused(), Unused(),
                                       Unused());
}

MJ_HANDLER(HandleKeepUnwinding) {
  (void)at, (void)registers;
  m.ReleaseChoices(base);
  return kUnwind;
}

template <bool kTail, uint32_t... kCounts>
EntryCode CallHandler(uint32_t count, std::integer_sequence<uint32_t, kCounts...>) {
  static constexpr EntryCode kHandlers[] = {HandleCall<kCounts, kTail>...};
  return kHandlers[std::min(count, kRegisterArguments)];
}

template <Op kOp>
EntryCode HandlerOf(const Instruction& instruction) {
  const bool a = instruction.a.IsRegister();
  const bool b = instruction.b.IsRegister();
  if (const EntryCode unpack = kOp == Op::kUnpack ? UnpackHandler(instruction) : nullptr)
    return unpack;
  if (kOp == Op::kList && instruction.operand_count == 2 && a)
    return b ? HandleCons<true, true> : HandleCons<true, false>;
  constexpr std::array<EntryCode, 3> kShortFlat{HandleFlat<2>, HandleFlat<3>, HandleFlat<4>};
  if (kOp == Op::kList && MakesFlat(instruction) &&
      instruction.operand_count - 3 < kShortFlat.size()) {
    return kShortFlat[instruction.operand_count - 3];
  }
  if constexpr (kOp == Op::kCall) {
    constexpr auto kCounts = std::make_integer_sequence<uint32_t, kRegisterArguments + 1>();
    return instruction.tail ? CallHandler<true>(instruction.operand_count, kCounts)
                            : CallHandler<false>(instruction.operand_count, kCounts);
  } else if constexpr (kOp == Op::kDispatch) {
    return instruction.tail ? HandleDispatch<true> : HandleDispatch<false>;
  } else if constexpr (kOp == Op::kReturn) {
    return a ? HandleReturn<true> : HandleReturn<false>;
  } else if constexpr (Info(kOp).operands <= 0) {
    return Handle<kOp, false, false>;
  } else if constexpr (Info(kOp).operands == 1) {
    return a ? Handle<kOp, true, false> : Handle<kOp, false, false>;
  } else if (a) {
    return b ? Handle<kOp, true, true> : Handle<kOp, true, false>;
  } else {
    return b ? Handle<kOp, false, true> : Handle<kOp, false, false>;
  }
}

}  // namespace

constinit const Instruction kBacktrack{.run = HandleBacktrack};
constinit const Instruction kKeepUnwinding{.run = HandleKeepUnwinding};

MJ_HANDLER(HandleRetry) {
  const Step s = MJ_STEP;
  MJ_CONTINUE(NextAnswer<true>(s, s.r[s.at.a.reg()]));
}

[[gnu::noinline]] Next HandleStatus(Machine& m, Instruction& at, Term* r, Outcome status) {
  const Step s{m, at, r};
  if (status == kUndecided) return s.Unbound();
  if (!IsPrimitive(at.op) && (status == kFail || m.IsSearching()))
    s.Record(status == kFail ? profile::kFailed : profile::kUnwound);
  if (status == kFail) return &kBacktrack;
  if (m.IsSearching()) s.NoteSearch();
  // A tail call's caller has nothing left to do, but a failed dispatch should say where it was.
  if (!at.tail || (at.op == Op::kDispatch && m.IsRaising())) {
    const ResumePoint& point = s.OwnResumePoint();
    s.Save(point, m.SaveFrame(&point) + frame::kValues);
  }
  return &kKeepUnwinding;
}

EntryCode HandlerFor(const Instruction& instruction) {
  switch (instruction.op) {
#define MJ_OP(name, ...) \
  case Op::k##name:      \
    return HandlerOf<Op::k##name>(instruction);
#include "ir/code/ops.def"
  }
}

}  // namespace mj::ir
