#include "ir/analysis/answers.h"

#include <absl/container/flat_hash_map.h>

#include <set>

namespace mj::ir {
namespace {

// What is known on reaching an instruction. Choice points are named by their instructions.
struct Flow {
  void Join(const Flow& other) {
    if (!std::exchange(reached, true)) return void(*this = other);
    open |= other.open;
    possible.insert(other.possible.begin(), other.possible.end());
    std::erase_if(certain, [&](uint32_t choice) { return !other.certain.contains(choice); });
  }

  bool reached = false;
  bool open = false;  // Some value may hold a variable.
  std::set<uint32_t> possible;
  std::set<uint32_t> certain;
};

// Of an instruction that calls no function.
AnswerCount CountOf(const Instruction& at, bool open) {
  if (at.op == Op::kAcyclic) return {.fails = open};
  if (const OpInfo& info = Info(at.op); !RunsBuiltin(at.op)) {
    return {info.answers == Answers::kMany, info.answers != Answers::kOne, info.makes_variables};
  }
  const bool from_outside = at.builtin->effect != Effect::kPure || at.builtin->makes_variables;
  return {.fails = at.builtin->answers != Answers::kOne,
          .opens = from_outside && !Excludes(at.builtin->result, Type::kExpression)};
}

}  // namespace

AnswerCount CountAnswers(const Code& code, bool open,
                         absl::FunctionRef<AnswerCount(const Instruction&, bool open)> of_call,
                         absl::FunctionRef<bool(const Instruction&, bool open)> meets_unbound) {
  AnswerCount count;
  std::vector<Flow> flows(code.instructions.size() + 1);
  flows[0] = {.reached = true, .open = open};
  absl::flat_hash_map<uint32_t, uint32_t> made_at;  // Of each barrier and choice point register.
  // The code's own types take every call's answer for any.
  std::vector<Type> kinds(code.version->Parameters(), Type::kAny);
  kinds.resize(code.types.size());
  const auto kinds_of = [&kinds](Operand operand) {
    return operand.IsRegister() ? kinds[operand.reg()] : TypeOf(operand.constant());
  };
  for (uint32_t i = 0; i < code.instructions.size(); ++i) {
    const Instruction& at = code.instructions[i];
    Flow flow = std::move(flows[i]);
    if (!flow.reached) continue;
    if (at.otherwise != 0) flows[i + at.otherwise].Join(flow);
    if (at.unbound != 0 && meets_unbound(at, flow.open)) flows[i + at.unbound].Join(flow);

    const AnswerCount step =
        IsIn(at.op, Family::kCall) ? of_call(at, flow.open) : CountOf(at, flow.open);
    count.fails |= step.fails && flow.certain.empty();
    flow.open |= step.opens;
    for (uint32_t reg = at.dst; reg < at.dst + at.results; ++reg) {
      kinds[reg] |= IsIn(at.op, Family::kCall) ? step.kinds
                    : at.op == Op::kMove       ? kinds_of(at.a)
                                               : code.types[reg];
    }
    if (step.many || at.op == Op::kTry) flow.possible.insert(i);
    if (at.op == Op::kTry) flow.certain.insert(i);
    if ((at.op == Op::kTry || at.op == Op::kMark) && at.results != 0) made_at[at.dst] = i;
    if (at.op == Op::kCut || at.op == Op::kDrop || at.op == Op::kEndCatch) {
      const auto made = made_at.find(at.a.reg());
      const auto goes = [&](uint32_t choice) {
        return at.op == Op::kCut ? choice > made->second : choice == made->second;
      };
      if (made == made_at.end()) {
        flow.certain.clear();
      } else {
        std::erase_if(flow.possible, goes);
        std::erase_if(flow.certain, goes);
      }
    }
    // The other branch of a catch is taken only after an error.
    if (at.op == Op::kTry && at.operand_count != 0) flow.certain.erase(i);
    if (at.op == Op::kReturn) {
      count.many |= !flow.possible.empty();
      count.opens |= flow.open;
      count.kinds |= kinds_of(at.a);
    }
    if (!EndsPath(at.op)) flows[i + at.next].Join(flow);
  }
  return count;
}

}  // namespace mj::ir
