#include "terms.h"

#include "values.h"

namespace plugin::prolog {
namespace {

// A copy that has gone this far may be of a cyclic term.
constexpr size_t kSuspiciousSize = size_t{1} << 20;

atom_t PartialAtom() {
  static const atom_t kAtom = PL_new_atom("partial");
  return kAtom;
}

// Zero for the name of a lambda, which its spelling would not find again.
atom_t AtomOf(Visit& visit, mj_term symbol) {
  std::unordered_map<mj_term, atom_t>& atoms = visit.session->atoms;
  if (const auto found = atoms.find(symbol); found != atoms.end()) return found->second;
  size_t size = 0;
  const char* text = mj->text(visit.machine, symbol, &size);
  const std::string name(text, size);
  if (Symbol(visit.machine, name) != symbol) return 0;
  return atoms[symbol] = PL_new_atom_mbchars(REP_UTF8, size, name.c_str());
}

mj_term SymbolOf(Visit& visit, atom_t atom) {
  std::unordered_map<atom_t, mj_term>& symbols = visit.session->symbols;
  if (const auto found = symbols.find(atom); found != symbols.end()) return found->second;
  const term_t name = PL_new_term_ref();
  Check(name != 0 && PL_put_atom(name, atom));
  const mj_term symbol = Symbol(visit.machine, TextOf(name, CVT_ATOM | CVT_WRITE));
  PL_register_atom(atom);
  return symbols[atom] = symbol;
}

class Copier {
 public:
  Copier(Visit& visit, Variables& variables) : visit_(visit), variables_(variables) {}

  void Copy(mj_term root, term_t into) {
    Place(root, into);
    if (depth_ == 0) return;
    const term_t part = PL_new_term_ref();
    for (size_t size = 0; depth_ > 0; ++size) {
      if (size == kSuspiciousSize) RefuseIfCyclic(root);
      Level& level = levels_[depth_ - 1];
      mj_term element = 0;
      if (mj->get_cons(level.rest, &element, &level.rest)) {
        Check(level.is_list ? PL_unify_list(level.term, part, level.term)
                            : PL_get_arg(++level.filled, level.term, part));
        Place(element, part);
      } else {
        --depth_;
        if (level.is_list) Place(level.rest, level.term);
      }
    }
  }

 private:
  struct Level {
    term_t term;
    mj_term rest;
    bool is_list;
    size_t filled;
  };

  void RefuseIfCyclic(mj_term term) const {
    const uint64_t key = mj->keep(visit_.machine, term);
    Must(key != 0);
    mj->forget(visit_.machine, key);
  }

  void Descend(term_t term, mj_term parts, bool is_list) {
    if (depth_ == levels_.size()) levels_.push_back({PL_new_term_ref()});
    Level& level = levels_[depth_++];
    Check(level.term != 0 && PL_put_term(level.term, term));
    level = {level.term, parts, is_list, 0};
  }

  void PlaceCompound(atom_t name, mj_term arguments, term_t into) {
    const size_t arity = mj->elements(arguments, nullptr, 0);
    if (arity == 0) return Check(PL_unify_atom(into, name));
    Check(PL_unify_functor(into, PL_new_functor(name, arity)));
    Descend(into, arguments, /*is_list=*/false);
  }

  void PlaceList(mj_term list, mj_term head, term_t into) {
    mj_term parts[2];
    mj_term name = 0;
    mj_term arguments = 0;
    if (head == visit_.session->predicate_symbol && mj->elements(list, parts, 2) == 2 &&
        mj->kind(parts[1]) == MJ_EXPRESSION && mj->get_cons(parts[1], &name, &arguments) &&
        mj->kind(name) == MJ_SYMBOL && AtomOf(visit_, name) != 0) {
      return PlaceCompound(AtomOf(visit_, name), arguments, into);
    }
    Descend(into, list, /*is_list=*/true);
  }

