#include "jit/interpreter/linker.h"

#include <absl/container/flat_hash_set.h>

#include "frontend/translate/lower.h"
#include "jit/interpreter/interpreter.h"

namespace mj::ir {
namespace {

absl::flat_hash_set<const Function*> CalleesOf(Assuming* body) {
  absl::flat_hash_set<const Function*> callees;
  if (body == nullptr) return callees;
  for (const Instruction& at : Unoptimised(*static_cast<Code*>(body)).instructions) {
    if (at.op == Op::kCall) callees.insert(at.callee->function);
  }
  return callees;
}

void Prepare(Code& code) {
  for (Instruction& instruction : code.instructions) instruction.run = HandlerFor(instruction);
  code.prepare_resume_point = PrepareResumePoint;
}

}  // namespace

// Null once unwinding has been started.
Code* Interpreter::BodyFor(Machine& m, Version& version, bool keeps_meaning) {
  if (version.body == nullptr) return Lower(context_, m, version);
  if (Code& first = Unoptimised(CodeOf(version)); !first.Holds(runtime_.program)) {
    if (!keeps_meaning) return Lower(context_, m, version);
    first.stage = Code::Stage::kFinal;
    return &first;
  }
  Code& code = CodeOf(version);
  if (code.stage == Code::Stage::kWarm) return LowerOptimised(context_, m, code);
  // Only what the passes assumed has changed.
  ++version.function->relowerings;
  code.unoptimised->stage = Code::Stage::kCold;
  return code.unoptimised;
}

bool Interpreter::Link(Machine& m, Version& version) {
  if (version.code != version.relink) return true;
  const bool has_parts = !version.function->parts.empty();
  if (has_parts && !m.at_safepoint) {
    m.UnwindToCall(&version);
    return false;
  }
  if (!Renew(m, version, version)) return false;
  if (has_parts) {
    for (const Instruction& at : CodeOf(version).instructions) {
      if (at.op != Op::kCall) continue;
      if (!Renew(m, *at.callee, version)) return false;
      Activate(m, *at.callee);
    }
  }
  Activate(m, version);
  return true;
}

// Gives it a body that holds. Returns false once unwinding has been started.
bool Interpreter::Renew(Machine& m, Version& version, const Version& called) {
  const bool holds = version.body != nullptr && version.body->Holds(runtime_.program);
  if (!holds || CodeOf(version).stage == Code::Stage::kWarm) {
    // Lowering looks types up and runs rules, and both use the arguments' place.
    const size_t first = m.roots.size();
    m.roots.insert(m.roots.end(), m.args, m.args + called.Parameters());
    // Each new call of the whole renews its parts, so one that is called unrenewed is in an older
    // call.
    Code* code = BodyFor(m, version, /*keeps_meaning=*/called.function->is_part);
    std::copy(m.roots.begin() + static_cast<ptrdiff_t>(first), m.roots.end(), m.args);
    m.roots.resize(first);
    if (code == nullptr) return false;
    Assuming* before = std::exchange(version.body, code);
    const bool is_new =
        before == nullptr || &Unoptimised(*static_cast<Code*>(before)) != &Unoptimised(*code);
    if (code->prepare_resume_point == nullptr) Prepare(*code);
    if (before != nullptr && is_new) ++version.function->relowerings;
    version.native = nullptr;
    version.heat = version.hot_at = 0;
    version.awaits_warmth = false;
    if (is_new) NoteCompiled(version, before);
  }
  return true;
}

void Interpreter::NoteCompiled(Version& version, Assuming* before) {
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
