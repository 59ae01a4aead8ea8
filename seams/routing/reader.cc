#include "seams/routing/reader.h"

#include "runtime/builtins/reach.h"
#include "runtime/machine/cursor.h"
#include "seams/contract/reflection.h"

namespace mj {
namespace {

using Ability = SpaceProvider::Ability;

// (LEFT ROW REST). Once ROW is unified with the claimed patterns and REST with the others, LEFT is
// the list of those that are still to be matched. A short row leaves some claimed ones too.
Term WithPatternsLeft(Machine& m, Term row, size_t claimed) {
  const Term rest = m.NewVariable();
  Terms atoms = claimed != 0 ? PartsOf(row) : Terms();
  const size_t given = atoms.size();
  if (given == 0 || given >= claimed) return m.List({rest, row, rest});
  while (atoms.size() < claimed) atoms.push_back(m.NewVariable());
  return m.List({m.List(std::span(atoms).subspan(given), rest), m.List(atoms), rest});
}

Term PatternOf(Machine& m, std::span<const Term> columns, bool whole) {
  Terms filled(columns.begin(), columns.end());
  for (Term& column : filled) column = column == kNone ? m.NewVariable() : Deref(column);
  return whole ? filled[0] : m.List(filled);
}

}  // namespace

// A provider's candidates, with its failures treated as `on-error` says.
class SpaceReader::Stream final : public Iterator {
 public:
  // Without `candidates` it asks for them at its first step, where its provider may run code.
  Stream(SpaceReader& reader, const Space& space, Term pattern, Term algebra,
         std::string_view on_error, std::optional<std::unique_ptr<Candidates>> candidates)
      : reader_(reader),
        space_(space),
        pattern_(pattern),
        algebra_(algebra),
        on_error_(on_error),
        provider_(reader.policies_.ProviderOf(space)),
        candidates_(std::move(candidates)) {
    runs_code = provider_->RunsCode();
  }

  Item Next(Machine& m) override {
    if (!candidates_) {
      candidates_ = reader_.Ask(m, space_, AskedBy(m, m.CursorOf(*this)), limit);
    }
    Annotated candidate;
    Item item = Pull(m, candidate, /*annotates=*/algebra_ != kNone);
    item.annotation = RowOf(m, candidate);
    return item;
  }

  // Returns false after raising.
  bool Drain(Machine& m, std::vector<Annotated>& all) {
    Item item;
    for (Annotated candidate; !item.last; all.push_back(candidate)) {
      if (item = Pull(m, candidate, /*annotates=*/true); IsStatus(item.term)) break;
    }
    Abandon();
    return item.term != kUnwind;
  }

  void Abandon() override {
    candidates_ = nullptr;
    provider_.reset();  // One that has been closed must not wait for the collector.
  }
  void Trace(Marker& marker) const override {
    marker.Mark(pattern_);
    marker.Mark(&space_);
  }

  // Each item is made by WithPatternsLeft(), so that a cursor can answer a term that it was given.
  bool carries_rest = false;
  size_t claimed = 0;  // How many patterns a join's row stands for.
  // It is `get-atoms` that reads, which has no `match` around it to deliver a kept error.
  bool errors_are_atoms = false;
  std::optional<size_t> limit;

 private:
  Term AskedBy(Machine& m, Cursor& cursor) const {
    return carries_rest ? cursor.columns()[1] : PatternOf(m, cursor.columns(), cursor.row != 0);
  }

  Item Pull(Machine& m, Annotated& candidate, bool annotates) {
    Candidates* candidates = candidates_->get();
    const Outcome atom = candidates != nullptr ? candidates->Next(m) : kUnwind;
    if (atom == kFail) return {};
    const Outcome annotation = atom == kUnwind ? kUnwind
                               : annotates     ? candidates->Annotation(m)
                                               : kNone;
    if (annotation == kUnwind) {
      const Outcome instead = Failed(m);
      if (!IsStatus(instead)) candidate = {*instead};
      return {instead, true};
    }
    candidate = {carries_rest ? WithPatternsLeft(m, *atom, claimed) : *atom, algebra_, *annotation};
    return {candidate.atom};
  }

