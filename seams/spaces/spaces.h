// The router: all that can stand between `match` or `add-atom` and a space's own storage.
//
// Providers, parents, hooks, watchers, declarations and transactions meet here. A space that has
// none of them is not routed, and so pays nothing. Get it with `runtime.Get<Spaces>()`.
//
// A method that returns a Term returns kTrue, or kLeave after raising, unless it says otherwise.
// All but those for reading need the machine at rest.
#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include "seams/contract/derivation.h"
#include "seams/provider.h"

namespace mj {

class Spaces final : public Extension, public SpaceRouter {
 public:
  explicit Spaces(Runtime& runtime);

  // claims.cc: which provider has which names.
  struct Extent {
    bool operator==(const Extent&) const = default;
    bool Contains(std::string_view other) const {
      return prefix ? other.starts_with(name) : other == name;
    }

    std::string name;     // It starts with `&`.
    bool prefix = false;  // It stands for every name that starts so.
  };
  struct Claimed {
    Extent extent;
    std::string owner;
    std::shared_ptr<SpaceProvider> provider;
  };
  // Refuses an extent that meets another owner's. Among one owner's, the narrowest has a name.
  Term Claim(Machine& m, Claimed claim);
  // Passes if there is no such claim, and refuses if it is another owner's. Its spaces that exist
  // are closed: a write raises, since it would stay in memory where its writer expects it to last.
  Term Disclaim(Machine& m, const Extent& extent, std::string_view owner);
  // Makes a closed space a native one.
  void Reopen(Space& space);
  // Compiles the equations and declarations that the provider has now, in place of earlier ones.
  Term LoadRules(Machine& m, Space& space);
  const std::vector<Claimed>& claims() const { return claims_; }
  std::shared_ptr<SpaceProvider> ProviderOf(const Space& space) const;
  // Nothing for a provider that promises no events.
  std::optional<SpaceProvider::Delivery> DeliveryOf(const Space& space) const;

  // events.cc: atom hooks.
  struct Event {
    Space& space;
    Term atom;  // On the heap: a handler that runs a query holds it with a Root.
    bool added;
    bool undoes;  // A transaction is taking back an earlier event.
  };
  // It runs at rest, after the write, and returns false if it has raised. The others still run.
  using Watcher = std::function<bool(Machine&, const Event&)>;
  // Watches one space, or every space if that is null. Returns zero after raising.
  HandlerId Watch(Machine& m, Space* space, Watcher watcher);
  void Unwatch(HandlerId id);
  // Tells watchers and reactions of a change, such as one that a provider has heard of.
  Term Announce(Machine& m, Space& space, Term atom, bool added);

  // writing.cc
  Term Add(Machine& m, Space& space, Term atom, Location where, bool library) override;
  Term Remove(Machine& m, Space& space, Term pattern) override;
  // A list of atoms, in one call of the provider if that changes nothing else.
  Term AddAll(Machine& m, Space& space, Term atoms);
  // Removes one copy of an atom, or returns kFalse.
  Term RemoveOne(Machine& m, Space& space, Term atom);
  // Removes one copy of the first atom that unifies, or returns kFalse.
  Term Subtract(Machine& m, Space& space, Term pattern);
  Term Clear(Machine& m, Space& space);
  // Adds or removes a row of &metta that only the engine writes.
  void Reflect(Machine& m, Term row, bool present);

  // admission.cc
  // (accept), or (refuse REASON) by the space's `admits` and `capacity` rows.
  Term AdmissionVerdict(Machine& m, Space& space, Term atom);
  // The handler that alone stands in the way of adding this atom, or kFalse.
  Term OnlyJudge(const Space& space, Term atom);
  // Finishes an add whose handler has answered `verdict`, or kFail. It may defer.
  Term AddJudged(Machine& m, Space& space, Term atom, Term verdict);

  // transaction.cc. Returns what `body` does, and undoes its writes if that is kFail or kLeave.
  Term Transact(Machine& m, absl::FunctionRef<Term()> body);
  // The same for writes to one space, which are simply made if its provider cannot undo them.
  Term TransactIfAble(Machine& m, Space& space, absl::FunctionRef<Term()> body);

  // reading.cc. Execution and `explain` both go by RouteOf() and PlanOf().
  enum class Trust : uint8_t { kRefuse, kInexact, kExact };
  struct Advice {
    Trust trust = Trust::kExact;
    std::string reason;
  };
  struct Route {
    Term entry = kNone;  // The `handles` row, stored.
    Trust trust = Trust::kInexact;
    std::string_view origin;  // Who set `trust`.
    std::string reason;
    bool takes_limit = false;
    std::string_view on_error = "abort";
    std::string_view merge = "depth";
  };
  // These return nothing after raising.
  std::optional<Route> RouteOf(Machine& m, const Space& space, Term pattern) const;
  // With no rows if the conjunction is left whole to the engine.
  std::optional<SpaceProvider::Join> PlanOf(Machine& m, const Space& space,
                                            std::span<const Term> patterns) const;
  // An advisor can only lower the trust in a route, and the most cautious wins.
  using Advisor = std::function<Advice(Machine&, const Space&, Term pattern)>;
  HandlerId AddAdvisor(Advisor advisor);
  void RemoveAdvisor(HandlerId id);