  void PlaceInteger(mj_term term, term_t into) const {
    mj_engine* e = visit_.machine;
    // What it raises for a big one is dropped.
    if (int64_t value = 0; mj->get_integer(e, term, 0, &value))
      return Check(PL_unify_int64(into, value));
    const term_t big = PL_new_term_ref();
    Check(PL_chars_to_term(mj->digits(e, term, 10, nullptr), big) && PL_unify(into, big));
  }

  void Place(mj_term term, term_t into) {
    mj_engine* e = visit_.machine;
    mj_term head = 0;
    mj_term rest = 0;
    if (mj->get_cons(term, &head, &rest)) return PlaceList(term, head, into);
    switch (mj->kind(term)) {
      case MJ_SYMBOL: {
        const atom_t atom = AtomOf(visit_, term);
        return atom != 0 ? Check(PL_unify_atom(into, atom)) : PutHandle(visit_, term, into);
      }
      case MJ_VARIABLE: {
        const auto [found, added] = variables_.try_emplace(mj->variable_id(term));
        if (!added) return Check(PL_unify(into, found->second));
        found->second = PL_copy_term_ref(into);
        return Check(found->second != 0);
      }
      case MJ_INTEGER:
        return PlaceInteger(term, into);
      case MJ_FLOAT: {
        double value = 0;
        Must(mj->get_real(e, term, 0, &value));
        return Check(PL_unify_float(into, value));
      }
      case MJ_STRING: {
        size_t size = 0;
        const char* text = mj->text(e, term, &size);
        return PutText(into, PL_STRING, {text, size});
      }
      case MJ_EXPRESSION:
        return Check(PL_unify_nil(into));
      case MJ_HANDLE:
        return PutHandle(visit_, term, into);
      case MJ_OTHER:
        if (!mj->get_closure(term, &head, &rest)) {
          throw Failure{"representation_error", "cannot pass " + Shown(e, term) + " to Prolog"};
        }
        return PlaceCompound(PartialAtom(), Expression(e, {head, rest}), into);
    }
  }

