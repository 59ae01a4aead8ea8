#include "jit/aot/reach.h"

#include <deque>

#include "frontend/driver/frontend.h"
#include "frontend/translate/partition.h"
#include "frontend/translate/translator.h"
#include "runtime/machine/copy.h"

namespace mj::aot {
namespace {

using ir::Op;
using Role = Subject::Role;

// A fact is as quick to interpret as it is to find.
bool Computes(const ir::Code& code) {
  return std::ranges::any_of(code.instructions, &ir::Instruction::MayUnwind);
}

class Explorer {
 public:
  explicit Explorer(Frontend& frontend) : m_(frontend.runtime.machine), frontend_(frontend) {}

  void Want(Version& version, Role role) {
    const auto [known, added] = roles_.try_emplace(&version, role);
    known->second = std::max(known->second, role);
    if (added) queue_.push_back(&version);
  }

  std::vector<Subject> Run() {
    Drain();
    if (applies_) {
      for (const Term name : std::exchange(in_data_, {})) TakeValue({}, name);
      Drain();
    }
    if (expects_of_values_) {
      for (Function* function : std::exchange(values_, {}))
        Want(function->In({.expecting = true}), Role::kValue);
      Drain();
    }
    std::vector<Subject> subjects;
    for (ir::Code* code : bodies_) subjects.push_back({code, roles_[code->version]});
    return subjects;
  }

 private:
  void Drain() {
    for (; !queue_.empty(); queue_.pop_front()) {
      Version& version = *queue_.front();
      std::fill_n(m_.args, version.Parameters(), kNil);
      if (!m_.runtime.linker->Link(m_, version)) continue;
      ir::Code& code = ir::CodeOf(version);
      if (!groups_.contains(&version) || Computes(code)) Take(code);
      // A cache that does not pay, or that a form refuses, leaves the function's own equations.
      if (!version.intercepted || Partition::Suits(version.function->Source())) continue;
      if (ir::Code* own = Lower(frontend_.translation, m_, version, Purpose::kAnalysis)) Take(*own);
    }
  }

  void Take(ir::Code& code) {
    bodies_.push_back(&code);
    for (const ir::Instruction& at : code.instructions) {
      if (at.op == Op::kCall) Want(*at.callee, Role::kCallee);
      if (at.op == Op::kDispatch) TakeDispatch(*at.dispatcher, *code.version);
      Terms constants;
      for (const ir::Operand operand : at.operands()) {
        if (!operand.IsRegister()) constants.push_back(operand.constant());
      }
      for (const Term constant : constants) TakeData(constant);
      if (at.op == Op::kUnpack || at.op == Op::kIsConstant) continue;
      for (const Term constant : constants) {
        TakeValue({code.version->function->space},
                  IsPartial(constant) ? PartialName(constant) : constant);
      }
    }
  }

  // A program that interprets its own data applies the builtins that are named there.
  void TakeData(Term constant) {
    for (Terms work{constant}; !work.empty();) {
      const Term t = work.back();
      work.pop_back();
      if (!IsCons(t) || !data_.insert(t).second) continue;
      if (m_.runtime.program.IsFunction({}, Head(t))) in_data_.push_back(Head(t));
      work.insert(work.end(), {Head(t), Tail(t)});
    }
  }

  void TakeValue(Scope scope, Term name) {
    const Program& program = m_.runtime.program;
    for (const uint32_t arity : program.Arities(scope, name)) {
      Function& function = *program.Find(scope, name, arity);
      if (std::ranges::count(values_, &function) == 0) values_.push_back(&function);
      Want(function.Plain(), Role::kValue);
    }
  }

  void TakeDispatch(Dispatcher& dispatcher, Version& caller) {
    // What a rule has called while the library was read says nothing of later callees.
    dispatcher.varies = true;
    if (dispatcher.resolve != ResolvePartition) {
      applies_ = true;
      expects_of_values_ |= dispatcher.expecting;
      return;
    }
    // A call that is spelled like an equation's head finds the group of that equation.
    for (const Equation& equation : caller.function->Source().equations) {
      if (!IsCons(equation.body)) continue;
      Term* argument = m_.args;
      ForEachElement(Instantiate(m_, equation.parameters), [&](Term t) { *argument++ = t; });
      Version& group = *ResolvePartition(m_, dispatcher);
      if (group.function->indivisible) continue;
      groups_.insert(&group);
      Want(group, Role::kValue);
    }
  }

  Machine& m_;
  Frontend& frontend_;
  absl::flat_hash_map<const Version*, Role> roles_;
  absl::flat_hash_set<const Version*> groups_;
  std::deque<Version*> queue_;
  std::vector<ir::Code*> bodies_;
  std::vector<Function*> values_;
  absl::flat_hash_set<Term> data_;
  std::vector<Term> in_data_;
  bool applies_ = false;
  bool expects_of_values_ = false;
};

}  // namespace

std::vector<Subject> Reach(Frontend& frontend, std::span<Function* const> forms) {
  Machine& m = frontend.runtime.machine;
  Explorer explorer(frontend);
  for (Function* function : m.runtime.program.Functions()) {
    if (function->space != nullptr && !function->equations.empty() &&
        !function->equations[0].library) {
      explorer.Want(function->Plain(), Role::kExported);
    }
  }
  for (Function* form : forms) explorer.Want(form->Plain(), Role::kForm);
  return explorer.Run();
}

}  // namespace mj::aot