  Term Open(Machine& m, Space& space, std::span<const Term> columns, bool whole) override;
  // A cursor for a whole query of a provider. Each answer is the list of patterns left to match.
  Term OpenQuery(Machine& m, Space& space, Term query, std::optional<size_t> limit, bool ranked);
  // The list of the space's own atoms that unify with a pattern, whatever is declared of it.
  // A provider is read no further than for the first `enough`.
  Term Stored(Machine& m, Space& space, Term pattern, size_t enough = SIZE_MAX);
  // The list of failures that an `on-error` row has kept since this was last asked.
  Term TakeKeptErrors(Machine& m, const Space& space);
  void EnterNegation(Machine& m);
  bool IsNegatingOpenWorld(const Space& space) const;
  void LeaveNegation() { negations_.pop_back(); }

  // spaces.cc
  bool Provides(Term name) override;
  void NoteCreated(Space& space) override;
  // Works out again what stands between the space and its storage.
  void Refresh(Space& space);
  void Trace(Marker& marker) const override;
  void ForgetUnmarked(const Marker& marker) override;

 private:
  class Stream;
  struct Policy {
    std::shared_ptr<SpaceProvider> provider;
    uint64_t claimed_at = 0;  // Rows up to this time are native ones that the provider hides.
    bool closed = false;      // Its provider has gone.
    Term pre_add = kNone;
    Term post_add = kNone;
    Terms admits;
    std::optional<int64_t> capacity;
    std::vector<Term> reactions;  // The `on` rows, in the order they fire.
    bool watched = false;
    bool only_judged = false;  // By a handler in &self, with nothing else to do at a write.
    bool consumed = false;     // A linear source has been read.
    std::vector<Term> kept_errors;
  };
  struct Watching {
    HandlerId id;
    Space* space;
    Watcher watcher;
  };
  struct Written {
    Space* space;
    Space::Removed row;
    bool added;
  };
  struct Announced {
    Space* space;
    Term atom;
    bool added;
  };
  // A provider's part in the running transaction.
  struct Enlisted {
    const Space* space;  // The one for which it was begun.
    std::shared_ptr<SpaceProvider> provider;
    std::vector<Space*> written;
  };

  const Policy& PolicyOf(const Space& space) const;
  void RefreshAll();
  const Claimed* ClaimOn(Term name) const;
  void ForgetRules(Machine& m, Space& space);
  bool Requires(Machine& m, const Space& space, SpaceProvider::Ability ability) const;
  bool RequiresEvents(Machine& m, const Space& space) const;

  bool MayWrite(Machine& m, const Space& space, std::string_view operation) const;
  bool CheckRow(Machine& m, Term row, bool added);
  Term Store(Machine& m, Space& space, Term atom, Location where = {}, bool library = false);
  Term Discard(Machine& m, Space& space, Term pattern);
  Term Write(Machine& m, Space& space, Term atom, Location where = {}, bool library = false);
  Term Confirm(Machine& m, const Space& space, std::string_view operation, Term outcome);
  Term Notify(Machine& m, Space& space, Term atom, bool added, bool undoes);
  void NoteRow(Machine& m, Term row, bool added);
  Term React(Machine& m, Space& space, Term atom);

  Term Consult(Machine& m, Space& space, Term handler, Term atom);
  // The atom that a verdict lets in, kNone for none, or kLeave.
  Term Obey(Machine& m, const Space& space, std::string_view hook, Term atom, Term verdict);
  Term Judge(Machine& m, Space& space, Term atom);
  Term Review(Machine& m, Space& space, Term atom);

  // These bring a provider into the running transaction, and return false or null after raising.
  bool EnlistReader(Machine& m, const Space& space);
  bool EnlistWriter(Machine& m, Space& space);
  Enlisted* Enlist(Machine& m, const Space& space);
  bool JoinsTransactions(const Space& space) const;
  // Takes from `providers` those that have committed.
  Term Commit(Machine& m, std::vector<Enlisted>& providers);
  void Undo(Machine& m, size_t written, size_t announced);

  // Checks the route, and notes the use. Nothing after raising.
  std::optional<Route> Touch(Machine& m, const Space& space, Term pattern);
  std::unique_ptr<Candidates> Ask(Machine& m, const Space& space, Term pattern,
                                  std::optional<size_t> limit);
  Stream& NewStream(Machine& m, const Space& space, Term pattern, std::string_view on_error,
                    std::unique_ptr<Candidates> candidates);
  // The candidates of a space and its parents. Returns false after raising.
  bool ReadChain(Machine& m, Space& space, Term pattern, std::vector<Annotated>& all);

  Runtime& runtime_;
  Catalog& catalog_;
  absl::node_hash_map<const Space*, Policy> policies_;
  // What OnlyJudge() last found. It holds until a policy or the program changes.
  struct {
    const Space* space = nullptr;
    uint64_t epoch = 0;
    Term handler = kFalse;
  } last_judge_;
  std::vector<Claimed> claims_;
  std::vector<Watching> watchers_;
  HandlerId last_watcher_ = 0;
  Handlers<Advice(Machine&, const Space&, Term)> advisors_;
  int cascade_ = 0;  // The depth of reactions to reactions.

  int transactions_ = 0;
  std::vector<Written> written_;
  std::vector<Announced> announced_;
  std::vector<Enlisted> enlisted_;
  size_t delegated_writes_ = 0;
  const Space* last_delegated_ = nullptr;
  const Space* spoiled_ = nullptr;  // Its provider has writes of an inner transaction that failed.

  std::vector<int64_t> negations_;  // The Machine::serial at which each began.
  HandlerId negation_handler_ = 0;
};

}  // namespace mj
