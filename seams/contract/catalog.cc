#include "seams/contract/catalog.h"

#include "frontend/reader/reader.h"
#include "frontend/reader/shipped.h"

namespace mj {
namespace {

// The argument of (WORD ARGUMENT), or kNone.
Term Inside(Machine& m, Term t, std::string_view word) {
  const Terms parts = PartsOf(t);
  return parts.size() == 2 && WordOf(m, parts[0]) == word ? parts[1] : kNone;
}

// Is the query an instance of the shape, with a value wherever that says (in $x)?
bool Covers(Machine& m, Term shape, Term query) {
  SlotValues seen;
  for (std::vector<std::pair<Term, Term>> work{{shape, query}}; !work.empty();) {
    auto [part, value] = work.back();
    work.pop_back();
    value = Deref(value);
    if (const Term bound = Inside(m, part, "in"); IsSlot(bound)) {
      if (IsVariable(value)) return false;
      part = bound;
    }
    if (IsSlot(part)) {
      if (seen[part] != kNone && !Identical(m, seen[part], value)) return false;
      seen[part] = value;
    } else if (IsCons(part) && IsOpen(part)) {
      if (!IsCons(value)) return false;
      for (; IsCons(part) && IsCons(value); part = Tail(part), value = Deref(Tail(value))) {
        work.emplace_back(Head(part), Head(value));
      }
      if (IsCons(part)) return false;
      work.emplace_back(part, value);
    } else if (!Identical(m, part, value)) {
      return false;
    }
  }
  return true;
}

bool Misfit(Machine& m, Term atom, size_t position, Term spec, const std::string& fault) {
  Refuse(m, "metta_catalog_violation", {atom, Int(static_cast<int64_t>(position)), spec},
         absl::StrCat("&metta refuses ", Quoted(m, atom), ": argument ", position, " ", fault));
  return false;
}

}  // namespace

std::span<const Term> Catalog::Rows(std::string_view head) const {
  if (rows_.empty()) return {};
  const auto found = rows_.find(runtime_.symbols.Intern(head));
  return found != rows_.end() ? found->second : std::span<const Term>();
}

std::vector<Terms> Catalog::About(std::string_view head, Term subject) const {
  std::vector<Terms> found;
  for (const Term row : Rows(head)) {
    if (IsCons(Tail(row)) && Head(Tail(row)) == subject) found.push_back(PartsOf(row));
  }
  return found;
}

std::vector<Terms> Catalog::About(std::string_view head, const Space& space) const {
  std::vector<Terms> found;
  for (const Term row : Rows(head)) {
    if (!IsCons(Tail(row))) continue;
    const Term subject = Head(Tail(row));
    if (subject == space.name() || runtime_.program.FindSpace(subject) == &space) {
      found.push_back(PartsOf(row));
    }
  }
  return found;
}

Outcome Catalog::Route(Machine& m, std::string_view head, const Space& space, Term query) const {
  if (Rows(head).empty() || About("routed-by-shape", Word(m, head)).empty()) return kNone;
  const bool global = Setting("routed-by-shape", Word(m, head)) == "global";
  struct Entry {
    Term row;
    Term shape;
    Term verdict;
  };
  std::vector<Entry> entries;
  for (const Term row : Rows(head)) {
    Term rest = Tail(row);
    if (!global) {
      if (!IsCons(rest) || runtime_.program.FindSpace(Head(rest)) != &space) continue;
      rest = Tail(rest);
    }
    if (IsCons(rest) && Covers(m, Head(rest), query)) {
      entries.push_back({row, Head(rest), Tail(rest)});
    }
  }
  const auto covers = [&](const Entry& a, const Entry& b) {
    return Covers(m, a.shape, Instantiate(m, b.shape));
  };
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    const auto narrower = [&](const Entry& other) {
      return covers(entry, other) && !covers(other, entry);
    };
    if (std::ranges::any_of(entries, narrower)) continue;
    if (best == nullptr) best = &entry;
    if (Identical(m, best->verdict, entry.verdict)) continue;
    const Term first = Instantiate(m, best->row);
    const Term second = Instantiate(m, entry.row);
    return Refuse(m, "metta_route_conflict", {first, second, query},
                  Quoted(m, first) + " and " + Quoted(m, second) + " disagree about " +
                      Quoted(m, query) + ", and neither is the more specific");
  }
  return best != nullptr ? best->row : kNone;
}

bool Catalog::Fits(Machine& m, Term value, Term spec) const {
  const std::string_view word = WordOf(m, spec);
  // The expression that names a space stands wherever a symbol does.
  if (word == "symbol") return IsSymbol(value) || runtime_.program.FindSpace(value) != nullptr;
  if (word == "integer") return IsInteger(value);
  if (word == "pattern") return IsVariable(value) || IsList(value);
  if (word == "term") return true;
  return std::ranges::any_of(About("vocabulary", Inside(m, spec, "one-of")), [&](const Terms& row) {
    return std::find(row.begin() + 2, row.end(), value) != row.end();
  });
}

