#include "library/caching/caching.h"

#include <absl/strings/str_replace.h>

#include "library/caching/install.h"
#include "runtime/builtins/capabilities.h"

namespace mj {
namespace {

// An answer that is kept under a plain number must come from the plain number's arithmetic.
Outcome WithoutStandIns(Machine& m, const Term* args) {
  const Term term = Plain(Deref(args[0]));
  if (!IsOnHeap(term) || !IsCompound(term)) return term;
  VariableNumbers variables;
  const Term stored = m.runtime.store.Intern(term, variables);
  SlotValues slots;
  for (uint32_t i = 0; i < variables.size(); ++i) slots[Slot(i)] = variables[i];
  return Instantiate(m, stored, slots);
}

// (__proceed plain) gives the function the arguments as a cache's key has them, with no stand-ins.
Node* ProceedPlainly(Function* plain, Translator& t, Arguments) {
  if (t.proceed == nullptr) return nullptr;
  ir::Nodes arguments;
  for (uint32_t i = 0; i < t.proceed->arity; ++i)
    arguments.push_back(Call(t, plain, {t.variables.NodeOf(Slot(i))}));
  return Call(t, *t.proceed, arguments);
}

}  // namespace

Term VariantKey(Machine& m, Term term) {
  Store& store = m.runtime.store;
  VariableNumbers variables;
  const Term stored = store.Intern(Deref(term), variables);
  if (variables.size() == 0) return stored;
  // Only ground terms are interned, so each variable stands for a term that no program can spell.
  const uint64_t height = m.trail_height;
  for (uint32_t i = 0; i < variables.size(); ++i) m.Bind(variables[i], m.Cons(sym::kHole, Int(i)));
  const Term key = store.Intern(Deref(term));
  m.Undo(height);
  return key;
}

std::string DescribeEffect(Machine& m, const Function& function, const ir::Facts& facts) {
  const std::string start =
      Quoted(m, function.name) + " is " + std::string(ir::NameOf(facts.effect));
  if (facts.culprit == function.name) return start;
  if (WordOf(m, facts.culprit) == "apply") {
    return start + ", because it calls a function that is chosen at run time";
  }
  return start + ", because of " + Quoted(m, facts.culprit);
}

Term CallKey(Machine& m, Term arguments) {
  const Term confinement = ConfinementOf(m);
  // No list of arguments ends in anything but ().
  return VariantKey(
      m, confinement == kNil ? arguments : m.Cons(m.Cons(confinement, arguments), kTrue));
}

Term CachingBody(Machine& m, const Interception& call, bool keys_expected, Term subject,
                 std::string_view text) {
  const bool asks = keys_expected && (call.mode.expecting || call.mode.shape != kNone);
  const std::string body = absl::StrReplaceAll(
      std::string(text),
      {{"QUESTION", asks ? "(cons $expected ARGUMENTS)" : "ARGUMENTS"},
       {"ANSWER", asks ? "(let $expected (__proceed plain) $expected)" : "(__proceed plain)"}});
  return InterceptingBody(m, call.function, subject,
                          asks ? "(let $expected " + body + " $expected)" : body);
}

uint64_t Caching::StampOfReads(const ir::Facts& facts, uint64_t outermost_call) const {
  Program& program = runtime.program;
  uint64_t stamp = facts.reflects ? program.changes() : 0;
  if (facts.effect == Effect::kPure) return stamp;
  bool lasts_one_call = facts.reads_outside;
  const auto look_at = [&](const Space& space) {
    // A read of an open world under a negation must be made again, to be refused.
    lasts_one_call |= space.foreign || router_.routes.IsNegatingOpenWorld(space);
  };
  if (facts.reads_elsewhere) {
    stamp = Mix(stamp, runtime.space_changes + runtime.states.clock());
    if (router_.claims.was_used() || !catalog.Rows("context").empty()) {
      std::ranges::for_each(program.spaces(), look_at);
    }
  }
  for (const ir::Facts::Read& read : facts.reads) {
    for (const Space* at = program.SpaceToRead(read.space); at != nullptr; at = at->parent) {
      stamp = Mix(Mix(stamp, at->serial), at->clock());
      look_at(*at);
    }
  }
  return lasts_one_call ? Mix(stamp, outermost_call) : stamp;
}

Caching& InstallCaching(Seams& seams) {
  Program& program = seams.program;
  Function* plain =
      &program.AddBuiltin({.spelling = "__without-stand-ins", .arity = 1, .run = WithoutStandIns});
  seams.forms.Add(
      {.name = "__proceed", .arguments = 1, .translate = std::bind_front(ProceedPlainly, plain)});
  auto& caching = seams.runtime.Add<Caching>(seams);
  InstallAutomaticCaching(seams, caching);
  InstallMemo(seams, caching);
  return caching;
}

}  // namespace mj
