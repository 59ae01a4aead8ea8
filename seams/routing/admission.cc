#include "seams/routing/admission.h"

#include "runtime/builtins/capabilities.h"

namespace mj {

Outcome Admission::VerdictOn(Machine& m, Space& space, Term atom) {
  const auto refuse = [&](std::string_view why, Term detail) {
    return Formal(m, "refuse", {Formal(m, why, {detail})});
  };
  const Terms types = policies_.Of(space).admits;
  const Runtime::Pin pin(runtime_);
  const Root held(m, atom);
  for (const Term type : types) {
    const Outcome carries =
        FirstAnswer(m, *runtime_.program.core.check, std::array{*held, Instantiate(m, type)});
    if (carries == kUnwind) return kUnwind;
    if (carries == kFail) return refuse("does-not-carry", Instantiate(m, type));
  }
  if (const std::optional<int64_t> capacity = policies_.Of(space).capacity) {
    const Outcome atoms = space.foreign ? reader_.Stored(m, space, m.NewVariable()) : kNil;
    if (atoms == kUnwind) return kUnwind;
    const size_t size = space.foreign ? PartsOf(*atoms).size() : space.size();
    if (std::cmp_greater_equal(size, *capacity)) return refuse("pool-at-capacity", Int(*capacity));
  }
  return Formal(m, "accept", {});
}

Outcome Admission::Consult(Machine& m, Space& space, Term handler, Term atom) {
  Program& program = runtime_.program;
  Function* function = program.Find(program.self_scope(), handler, 1);
  if (function == nullptr) function = program.Find({&space}, handler, 1);
  if (function == nullptr) return kFail;
  const Confinement confinement(runtime_, function->space != nullptr ? *function->space : space);
  return FirstAnswer(m, *function, {&atom, 1});
}

Outcome Admission::ApplyVerdict(Machine& m, const Space& space, std::string_view hook, Term atom,
                                Outcome verdict) {
  if (verdict == kUnwind) return kUnwind;
  const Terms parts = verdict == kFail ? Terms() : PartsOf(*verdict);
  const std::string_view word = parts.empty() ? "" : WordOf(m, parts[0]);
  if (word == "accept" && parts.size() <= 2) return parts.size() == 2 ? parts[1] : atom;
  if (word == "drop" && parts.size() == 1) return kNone;
  if (word == "refuse" && parts.size() == 2) {
    return Refuse(
        m, "metta_add_refused", {space.name(), atom, parts[1]},
        Quoted(m, space.name()) + " refuses " + Quoted(m, atom) + ": " +
            (IsString(parts[1]) ? std::string(StringValue(parts[1])) : Quoted(m, parts[1])));
  }
  const Term handler =
      hook == "pre-add" ? policies_.Of(space).pre_add : policies_.Of(space).post_add;
  const Term name = handler != kNone ? handler : sym::kNoContext;
  return Refuse(m, "metta_hook_stuck", {space.name(), Word(m, hook), name, atom},
                Quoted(m, name) + ", the " + std::string(hook) + " hook of " +
                    Quoted(m, space.name()) + ", has no verdict on " + Quoted(m, atom) +
                    (verdict == kFail ? "" : ": it answers " + Quoted(m, *verdict)) +
                    "; a verdict is (accept), (accept ATOM), (drop) or (refuse WORDS)");
}

Outcome Admission::Judge(Machine& m, Space& space, Term atom) {
  const Root held(m, atom);
  if (const Term handler = policies_.Of(space).pre_add; handler != kNone) {
    const Outcome verdict = Consult(m, space, handler, atom);
    const Outcome admitted = ApplyVerdict(m, space, "pre-add", *held, verdict);
    if (IsStatus(admitted)) return admitted;
    *held = *admitted;
  }
  const Policy& policy = policies_.Of(space);
  if (policy.admits.empty() && !policy.capacity) return *held;
  const Outcome verdict = VerdictOn(m, space, *held);
  return ApplyVerdict(m, space, "pre-add", *held, verdict);
}

Term Admission::OnlyJudge(const Space& space, Term atom) {
  // A nested query undoes what the handler binds, and a call in line would not.
  if (!space.routes_writes || IsOpen(atom) || runtime_.confined_to != nullptr) return kFalse;
  Program& program = runtime_.program;
  if (!IsLastJudged(space) || last_judge_.epoch != program.epoch()) {
    const Policy& policy = policies_.Of(space);
    const bool alone =
        policy.only_judged && program.Find(program.self_scope(), policy.pre_add, 1) != nullptr;
    last_judge_ = {&space, policies_.version(), program.epoch(), alone ? policy.pre_add : kFalse};
  }
  return last_judge_.handler;
}

}  // namespace mj