bool Catalog::CheckAgainst(Machine& m, Term atom, const Terms& parts,
                           std::span<const Term> specs) const {
  size_t position = 1;
  for (const Term written : specs) {
    const Term optional = Inside(m, written, "optional");
    const Term rest = Inside(m, written, "rest");
    const Term spec = optional != kNone ? optional : rest != kNone ? rest : written;
    if (position == parts.size() && spec == written) {
      return Misfit(m, atom, position, spec, "is missing, and must fit " + Quoted(m, spec));
    }
    const size_t end = rest != kNone ? parts.size() : std::min(parts.size(), position + 1);
    for (; position < end; ++position) {
      if (Fits(m, parts[position], spec)) continue;
      std::string fault = "does not fit " + Quoted(m, spec);
      for (const Terms& row : About("vocabulary", Inside(m, spec, "one-of"))) {
        fault += ", which is " + Quoted(m, m.List(std::span<const Term>(row).subspan(2)));
      }
      return Misfit(m, atom, position, spec, fault);
    }
  }
  return position == parts.size() ||
         Misfit(m, atom, position, sym::kNoContext, "is one more than its kind has");
}

bool Catalog::CheckKind(Machine& m, Term atom, const Terms& parts) const {
  bool optional = false;
  for (size_t i = 2; i < parts.size(); ++i) {
    Term spec = parts[i];
    if (const Term inner = Inside(m, spec, "rest"); inner != kNone) {
      if (i + 1 != parts.size()) return Misfit(m, atom, i, spec, "is a `rest` that is not last");
      spec = inner;
    } else if (const Term maybe = Inside(m, spec, "optional"); maybe != kNone) {
      optional = true;
      spec = maybe;
    } else if (optional) {
      return Misfit(m, atom, i, spec, "is required, and follows an `optional` one");
    }
    const std::string_view word = WordOf(m, spec);
    if (word == "symbol" || word == "integer" || word == "pattern" || word == "term") continue;
    const Term vocabulary = Inside(m, spec, "one-of");
    if (vocabulary == kNone) return Misfit(m, atom, i, spec, "is not an argument specification");
    if (About("vocabulary", vocabulary).empty()) {
      return Misfit(m, atom, i, spec, "names a vocabulary that has not been declared");
    }
  }
  return true;
}

bool Catalog::Check(Machine& m, Term atom) const {
  const Terms parts = PartsOf(atom);
  if (parts.empty() || !IsSymbol(parts[0])) return true;
  for (const Terms& kind : About("kind", parts[0])) {
    if (!CheckAgainst(m, atom, parts, std::span<const Term>(kind).subspan(2))) return false;
  }
  if (parts.size() < 2) return true;
  const std::string_view head = WordOf(m, parts[0]);
  constexpr std::array<std::string_view, 7> kOnePerSubject{
      "kind", "vocabulary", "cache", "effect", "algebra", "determinism", "volatility"};
  if (std::ranges::count(kOnePerSubject, head) != 0) {
    for (const Terms& row : About(head, parts[1])) {
      const Term standing = Instantiate(m, runtime_.store.List(row));
      if (Variant(m, standing, atom)) continue;
      Refuse(m, "metta_catalog_conflict", {standing, atom},
             "&metta refuses " + Quoted(m, atom) + " while it has " + Quoted(m, standing) +
                 "; remove that first");
      return false;
    }
  }
  if (head == "kind") return CheckKind(m, atom, parts);
  if (head == "algebra") return CheckAlgebra(m, atom);
  return head != "annotations" || CheckAnnotations(m, atom);
}

void Catalog::LoadPresets(Space& metta) {
  Reader reader(*runtime_.running, shipped_.TextOf("catalog").value());
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    const Term row = runtime_.store.Intern(form->term);
    metta.Add(row);
    rows_[Head(row)].push_back(row);
  }
}

void Catalog::Note(Machine& m, Term atom, bool added) {
  const Terms parts = PartsOf(atom);
  if (parts.empty() || !IsSymbol(parts[0])) return;
  const Term row = runtime_.store.Intern(atom);
  std::vector<Term>& rows = rows_[parts[0]];
  if (added) {
    rows.push_back(row);
  } else {
    // The newest copy is the one that goes.
    const auto same =
        std::find_if(rows.rbegin(), rows.rend(), [&](Term one) { return Identical(m, one, row); });
    if (same != rows.rend()) rows.erase(std::next(same).base());
    if (rows.empty()) rows_.erase(parts[0]);
  }
  const std::string_view head = WordOf(m, parts[0]);
  if (added) row_added.Notify(m, parts);
  const bool policy = head == "cache" || head == "tabled";
  const size_t subject = head == "tabled" ? 2 : 1;
  if (parts.size() <= subject || !IsSymbol(parts[subject])) return;
  if (policy || head == "effect" || head == "volatility" || head == "determinism") {
    runtime_.program.Touch(parts[subject]);
  }
  if (policy) runtime_.hooks.cache_policy_changed.Notify(parts[subject]);
}

void Catalog::Reload(Machine& m, const Space& metta) {
  rows_.clear();
  for (const Space::Row row : metta.AllRows()) {
    const Term atom = runtime_.store.Intern(metta.AtomAt(m, row));
    if (IsCons(atom) && IsSymbol(Head(atom)) && IsList(atom)) rows_[Head(atom)].push_back(atom);
  }
}

void Catalog::Trace(Marker& marker) const {
  for (const auto& [head, rows] : rows_) {
    for (const Term row : rows) marker.Mark(row);
  }
}

}  // namespace mj
