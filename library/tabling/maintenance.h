// Keeps complete tables up to date as atoms are added, at the cost of what follows from those.
//
// A maintained table keeps its ReadLog, in which each `match` is a read of a table of atoms. An
// added atom grows some of those, and leaves behind every table that has read them, directly or
// not. Such a table is brought up to date when it is next called, by the same semi-naive evaluation
// that filled it. That is sound only for a monotone function.
//
// The logs cost time and memory, and a join that is logged is not planned. So a function is
// maintained only once a change has dropped its tables. Logs point into one another's tables, so
// when one cannot be kept, all go.
#pragma once

#include "library/tabling/match_tables.h"
#include "runtime/program/runtime.h"

namespace mj {

class Maintenance {
 public:
  explicit Maintenance(Runtime& runtime) : runtime_(runtime) {}

  // The function has no tables.
  void Add(Tables& tables);
  // Tables that are behind are emptied, and those being evaluated will start again.
  void Stop();
  bool IsEvaluating() const;

  // Takes in the atoms that have been added. It stops if there has been another change.
  void CatchUp(Machine& m);
  // For a maintained body. Null, with Machine::args as they were, if it had to stop.
  AnswerTable* AtomsMatching(Machine& m, Term space_name, std::span<const Term> columns);
  // It stops if there are too many.
  void CountRead();

  void Trace(Marker& marker) const;

 private:
  bool CostsTooMuch() const;

  Runtime& runtime_;
  std::vector<Tables*> functions_;
  absl::node_hash_map<Term, MatchTables> by_space_;  // By the name that was read.
  size_t reads_ = 0;
  size_t updates_ = 0;  // Times that it has taken in atoms.
};

}  // namespace mj
