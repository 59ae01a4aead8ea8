#include "jit/aot/guesses.h"

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "ir/analysis/answers.h"
#include "runtime/terms/lists.h"

namespace mj::aot {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;
using Role = Subject::Role;
namespace profile = ir::profile;

// Here a Type stands for what a value is, or has anywhere inside it.
constexpr Type kVariable = Type::kOther;
constexpr Type kNonNumber = Type::kSymbol;  // It stands for strings and expressions too.
constexpr Type kNumber = Type::kInt | Type::kFloat;
constexpr Type kUnknown = kNumber | kNonNumber;

void Also(Instruction& at, ir::profile::Bits bits) { at.profile = at.profile | bits; }

Type KindsOfConstant(Term constant) {
  constexpr int kMostParts = 256;
  Type kinds = Type::kNothing;
  Terms work{constant};
  for (int parts = 0; !work.empty() && parts < kMostParts; ++parts) {
    const Term t = work.back();
    work.pop_back();
    kinds |= IsInt(t)      ? Type::kInt
             : IsFloat(t)  ? Type::kFloat
             : IsNumber(t) ? kUnknown
                           : kNonNumber;
    if (IsCons(t)) work.insert(work.end(), {Tail(t), Head(t)});
  }
  return kinds;
}

// An operand of arithmetic that shows no number could be either kind.
Type AsNumber(Type kinds) {
  return !MayBe(kinds, kNumber) || MayBe(kinds, kVariable) ? kNumber : kinds & kNumber;
}

bool Recurses(const ir::Code& code, const Instruction& at) {
  return at.op == Op::kCall && at.callee == code.version;
}

// A parameter that has its remainder taken, or that a recursive body steps by an integer.
bool IsCounter(const ir::Code& code, uint32_t parameter) {
  const bool recursive = std::ranges::any_of(
      code.instructions, [&code](const Instruction& at) { return Recurses(code, at); });
  return std::ranges::any_of(code.instructions, [&](const Instruction& at) {
    const bool steps = (at.op == Op::kAdd || at.op == Op::kSubtract) && at.b.Is(IsInt);
    return at.a == Operand::Register(parameter) && (at.op == Op::kModulo || (steps && recursive));
  });
}

// A body that takes the remainder by a divisor has probably made sure that it divides.
bool DividesExactly(const Instruction& division) {
  return std::ranges::any_of(division.code->instructions, [&](const Instruction& at) {
    return at.op == Op::kModulo && at.b == division.b;
  });
}

struct Summary {
  Subject* subject;
  std::vector<Type> parameters;
  Type result = Type::kNothing;
  bool leaves_choices = false;
  bool answers_again = false;  // Not counting variable heads, which seldom do.
  bool reached = false;
  bool queued = false;
  std::vector<Summary*> callers;
};

class Flow {
 public:
  explicit Flow(std::span<Subject> subjects) {
    for (Subject& subject : subjects) {
      Summary& summary = summaries_.emplace_back(Summary{&subject});
      summary.parameters.resize(subject.code->version->Parameters());
      by_version_[subject.code->version].push_back(&summary);
    }
    for (Summary& caller : summaries_) {
      for (Instruction& at : caller.subject->code->instructions) {
        at.profile = 0;
        if (at.op != Op::kCall) continue;
        for (Summary* callee : by_version_[at.callee]) callee->callers.push_back(&caller);
      }
    }
  }

  void Run() {
    const auto is_self = [](const Summary& callee, const Summary* caller) {
      return caller->subject->code->version->function->Source().name ==
             callee.subject->code->version->function->name;
    };
    for (Summary& summary : summaries_) {
      const Role role = summary.subject->role;
      const bool uncalled = std::ranges::all_of(summary.callers, std::bind_front(is_self, summary));
      if (role >= Role::kValue || (role == Role::kExported && uncalled)) CallFromOutside(summary);
    }
    Settle();
    for (Summary& summary : summaries_) {
      if (summary.subject->role != Role::kExported || summary.reached) continue;
      CallFromOutside(summary);
      Settle();
    }
  }

 private:
  void Enqueue(Summary& summary) {
    if (summary.reached && !std::exchange(summary.queued, true)) queue_.push_back(&summary);
  }

  void Settle() {
    for (; !queue_.empty(); queue_.pop_front()) {
      queue_.front()->queued = false;
      Visit(*queue_.front());
    }
  }

  void CallFromOutside(Summary& callee) {
    std::vector<Type> arguments(callee.parameters.size(), kUnknown);
    if (callee.subject->code->version->mode.expecting) arguments.back() |= kVariable;
    Call(callee, arguments);
  }

