// Functions, their equations, and the versions in which they are compiled.
#pragma once

#include <memory>
#include <vector>

#include "runtime/machine/builtin.h"
#include "runtime/machine/entry.h"
#include "runtime/terms/symbols.h"

namespace mj {

class Space;
struct Function;

// Where the names in a piece of code are looked up.
struct Scope {
  bool operator==(const Scope&) const = default;

  Space* space = nullptr;  // Null is the prelude, which sees builtins only.
  bool library = false;    // Builtins come first, so a program cannot change a library's insides.
};

// Head and body are templates that share their slots.
struct Equation {
  Term parameters;
  Term body;
  Location where;
  bool library = false;
  uint64_t born = 0;  // Its row in its space.
};

// What a caller knows about the result, which picks the version.
struct Mode {
  bool operator==(const Mode&) const = default;
  // Does the caller take whatever result there is?
  bool IsPlain() const { return !expecting && shape == kNone && check == kNone; }
  bool ProvesResult() const {
    return check != kNone && check != sym::kNumber && check != sym::kBool && check != sym::kString;
  }
  bool IsTyped() const { return proved != kNone || ProvesResult(); }

  // The expected result is one more argument, and the returned value means nothing.
  bool expecting = false;
  // The caller will unify the result with this ground term, whose holes match anything. Branches
  // that cannot give it fail early, as they must, but no variable is made for the holes.
  Term shape = kNone;
  // The version checks its result against this type, so that typed tail calls stay tail calls.
  // Unless that is a type of literals, a result that is not open is then proved to have it.
  Term check = kNone;
  // The types that the arguments are proved to have, with %Undefined% for those that are not.
  Term proved = kNone;
  // The functions that it is given, as a list of (POSITION . NAME). Only a guess rests on them.
  Term callees = kNil;
  // Only tail calls lie between this call and an intercepting body that covers them.
  bool is_covered = false;
};

struct Version : Entry {
  uint32_t Parameters() const;

  Function* function = nullptr;
  Mode mode;
  bool intercepted = false;  // Its body is an extension's; see Hooks::intercept.
};

struct Function final : Managed {
  enum class Kind : uint8_t {
    kEquations,
    kBuiltin,
    kForm,  // A special form that can also be passed as a value.
    // The loops of `map-atom` and its kin, with one equation for a step.
    kMap,
    kFilter,
    kFold,
  };

  Function(Term function_name, uint32_t argument_count, Space* owner)
      : name(function_name), arity(argument_count), space(owner) {}

  bool Exists() const { return kind != Kind::kEquations || !equations.empty(); }
  Version& Plain() { return versions.empty() ? In({}) : *versions.front(); }
  Version& In(const Mode& mode);
  Version* Existing(const Mode& mode) const {
    const auto found = std::ranges::find(versions, mode, &Version::mode);
    return found != versions.end() ? found->get() : nullptr;
  }
  // The function whose equations this one runs.
  Function& Source() { return outer != nullptr ? *outer : *this; }

  void Trace(Marker& marker) const override;
  size_t Bytes() const override;

  Term name;
  uint32_t arity;
  Space* space;
  Kind kind = Kind::kEquations;
  bool hidden = false;       // Only the prelude and shipped libraries can name it.
  bool checks_type = false;  // It answers as a type check does, from the declarations alone.
  bool reruns_callers_goals = false;  // So its effects are among those of its caller's other code.
  bool published = false;             // A lambda: every scope can call it.
  bool anonymous = false;             // A lambda, a loop, or made for an `eval` or a `!` form.
  bool evaluated = false;             // Made for an `eval`; see EvalCache.
  bool from_eval = false;    // It, or the code that it was written in, was made for an `eval`.
  bool applies = false;      // A loop whose body is a function to call, not an expression.
  bool indivisible = false;  // A group of equations that a Partition could not make smaller.
  bool is_part = false;      // It is among the `parts` of another.
  bool withdrawn = false;    // It was a rule that took over a form, which has been given back.
  uint64_t serial = 0;       // Of a function with a name. No other has had it.
  uint64_t revision = 0;     // Counts changes to the equations.
  // The latest `born` of any equation that it has had, and how often an earlier one has come back.
  uint64_t newest = 0;
  uint64_t restorations = 0;
  uint32_t relowerings = 0;
  std::vector<Equation> equations;
  std::vector<Function*> parts;  // Run in turn, in the place of equations; see Partition.
  std::unique_ptr<Builtin> builtin;
  std::vector<std::unique_ptr<Version>> versions;  // The plain one first.

  // A function of &self that calls this one, and is called in its place, so it can be intercepted.
  Function* wrapper = nullptr;
  // One that is called in its place, with the name of the caller's space before the arguments.
  Function* in_space = nullptr;

  // The body that an extension puts in a function's place calls an inner twin of the function.
  std::vector<Function*> inner;
  Function* outer = nullptr;
  uint64_t under_handler = 0;      // In a twin: the handler that calls it.
  bool covers_tail_calls = false;  // In a twin: see Interception.
};

inline uint32_t Version::Parameters() const { return function->arity + (mode.expecting ? 1 : 0); }

}  // namespace mj