  Visit& visit_;
  Variables& variables_;
  std::vector<Level> levels_;  // Those past `depth_` keep their references for reuse.
  size_t depth_ = 0;
};

template <class Found>
void ForEachVariable(mj_engine* e, mj_term root, Found found) {
  if (mj->variable_id(root) != 0) return found(root);
  if (mj->is_ground(e, root)) return;
  for (std::vector<mj_term> pending{root}; !pending.empty();) {
    const mj_term term = pending.back();
    pending.pop_back();
    mj_term first = 0;
    mj_term rest = 0;
    if (mj->get_cons(term, &first, &rest) || mj->get_closure(term, &first, &rest)) {
      pending.insert(pending.end(), {rest, first});
    } else if (mj->variable_id(term) != 0) {
      found(term);
    }
  }
}

}  // namespace

std::string TextOf(term_t term, unsigned kinds) {
  buf_mark_t mark = 0;
  PL_mark_string_buffers(&mark);
  size_t size = 0;
  char* bytes = nullptr;
  const bool is_text = PL_get_nchars(term, &size, &bytes, kinds | REP_UTF8);
  std::string text = is_text ? std::string(bytes, size) : "";
  PL_release_string_buffers_from_mark(mark);
  if (!is_text) throw Failure{"type_error", "needs text from Prolog, and has another term"};
  return text;
}

void PutText(term_t into, int kind, std::string_view text) {
  Check(PL_unify_chars(into, kind | REP_UTF8, text.size(), text.empty() ? "" : text.data()));
}

void ToProlog(Visit& visit, mj_term term, term_t into, Variables& variables) {
  Copier(visit, variables).Copy(term, into);
}

struct FromProlog::Level {
  term_t term;  // A compound, or what is left of a list.
  atom_t name;  // Zero for a list.
  size_t arity;
  size_t first_part;
  bool has_tail;  // The list's last part is its tail.
};

mj_term FromProlog::Variable(term_t term, mj_term unless_known) {
  if (PL_is_attvar(term)) {
    throw Failure{"representation_error",
                  "leaves a Prolog constraint on an unbound variable, which MeTTa cannot keep"};
  }
  if (const auto found = variables_.find(term); found != variables_.end()) return found->second;
  const term_t own = PL_copy_term_ref(term);
  Check(own != 0);
  return variables_[own] = unless_known;
}

mj_term FromProlog::Leaf(term_t term) {
  mj_engine* e = visit_.machine;
  switch (PL_term_type(term)) {
    case PL_VARIABLE:
      return plainly_ && PL_is_attvar(term) ? mj->variable(e) : Variable(term, mj->variable(e));
    case PL_ATOM: {
      atom_t atom = 0;
      Check(PL_get_atom(term, &atom));
      return SymbolOf(visit_, atom);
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
    case PL_STRING: {
      const std::string text = TextOf(term);
      return mj->string(e, text.data(), text.size());
    }
    case PL_NIL:
      return mj->expression(e, nullptr, 0);
    case PL_LIST_PAIR:
      return MJ_NO_ANSWER;
    case PL_TERM:
      return plainly_ || !IsValue(visit_, term) ? MJ_NO_ANSWER : GetHandle(visit_, term);
    default:
      return GetHandle(visit_, term);
  }
}

mj_term FromProlog::Build(const Level& level, std::span<const mj_term> parts) {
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
  const mj_term call = mj->cons(e, SymbolOf(visit_, level.name), list);
  if (plainly_) return call;
  const mj_term wrapped[] = {visit_.session->predicate_symbol, call};
  return mj->expression(e, wrapped, 2);
}

mj_term FromProlog::operator()(term_t term) {
  if (const mj_term leaf = Leaf(term); leaf != MJ_NO_ANSWER) return leaf;
  if (!PL_is_acyclic(term)) throw Failure{"representation_error", "has a cyclic term from Prolog"};
  std::vector<Level> levels;  // Those past `depth` keep their references for reuse.
  std::vector<mj_term> parts;
  size_t depth = 0;
  const auto descend = [&](term_t whole) {
    if (depth == levels.size()) levels.push_back({PL_new_term_ref()});
    Level& level = levels[depth++];
    level = {.term = level.term, .first_part = parts.size()};
    Check(level.term != 0 && PL_put_term(level.term, whole));
    if (!PL_is_pair(whole)) Check(PL_get_compound_name_arity(whole, &level.name, &level.arity));
  };
  const term_t part = PL_new_term_ref();
  const auto take_part = [&](Level& level) -> bool {
    const size_t taken = parts.size() - level.first_part;
    if (level.name != 0) return taken < level.arity && PL_get_arg(taken + 1, level.term, part);
    if (level.has_tail) return false;
    if (PL_get_list(level.term, part, level.term)) return true;
    level.has_tail = !PL_get_nil(level.term);
    return level.has_tail && PL_put_term(part, level.term);
  };
  for (descend(term); depth > 0;) {
    Level& level = levels[depth - 1];
    if (!take_part(level)) {
      const mj_term built = Build(level, std::span(parts).subspan(level.first_part));
      parts.resize(level.first_part);
      parts.push_back(built);
      --depth;
    } else if (const mj_term leaf = Leaf(part); leaf != MJ_NO_ANSWER) {
      parts.push_back(leaf);
    } else {
      descend(part);
    }
  }
  return parts[0];
}

bool FromProlog::Bind(std::span<const mj_term> terms, const Variables& variables) {
  if (variables.empty()) return true;
  mj_engine* e = visit_.machine;
  std::map<uint64_t, mj_term> originals;
  for (const mj_term term : terms) {
    ForEachVariable(e, term, [&](mj_term one) { originals[mj->variable_id(one)] = one; });
  }
  // Those that are still unbound come first, so that the others' values can mention them.
  for (const auto& [id, original] : originals) {
    if (PL_is_variable(variables.at(id))) Variable(variables.at(id), original);
  }
  mj_term before = mj->expression(e, nullptr, 0);
  mj_term after = before;
  for (const auto& [id, original] : originals) {
    before = mj->cons(e, original, before);
    after = mj->cons(e, (*this)(variables.at(id)), after);
  }
  return mj->unify(e, before, after);
}

}  // namespace plugin::prolog
