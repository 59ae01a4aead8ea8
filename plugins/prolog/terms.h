// Terms, copied between MeTTa and Prolog.
//
//   MeTTa                        Prolog
//   symbol, number, string       atom, number, string
//   (a b), (cons a $rest)        [a, b], [a|Rest]
//   (Predicate (f a b))          f(a, b)
//   a partial application        partial(F, Arguments)
//   a handle, a lambda           a blob
//   a PrologValue                a blob, a rational, a dict, or a term that a hook knows
//
// Neither direction recurses, since a heap or a list can be as deep as it is large.
#pragma once

#include <span>

#include "lanes.h"

namespace plugin::prolog {

// The Prolog variable of each MeTTa variable, by its id.
using Variables = std::map<uint64_t, term_t>;

// `into` is an unbound variable.
void ToProlog(Visit& visit, mj_term term, term_t into, Variables& variables);
inline void ToProlog(Visit& visit, mj_term term, term_t into) {
  Variables variables;
  ToProlog(visit, term, into, variables);
}

class FromProlog {
 public:
  // With `plainly`, f(a) becomes (f a), which is how the engine writes an error's formal term.
  explicit FromProlog(Visit& visit, bool plainly = false) : visit_(visit), plainly_(plainly) {}

  mj_term operator()(term_t term);
  // Binds the variables of the terms as Prolog has bound theirs. False if one does not unify.
  bool Bind(std::span<const mj_term> terms, const Variables& variables);

 private:
  struct Level;
  struct Older {
    bool operator()(term_t a, term_t b) const { return PL_compare(a, b) < 0; }
  };

  // MJ_NO_ANSWER for a term with parts.
  mj_term Leaf(term_t term);
  mj_term Variable(term_t term, mj_term unless_known);
  mj_term Build(const Level& level, std::span<const mj_term> parts);

  Visit& visit_;
  bool plainly_;
  std::map<term_t, mj_term, Older> variables_;
};

// Of an atom, a string or a number, in UTF-8.
std::string TextOf(term_t term, unsigned kinds = CVT_ATOMIC);
void PutText(term_t into, int kind, std::string_view text);

}  // namespace plugin::prolog