  Outcome Failed(Machine& m) {
    if (on_error_ == "abort" || m.error.kind == Error::Kind::kFatal || provider_->LostTransport()) {
      return kUnwind;
    }
    if (on_error_ == "empty") return kFail;
    const Term error = m.List({sym::kError, Instantiate(m, pattern_), m.value});
    if (errors_are_atoms) return error;
    reader_.policies_.Edit(space_).kept_errors.push_back(m.runtime.store.Intern(error));
    return kFail;
  }

  SpaceReader& reader_;
  const Space& space_;
  Term pattern_;  // Stored.
  Term algebra_;
  std::string_view on_error_;
  std::shared_ptr<SpaceProvider> provider_;  // Outlives its candidates, even if it is disclaimed.
  std::optional<std::unique_ptr<Candidates>> candidates_;  // Null if asking for them raised.
};

std::unique_ptr<Candidates> SpaceReader::Ask(Machine& m, const Space& space, Term pattern,
                                             std::optional<size_t> limit) {
  if (!transactions_.EnlistReader(m, space)) return nullptr;
  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  const Term name = space.name();
  const Term asked = WithoutCycles(m, pattern);
  if (asked != Deref(pattern)) limit.reset();
  const bool wants_all = IsVariable(asked) && !limit;
  const bool enumerates = provider->Can(name, Ability::kEnumerate) &&
                          (wants_all || !provider->Can(name, Ability::kMatch));
  if (enumerates) return provider->Enumerate(m, name);
  return policies_.Requires(m, space, Ability::kMatch) ? provider->Match(m, name, asked, limit)
                                                       : nullptr;
}

SpaceReader::Stream& SpaceReader::NewStream(Machine& m, const Space& space, Term pattern,
                                            std::string_view on_error,
                                            std::optional<std::unique_ptr<Candidates>> candidates) {
  const bool named = on_error == "keep" && !IsCyclic(m, pattern) && !IsVariable(Deref(pattern));
  return *runtime_.New<Stream>(*this, space, named ? runtime_.store.Intern(pattern) : space.name(),
                               annotations_.AlgebraOf(m, space), on_error, std::move(candidates));
}

Outcome SpaceReader::Stored(Machine& m, Space& space, Term pattern, size_t enough) {
  if (!PermitsReading(m, &space, "match")) return kUnwind;
  if (!space.foreign) {
    return space.ReadBacking(m, pattern) ? space.ListOf(m, space.Find(m, pattern, enough))
                                         : kUnwind;
  }
  const Root wanted(m, pattern);
  const Root newest_first(m, kNil);
  const std::unique_ptr<Candidates> candidates = Ask(m, space, pattern, std::nullopt);
  if (candidates == nullptr) return kUnwind;
  while (enough > 0) {
    const Outcome atom = candidates->Next(m);
    if (atom == kUnwind) return kUnwind;
    if (atom == kFail) break;
    if (!Unifiable(m, *wanted, *atom)) continue;
    *newest_first = m.Cons(*atom, *newest_first);
    --enough;
  }
  Terms atoms = PartsOf(*newest_first);
  std::ranges::reverse(atoms);
  return m.List(atoms);
}

bool SpaceReader::ReadChain(Machine& m, Space& space, Term pattern, std::vector<Annotated>& all) {
  struct Turn {
    Annotated candidate;
    size_t place;  // Among those of its own space.
  };
  std::vector<Turn> turns;
  std::string_view merge;
  for (Space* link = &space; link != nullptr; link = link->parent) {
    const std::optional<Route> route = routes_.Use(m, *link, pattern);
    if (!route) return false;
    merge = route->merge;
    std::vector<Annotated> own;
    if (link->foreign) {
      Stream& stream = NewStream(m, *link, pattern, route->on_error, Ask(m, *link, pattern, {}));
      if (!stream.Drain(m, own)) return false;
    } else {
      if (!link->ReadBacking(m, pattern)) return false;
      for (const Space::Row row : link->Find(m, pattern)) own.push_back({link->AtomAt(m, row)});
    }
    for (size_t i = 0; i < own.size(); ++i) turns.push_back({own[i], i});
  }
  if (merge == "fair") std::ranges::stable_sort(turns, {}, &Turn::place);
  for (const Turn& turn : turns) all.push_back(turn.candidate);
  if (merge == "best-first") annotations_.SortBestFirst(m, annotations_.AlgebraOf(m, space), all);
  return true;
}

Outcome SpaceReader::Open(Machine& m, Space& space, std::span<const Term> columns, bool whole) {
  const Term pattern = PatternOf(m, columns, whole);
  if (space.parent != nullptr) {
    std::vector<Annotated> all;
    return ReadChain(m, space, pattern, all) ? OpenAnnotated(m, all, columns, whole) : kUnwind;
  }
  const std::optional<Route> route = routes_.Use(m, space, pattern);
  if (!route) return kUnwind;
  if (space.foreign) {
    std::optional<std::unique_ptr<Candidates>> candidates;
    if (!policies_.ProviderOf(space)->RunsCode()) candidates = Ask(m, space, pattern, {});
    Stream& stream = NewStream(m, space, pattern, route->on_error, std::move(candidates));
    stream.errors_are_atoms = whole && columns[0] == kNone;
    return OpenIterator(m, stream, columns, whole);
  }
  const Term reflected =
      space.name() == sym::kMetta ? ReflectedRows(m, catalog_, effects_, pattern) : kNone;
  if (reflected != kNone) return OpenList(m, reflected, columns, whole);
  return whole ? space.OpenAtom(m, columns[0]) : space.Open(m, columns);
}

Outcome SpaceReader::OpenQuery(Machine& m, Space& space, Term query, std::optional<size_t> limit,
                               bool ranked) {
  if (!PermitsReading(m, &space, "match")) return kUnwind;
  const bool sorts = ranked && catalog_.Setting("emits", space) != "best-first";
  Term asked = query;
  Term rest = kNil;
  std::optional<SpaceProvider::Join> join;
  if (const Terms parts = PartsOf(query); !parts.empty() && parts[0] == sym::kComma) {
    const std::span<const Term> patterns = std::span<const Term>(parts).subspan(1);
    if (!transactions_.EnlistReader(m, space)) return kUnwind;
    if (join = routes_.PlanOf(m, space, patterns); !join) return kUnwind;
    const auto pick = [&](const std::vector<size_t>& positions) {
      Terms picked;
      for (const size_t position : positions) picked.push_back(patterns[position]);
      return m.List(picked);
    };
    rest = pick(join->rest);
    if (join->claimed.empty())
      return OpenList(m, m.List({rest}), std::array{kNone}, /*whole=*/true);
    asked = pick(join->claimed);
  }
  const std::optional<Route> route = routes_.Use(m, space, join ? Head(asked) : asked);
  if (!route) return kUnwind;
  if (sorts || !route->takes_limit) limit.reset();
  std::optional<std::unique_ptr<Candidates>> candidates;
  if (join || sorts || !policies_.ProviderOf(space)->RunsCode())
    candidates = join ? std::move(join->rows) : Ask(m, space, asked, limit);
  Stream& stream = NewStream(m, space, asked, route->on_error, std::move(candidates));
  stream.limit = limit;
  stream.carries_rest = true;
  stream.claimed = join ? join->claimed.size() : 0;
  const std::array columns{kNone, asked, rest};
  if (!sorts) return OpenIterator(m, stream, columns, /*whole=*/false);

  std::vector<Annotated> all;
  if (!stream.Drain(m, all)) return kUnwind;
  annotations_.SortBestFirst(m, annotations_.AlgebraOf(m, space), all);
  return OpenAnnotated(m, all, columns, /*whole=*/false);
}

Term SpaceReader::TakeKeptErrors(Machine& m, const Space& space) {
  std::vector<Term> errors;
  for (const Space* link = &space; link != nullptr; link = link->parent) {
    if (policies_.Of(*link).kept_errors.empty()) continue;
    for (const Term error : std::exchange(policies_.Edit(*link).kept_errors, {})) {
      errors.push_back(Instantiate(m, error));
    }
  }
  return m.List(errors);
}

}  // namespace mj
