#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "terms.h"
#include "values.h"

namespace plugin::prolog {
namespace {

// A copy that has gone this far may be of a cyclic term.
constexpr size_t kSuspiciousSteps = size_t{1} << 20;
// Each use of a twin checks all its variables.
constexpr int kMostTwinVariables = 8;

// Builds a term from its parts up. The finished parts wait on a stack, left to right, which is also
// the order in which Prolog's variables are made and so sort.
class Builder {
 public:
  Builder(Visit& visit, Variables& variables)
      : visit_(visit), e_(visit.machine), twins_(visit.lane->twins), variables_(variables) {}

  void Build(mj_term root, term_t into) {
    if (PutLeaf(root, into)) return;
    Push(root);
    for (size_t steps = 0; !levels_.empty(); ++steps) {
      if (steps == kSuspiciousSteps) RefuseIfCyclic(root);
      Advance(levels_.back());
    }
    Check(PL_put_term(into, references_[0]));
  }

 private:
  struct Part {
    size_t steps = 1;        // What building it again would take.
    uint32_t variables = 0;  // A bit for each of `met_` that it holds.
    // It stays as it is, and converting it back gives the very term. So it may be in a twin.
    bool is_lasting = true;

    void Include(const Part& other) {
      steps += other.steps;
      variables |= other.variables;
      is_lasting &= other.is_lasting;
    }
  };
  // A list or a compound whose parts are being built.
  struct Level {
    mj_term whole;
    mj_term rest;  // MJ_NO_ANSWER once a list's tail is pushed.
    atom_t name;   // Zero for a list.
    size_t first_part;
    bool is_lasting;  // None of its cells so far holds a bound variable.
  };

  atom_t AtomOf(mj_term symbol) const { return visit_.session->names.AtomOf(e_, symbol); }

  void RefuseIfCyclic(mj_term term) const {
    const uint64_t key = mj->keep(e_, term);
    Must(key != 0);
    mj->forget(e_, key);
  }

  // A variable that is in any twin has one of its own, so that all twins agree on it.
  term_t PrologVariable(mj_term variable) {
    const auto [entry, added] = variables_.by_id.try_emplace(mj->variable_id(variable));
    if (!added) return entry->second.prolog;
    const term_t own = PL_new_term_ref();
    Check(own != 0);
    entry->second = {variable, own};
    variables_.collections = mj->collections(e_, MJ_YOUNG);
    if (const Twin* twin = FindTwin(variable)) {
      _PL_put_atomic(own, twin->address);
      Check(PL_get_head(own, own));
      variables_.has_used_twins = true;
    }
    return own;
  }

  Part PartFor(mj_term variable) {
    const size_t index = std::ranges::find(met_, variable) - met_.begin();
    if (index == std::numeric_limits<uint32_t>::digits) return {.is_lasting = false};
    if (index == met_.size()) met_.push_back(variable);
    return {.variables = uint32_t{1} << index};
  }

  // False for a term that may have parts.
  bool PutLeaf(mj_term term, term_t into) {
    if (mj_term head = 0, rest = 0; mj->get_cons(term, &head, &rest)) return false;
    switch (mj->kind(term)) {
      case MJ_SYMBOL:
        if (const atom_t atom = AtomOf(term); atom != 0) {
          Check(PL_put_atom(into, atom));
        } else {
          PutHandle(visit_, term, into);
        }
        return true;
      case MJ_VARIABLE:
        Check(PL_put_term(into, PrologVariable(term)));
        return true;
      case MJ_INTEGER:
        // What it raises for a big one is dropped.
        if (int64_t value = 0; mj->get_integer(e_, term, 0, &value)) {
          Check(PL_put_int64(into, value));
        } else {
          Check(PL_chars_to_term(mj->digits(e_, term, 10, nullptr), into));
        }
        return true;
      case MJ_FLOAT: {
        double value = 0;
        Must(mj->get_real(e_, term, 0, &value));
        Check(PL_put_float(into, value));
        return true;
      }
      case MJ_STRING: {
        size_t size = 0;
        const char* text = mj->text(e_, term, &size);
        PutText(into, PL_STRING, {text, size});
        return true;
      }
      case MJ_EXPRESSION:
        Check(PL_put_nil(into));
        return true;
      case MJ_HANDLE:
      case MJ_OTHER:
        return false;
    }
  }

  // Where the next part goes.
  term_t NextReference() {
    if (parts_.size() == references_.size()) {
      references_.push_back(PL_new_term_ref());
      Check(references_.back() != 0);
    }
    return references_[parts_.size()];
  }

