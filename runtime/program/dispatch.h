// Calls whose callee is known only at run time.
//
// A resolver takes the engine lock if it needs it, and finds the arguments in Machine::args, the
// expected result last if there is one. It either rearranges them for a version and returns that,
// or returns null with the call's outcome (an answer, kFail or kUnwind) in Machine::outcome.
#pragma once

#include "runtime/program/function.h"

namespace mj {

struct Dispatcher;
using Resolver = Version* (*)(Machine& m, Dispatcher& site);

struct Dispatcher {
  Resolver resolve = nullptr;
  std::string_view spelling;
  Scope scope;
  uint32_t count = 0;  // Without the expected result.
  bool expecting = false;
  Origin origin;
  Managed* context = nullptr;  // The resolver's own.

  // The last callee. The JIT calls it directly if there has been no other.
  Term name = kNone;
  uint32_t captured = 0;  // Arguments that came inside a partial application.
  bool from_partial = false;
  bool varies = false;
  Version* version = nullptr;
};

// (HEAD ARGUMENT...): a call if the head is a function or a partial application, and else data.
Version* ResolveApply(Machine& m, Dispatcher& site);
// The same for one argument that holds the whole expression.
Version* ResolveReduce(Machine& m, Dispatcher& site);
// The same as ResolveApply, but a head that is no function is an error.
Version* ResolveCall(Machine& m, Dispatcher& site);

// Ends a resolver with an answer, which it unifies with `expected` unless that is kNone.
Version* Resolved(Machine& m, Outcome answer, Term expected);

}  // namespace mj
