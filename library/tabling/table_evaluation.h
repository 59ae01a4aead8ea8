// Filling the tables of lib_tabling.
//
// A call that meets a table under evaluation reads what that has so far, instead of recursing.
// Tables that read each other form a group, found as Tarjan finds strongly connected components.
// Its oldest table leads it: that evaluates a member again whenever the member has read to the end
// of a table which has since grown, and gives it only what is new. When none has, the group has
// reached a fixpoint.
//
// If a member negates another, as `win` does in a game with cycles, the leader goes on in rounds,
// by Van Gelder's alternating fixpoint. In each round a negation reads the answers of the round
// before. The first assumes none, and so finds too many: it is optimistic. The second assumes
// those, and so finds too few. The two estimates close in on each other, and what is left between
// them has no well-founded value.
//
// A table that has fallen behind the atoms (maintenance.h) leads a group of itself and all that it
// has read and is behind too. They go on from where they were.
//
// The control flow is MeTTa (tabling.cc and tables.metta), so recursion through tables is as deep
// as any other.
#pragma once

#include "library/tabling/maintenance.h"
#include "runtime/execution/nested_query.h"
#include "runtime/machine/cursor.h"

namespace mj {

// Code holds each table by its Address. Tables are dropped only while none of them is being
// evaluated, and a complete one is read at once and whole, or by a log that is forgotten first. So
// none is used after that.
class TableEvaluation final : public Extension, MatchInterceptor {
 public:
  explicit TableEvaluation(Runtime& runtime);

  bool IsIdle() const { return running_.empty(); }
  // Keeps other machines out until the outermost tabled call has its answers.
  void Enter(Machine& m);
  // The outermost running function that has to be stopped before an effect of this machine, or
  // null.
  const Tables* GuardedIn(const Machine& m) const;
  // The table whose body is running, if it is maintained.
  AnswerTable* MaintainedReader(const Machine& m) const;

  // The builtins. Each but NextStale() takes a table first.
  // `read` if the call only has to read, and else `evaluate` or `evaluate-again`.
  Outcome Begin(Machine& m, const Term* args);
  // (TABLE VARIABLES ANSWER). It fails, to get the next answer.
  static Outcome AddAnswer(Machine& m, const Term* args);
  // The next call that the newest evaluation has to repeat, as (CALL) or (CALL EXPECTED), or ()
  // once that has ended.
  Outcome NextStale(Machine& m, const Term* args);
  // (TABLE VARIABLES): each answer that this call is to see. If they may still grow, that takes in
  // those that it gains while they are being used.
  Outcome Answers(Machine& m, const Term* args);

  void Trace(Marker& marker) const override { maintenance.Trace(marker); }

  Maintenance maintenance;

 private:
  struct Evaluation {
    AnswerTable* table;
    size_t oldest_read;  // The position of the oldest incomplete table that it depends on.
    int64_t serial;
    uint32_t queries;  // Of the machine.
    bool again;
    // A leader's place in its sweep, and in its rounds.
    size_t swept = 0;
    bool backwards = false;
    bool found_stale = false;
    size_t round = 0;
    size_t members = 0;
    size_t proved = 0;  // The answers that the last pessimistic round found.
  };
  using Group = std::span<AnswerTable* const>;

  Group GroupFrom(size_t position) const { return Group(incomplete_).subspan(position); }
  void AddIncomplete(AnswerTable& table);
  Outcome Open(Machine& m, Term space, std::span<const Term> given) override;
  // The values of the answers that a call is to see. If they may still grow, it gives a boolean
  // instead: whether the call must read them all.
  Outcome FixedValues(Machine& m, const AnswerTable& table);
  // A cursor by which the running body reads a table.
  Term Read(Machine& m, AnswerTable& table, bool must_finish, std::span<const Term> columns);
  AnswerTable* FindStale(Evaluation& leader);
  bool BeginNextRound(Machine& m, Evaluation& leader);
  Outcome RefuseThroughCycle(Machine& m, std::string_view kind, std::string_view words);
  void DependOn(size_t position);
  void Close(size_t first, AnswerTable::State state);
  void Abandon(int64_t serial);
  void LetOthersIn();

  std::vector<AnswerTable*> incomplete_;  // Oldest first.
  std::vector<Evaluation> running_;
  Machine* user_ = nullptr;
  Term read_;
  Term evaluate_again_;
};

}  // namespace mj