  void Call(Summary& callee, std::span<const Type> arguments) {
    bool changed = !std::exchange(callee.reached, true);
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      Type kinds = arguments[i];
      if (MayBe(kinds, Type::kInt) && kinds != Type::kInt && IsCounter(*callee.subject->code, i))
        kinds = kinds & (Type::kInt | kVariable);
      changed |= !Within(kinds, callee.parameters[i]);
      callee.parameters[i] |= kinds;
    }
    if (changed) Enqueue(callee);
  }

  void Visit(Summary& summary) {
    Subject& subject = *summary.subject;
    ir::Code& code = *subject.code;
    subject.starts = subject.role != Role::kForm;
    subject.resume_points.clear();
    std::vector<Type> registers = summary.parameters;
    registers.resize(code.types.size());
    std::vector<bool> reached(code.instructions.size());
    reached[0] = true;
    const auto before = std::tuple(summary.result, summary.leaves_choices, summary.answers_again);
    for (Instruction& at : code.instructions) {
      const uint32_t index = code.IndexOf(at);
      if (!reached[index]) continue;
      std::vector<Type> operands;
      for (const Operand operand : at.operands()) {
        operands.push_back(operand.IsRegister() ? registers[operand.reg()]
                                                : KindsOfConstant(operand.constant()));
      }
      const Type result = Note(at, operands);
      for (uint32_t i = 0; i < at.results; ++i) registers[at.dst + i] |= result;
      if (CallAnswersAgain(at)) Also(at, profile::kUnwound);
      if ((LeavesChoices(at) && !at.tail) || RecursesDeeply(code, at))
        subject.resume_points.push_back(index);
      if (at.op == Op::kReturn) summary.result |= operands[0];
      if (ir::EndsPath(at.op)) continue;
      reached[index + at.next] = true;
      if ((at.profile & profile::kOtherwise) != 0) reached[index + at.otherwise] = true;
      if ((at.profile & profile::kUnbound) != 0) reached[index + at.unbound] = true;
    }
    summary.leaves_choices |= HasManyAnswers(code, &Flow::LeavesChoices);
    summary.answers_again |= HasManyAnswers(code, &Flow::CallAnswersAgain);
    code.searches = summary.answers_again ? 1 : 0;
    for (Instruction& at : code.instructions) {
      if (at.op == Op::kTry && at.profile != 0 && !summary.answers_again)
        Also(at, profile::kFailed);
    }
    if (before == std::tuple(summary.result, summary.leaves_choices, summary.answers_again)) return;
    for (Summary* caller : summary.callers) Enqueue(*caller);
  }

  // On the paths that have been guessed, given which calls have many.
  bool HasManyAnswers(const ir::Code& code, bool (Flow::*has_many)(const Instruction& call)) {
    const auto of_call = [&](const Instruction& at, bool) {
      return ir::AnswerCount{.many = (this->*has_many)(at)};
    };
    const auto meets_unbound = [](const Instruction& at, bool) {
      return (at.profile & profile::kUnbound) != 0;
    };
    return ir::CountAnswers(code, /*open=*/false, of_call, meets_unbound).many;
  }

  bool CallAnswersAgain(const Instruction& at) {
    return at.op == Op::kCall &&
           std::ranges::any_of(by_version_[at.callee], &Summary::answers_again);
  }

  bool LeavesChoices(const Instruction& at) {
    if (at.op != Op::kCall)
      return at.op == Op::kTry || at.op == Op::kNext || at.op == Op::kDispatch;
    return std::ranges::any_of(by_version_[at.callee], &Summary::leaves_choices);
  }

  // Recursion that does not branch is the kind that outgrows the native stack.
  static bool RecursesDeeply(const ir::Code& code, const Instruction& at) {
    const auto waits = [&code](const Instruction& call) {
      return Recurses(code, call) && !call.tail && !ir::BuildsList(call);
    };
    return waits(at) && std::ranges::count_if(code.instructions, waits) == 1;
  }

