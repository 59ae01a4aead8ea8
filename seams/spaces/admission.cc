// What may enter a space: its hooks' verdicts, its type and its capacity.
#include "runtime/builtins/capabilities.h"
#include "seams/spaces/spaces.h"

namespace mj {

Term Spaces::AdmissionVerdict(Machine& m, Space& space, Term atom) {
  const auto refuse = [&](std::string_view why, Term detail) {
    return Formal(m, "refuse", {Formal(m, why, {detail})});
  };
  const Terms types = PolicyOf(space).admits;
  const Runtime::Pin pin(runtime_);
  const Root held(m, atom);
  for (const Term type : types) {
    const Term carries = FirstAnswer(m, runtime_.program.Internal("__check", 2),
                                     std::array{*held, Instantiate(m, type)});
    if (carries == kLeave) return kLeave;
    if (carries == kFail) return refuse("does-not-carry", Instantiate(m, type));
  }
  if (const std::optional<int64_t> capacity = PolicyOf(space).capacity) {
    const Term atoms = space.foreign ? Stored(m, space, m.NewVariable()) : kNil;
    if (atoms == kLeave) return kLeave;
    const size_t size = space.foreign ? PartsOf(atoms).size() : space.size();
    if (std::cmp_greater_equal(size, *capacity)) return refuse("pool-at-capacity", Int(*capacity));
  }
  return Formal(m, "accept", {});
}

// The handler's first answer, or kFail.
Term Spaces::Consult(Machine& m, Space& space, Term handler, Term atom) {
  Program& program = runtime_.program;
  Function* function = program.Find(program.self_scope(), handler, 1);
  if (function == nullptr) function = program.Find({&space}, handler, 1);
  if (function == nullptr) return kFail;
  const Confinement confinement(runtime_, function->space != nullptr ? *function->space : space);
  return FirstAnswer(m, *function, {&atom, 1});
}

Term Spaces::Obey(Machine& m, const Space& space, std::string_view hook, Term atom, Term verdict) {
  if (verdict == kLeave) return kLeave;
  const Terms parts = PartsOf(verdict);
  const std::string_view word = parts.empty() ? "" : WordOf(m, parts[0]);
  if (word == "accept" && parts.size() <= 2) return parts.size() == 2 ? parts[1] : atom;
  if (word == "drop" && parts.size() == 1) return kNone;
  if (word == "refuse" && parts.size() == 2) {
    return Refuse(
        m, "metta_add_refused", {space.name(), atom, parts[1]},
        Quoted(m, space.name()) + " refuses " + Quoted(m, atom) + ": " +
            (IsString(parts[1]) ? std::string(StringValue(parts[1])) : Quoted(m, parts[1])));
  }
  const Term handler = hook == "pre-add" ? PolicyOf(space).pre_add : PolicyOf(space).post_add;
  const Term name = handler != kNone ? handler : sym::kNoContext;
  return Refuse(m, "metta_hook_stuck", {space.name(), Word(m, hook), name, atom},
                Quoted(m, name) + ", the " + std::string(hook) + " hook of " +
                    Quoted(m, space.name()) + ", has no verdict on " + Quoted(m, atom) +
                    (verdict == kFail ? "" : ": it answers " + Quoted(m, verdict)) +
                    "; a verdict is (accept), (accept ATOM), (drop) or (refuse WORDS)");
}

Term Spaces::Judge(Machine& m, Space& space, Term atom) {
  const Root held(m, atom);
  if (const Term handler = PolicyOf(space).pre_add; handler != kNone) {
    const Term verdict = Consult(m, space, handler, atom);
    *held = Obey(m, space, "pre-add", *held, verdict);
  }
  const Policy& policy = PolicyOf(space);
  if (IsStatus(*held) || (policy.admits.empty() && !policy.capacity)) return *held;
  const Term verdict = AdmissionVerdict(m, space, *held);
  return Obey(m, space, "pre-add", *held, verdict);
}

// The post-add hook sees the atom in place, and any verdict but (accept) takes it out again.
Term Spaces::Review(Machine& m, Space& space, Term atom) {
  const Term handler = PolicyOf(space).post_add;
  if (handler == kNone) return kTrue;
  const Root held(m, atom);
  const Root verdict(m, Consult(m, space, handler, atom));
  if (*verdict == kLeave) return kLeave;
  if (Identical(m, *verdict, Formal(m, "accept", {}))) return kTrue;
  if (RemoveOne(m, space, *held) == kLeave) return kLeave;
  const Term instead = Obey(m, space, "post-add", *held, *verdict);
  return instead == kNone ? kTrue : instead == kLeave ? kLeave : Write(m, space, instead);
}

Term Spaces::OnlyJudge(const Space& space, Term atom) {
  // A nested query undoes what the handler binds, and a call in line would not.
  if (!space.routes_writes || IsOpen(atom) || runtime_.confined_to != nullptr) return kFalse;
  Program& program = runtime_.program;
  if (last_judge_.space != &space || last_judge_.epoch != program.epoch()) {
    const Policy& policy = PolicyOf(space);
    const bool alone =
        policy.only_judged && program.Find(program.self_scope(), policy.pre_add, 1) != nullptr;
    last_judge_ = {&space, program.epoch(), alone ? policy.pre_add : kFalse};
  }
  return last_judge_.handler;
}

Term Spaces::AddJudged(Machine& m, Space& space, Term atom, Term verdict) {
  const bool accepts =
      IsCons(verdict) && Tail(verdict) == kNil && WordOf(m, Head(verdict)) == "accept";
  const Term admitted = accepts ? atom : Obey(m, space, "pre-add", atom, verdict);
  if (IsStatus(admitted)) return admitted == kNone ? kTrue : kLeave;
  const bool as_before = last_judge_.space == &space && last_judge_.handler != kFalse;
  if (as_before || PolicyOf(space).only_judged) return Store(m, space, admitted);
  return m.at_rest ? Write(m, space, admitted) : m.Defer();
}

}  // namespace mj
