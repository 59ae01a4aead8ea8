#include "seams/routing/reactions.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/builtins/builtins.h"

namespace mj {

bool IsReaction(Machine& m, Term operation) {
  const Terms parts = PartsOf(operation);
  const std::string_view verb = parts.empty() ? "" : WordOf(m, parts[0]);
  return verb == "revise" ? parts.size() == 4
                          : (verb == "insert" || verb == "retract") && parts.size() == 3;
}

Outcome Reactions::Fire(Machine& m, Space& space, Term atom) {
  constexpr int kMostCascade = 32;
  const std::vector<Term> reactions = policies_.Of(space).reactions;
  if (reactions.empty()) return kTrue;
  const Runtime::Pin pin(runtime_);
  const Root held(m, atom);
  ++cascade_;
  const absl::Cleanup done = [this] { --cascade_; };
  for (const Term row : reactions) {
    const Terms rule = PartsOf(Instantiate(m, row));
    const uint64_t height = m.trail_height;
    const bool fires = Unify(m, rule[2], *held) && !IsCyclic(m, rule[3]);
    const Term operation = fires ? runtime_.store.Intern(Copy(m, rule[3])) : kNone;
    m.Undo(height);
    if (!fires) continue;
    if (cascade_ > kMostCascade) {
      return Refuse(
          m, "metta_reaction_cascade", {space.name(), *held},
          absl::StrCat("reactions have set each other off more than ", kMostCascade,
                       " deep, now at ", Quoted(m, *held), " in ", Quoted(m, space.name())));
    }
    const Terms parts = PartsOf(operation);
    Space* target = SpaceArgument(m, Instantiate(m, parts[1]));
    if (target == nullptr) return kUnwind;
    const std::string_view verb = WordOf(m, parts[0]);
    Program& program = runtime_.program;
    const auto remove = [&] { return program.Remove(m, *target, Instantiate(m, parts[2])); };
    const auto add = [&] { return program.Add(m, *target, Instantiate(m, parts.back())); };
    // If the new atom is refused, the old one stays.
    const auto revise = [&] { return remove() == kUnwind ? kUnwind : add(); };
    const Outcome outcome = verb == "insert"    ? add()
                            : verb == "retract" ? remove()
                                                : transactions_.RunIfAble(m, *target, revise);
    if (outcome == kUnwind) return kUnwind;
  }
  return kTrue;
}

}  // namespace mj
