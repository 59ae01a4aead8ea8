// The atoms of one space that match each of some patterns, as tables that grow with the space.
#pragma once

#include <deque>

#include "library/tabling/answer_table.h"
#include "runtime/spaces/space.h"

namespace mj {

class MatchTables {
 public:
  // Is reading it no more than unifying with its rows?
  static bool Suits(const Machine& m, const Space* space);

  MatchTables(SharedState& shared, const Space& space);

  size_t size() const { return size_; }  // Tables and their atoms.
  AnswerTable& TableFor(Machine& m, Space& space, Term pattern);

  bool IsCurrent(const Machine& m, const Space* space) const;
  // Gives the tables the atoms that have been added, and appends those that grow to `grown`.
  // Returns false if the space has changed in another way.
  bool CatchUp(Machine& m, const Space* space, std::vector<AnswerTable*>& grown);

  void Trace(Marker& marker) const;

 private:
  uint64_t serial_;
  uint64_t clock_;
  size_t size_ = 0;
  Table& patterns_;                 // So an atom finds those that it matches by an index.
  std::deque<AnswerTable> tables_;  // For each of those rows.
  absl::flat_hash_map<Term, AnswerTable*> by_key_;
};

}  // namespace mj
