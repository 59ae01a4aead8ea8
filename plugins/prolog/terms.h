// Terms, converted between MeTTa and Prolog.
//
//   MeTTa                        Prolog
//   symbol, number, string       atom, number, string
//   (a b), (cons a $rest)        [a, b], [a|Rest]
//   (Predicate (f a b))          f(a, b)
//   a partial application        partial(F, Arguments)
//   a handle, a lambda           a blob
//   a PrologValue                a blob, a rational, a dict, or a term that a hook knows
//
// Neither direction recurses, since a heap or a list can be as deep as it is large. Both stop at
// the parts that have crossed before; see twins.h.
#pragma once

#include <array>
#include <memory_resource>
#include <span>

#include "lanes.h"

namespace plugin::prolog {

// The variables of a call's arguments.
struct Variables {
  struct Pair {
    mj_term metta;
    term_t prolog;
  };

  std::map<uint64_t, Pair> by_id;
  uint64_t collections = 0;     // The MeTTa variables have moved if the young count is another.
  bool may_use_twins = false;   // No open query has the variables of the lane's twins.
  bool has_used_twins = false;  // So this one has them now.
};

// Overwrites the reference `into`.
void ToProlog(Visit& visit, mj_term term, term_t into, Variables& variables);
inline void ToProlog(Visit& visit, mj_term term, term_t into) {
  Variables variables;
  ToProlog(visit, term, into, variables);
}

// A large term without variables comes out stored, so that it can have a twin when it goes back.
class FromProlog {
 public:
  // With `plainly`, f(a) becomes (f a), which is how the engine writes an error's formal term.
  explicit FromProlog(Visit& visit, bool plainly = false) : visit_(visit), plainly_(plainly) {
    visit.DropOutdated();
  }

  mj_term operator()(term_t term) { return Convert(term).term; }
  // The same for an answer, whose variables go on waiting for the `#` relations that they carry.
  // MJ_NO_ANSWER if those cannot hold.
  mj_term WithRelations(term_t term);
  // Binds the variables of the terms as Prolog has bound theirs. False if one does not unify.
  bool Bind(std::span<const mj_term> terms, Variables& variables);

 private:
  struct Part {
    mj_term term = MJ_NO_ANSWER;
    bool is_ground = true;
    size_t steps = 1;  // What converting it again would take.
  };
  struct Converted {
    term_t original;
    Part part;
  };
  struct Level;
  struct Older {
    bool operator()(term_t a, term_t b) const { return PL_compare(a, b) < 0; }
  };

  Part Convert(term_t term);
  // Its term is MJ_NO_ANSWER if the parts have to be converted first.
  Part Leaf(term_t term);
  mj_term Atomic(term_t term, int type);
  Part Original(term_t term);
  bool TakePart(Level& level, size_t taken, term_t part);
  Part Finish(const Level& level, std::span<const mj_term> parts);
  mj_term Join(const Level& level, std::span<const mj_term> parts);
  mj_term Variable(term_t term, mj_term unless_known);
  void NoteRelations(term_t variable);
  bool ResumeRelations();

  Visit& visit_;
  bool plainly_;
  std::map<term_t, mj_term, Older> variables_;
  const Variables* bound_ = nullptr;  // Those that Bind() is binding.
  std::vector<term_t> relations_;
  // The large parts by their address, since a term may hold one many times.
  std::unordered_map<PL_atomic_t, Converted> converted_;
};

// For the stacks of a conversion. Most terms are small, and then need no call of malloc().
class LocalMemory : public std::pmr::monotonic_buffer_resource {
 public:
  LocalMemory() : monotonic_buffer_resource(&buffer_, sizeof buffer_) {}

 private:
  std::array<std::byte, 4096> buffer_;
};

inline atom_t PartialAtom() {
  static const atom_t kAtom = PL_new_atom("partial");
  return kAtom;
}

}  // namespace plugin::prolog
