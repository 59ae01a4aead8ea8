#include "jit/interpreter/linker.h"

#include <absl/container/flat_hash_set.h>

#include "frontend/translate/lower.h"
#include "jit/interpreter/interpreter.h"

namespace mj::ir {
namespace {

absl::flat_hash_set<const Function*> CalleesOf(const Assuming* body) {
  absl::flat_hash_set<const Function*> callees;
  if (body == nullptr) return callees;
  for (const Instruction& at : static_cast<const Code*>(body)->instructions) {
    if (at.op == Op::kCall) callees.insert(at.callee->function);
  }
  return callees;
}

}  // namespace

bool Interpreter::Link(Machine& m, Version& version) {
  if (version.code != version.relink) return true;
  if (version.body == nullptr || !version.body->Holds(runtime_.program)) {
    // Lowering looks types up and runs rules, and both use the arguments' place.
    const size_t first = m.roots.size();
    m.roots.insert(m.roots.end(), m.args, m.args + version.Parameters());
    Code* code = Lower(context_, m, version);
    std::copy(m.roots.begin() + static_cast<ptrdiff_t>(first), m.roots.end(), m.args);
    m.roots.resize(first);
    if (code == nullptr) return false;
    for (Instruction& instruction : code->instructions) instruction.run = HandlerFor(instruction);
    code->prepare_resume_point = PrepareResumePoint;
    if (version.body != nullptr) ++version.function->relowerings;
    const Assuming* before = std::exchange(version.body, code);
    version.native = nullptr;
    version.heat = version.hot_at = 0;
    NoteCompiled(version, before);
  }
  Activate(m, version);
  return true;
}

void Interpreter::NoteCompiled(Version& version, const Assuming* before) {
  const Hooks& hooks = runtime_.hooks;
  const Function& function = version.function->Source();
  if (function.anonymous || function.space == nullptr) return;
  if (!hooks.call_graph_changed.empty() && !version.intercepted &&
      CalleesOf(before) != CalleesOf(version.body)) {
    hooks.call_graph_changed.Notify(function);
  }
  if (context_.depth == 0) hooks.compilation_settled.Notify(function);
}

}  // namespace mj::ir
