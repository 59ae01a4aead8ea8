#include "runtime/machine/constraints.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/machine/copy.h"
#include "runtime/machine/propagation.h"
#include "runtime/machine/unify.h"
#include "runtime/memory/store.h"
#include "runtime/terms/symbols.h"

namespace mj {
namespace {

// A waiting relation is the list (KIND A B RESULT SOLVED). SOLVED is a variable that is bound once
// the relation holds, and whose serial number gives the relation's age.
struct Waiting {
  explicit Waiting(Term list) {
    for (Term* part : {&kind, &a, &b, &result, &solved}) {
      *part = Plain(Deref(Head(list)));
      list = Tail(list);
    }
  }
  bool IsActive(int64_t since) const {
    return IsVariable(solved) && VariableSerial(solved) >= since;
  }

  Term kind, a, b, result, solved;
};

Relation KindOf(Term relation) { return static_cast<Relation>(IntValue(Head(relation))); }
Term KindTerm(Relation relation) { return Int(static_cast<int>(relation)); }

// Machine::constraints has a row while any relation may be waiting. The newest row is the age
// below which relations are set aside.
std::optional<int64_t> OldestInForce(Machine& m) {
  const Term rows = Machine::LiveRows(m.constraints);
  return rows == kNil ? std::nullopt : std::optional(IntValue(Tail(Head(rows))));
}

// A constrained variable has two cells, each with a stack of rows.
void PushRowOf(Machine& m, Term variable, Term cell, Term row) {
  Term rows = CellContent(cell);
  m.PushRow(rows, row, VariableSerial(variable));
  m.SetCell(cell, rows);
}

// The list of its latest domain, or kNone. Each row is (SERIAL . LIST).
Term WrittenDomain(Term variable, int64_t since) {
  if (!IsConstrained(variable)) return kNone;
  Term rows = CellContent(DomainsOf(variable));
  if (Machine::LiveRows(rows) == kNil) return kNone;
  const Term row = Tail(Head(rows));
  return IntValue(Head(row)) >= since ? Tail(row) : kNone;
}

// Calls `visit` on the relations of a constrained variable until it returns false.
template <class Visit>
bool AllRelationsOf(Term variable, Visit visit) {
  Term rows = CellContent(RelationsOf(variable));
  for (Machine::LiveRows(rows); rows != kNil; rows = Tail(rows)) {
    if (!visit(Tail(Head(rows)))) return false;
  }
  return true;
}

}  // namespace

Propagation::Propagation(Machine& machine, uint64_t height)
    : m(machine), height_(height), since_(OldestInForce(m).value_or(0)) {}

Term Propagation::Constrained(Term variable) {
  if (!OldestInForce(m)) m.PushRow(m.constraints, Int(0));
  m.trail_capacity = 0;
  if (IsConstrained(variable)) return variable;
  const std::array cells{m.NewCell(kNil), m.NewCell(kNil)};
  Term* at = m.Allocate(4);
  at[0] = Tagged(at, tag::kVariable);
  at[1] = Term{Bits(Words(variable)[1]) | kConstrainedBit};
  std::ranges::copy(cells, at + 2);
  m.Bind(variable, at[0]);
  return at[0];
}

void Propagation::AddWaiter(Term part, Term relation) {
  ForEachVariable(part, [&](Term variable) {
    variable = Constrained(variable);
    PushRowOf(m, variable, RelationsOf(variable), relation);
  });
}

Domain Propagation::DomainOf(Term part) const {
  part = Plain(Deref(part));
  if (!IsVariable(part)) return Domain::Only(part);
  const Term written = WrittenDomain(part, since_);
  return written != kNone ? Domain::Read(written) : Domain::All();
}

bool Propagation::Narrow(Term part, const Domain& to) {
  part = Plain(Deref(part));
  if (!IsVariable(part) && !IsInteger(part)) return false;
  const Domain before = DomainOf(part);
  const Domain after = before.Intersection(to);
  if (after.empty() || !IsVariable(part)) return !after.empty();
  if (after == before && WrittenDomain(part, since_) != kNone) return true;
  if (after.is_finite() && after.low() == after.high()) {
    m.Bind(part, Int(static_cast<int64_t>(after.low())));
    return true;
  }
  part = Constrained(part);
  PushRowOf(m, part, DomainsOf(part), m.Cons(m.serial, after.Write(m)));
  // Relations such as x < y < x move a bound by one at a time, perhaps for ever. They still wait,
  // so leaving off loses no check.
  constexpr size_t kUncounted = 10'000;
  const uint32_t most = after.is_finite() ? 1000 : 8;
  if ((after.is_finite() && narrowed_.size() < kUncounted) || ++narrowings_[part] <= most) {
    narrowed_.push_back(part);
  }
  return true;
}

bool Propagation::Post(Relation relation, Term a, Term b, Term result) {
  const Progress progress = Step(*this, relation, a, b, result, kNone);
  if (progress != Progress::kWaits) return progress == Progress::kHolds;
  const Term waiting = m.List({KindTerm(relation), a, b, result, m.NewVariable()});
  for (const Term part : {a, b, result}) AddWaiter(part, waiting);
  return true;
}

bool Propagation::Wake(Term variable, bool is_bound) {
  return AllRelationsOf(variable, [&](Term relation) {
    // The rest have nothing to learn from a domain.
    if (!is_bound && KindOf(relation) > Relation::kAtMostZero) return true;
    const Waiting one(relation);
    if (!one.IsActive(since_)) return true;
    const Term changed = is_bound ? Plain(Deref(variable)) : kNone;
    const Progress progress = Step(*this, KindOf(relation), one.a, one.b, one.result, changed);
    if (progress == Progress::kHolds) m.Bind(one.solved, kTrue);
    if (progress == Progress::kWaits && is_bound) AddWaiter(variable, relation);
    return progress != Progress::kFails;
  });
}

// To a value, or to another variable.
bool Propagation::WakeBound(Term variable) {
  const Term domain = WrittenDomain(variable, since_);
  return (domain == kNone || Narrow(variable, Domain::Read(domain))) &&
         Wake(variable, /*is_bound=*/true);
}

// What a relation binds joins the end of the trail, which is therefore one of the two work lists.
bool Propagation::Run() {
  for (size_t next = 0;;) {
    if (height_ < m.trail_height) {
      const Term bound = m.trail[height_++];
      if (IsConstrained(bound) && !WakeBound(bound)) return false;
    } else if (next < narrowed_.size()) {
      const Term variable = narrowed_[next++];
      if (Deref(variable) == variable && !Wake(variable, /*is_bound=*/false)) return false;
    } else {
      return true;
    }
  }
}

bool Constrain(Machine& m, Relation relation, Term a, Term b, Term result) {
  Propagation round(m, m.trail_height);
  return round.Post(relation, a, b, result) && round.Run();
}

bool TryConstrain(Machine& m, Relation relation, Term a, Term b) {
  const uint64_t height = m.trail_height;
  const bool holds = Constrain(m, relation, a, b);
  if (!holds) m.Undo(height);
  return holds;
}

Domain DomainOf(Machine& m, Term part) { return Propagation(m, m.trail_height).DomainOf(part); }

Term WaitingRelations(Machine& m, Term term, int64_t since) {
  const std::optional<int64_t> oldest = OldestInForce(m);
  if (!oldest) return kNil;
  since = std::max(since, *oldest);
  VariableNumbers reached;
  const auto reach = [&](Term t) { ForEachVariable(t, [&](Term one) { reached.NumberOf(one); }); };
  reach(term);
  // A recursion that repeats a relation must not seem to have a new answer.
  const auto hash = [&m](Term t) { return HashTerm(m, t, HashBy::kIdentity); };
  const auto same = [&m](Term a, Term b) { return Identical(m, a, b); };
  absl::flat_hash_set<Term, decltype(hash), decltype(same)> distinct(0, hash, same);
  absl::flat_hash_set<Term> seen;
  Terms relations;
  for (uint32_t i = 0; i < reached.size(); ++i) {
    if (!IsConstrained(reached[i])) continue;
    if (const Term domain = WrittenDomain(reached[i], since); domain != kNone) {
      relations.push_back(m.List({KindTerm(Relation::kIn), reached[i], domain, Int(0)}));
    }
    AllRelationsOf(reached[i], [&](Term relation) {
      const Waiting one(relation);
      if (!one.IsActive(since) || !seen.insert(relation).second) return true;
      const Term listed = m.List({one.kind, one.a, one.b, one.result});
      if (distinct.insert(listed).second) relations.push_back(listed);
      reach(listed);
      return true;
    });
  }
  return m.List(relations);
}

bool ResumeRelations(Machine& m, Term relations) {
  Propagation round(m, m.trail_height);
  for (const Term relation : PartsOf(relations)) {
    const Terms parts = PartsOf(relation);
    if (!round.Post(KindOf(relation), Plain(parts[1]), Plain(parts[2]), Plain(parts[3])))
      return false;
  }
  return round.Run();
}

Term PackRelations(Machine& m, Term term, Term variables) {
  const Term relations =
      m.constraints == kNil ? kNil : WaitingRelations(m, m.Cons(term, variables));
  return relations == kNil ? Deref(term) : m.List({sym::kHole, term, relations});
}

Outcome UnpackRelations(Machine& m, Term packed) {
  Terms parts;
  if (!IsForm(packed, sym::kHole, 3, parts)) return Deref(packed);
  return ResumeRelations(m, parts[2]) ? Deref(parts[1]) : kFail;
}

void SetRelationsAside(Machine& m) {
  if (OldestInForce(m)) m.PushRow(m.constraints, m.serial);
}

bool PropagateSlowly(Machine& m, uint64_t height) {
  for (uint64_t i = height; m.occurs_check && i < m.trail_height; ++i) {
    const Term value = Deref(m.trail[i]);
    if (!IsVariable(value) && IsCyclic(m, value)) return false;
  }
  const bool holds = m.constraints == kNil || !OldestInForce(m) || Propagation(m, height).Run();
  m.NoteChecksChanged();
  return holds;
}

}  // namespace mj
