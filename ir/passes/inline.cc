// A call sees every change that was made before it, even by the body that it is in. So the call
// stays beside the inlined goals, for when the body's assumptions no longer hold; see kIfCurrent.
#include "ir/passes/goal_walk.h"
#include "ir/passes/passes.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"

namespace mj::ir {
namespace {

constexpr size_t kMostEquations = 4;
constexpr size_t kMostCalleeGoals = 24;
constexpr size_t kMostGoalsInAll = 96;
constexpr size_t kMostDepth = 3;
// Each change to an inlined function has its callers optimised again.
constexpr uint32_t kMostRelowerings = 2;

// Spares translating a function that is plainly too large.
bool HasShortEquations(const Function& function) {
  constexpr size_t kMostCells = 256;
  if (function.equations.size() > kMostEquations) return false;
  Terms work;
  for (const Equation& equation : function.equations) work.push_back(equation.body);
  for (size_t cells = 0; !work.empty();) {
    const Term t = work.back();
    work.pop_back();
    if (!IsCons(t) || !IsOpen(t)) continue;
    if (++cells > kMostCells) return false;
    work.insert(work.end(), {Head(t), Tail(t)});
  }
  return true;
}

// Lowering often finds that a goal of the other kinds needs no code. A variable head counts once,
// as its dispatch.
bool IsWork(const Goal& goal) {
  if (goal.kind == Goal::Kind::kBuiltin) return OpFor(*goal.builtin) != Op::kIsCallable;
  return goal.kind != Goal::Kind::kUnify && goal.kind != Goal::Kind::kAcyclic &&
         goal.kind != Goal::Kind::kIf && goal.kind != Goal::Kind::kCheck;
}

// Sets Goal::is_last, and returns whether any call is.
bool MarkLastCalls(Block block) {
  CheckStack();
  if (block.last == nullptr) return false;
  Goal& goal = *block.last;
  if (goal.kind == Goal::Kind::kCall || goal.kind == Goal::Kind::kDispatch) {
    return goal.is_last = goal.blocks.empty() || goal.check != kNone;
  }
  if (goal.kind == Goal::Kind::kOnce || goal.kind == Goal::Kind::kCheck) return false;
  const bool goes_on = goal.kind == Goal::Kind::kSoftIf || goal.kind == Goal::Kind::kCatch;
  bool any = false;
  for (const Block inner : goal.blocks.subspan(goes_on ? 1 : 0)) any |= MarkLastCalls(inner);
  return any && goal.kind != Goal::Kind::kBuiltin;
}

class Inliner {
 public:
  explicit Inliner(Unit& unit) : unit_(unit), callers_{&unit.code.version->function->Source()} {}

  void Run() {
    for (const Clause& clause : unit_.clauses) MarkLastCalls(clause.body);
    InlineWithin(unit_.clauses);
  }

 private:
  // The calls that a body writes itself come before those of its callees.
  void InlineWithin(std::span<Clause> clauses) {
    std::vector<Goal*> inlined;
    for (const Clause& clause : clauses) InlineWithin(clause.body, inlined);
    for (Goal* call : inlined) {
      callers_.push_back(call->function);
      InlineWithin(call->clauses);
      callers_.pop_back();
    }
  }

  void InlineWithin(Block block, std::vector<Goal*>& inlined) {
    CheckStack();
    for (Goal* goal = block.first; goal != nullptr; goal = goal->next) {
      if (goal->kind == Goal::Kind::kCall) {
        if (Goal* made = TryInline(*goal)) inlined.push_back(made);
      } else if (goal->kind != Goal::Kind::kBuiltin) {  // What a builtin leaves undecided is rare.
        for (const Block inner : goal->blocks) InlineWithin(inner, inlined);
      }
    }
  }

  bool MaySuit(const Function& callee) const {
    const bool has_clauses =
        callee.kind == Function::Kind::kEquations || callee.kind == Function::Kind::kBuiltin;
    // A callee that has not run while its caller grew warm is not worth it.
    const bool has_run =
        unit_.runtime.warm_at == 0 || std::ranges::any_of(callee.versions, [](const auto& version) {
          return version->body != nullptr;
        });
    return has_clauses && has_run && callee.Exists() && !callee.checks_type &&
           callee.relowerings <= kMostRelowerings && std::ranges::count(callers_, &callee) == 0 &&
           HasShortEquations(callee);
  }

  // Returns the kInlined goal, or null.
  Goal* TryInline(Goal& call) {
    if (spare_goals_ == 0 || callers_.size() > kMostDepth || !MaySuit(*call.function))
      return nullptr;
    Assumptions assumptions;
    const std::span<Clause> clauses = unit_.translate(*call.function, assumptions);
    size_t goals = clauses.size();
    bool recurses = false;
    bool calls = false;
    ForEachGoal(clauses, [&](const Goal& goal, Block&) {
      goals += IsWork(goal) ? 1 : 0;
      recurses |= goal.function == call.function;
      calls |= goal.kind == Goal::Kind::kCall && goal.function->space != nullptr;
    });
    if (goals == 0 || recurses || goals > std::min(kMostCalleeGoals, spare_goals_)) return nullptr;
    // It would lose more than it gains if its own calls could not be inlined here.
    if (calls && (callers_.size() >= kMostDepth || spare_goals_ < kMostGoalsInAll / 2))
      return nullptr;
    bool ends_in_call = false;
    for (const Clause& clause : clauses) ends_in_call |= MarkLastCalls(clause.body);
    // The check of its result would come after that call, which then could not be a loop.
    if (ends_in_call && !call.blocks.empty()) return nullptr;
    spare_goals_ -= goals;
    unit_.code.assumptions.Include(assumptions);

    Arena& arena = unit_.arena;
    const std::span<Block> check = std::exchange(call.blocks, {});
    const Block inlined = arena.Only(call);
    inlined.first->kind = Goal::Kind::kInlined;
    inlined.first->clauses = clauses;
    Replace(call, Goal::Kind::kIfCurrent, arena.Blocks({inlined, arena.Only(call)}));
    if (!check.empty()) {
      Goal* first = arena.Only(call).first;
      first->next = check[0].first;
      Replace(call, Goal::Kind::kScope, arena.Blocks({{first, check[0].last}}));
    }
    return inlined.first;
  }

  Unit& unit_;
  std::vector<const Function*> callers_;
  size_t spare_goals_ = kMostGoalsInAll;
};

}  // namespace

// A profile counts each function's calls and time.
void Inline(Unit& unit) {
  if (unit.runtime.machine.profiler == nullptr) Inliner(unit).Run();
}

}  // namespace mj::ir