  // Sets the instruction's profile, and returns the kinds of its results.
  Type Note(Instruction& at, std::span<const Type> operands) {
    Type all = Type::kNothing;
    for (const Type kinds : operands) all |= kinds;
    const bool open = MayBe(all, kVariable);
    at.profile = profile::kNext;
    if (at.otherwise != 0 && at.op != Op::kIsCurrent) Also(at, profile::kOtherwise);
    if ((open || at.op == Op::kIsSame) && at.unbound != 0) Also(at, profile::kUnbound);
    if (open) Also(at, profile::kSlow);
    if (at.op == Op::kUnpack || at.op == Op::kCdr)
      Also(at, profile::kAtOnce | profile::kStepwise | profile::kFlatTail);
    if (ir::IsPrimitive(at.op)) return NotePrimitive(at, operands.front(), operands.back());
    if (at.MayUnwind() && (at.op != Op::kBuiltin || at.builtin->answers != Answers::kOne))
      Also(at, profile::kFailed);
    switch (at.op) {
      case Op::kNewVariable:
      case Op::kOpen:
      case Op::kOpenJoined:
        return kUnknown | kVariable;
      case Op::kList:
      case Op::kPartial:
        return all | kNonNumber;
      case Op::kUnify:
        if (MayBe(operands[0], kVariable)) Also(at, profile::kBindsFirst);
        if (MayBe(operands[1], kVariable)) Also(at, profile::kBindsSecond);
        return Type::kNothing;
      case Op::kCall:
        return NoteCall(at, operands);
      case Op::kBuiltin:
        return ResultOf(*at.builtin, all);
      case Op::kDispatch:
      case Op::kCaught:
        return all | kUnknown;
      default:
        return all;
    }
  }

  Type NoteCall(Instruction& at, std::span<const Type> arguments) {
    Type result = Type::kNothing;
    for (Summary* callee : by_version_[at.callee]) {
      Call(*callee, arguments);
      result |= callee->result;
    }
    // An extension's body comes and goes, so it is not inlined.
    if (at.callee->intercepted && !Recurses(*at.code, at)) at.profile = 0;
    return result;
  }

  static Type ResultOf(const Builtin& builtin, Type operands) {
    if (Within(builtin.result, Type::kInteger)) return Type::kInt;
    if (builtin.result == Type::kFloat) return Type::kFloat;
    if (Within(builtin.result, Type::kNumber)) return kNumber;
    if (Excludes(builtin.result, Type::kExpression | Type::kNumber)) return kNonNumber;
    return operands | kUnknown;
  }

  static Type NotePrimitive(Instruction& at, Type a, Type b) {
    if (ir::TakesNumbers(at.op)) return NoteArithmetic(at, a, b);
    const bool compares = at.op == Op::kEqual || at.op == Op::kNotEqual;
    const bool on_ints = (a | b) == Type::kInt;
    Also(at,
         on_ints || !(compares || at.op == Op::kIsNumber) ? profile::kInts : profile::kOtherKinds);
    const bool by_word = on_ints || at.a.Is(IsImmediate) || at.b.Is(IsImmediate);
    if ((compares && !by_word) || at.op == Op::kIsVariable) Also(at, profile::kSlow);
    if (at.op == Op::kCar || at.op == Op::kCdr) return a;
    if (ir::IsTest(at.op)) return kNonNumber;
    Also(at, profile::kSlow);
    return ResultOf(*at.builtin, a | b);
  }

  static Type NoteArithmetic(Instruction& at, Type a, Type b) {
    const Type left = at.op == Op::kModulo ? Type::kInt : AsNumber(a);
    const Type right = at.op == Op::kModulo ? Type::kInt : AsNumber(b);
    Type result = Type::kNothing;
    const auto pair = [&](Type first, Type second, ir::profile::Bits bits) {
      if (!MayBe(left, first) || !MayBe(right, second)) return;
      Also(at, bits);
      result |= bits == profile::kInts ? Type::kInt : Type::kFloat;
    };
    pair(Type::kInt, Type::kInt, profile::kInts);
    pair(Type::kFloat, Type::kFloat, profile::kFloats);
    pair(Type::kInt, Type::kFloat, profile::kIntThenFloat);
    pair(Type::kFloat, Type::kInt, profile::kFloatThenInt);
    const bool inexact = at.op == Op::kDivide && MayBe(result, Type::kInt) && !DividesExactly(at);
    const bool by_builtin =
        (at.op == Op::kMinimum || at.op == Op::kMaximum) && result != Type::kInt;
    if (inexact || by_builtin) Also(at, profile::kSlow);
    if (ir::IsTest(at.op)) return kNonNumber;
    // An operand of no kind awaits a callee's answer, and must not spoil the guess meanwhile.
    if (a == Type::kNothing || b == Type::kNothing) return Type::kNothing;
    return inexact ? kNumber : result;
  }

  std::deque<Summary> summaries_;
  absl::flat_hash_map<const Version*, std::vector<Summary*>> by_version_;
  std::deque<Summary*> queue_;
};

}  // namespace

void Guess(std::span<Subject> subjects) { Flow(subjects).Run(); }

}  // namespace mj::aot