  bool MayHaveTwin(mj_age age) const {
    return visit_.shares_terms &&
           (age == MJ_STORED || (age != MJ_TRANSIENT && variables_.may_use_twins));
  }

  // Null also if one of its variables has been bound since.
  const Twin* FindTwin(mj_term term) {
    const mj_age age = mj->age(e_, term);
    const Twin* twin = MayHaveTwin(age) ? twins_.Of(term, age) : nullptr;
    const auto is_unbound = [](const Twin::Variable& one) {
      return mj->variable_id(one.term) == one.id;
    };
    return twin != nullptr && std::ranges::all_of(twin->variables, is_unbound) ? twin : nullptr;
  }

  bool IsLasting(mj_term cell) const { return mj->age(e_, cell) != MJ_TRANSIENT; }

  // The rest of (a Predicate (f b)) is a list, and the same term on its own is f(b).
  bool MayBeCompound(mj_term list) const {
    mj_term head = 0;
    mj_term rest = 0;
    return mj->get_cons(list, &head, &rest) && head == visit_.session->predicate_symbol;
  }

  void Push(mj_term term) {
    const term_t into = NextReference();
    if (PutLeaf(term, into)) {
      const bool is_variable = mj->variable_id(term) != 0;
      parts_.push_back(is_variable ? PartFor(term) : Part{.steps = 1 + TextSteps(term)});
    } else if (const Twin* twin = FindTwin(term)) {
      PushTwin(*twin, into);
    } else if (const auto built = built_.find(term); built != built_.end()) {
      Check(PL_put_term(into, built->second));
      parts_.push_back({.is_lasting = false});
    } else if (mj_term first = 0, rest = 0; mj->get_cons(term, &first, &rest)) {
      PushExpression(term);
    } else if (mj->get_closure(term, &first, &rest)) {
      levels_.push_back(
          {term, Expression(e_, {first, rest}), PartialAtom(), parts_.size(), IsLasting(term)});
    } else if (mj->kind(term) == MJ_HANDLE) {
      PushHandle(term, into);
    } else {
      throw Failure{"representation_error", "cannot pass " + Shown(e_, term) + " to Prolog"};
    }
  }

  void PushTwin(const Twin& twin, term_t into) {
    _PL_put_atomic(into, twin.address);
    Part& part = parts_.emplace_back();
    for (const Twin::Variable& variable : twin.variables) {
      PrologVariable(variable.term);
      part.Include(PartFor(variable.term));
    }
    part.steps = 1;
  }

  size_t TextSteps(mj_term leaf) const {
    size_t size = 0;
    if (mj->kind(leaf) == MJ_STRING) mj->text(e_, leaf, &size);
    return size / Twins::kBytesPerStep;
  }

  void PushHandle(mj_term handle, term_t into) {
    const size_t bytes = PutHandle(visit_, handle, into);
    Part& part = parts_.emplace_back();
    if (!PL_is_compound(into)) return;
    part = {.steps = 1 + bytes / Twins::kBytesPerStep, .is_lasting = PL_is_ground(into) != 0};
    AddTwin(handle, into, part);
  }

  void PushExpression(mj_term list) {
    mj_term parts[2];
    mj_term name = 0;
    mj_term arguments = 0;
    if (MayBeCompound(list) && mj->elements(list, parts, 2) == 2 &&
        mj->kind(parts[1]) == MJ_EXPRESSION && mj->get_cons(parts[1], &name, &arguments) &&
        mj->kind(name) == MJ_SYMBOL && AtomOf(name) != 0) {
      mj_term second_cell = 0;
      mj->get_cons(list, &parts[0], &second_cell);
      const bool is_lasting = IsLasting(list) && IsLasting(second_cell) && IsLasting(parts[1]);
      levels_.push_back({list, arguments, AtomOf(name), parts_.size(), is_lasting});
    } else {
      levels_.push_back({list, list, 0, parts_.size(), /*is_lasting=*/true});
    }
  }

  void Advance(Level& level) {
    const mj_term rest = level.rest;
    const bool is_list = level.name == 0;
    if (is_list && rest == MJ_NO_ANSWER) return Finish();
    const bool rest_has_twin = is_list && FindTwin(rest) != nullptr && !MayBeCompound(rest);
    if (mj_term element = 0; !rest_has_twin && mj->get_cons(rest, &element, &level.rest)) {
      if (is_list) cells_.push_back(rest);
      level.is_lasting = level.is_lasting && IsLasting(rest);
      Push(element);
    } else if (is_list) {
      level.rest = MJ_NO_ANSWER;
      Push(rest);
    } else {
      Finish();
    }
  }

