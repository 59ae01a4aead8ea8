// Where extensions plug into the runtime.
//
// A hook is a list of handlers. At an event all of them run, so none can silence another. At an
// ownership hook the first that claims the request has it. No hook is consulted by compiled code,
// so one without handlers costs a running program nothing.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/base/handlers.h"
#include "runtime/program/function.h"

namespace mj {

class Assumptions;
class Space;

// A function that is about to be compiled for some of its callers.
struct Interception {
  Function& function;  // Its `space` tells it from others of the same name.
  const Mode& mode;
  // The handler is asked again once these no longer hold, or after Program::Touch(function.name).
  Assumptions& assumptions;
  // A handler sets this to learn, from Mode::is_covered, of calls whose answer goes straight to one
  // of its bodies. That body's check may serve for them too, so that tail calls stay tail calls.
  mutable bool covers_tail_calls = false;
};

struct Hooks {
  // Ownership. Takes over every call of a function, by answering a body to run in its place: a
  // template whose first slots are the arguments. There `(__proceed)` runs the function itself, as
  // later handlers leave it, and `(__again)` makes the whole call anew. kNone declines, and kUnwind
  // asks to be consulted again at a safepoint.
  Handlers<Outcome(Machine&, const Interception&)> intercept;
  // Declaration. An effect that a function has beyond what its code shows.
  Handlers<Effect(const Function&)> declared_effect;
  // Declaration. Does a call of the function raise unless it has exactly one answer?
  Handlers<bool(const Function&)> declared_once;
  // (CHOICE REASON) for `explain`, or kNone. The last that answers has it. The machine is at a
  // safepoint.
  Handlers<Term(Machine&, Function&)> explain_cache;

  // Events.
  Handlers<void(const Function&)> function_changed;  // It gained or lost an equation.
  Handlers<void(const Function&)> function_removed;  // It lost its last.
  Handlers<void(const Function&, const Equation&)> equation_compiled;
  Handlers<void(const Function&)> call_graph_changed;   // Its new code has other callees.
  Handlers<void(const Function&)> compilation_settled;  // Compiled, and nothing else half is.
  Handlers<void(Term name)> cache_policy_changed;
  Handlers<void(Space&)> space_created;
  Handlers<void()> source_ended;
  Handlers<void()> engine_ending;
  Handlers<void(bool started)> form_run;  // Around each `!` form.
  // An error has ended all that began at or after that Machine::serial.
  Handlers<void(int64_t serial)> unwound;
  // At a safepoint that Machine::RequestSafepoint() asked for. A handler returns false if it has
  // raised.
  Handlers<bool(Machine&)> safepoint;
};

// The state of an extension, which the collector must know of; see Runtime::Add.
class Extension {
 public:
  Extension() = default;
  Extension(const Extension&) = delete;
  Extension& operator=(const Extension&) = delete;
  virtual ~Extension() = default;

  // Marks the stored terms, symbols, spaces and functions that it holds.
  virtual void Trace(Marker&) const {}
  // Once marking is over: drops what it knew of things that are about to be freed.
  virtual void ForgetUnmarked(const Marker&) {}
};

// Takes the reads and writes of spaces that are more than plain storage. Each operation returns
// what the builtin does, and may defer.
class SpaceRouter {
 public:
  virtual ~SpaceRouter() = default;

  // Is there something to read under a name that nothing has written to?
  virtual bool Provides(Term name) = 0;
  // Sets Space::routes_reads and Space::routes_writes for a space that has just been made.
  virtual void NoteCreated(Space& space) = 0;
  // A cursor whose outputs are the columns that are kNone. With `whole`, the one column is the
  // atom. It must not defer.
  virtual Outcome Open(Machine& m, Space& space, std::span<const Term> columns, bool whole) = 0;
  virtual Outcome Add(Machine& m, Space& space, Term atom, Location where, bool library) = 0;
  virtual Outcome Remove(Machine& m, Space& space, Term pattern) = 0;
};

}  // namespace mj
