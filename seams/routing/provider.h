// A space whose atoms live somewhere else: a database, a service, another engine.
//
// A provider implements what it can, says so in Can(), and claims names through
// claims.h. The engine keeps unification for itself, so Match() may give too many
// candidates and must never give too few. One provider may serve many names, so each method is
// told which.
//
// A method that returns a Term returns kUnwind after Machine::Raise(). None may throw. A term that
// is passed in is good only during the call, or until it runs a Query. Writes, Match(), Enumerate()
// and Candidates::Next() may do that if the provider RunsCode() and the machine is at a safepoint.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/machine/machine.h"

namespace mj {

// Atoms, made one at a time. The engine may stop asking at any point, and then destroys it. The
// collector runs between calls, so it must keep no term.
class Candidates {
 public:
  virtual ~Candidates() = default;
  // A new term, kFail at the end, or kUnwind.
  virtual Outcome Next(Machine& m) = 0;
  // Of the candidate just given: a new term, kNone if it has none, or kUnwind.
  virtual Outcome Annotation(Machine&) { return kNone; }
};

class SpaceProvider {
 public:
  enum class Ability : uint8_t {
    kMatch,
    kEnumerate,  // Enough for matching too.
    kAdd,
    kAddMany,
    kRemove,
    kClear,
    kPlan,
    kRules,  // It may hold equations, which the engine then compiles.
    kTransactions,
  };
  // What it promises about announcing changes, in the words of an `events` row.
  struct Delivery {
    std::string guarantee;  // at-most-once, at-least-once or per-write-exactly
    std::string order;      // ordered or unordered
  };
  // Some patterns of a conjunction, answered together. The engine trusts that no row is missing
  // and that none is there twice.
  struct Join {
    // Positions in the conjunction. Each is in exactly one of the two.
    std::vector<size_t> claimed;
    std::vector<size_t> rest;
    // Each is a list of one atom for each claimed pattern, in the order of `claimed`. The engine
    // matches the patterns that a shorter list leaves. It should do no work before its first
    // Next(), since `explain` plans without running.
    std::unique_ptr<Candidates> rows;
  };

  virtual ~SpaceProvider() = default;

  // An operation that it lacks raises an error, with the words of Refusal() if there are any.
  virtual bool Can(Term space, Ability ability) const = 0;
  virtual std::string Refusal(Term /*space*/, Ability) const { return {}; }

  virtual bool RunsCode() const { return false; }

  // These two return null after raising. The pattern holds what is bound so far. There is a limit
  // only for a pattern that is exact, and ignoring it is always right.
  virtual std::unique_ptr<Candidates> Match(Machine&, Term /*space*/, Term /*pattern*/,
                                            std::optional<size_t> /*limit*/) {
    return nullptr;
  }
  virtual std::unique_ptr<Candidates> Enumerate(Machine&, Term /*space*/) { return nullptr; }
  // Does every candidate for this pattern unify with it?
  virtual bool IsExact(Machine&, Term /*space*/, Term /*pattern*/) { return false; }
  // Nothing declines, and the engine then matches one pattern at a time.
  virtual std::optional<Join> Plan(Machine&, Term /*space*/, std::span<const Term> /*patterns*/) {
    return std::nullopt;
  }

  // These return kTrue. A write that returns kFail has not happened, which the engine raises.
  virtual Outcome Add(Machine&, Term /*space*/, Term /*atom*/) { return kFail; }
  // Never given an equation or a type declaration.
  virtual Outcome AddMany(Machine&, Term /*space*/, std::span<const Term> /*atoms*/) {
    return kFail;
  }
  virtual Outcome Clear(Machine&, Term /*space*/) { return kFail; }
  // Removes one copy of an atom, up to the names of its variables, or returns kFalse if it has
  // none. For a pattern the engine first finds the atoms that unify.
  virtual Outcome Remove(Machine&, Term /*space*/, Term /*atom*/) { return kFail; }

  // One Begin() before a transaction's first read or write of the space, then one Commit() or
  // Rollback(). Spaces with the same Connection(), unless that is null, share those calls.
  virtual const void* Connection() const { return nullptr; }
  virtual Outcome Begin(Machine&, Term /*space*/) { return kFail; }
  virtual Outcome Commit(Machine&, Term /*space*/) { return kFail; }
  virtual void Rollback(Machine&, Term /*space*/) {}

  // Without a promise, or an `events` row, the space cannot be watched. The engine announces its
  // own writes; the provider passes those made elsewhere to SpaceWriter::Announce().
  virtual std::optional<Delivery> Delivers(Term /*space*/) const { return std::nullopt; }
  // Is the error that it has just raised its connection's? No `on-error` row hides such an error.
  virtual bool LostTransport() const { return false; }
};

class Space;

// What a provider's write has returned, with an error in the place of kFail.
Outcome ConfirmWrite(Machine& m, const Space& space, std::string_view operation, Outcome outcome);

}  // namespace mj