  // Replaces the parts of the newest level with the whole.
  void Finish() {
    const Level level = levels_.back();
    levels_.pop_back();
    Part whole = level.name == 0 ? JoinList(level) : JoinCompound(level);
    const term_t built = references_[level.first_part];
    AddTwin(level.whole, built, whole);
    if (visit_.shares_terms && whole.steps >= Twins::kLeastSteps && !levels_.empty()) {
      const term_t copy = PL_copy_term_ref(built);
      Check(copy != 0);
      built_[level.whole] = copy;
      whole.steps = 1;
    }
    parts_.resize(level.first_part);
    parts_.push_back(whole);
  }

  Part JoinList(const Level& level) {
    Part list = parts_.back();
    list.is_lasting &= level.is_lasting;
    for (size_t i = parts_.size() - 1; i-- > level.first_part; cells_.pop_back()) {
      Check(PL_cons_list(references_[i], references_[i], references_[i + 1]));
      list.Include(parts_[i]);
      if (list.steps >= Twins::kLeastSteps && !MayBeCompound(cells_.back())) {
        AddTwin(cells_.back(), references_[i], list);
      }
    }
    return list;
  }

  Part JoinCompound(const Level& level) {
    const size_t arity = parts_.size() - level.first_part;
    if (arity > argument_room_) {
      argument_room_ = 2 * arity;
      arguments_ = PL_new_term_refs(static_cast<int>(argument_room_));
      Check(arguments_ != 0);
    }
    Part compound{.is_lasting = level.is_lasting};
    for (size_t i = 0; i < arity; ++i) {
      Check(PL_put_term(arguments_ + i, references_[level.first_part + i]));
      compound.Include(parts_[level.first_part + i]);
    }
    const term_t into = references_[level.first_part];
    Check(PL_cons_functor_v(into, PL_new_functor(level.name, arity), arguments_));
    // As written with `Predicate`, these would come back as a symbol, a list, a closure or a
    // handle.
    if (compound.is_lasting && MayBeCompound(level.whole)) {
      compound.is_lasting =
          arity != 0 && !PL_is_pair(into) && level.name != PartialAtom() && !IsValue(visit_, into);
    }
    return compound;
  }

  void AddTwin(mj_term term, term_t built, Part& part) {
    if (!part.is_lasting || part.steps < Twins::kLeastSteps) return;
    // What has no variables and is not stored is not from Prolog, and seldom crosses again.
    const mj_age age = mj->age(e_, term);
    if (!MayHaveTwin(age) || (age != MJ_STORED && part.variables == 0)) return;
    if (std::popcount(part.variables) > kMostTwinVariables || twins_.Of(term, age) != nullptr)
      return;
    Twin twin{term};
    for (uint32_t rest = part.variables; rest != 0; rest &= rest - 1) {
      const mj_term variable = met_[std::countr_zero(rest)];
      twin.variables.push_back({variable, mj->variable_id(variable)});
      if (FindTwin(variable) == nullptr) AddVariableTwin(variable);
    }
    twins_.Add(std::move(twin), age, built, std::exchange(part.steps, 1));
  }

  // It is the list [Variable], since only a compound has an address.
  void AddVariableTwin(mj_term variable) {
    const term_t box = PL_new_nil_ref();
    Check(box != 0 && PL_cons_list(box, PrologVariable(variable), box));
    twins_.Add({variable}, mj->age(e_, variable), box, 1);
    variables_.has_used_twins = true;
  }

  Visit& visit_;
  mj_engine* e_;
  Twins& twins_;
  Variables& variables_;
  LocalMemory memory_;
  std::pmr::vector<Level> levels_{&memory_};
  std::pmr::vector<Part> parts_{&memory_};
  std::pmr::vector<term_t> references_{&memory_};  // Of the parts. Those past them are reused.
  std::pmr::vector<mj_term> cells_{&memory_};      // The cell of each list element among the parts.
  std::pmr::vector<mj_term> met_{&memory_};        // The first few variables.
  term_t arguments_ = 0;
  size_t argument_room_ = 0;
  // The large parts that have no twin, since a term may hold one many times.
  std::unordered_map<mj_term, term_t> built_;
};

}  // namespace

void ToProlog(Visit& visit, mj_term term, term_t into, Variables& variables) {
  visit.DropOutdated();
  Twins& twins = visit.lane->twins;
  try {
    Builder(visit, variables).Build(term, into);
  } catch (...) {
    twins.Drop();
    throw;
  }
  twins.Preserve(visit);
}

}  // namespace plugin::prolog
