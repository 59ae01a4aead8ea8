// Calls to a function of very many equations, such as a table of facts or a hand-made cache.
//
// Lowering all of them would be slow to do, slow to run, and undone by each new equation. Instead
// a hash of the arguments picks the few equations that could match, and those become a function
// of their own. Order, `cut` and changes under a running call all follow from that.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "runtime/program/dispatch.h"
#include "runtime/program/program.h"

namespace mj {

class Partition final : public Managed {
 public:
  static bool Suits(const Function& function) {
    constexpr size_t kLeastEquations = 48;
    return function.equations.size() >= kLeastEquations && !function.indivisible;
  }
  explicit Partition(Function& function) : function_(function) {}

  // The function for the arguments in Machine::args.
  Function& Select(Machine& m);

  void Trace(Marker& marker) const override;
  size_t Bytes() const override { return sizeof(Partition) + indexed_ * 64; }

 private:
  using Numbers = absl::InlinedVector<uint32_t, 2>;
  struct Group {
    Numbers equations;
    Function* function = nullptr;
  };
  // A way to make a key: from the whole of some arguments, or from the top of one.
  struct Way {
    uint32_t first;
    uint32_t count;
    bool whole;
    absl::flat_hash_map<uint64_t, Group> groups;
    Group unkeyed;  // Equations that any key might match.
    size_t indexed = 0;
  };
  static constexpr uint64_t kNoKey = 0;

  void CatchUp(Machine& m);
  void Rank(Machine& m);
  void Index(Machine& m, Way& way);
  uint64_t KeyOfEquation(Machine& m, const Way& way, const Equation& equation);
  bool IsStructure(const Program& program, Term pattern, bool whole);
  Function& FunctionFor(Machine& m, Group& group, const Numbers& unkeyed);

  Function& function_;
  uint64_t epoch_ = 0;
  uint64_t revision_ = 0;
  size_t indexed_ = 0;
  uint64_t last_born_ = 0;  // Of the last of those equations.
  size_t ranked_at_ = 0;
  std::vector<Way> ways_;  // The most selective first.
  Function* all_ = nullptr;
  Assumptions assumptions_;  // That the heads of patterns are not functions.
  absl::flat_hash_set<Term> assumed_;
};

// The resolver for a dispatcher whose context is a Partition.
Version* ResolvePartition(Machine& m, Dispatcher& site);

}  // namespace mj
