// Until a branch has bound or called something, failing to its alternative is only a jump. Those
// first instructions are the branch's *guard*. Its `try` moves to each edge that leaves the guard.
#include "ir/passes/edit.h"
#include "ir/passes/passes.h"

namespace mj::ir {
namespace {

using Edge = uint32_t Instruction::*;
constexpr std::array<Edge, 3> kEdges{&Instruction::next, &Instruction::otherwise,
                                     &Instruction::unbound};
constexpr uint32_t kNoGuard = UINT32_MAX;
constexpr uint32_t kUnreached = kNoGuard - 1;

// It binds nothing, fails only by branching, and does not look at the choice points.
bool MayGuard(const Instruction& at) {
  if (IsPrimitive(at.op)) {
    // One with a result goes on at the very next instruction, so it has no room for another exit.
    return !IsIn(at.op, Family::kStructure, Family::kAggregate) &&
           at.builtin->answers == Answers::kOne && (at.results == 0 || at.unbound == 0);
  }
  constexpr std::array kTests{Op::kUnpack, Op::kIsConstant, Op::kIsSame, Op::kIsClosed,
                              Op::kIsTrue, Op::kIsCurrent,  Op::kJump};
  return std::ranges::count(kTests, at.op) != 0 || at.op == Op::kMove || at.op == Op::kDeref ||
         at.op == Op::kList;
}

bool IsPlainTry(const Instruction& at) {
  return at.op == Op::kTry && at.results == 0 && at.role == ChoiceRole::kBranch;
}

// For each instruction, the `try` in whose guard it is, or kNoGuard.
std::vector<uint32_t> FindGuards(const Code& code) {
  std::vector<uint32_t> guards(code.instructions.size(), kUnreached);
  guards[0] = kNoGuard;
  for (uint32_t i = 0; i < guards.size(); ++i) {
    const Instruction& at = code.instructions[i];
    const bool is_reached = guards[i] != kUnreached;
    if (!is_reached || !MayGuard(at)) guards[i] = kNoGuard;
    // A branch goes forward, so a guard ends before the alternative.
    if (guards[i] != kNoGuard && i >= guards[i] + code.instructions[guards[i]].otherwise) {
      guards[i] = kNoGuard;
    }
    for (const Edge edge : kEdges) {
      if (!is_reached || EndsPath(at.op) || at.*edge == 0) continue;
      const uint32_t from = IsPlainTry(at) && edge == &Instruction::next ? i : guards[i];
      uint32_t& target = guards[i + at.*edge];
      target = target == kUnreached || target == from ? from : kNoGuard;
    }
  }
  return guards;
}

// An edge that leaves a guard.
struct Exit {
  uint32_t from;
  Edge edge;
  uint32_t to;
  uint32_t choice;
  bool fails;
};

// Of the guards that can fail.
std::vector<Exit> FindExits(const Code& code) {
  const std::vector<uint32_t> guards = FindGuards(code);
  std::vector<Exit> exits;
  std::vector<bool> can_fail(guards.size());
  for (uint32_t i = 0; i < guards.size(); ++i) {
    for (const Edge edge : kEdges) {
      const uint32_t to = i + code.instructions[i].*edge;
      if (guards[i] == kNoGuard || guards[to] == guards[i]) continue;
      exits.push_back({i, edge, to, guards[i], code.instructions[to].op == Op::kFail});
      if (exits.back().fails) can_fail[guards[i]] = true;
    }
  }
  std::erase_if(exits, [&](const Exit& exit) { return !can_fail[exit.choice]; });
  return exits;
}

}  // namespace

void DelayChoices(Code& code) {
  const std::vector<Exit> exits = FindExits(code);
  if (exits.empty()) return;
  // Each exit gets an instruction after its source. That of `next` is first, as it must be.
  std::vector<uint8_t> copies(code.instructions.size(), 1);
  for (const Exit& exit : exits) ++copies[exit.from];
  const std::vector<uint32_t> places = Repeat(code, copies);
  std::vector<Instruction>& all = code.instructions;
  std::vector<uint8_t> used(copies.size());
  for (const Exit& exit : exits) {
    const uint32_t place = places[exit.from] + ++used[exit.from];
    const uint32_t choice = places[exit.choice];
    const uint32_t to_alternative = choice + all[choice].otherwise - place;
    all[places[exit.from]].*exit.edge = used[exit.from];
    all[place] = all[choice];
    code.origins[place] = code.origins[choice];
    all[place].op = exit.fails ? Op::kJump : Op::kTry;
    all[place].next = exit.fails ? to_alternative : places[exit.to] - place;
    all[place].otherwise = exit.fails ? 0 : to_alternative;
  }
  for (const Exit& exit : exits) {
    all[places[exit.choice]].op = Op::kJump;
    all[places[exit.choice]].otherwise = 0;
  }
}

}  // namespace mj::ir
