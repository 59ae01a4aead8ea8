// Calls to a function of very many equations, such as a table of facts or a hand-made cache.
//
// Lowering all of them would be slow to do, slow to run, and undone by each new equation. Instead
// a hash of the arguments picks the few equations that could match, and those become a function
// of their own. Order, `cut` and changes under a running call all follow from that.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "frontend/translate/rules.h"
#include "runtime/program/dispatch.h"
#include "runtime/program/program.h"

namespace mj {

class Partition final : public Managed {
 public:
  static bool Suits(const Function& function) {
    constexpr size_t kLeastEquations = 48;
    return function.equations.size() >= kLeastEquations && !function.indivisible;
  }
  Partition(Function& function, const Rules& rules) : function_(function), rules_(rules) {}

  // The function for the arguments in Machine::args.
  Function& Select(Machine& m);

  void Trace(Marker& marker) const override;
  size_t Bytes() const override { return sizeof(Partition) + function_.equations.size() * 64; }

 private:
  // An equation is known by its `born`, so a removal disturbs only the groups that had it.
  using Births = absl::InlinedVector<uint64_t, 2>;
  struct Group {
    Births equations;  // Some may have been removed.
    Function* function = nullptr;
    uint64_t revision = 0;  // At which `function` was last found to be right.
  };
  // A way to make a key: from the whole of some arguments, or from the top of one.
  struct Way {
    uint32_t first;
    uint32_t count;
    bool whole;
    absl::flat_hash_map<uint64_t, Group> groups;
    Group unkeyed;           // Equations that any key might match.
    uint64_t unindexed = 0;  // The earliest `born` that the groups do not cover.
  };
  static constexpr uint64_t kNoKey = 0;

  void CatchUp(Machine& m);
  void Rank(Machine& m);
  void Index(Machine& m, Way& way);
  uint64_t KeyOfEquation(Machine& m, const Way& way, const Equation& equation);
  bool IsStructure(const Program& program, Term pattern, bool whole);
  std::span<const Equation> BornFrom(uint64_t born) const;
  Function& NewFunction(Machine& m);
  Function& FunctionFor(Machine& m, Group& group, Group& unkeyed);
  bool MayCut(Machine& m, const Equation& equation);
  Function& FunctionForAll(Machine& m);

  Function& function_;
  const Rules& rules_;
  uint64_t epoch_ = 0;
  uint64_t revision_ = 0;
  // As they were when the ways were ranked.
  uint64_t ranked_revision_ = 0;
  uint64_t restorations_ = 0;
  size_t ranked_size_ = 0;
  std::vector<Way> ways_;  // The most selective first.
  // For a call that has no key: all the equations, and the runs of them that are its parts.
  Function* all_ = nullptr;
  std::vector<Function*> runs_;
  bool may_cut_ = false;
  Assumptions assumptions_;  // That the heads of patterns are not functions, nor other names rules.
  absl::flat_hash_set<Term> assumed_;
};

// The resolver for a dispatcher whose context is a Partition.
Version* ResolvePartition(Machine& m, Dispatcher& site);

}  // namespace mj
