#include <algorithm>
#include <unordered_set>

#include "terms.h"
#include "values.h"

namespace plugin::prolog {
namespace {

// A walk that has gone this far may be of a term with cycles, or with many paths to one part.
constexpr size_t kSuspiciousSteps = size_t{1} << 14;

template <class Found>
void ForEachVariable(mj_engine* e, mj_term root, Found found) {
  if (mj->variable_id(root) != 0) return found(root);
  if (mj->is_ground(e, root)) return;
  std::unordered_set<mj_term> seen;
  std::vector<mj_term> pending{root};
  for (size_t steps = 0; !pending.empty(); ++steps) {
    const mj_term term = pending.back();
    pending.pop_back();
    if (mj->age(e, term) == MJ_STORED) continue;
    if (steps > kSuspiciousSteps && !seen.insert(term).second) continue;
    mj_term first = 0;
    mj_term rest = 0;
    if (mj->get_cons(term, &first, &rest) || mj->get_closure(term, &first, &rest)) {
      pending.insert(pending.end(), {rest, first});
    } else if (mj->variable_id(term) != 0) {
      found(term);
    }
  }
}

mj_term Stored(mj_engine* e, mj_term ground) {
  const uint64_t key = mj->keep(e, ground);
  Must(key != 0);
  const mj_term stored = mj->recall(e, key);
  mj->forget(e, key);
  return stored;
}

}  // namespace

// A list or a compound whose parts are being converted.
struct FromProlog::Level {
  term_t whole;
  term_t rest;  // What is left of a list.
  atom_t name;  // Zero for a list.
  size_t arity;
  size_t first_part;
  bool has_tail;  // The list's last part is its tail.
  Part so_far;
};

// The attribute that callbacks.pl puts on a variable is the only kind that can cross.
void FromProlog::NoteRelations(term_t variable) {
  static const atom_t kModule = PL_new_atom("metta");
  const term_t packed = PL_new_term_refs(3);
  const term_t attributes = packed + 1;
  const term_t argument = packed + 2;
  Check(packed != 0 && PL_get_attr(variable, attributes));
  atom_t module = 0;
  if (!PL_get_arg(1, attributes, argument) || !PL_get_atom(argument, &module) ||
      module != kModule || !PL_get_arg(2, attributes, packed) ||
      !PL_get_arg(3, attributes, argument) || !PL_get_nil(argument)) {
    throw Failure{"representation_error",
                  "leaves a Prolog constraint on an unbound variable, which MeTTa cannot keep"};
  }
  const auto is_same = [packed](term_t known) { return PL_same_compound(known, packed); };
  if (std::ranges::none_of(relations_, is_same)) relations_.push_back(packed);
}

bool FromProlog::ResumeRelations() {
  // Converting some may find more.
  for (size_t next = 0; next < relations_.size();) {
    if (!mj->resume_relations(visit_.machine, (*this)(relations_[next++]))) return false;
  }
  return true;
}

mj_term FromProlog::WithRelations(term_t term) {
  const mj_term converted = (*this)(term);
  return ResumeRelations() ? converted : MJ_NO_ANSWER;
}

mj_term FromProlog::Variable(term_t term, mj_term unless_known) {
  if (const auto found = variables_.find(term); found != variables_.end()) return found->second;
  if (!plainly_ && PL_is_attvar(term)) NoteRelations(term);
  const term_t own = PL_copy_term_ref(term);
  Check(own != 0);
  return variables_[own] = unless_known;
}

mj_term FromProlog::Atomic(term_t term, int type) {
  mj_engine* e = visit_.machine;
  switch (type) {
    case PL_ATOM: {
      atom_t atom = 0;
      Check(PL_get_atom(term, &atom));
      return visit_.session->names.SymbolOf(e, atom);
    }
    case PL_INTEGER: {
      if (int64_t value = 0; PL_get_int64(term, &value)) return mj->integer(e, value);
      const std::string digits = TextOf(term);
      return Must(mj->big_integer(e, digits.data(), digits.size(), 10));
    }
    case PL_FLOAT: {
      double value = 0;
      Check(PL_get_float(term, &value));
      return mj->real(e, value);
    }
    case PL_NIL:
      return mj->expression(e, nullptr, 0);
    default:
      return GetHandle(visit_, term);
  }
}

// A twin's variables are bound in MeTTa as in Prolog only if Bind() sees to them.
FromProlog::Part FromProlog::Original(term_t term) {
  const Twin* twin = plainly_ ? nullptr : visit_.lane->twins.At(term);
  if (twin == nullptr) return {};
  const auto is_bound_here = [this](const Twin::Variable& variable) {
    return bound_ != nullptr && bound_->has_used_twins && bound_->by_id.contains(variable.id);
  };
  if (!std::ranges::all_of(twin->variables, is_bound_here)) return {};
  return {.term = twin->original, .is_ground = twin->variables.empty()};
}

FromProlog::Part FromProlog::Leaf(term_t term) {
  mj_engine* e = visit_.machine;
  const int type = PL_term_type(term);
  if (type == PL_VARIABLE) return {.term = Variable(term, mj->variable(e)), .is_ground = false};
  if (type == PL_STRING) {
    const std::string text = TextOf(term);
    return {.term = mj->string(e, text.data(), text.size()),
            .steps = 1 + text.size() / Twins::kBytesPerStep};
  }
  if (type != PL_LIST_PAIR && type != PL_TERM && type != PL_DICT) return {Atomic(term, type)};
  if (const Part original = Original(term); original.term != MJ_NO_ANSWER) return original;
  // Prolog's collector may have given the address to another term since.
  if (const auto found = converted_.find(_PL_get_atomic(term));
      found != converted_.end() && PL_same_compound(found->second.original, term)) {
    return found->second.part;
  }
  const bool crosses_whole =
      type == PL_DICT || (type == PL_TERM && !plainly_ && IsValue(visit_, term));
  return crosses_whole ? Part{GetHandle(visit_, term)} : Part{};
}

bool FromProlog::TakePart(Level& level, size_t taken, term_t part) {
  if (level.name != 0) return taken < level.arity && PL_get_arg(taken + 1, level.whole, part);
  if (level.has_tail) return false;
  if (Original(level.rest).term == MJ_NO_ANSWER && PL_get_list(level.rest, part, level.rest))
    return true;
  level.has_tail = !PL_get_nil(level.rest);
  return level.has_tail && PL_put_term(part, level.rest);
}

mj_term FromProlog::Join(const Level& level, std::span<const mj_term> parts) {
  mj_engine* e = visit_.machine;
  if (level.has_tail) {
    mj_term list = parts.back();
    for (size_t i = parts.size() - 1; i-- > 0;) list = mj->cons(e, parts[i], list);
    return Must(list);
  }
  const mj_term list = mj->expression(e, parts.data(), parts.size());
  if (level.name == 0) return list;
  if (level.name == PartialAtom() && parts.size() == 2 && mj->kind(parts[0]) == MJ_SYMBOL &&
      mj->kind(parts[1]) == MJ_EXPRESSION) {
    const std::vector<mj_term> arguments = Elements(parts[1]);
    return Must(mj->closure(e, parts[0], arguments.data(), arguments.size()));
  }
  const mj_term call = mj->cons(e, visit_.session->names.SymbolOf(e, level.name), list);
  if (plainly_) return call;
  const mj_term wrapped[] = {visit_.session->predicate_symbol, call};
  return mj->expression(e, wrapped, 2);
}

FromProlog::Part FromProlog::Finish(const Level& level, std::span<const mj_term> parts) {
  Part whole = level.so_far;
  whole.term = Join(level, parts);
  if (whole.steps < Twins::kLeastSteps) return whole;
  if (whole.is_ground) whole.term = Stored(visit_.machine, whole.term);
  whole.steps = 1;
  const term_t original = PL_copy_term_ref(level.whole);
  Check(original != 0);
  converted_[_PL_get_atomic(original)] = {original, whole};
  return whole;
}

FromProlog::Part FromProlog::Convert(term_t term) {
  Part done = Leaf(term);
  if (done.term != MJ_NO_ANSWER) return done;
  LocalMemory memory;
  std::pmr::vector<Level> levels(&memory);  // Those past `depth` keep their references for reuse.
  std::pmr::vector<mj_term> parts(&memory);
  size_t depth = 0;
  const auto descend = [&](term_t whole) {
    if (depth == levels.size()) levels.push_back({PL_new_term_refs(2)});
    Level& level = levels[depth++];
    level = {.whole = level.whole, .rest = level.whole + 1, .first_part = parts.size()};
    Check(level.whole != 0 && PL_put_term(level.whole, whole) && PL_put_term(level.rest, whole));
    if (!PL_is_pair(whole)) Check(PL_get_compound_name_arity(whole, &level.name, &level.arity));
  };
  const term_t part = PL_new_term_ref();
  Check(part != 0);
  descend(term);
  for (size_t steps = 0;; ++steps) {
    if (steps == kSuspiciousSteps && !PL_is_acyclic(term)) {
      throw Failure{"representation_error", "has a cyclic term from Prolog"};
    }
    Level& level = levels[depth - 1];
    if (TakePart(level, parts.size() - level.first_part, part)) {
      done = Leaf(part);
    } else {
      done = Finish(level, std::span(parts).subspan(level.first_part));
      parts.resize(level.first_part);
      if (--depth == 0) return done;
    }
    if (done.term == MJ_NO_ANSWER) {
      descend(part);
      continue;
    }
    parts.push_back(done.term);
    Part& so_far = levels[depth - 1].so_far;
    so_far.is_ground &= done.is_ground;
    so_far.steps += done.steps;
  }
}

bool FromProlog::Bind(std::span<const mj_term> terms, Variables& variables) {
  if (variables.by_id.empty()) return true;
  mj_engine* e = visit_.machine;
  bound_ = &variables;
  if (const uint64_t now = mj->collections(e, MJ_YOUNG); variables.collections != now) {
    variables.collections = now;
    for (const mj_term term : terms) {
      ForEachVariable(e, term,
                      [&](mj_term one) { variables.by_id.at(mj->variable_id(one)).metta = one; });
    }
  }
  // Those that are still unbound come first, so that the others' values can mention them. One with
  // relations gets a new variable, so that a failure below leaves none on the caller's.
  for (const auto& [id, one] : variables.by_id) {
    if (PL_is_variable(one.prolog) && !PL_is_attvar(one.prolog)) Variable(one.prolog, one.metta);
  }
  mj_term before = mj->expression(e, nullptr, 0);
  mj_term after = before;
  for (const auto& [id, one] : variables.by_id) {
    before = mj->cons(e, one.metta, before);
    after = mj->cons(e, (*this)(one.prolog), after);
  }
  return ResumeRelations() && mj->unify(e, before, after);
}

}  // namespace plugin::prolog
