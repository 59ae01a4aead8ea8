#include "jit/aot/guesses.h"

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "runtime/terms/lists.h"

namespace mj::aot {
namespace {

using ir::Instruction;
using ir::Op;
using Role = Subject::Role;
namespace seen = ir::seen;

// What a value is, or has anywhere inside it.
using Kinds = uint8_t;
constexpr Kinds kInt = 1;
constexpr Kinds kFloat = 2;
constexpr Kinds kOther = 4;
constexpr Kinds kVariable = 8;
constexpr Kinds kNumber = kInt | kFloat;
constexpr Kinds kUnknown = kNumber | kOther;

void Also(Instruction& at, uint8_t notes) { at.seen = at.seen | notes; }

Kinds KindsOfConstant(Term constant) {
  constexpr int kMostParts = 256;
  Kinds kinds = 0;
  Terms work{constant};
  for (int parts = 0; !work.empty() && parts < kMostParts; ++parts) {
    const Term t = work.back();
    work.pop_back();
    kinds |= IsInt(t) ? kInt : IsFloat(t) ? kFloat : IsNumber(t) ? kUnknown : kOther;
    if (IsCons(t)) work.insert(work.end(), {Tail(t), Head(t)});
  }
  return kinds;
}

// An operand of arithmetic that shows no number could be either kind.
Kinds AsNumber(Kinds kinds) {
  return (kinds & kNumber) == 0 || (kinds & kVariable) != 0 ? kNumber : kinds & kNumber;
}

bool Recurses(const ir::Code& code, const Instruction& at) {
  return at.op == Op::kCall && at.callee == code.version;
}

// A parameter that has its remainder taken, or that a recursive body steps by an integer.
bool IsCounter(const ir::Code& code, uint32_t parameter) {
  const bool recursive = std::ranges::any_of(
      code.instructions, [&code](const Instruction& at) { return Recurses(code, at); });
  return std::ranges::any_of(code.instructions, [&](const Instruction& at) {
    const bool steps = (at.op == Op::kAdd || at.op == Op::kSubtract) && IsInt(at.b);
    return at.a == Slot(parameter) && (at.op == Op::kModulo || (steps && recursive));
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
  std::vector<Kinds> parameters;
  Kinds result = 0;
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
        at.seen = 0;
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
  // What is known on the way to an instruction.
  struct Path {
    bool reached = false;
    bool has_choices = false;
    bool has_sure_choices = false;
  };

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
    std::vector<Kinds> arguments(callee.parameters.size(), kUnknown);
    if (callee.subject->code->version->mode.expecting) arguments.back() |= kVariable;
    Call(callee, arguments);
  }

  void Call(Summary& callee, std::span<const Kinds> arguments) {
    bool changed = !std::exchange(callee.reached, true);
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      Kinds kinds = arguments[i];
      if ((kinds & kInt) != 0 && kinds != kInt && IsCounter(*callee.subject->code, i))
        kinds &= kInt | kVariable;
      changed |= (kinds & ~callee.parameters[i]) != 0;
      callee.parameters[i] |= kinds;
    }
    if (changed) Enqueue(callee);
  }

  void Visit(Summary& summary) {
    Subject& subject = *summary.subject;
    ir::Code& code = *subject.code;
    subject.starts = subject.role != Role::kForm;
    subject.sites.clear();
    std::vector<Kinds> registers = summary.parameters;
    registers.resize(code.types.size());
    std::vector<Path> paths(code.instructions.size());
    paths[0].reached = true;
    const auto before = std::tuple(summary.result, summary.leaves_choices, summary.answers_again);
    for (Instruction& at : code.instructions) {
      const uint32_t index = code.IndexOf(at);
      if (!paths[index].reached) continue;
      std::vector<Kinds> operands;
      for (const Term t : at.operands())
        operands.push_back(IsSlot(t) ? registers[SlotNumber(t)] : KindsOfConstant(t));
      const Kinds result = Note(at, operands);
      for (uint32_t i = 0; i < at.results; ++i) registers[at.dst + i] |= result;

      const bool chooses = LeavesChoices(at);
      const bool surely = at.op == Op::kCall
                              ? std::ranges::any_of(by_version_[at.callee], &Summary::answers_again)
                              : chooses && at.op != Op::kDispatch;
      if (surely && at.op == Op::kCall) Also(at, seen::kLeft);
      const bool had_sure_choices = paths[index].has_sure_choices;
      const bool had_choices = paths[index].has_choices;
      if ((chooses && !at.tail) || RecursesDeeply(code, at)) subject.sites.push_back(index);
      if (at.op == Op::kReturn) {
        summary.result |= operands[0];
        summary.leaves_choices |= had_choices;
        summary.answers_again |= had_sure_choices;
      }
      if (ir::EndsPath(at.op)) continue;
      const auto follow = [&](uint32_t distance, bool has_choices) {
        if (distance == 0) return;
        paths[index + distance].reached = true;
        paths[index + distance].has_choices |= has_choices;
        paths[index + distance].has_sure_choices |=
            has_choices && (had_sure_choices || (surely && distance == at.next));
      };
      follow(at.next, chooses || (had_choices && at.op != Op::kCut && at.op != Op::kDrop));
      follow(at.otherwise, had_choices);
      if ((at.seen & seen::kUnbound) != 0) follow(at.unbound, had_choices);
    }
    code.searches = summary.answers_again ? 1 : 0;
    for (Instruction& at : code.instructions) {
      if (at.op == Op::kTry && at.seen != 0 && !summary.answers_again) Also(at, seen::kFailed);
    }
    if (before == std::tuple(summary.result, summary.leaves_choices, summary.answers_again)) return;
    for (Summary* caller : summary.callers) Enqueue(*caller);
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

  // Sets the instruction's notes, and returns the kinds of its results.
  Kinds Note(Instruction& at, std::span<const Kinds> operands) {
    Kinds all = 0;
    for (const Kinds kinds : operands) all |= kinds;
    const bool open = (all & kVariable) != 0;
    at.seen = seen::kNext;
    if (at.otherwise != 0) Also(at, seen::kOtherwise);
    if (open && at.unbound != 0) Also(at, seen::kUnbound);
    if (open) Also(at, seen::kSlow);
    if (ir::IsPrimitive(at.op)) return NotePrimitive(at, operands.front(), operands.back());
    if (at.MayLeave() && (at.op != Op::kBuiltin || at.builtin->answers != Answers::kOne))
      Also(at, seen::kFailed);
    switch (at.op) {
      case Op::kNewVariable:
      case Op::kOpen:
        return kUnknown | kVariable;
      case Op::kList:
      case Op::kPartial:
        return all | kOther;
      case Op::kUnify:
        if ((operands[0] & kVariable) != 0) Also(at, seen::kBindsFirst);
        if ((operands[1] & kVariable) != 0) Also(at, seen::kBindsSecond);
        return 0;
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

  Kinds NoteCall(Instruction& at, std::span<const Kinds> arguments) {
    Kinds result = 0;
    for (Summary* callee : by_version_[at.callee]) {
      Call(*callee, arguments);
      result |= callee->result;
    }
    // An extension's body comes and goes, so it is not compiled in place.
    if (at.callee->intercepted && !Recurses(*at.code, at)) at.seen = 0;
    return result;
  }

  static Kinds ResultOf(const Builtin& builtin, Kinds operands) {
    if (Within(builtin.result, Type::kInteger)) return kInt;
    if (builtin.result == Type::kFloat) return kFloat;
    if (Within(builtin.result, Type::kNumber)) return kNumber;
    if (Excludes(builtin.result, Type::kExpression | Type::kNumber)) return kOther;
    return operands | kUnknown;
  }

  static Kinds NotePrimitive(Instruction& at, Kinds a, Kinds b) {
    if (at.op <= Op::kAbsolute || (at.op >= Op::kLess && at.op <= Op::kGreaterOrEqual))
      return NoteArithmetic(at, a, b);
    const bool compares = at.op == Op::kEqual || at.op == Op::kNotEqual;
    const bool on_ints = (a | b) == kInt;
    Also(at, on_ints || !(compares || at.op == Op::kIsNumber) ? seen::kInts : seen::kFloats);
    const bool by_word = on_ints || IsImmediate(at.a) || IsImmediate(at.b);
    if ((compares && !by_word) || at.op == Op::kAcyclic || at.op == Op::kIsVariable)
      Also(at, seen::kSlow);
    return at.op == Op::kCar || at.op == Op::kCdr ? a : kOther;
  }

  static Kinds NoteArithmetic(Instruction& at, Kinds a, Kinds b) {
    const Kinds left = at.op == Op::kModulo ? kInt : AsNumber(a);
    const Kinds right = at.op == Op::kModulo ? kInt : AsNumber(b);
    Kinds result = 0;
    const auto pair = [&](Kinds first, Kinds second, uint8_t note) {
      if ((left & first) == 0 || (right & second) == 0) return;
      Also(at, note);
      result |= note == seen::kInts ? kInt : kFloat;
    };
    pair(kInt, kInt, seen::kInts);
    pair(kFloat, kFloat, seen::kFloats);
    pair(kInt, kFloat, seen::kIntThenFloat);
    pair(kFloat, kInt, seen::kFloatThenInt);
    const bool inexact = at.op == Op::kDivide && (result & kInt) != 0 && !DividesExactly(at);
    const bool by_builtin = (at.op == Op::kMinimum || at.op == Op::kMaximum) && result != kInt;
    if (inexact || by_builtin) Also(at, seen::kSlow);
    if (ir::IsTest(at.op)) return kOther;
    // An operand of no kind awaits a callee's answer, and must not spoil the guess meanwhile.
    if (a == 0 || b == 0) return 0;
    return inexact ? kNumber : result;
  }

  std::deque<Summary> summaries_;
  absl::flat_hash_map<const Version*, std::vector<Summary*>> by_version_;
  std::deque<Summary*> queue_;
};

}  // namespace

void Guess(std::span<Subject> subjects) { Flow(subjects).Run(); }

}  // namespace mj::aot
