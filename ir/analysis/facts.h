// What a function may do, inferred from its IR and that of all it can call.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "ir/code/code.h"
#include "runtime/terms/lists.h"

namespace mj::ir {

struct Facts {
  // The class that programs see: giving many answers lifts a read-only effect.
  Effect Class() const {
    return answers == Answers::kMany ? std::max(effect, Effect::kNondeterministic) : effect;
  }

  void Trace(Marker& marker) const;

  Effect effect = Effect::kPure;     // The strongest of its operations.
  Term culprit = kNone;              // The name of an operation that has that effect.
  Answers answers = Answers::kOne;   // Of a call whose arguments are ground, errors aside.
  bool always_answers_once = false;  // The same holds whatever the arguments.
  Type kinds = Type::kAny;           // Of its answers.
  uint32_t self_calls = 0;           // The most on one path through its own body.
  // It asks for types or for what names mean, and so also depends on Program::changes().
  bool reflects = false;
  bool commits = false;  // It cuts, so an expected result can change which answers there are.
  // It reads atoms by `match` alone, and never asks for all the answers, the first or none. So an
  // added atom takes no answer away.
  bool is_monotone = true;
  // Some call cannot be followed, which counts as the worst effect.
  bool calls_unknown = false;
  Effect known_effect = Effect::kPure;  // Of the builtins that it is seen to call.
  struct Read {
    bool operator==(const Read&) const = default;
    Term space;
    Term head;  // Of the pattern, or kNone if that is no written symbol.
  };
  std::vector<Read> reads;           // Of the spaces that it reads by a written name.
  bool reads_elsewhere = false;      // It also reads a computed space, or a state cell.
  bool reads_outside = false;        // It calls an extension that reads data of its own.
  std::vector<Function*> functions;  // Whose equations it may run. Trace() does not keep them.
  Assumptions assumptions;           // All this is true for as long as these hold.
};

// The IR of a version's own equations, or null if it cannot be had, which counts as the worst.
using CodeSource = absl::FunctionRef<Code*(Version&)>;
Facts InferFacts(Runtime& runtime, Version& version, CodeSource source);

// As programs spell it, such as `pureStructural`.
std::string_view NameOf(Effect effect);
std::optional<Effect> EffectNamed(std::string_view name);
// Such as "pureStructural, one answer".
std::string Describe(const Facts& facts);

}  // namespace mj::ir
