// The way of a read: the route that the declarations give it, then providers and parents.
#include <numeric>

#include "runtime/builtins/reach.h"
#include "runtime/spaces/cursor.h"
#include "seams/spaces/spaces.h"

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

// An earlier step of a join may have made a pattern cyclic, which no extension could walk. It gets
// variables for the cyclic elements, and the engine unifies its candidates with the real pattern.
Term WithoutCycles(Machine& m, Term pattern) {
  if (!IsCyclic(m, pattern)) return Deref(pattern);
  Terms parts = PartsOf(pattern);
  for (Term& part : parts) {
    if (IsCyclic(m, part)) part = m.NewVariable();
  }
  return parts.empty() ? m.NewVariable() : m.List(parts);
}

}  // namespace

// A provider's candidates, with its failures treated as `on-error` says.
class Spaces::Stream final : public Iterator {
 public:
  Stream(Spaces& spaces, const Space& space, Term pattern, Term algebra, std::string_view on_error,
         std::unique_ptr<Candidates> candidates)
      : spaces_(spaces),
        space_(space),
        pattern_(pattern),
        algebra_(algebra),
        on_error_(on_error),
        provider_(spaces.ProviderOf(space)),
        candidates_(std::move(candidates)) {}

  Item Next(Machine& m) override {
    Annotated candidate;
    const Item item = Pull(m, candidate, /*annotates=*/algebra_ != kNone);
    NoteUse(m, candidate);
    return item;
  }

  // Returns false after raising.
  bool Drain(Machine& m, std::vector<Annotated>& all) {
    Item item;
    for (Annotated candidate; !item.last; all.push_back(candidate)) {
      if (item = Pull(m, candidate, /*annotates=*/true); IsStatus(item.term)) break;
    }
    Abandon();
    return item.term != kLeave;
  }

  Term Open(Machine& m, std::span<const Term> columns, bool whole) {
    if (candidates_ != nullptr) return OpenIterator(m, *this, columns, whole);
    const Term outcome = Failed(m);
    return IsStatus(outcome) ? outcome : OpenList(m, m.List({outcome}), columns, whole);
  }

  void Abandon() override {
    candidates_.reset();
    provider_.reset();  // One that has been closed must not wait for the collector.
  }
  void Trace(Marker& marker) const override { marker.Mark(pattern_); }

  // Each item is made by WithPatternsLeft(), so that a cursor can answer a term that it was given.
  bool carries_rest = false;
  size_t claimed = 0;  // How many patterns a join's row stands for.
  // It is `get-atoms` that reads, which has no `match` around it to deliver a kept error.
  bool errors_are_atoms = false;

 private:
  Item Pull(Machine& m, Annotated& candidate, bool annotates) {
    const Term atom = candidates_ != nullptr ? candidates_->Next(m) : kLeave;
    if (atom == kFail) return {};
    const Term annotation = atom == kLeave ? kLeave
                            : annotates    ? candidates_->Annotation(m)
                                           : kNone;
    if (annotation == kLeave) {
      candidate = {Failed(m)};
      return {candidate.atom, true};
    }
    candidate = {carries_rest ? WithPatternsLeft(m, atom, claimed) : atom, algebra_, annotation};
    return {candidate.atom};
  }

  Term Failed(Machine& m) {
    if (on_error_ == "abort" || m.error.kind == Error::Kind::kFatal || provider_->LostTransport()) {
      return kLeave;
    }
    if (on_error_ == "empty") return kFail;
    const Term error = m.List({sym::kError, Instantiate(m, pattern_), m.value});
    if (errors_are_atoms) return error;
    spaces_.policies_[&space_].kept_errors.push_back(m.runtime.store.Intern(error));
    return kFail;
  }

  Spaces& spaces_;
  const Space& space_;
  Term pattern_;  // Stored.
  Term algebra_;
  std::string_view on_error_;
  std::shared_ptr<SpaceProvider> provider_;  // Outlives its candidates, even if it is disclaimed.
  std::unique_ptr<Candidates> candidates_;   // Null if asking for them raised.
};

HandlerId Spaces::AddAdvisor(Advisor advisor) {
  const HandlerId id = advisors_.Add(std::move(advisor));
  RefreshAll();
  return id;
}

void Spaces::RemoveAdvisor(HandlerId id) {
  advisors_.Remove(id);
  RefreshAll();
}

std::optional<Spaces::Route> Spaces::RouteOf(Machine& m, const Space& space, Term pattern) const {
  Route route{.entry = catalog_.Route(m, "handles", space, pattern), .origin = "default"};
  if (route.entry == kLeave) return std::nullopt;
  for (const auto& [head, setting] :
       {std::pair{"on-error", &route.on_error}, {"merge", &route.merge}}) {
    const Term row = catalog_.Route(m, head, space, pattern);
    if (row == kLeave) return std::nullopt;
    if (row != kNone) *setting = WordOf(m, PartsOf(row).back());
  }

  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  const bool matches = provider != nullptr && provider->Can(space.name(), Ability::kMatch);
  if (const Terms entry = PartsOf(route.entry); entry.size() > 3) {
    const std::string_view fidelity = WordOf(m, entry[3]);
    route.origin = "declared";
    route.trust = fidelity == "Exact"    ? Trust::kExact
                  : fidelity == "Refuse" ? Trust::kRefuse
                                         : Trust::kInexact;
    if (fidelity == "Refuse") route.reason = "&metta has " + Quoted(m, route.entry);
  } else if (matches) {
    route.origin = "provider";
    if (!IsCyclic(m, pattern) && provider->IsExact(m, space.name(), pattern)) {
      route.trust = Trust::kExact;
    }
  }
  const auto demote = [&route](std::string_view origin, Advice advice) {
    if (advice.trust >= route.trust) return;
    route.trust = advice.trust;
    route.origin = origin;
    route.reason = std::move(advice.reason);
  };
  if (PolicyOf(space).consumed) {
    demote("source", {Trust::kRefuse, "it is a linear source, and has been read"});
  }
  if (IsNegatingOpenWorld(space)) {
    demote("context", {Trust::kRefuse, "it is an open world, so `not-provable` cannot consult it"});
  }
  advisors_.Any([&](const auto& advisor) {
    demote("advisor", advisor.run(m, space, WithoutCycles(m, pattern)));
    return false;
  });
  route.takes_limit = matches && route.trust == Trust::kExact;
  return route;
}

std::optional<Spaces::Route> Spaces::Touch(Machine& m, const Space& space, Term pattern) {
  std::optional<Route> route = RouteOf(m, space, pattern);
  if (route && route->trust == Trust::kRefuse) {
    Refuse(m, "metta_route_refused", {space.name(), pattern, m.String(route->reason)},
           Quoted(m, space.name()) + " refuses the query " + Quoted(m, pattern) + ": " +
               route->reason);
    return std::nullopt;
  }
  if (route && catalog_.Setting("source", space) == "linear") policies_[&space].consumed = true;
  // Lacking the means is the engine's refusal, which no `on-error` row hides.
  const bool enumerates =
      space.foreign && ProviderOf(space)->Can(space.name(), Ability::kEnumerate);
  if (route && space.foreign && !enumerates && !Requires(m, space, Ability::kMatch)) route.reset();
  return route;
}

std::optional<SpaceProvider::Join> Spaces::PlanOf(Machine& m, const Space& space,
                                                  std::span<const Term> patterns) const {
  SpaceProvider::Join split{.rest = std::vector<size_t>(patterns.size())};
  std::iota(split.rest.begin(), split.rest.end(), 0);
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  if (provider == nullptr || !provider->Can(space.name(), Ability::kPlan)) return split;
  for (const Term pattern : patterns) {
    const std::optional<Route> route = RouteOf(m, space, pattern);
    if (!route) return std::nullopt;
    // A claim is trusted as exact, so a route that is in doubt is taken one pattern at a time.
    if (route->trust == Trust::kRefuse || route->origin == "advisor") return split;
  }
  std::optional<SpaceProvider::Join> join = provider->Plan(m, space.name(), patterns);
  if (!join) return split;
  std::vector<size_t> all = join->claimed;
  all.insert(all.end(), join->rest.begin(), join->rest.end());
  std::ranges::sort(all);
  if (all == split.rest && join->claimed.empty()) return split;
  if (all == split.rest && join->rows != nullptr) return join;
  Refuse(m, "metta_bad_plan", {space.name(), m.List(patterns)},
         "the provider of " + Quoted(m, space.name()) + " has planned " +
             Quoted(m, m.List(patterns)) +
             " wrongly: each pattern must be either claimed or left, and a claim needs rows");
  return std::nullopt;
}

std::unique_ptr<Candidates> Spaces::Ask(Machine& m, const Space& space, Term pattern,
                                        std::optional<size_t> limit) {
  if (!EnlistReader(m, space)) return nullptr;
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  const Term name = space.name();
  const Term asked = WithoutCycles(m, pattern);
  if (asked != Deref(pattern)) limit.reset();
  const bool wants_all = IsVariable(asked) && !limit;
  const bool enumerates = provider->Can(name, Ability::kEnumerate) &&
                          (wants_all || !provider->Can(name, Ability::kMatch));
  if (enumerates) return provider->Enumerate(m, name);
  return Requires(m, space, Ability::kMatch) ? provider->Match(m, name, asked, limit) : nullptr;
}

Spaces::Stream& Spaces::NewStream(Machine& m, const Space& space, Term pattern,
                                  std::string_view on_error,
                                  std::unique_ptr<Candidates> candidates) {
  const bool named = on_error == "keep" && !IsCyclic(m, pattern) && !IsVariable(Deref(pattern));
  return *runtime_.New<Stream>(*this, space, named ? runtime_.store.Intern(pattern) : space.name(),
                               AlgebraOf(m, space), on_error, std::move(candidates));
}

Term Spaces::Stored(Machine& m, Space& space, Term pattern, size_t enough) {
  if (!PermitsReading(m, &space, "match")) return kLeave;
  if (!space.foreign) return space.ListOf(m, space.Find(m, pattern));
  const std::unique_ptr<Candidates> candidates = Ask(m, space, pattern, std::nullopt);
  if (candidates == nullptr) return kLeave;
  std::vector<Term> atoms;
  while (atoms.size() < enough) {
    const Term atom = candidates->Next(m);
    if (atom == kLeave) return kLeave;
    if (atom == kFail) break;
    if (Unifiable(m, pattern, atom)) atoms.push_back(atom);
  }
  return m.List(atoms);
}

bool Spaces::ReadChain(Machine& m, Space& space, Term pattern, std::vector<Annotated>& all) {
  struct Turn {
    Annotated candidate;
    size_t place;  // Among those of its own space.
  };
  std::vector<Turn> turns;
  std::string_view merge;
  for (Space* link = &space; link != nullptr; link = link->parent) {
    const std::optional<Route> route = Touch(m, *link, pattern);
    if (!route) return false;
    merge = route->merge;
    std::vector<Annotated> own;
    if (link->foreign) {
      Stream& stream = NewStream(m, *link, pattern, route->on_error, Ask(m, *link, pattern, {}));
      if (!stream.Drain(m, own)) return false;
    } else {
      for (const Space::Row row : link->Find(m, pattern)) own.push_back({link->AtomAt(m, row)});
    }
    for (size_t i = 0; i < own.size(); ++i) turns.push_back({own[i], i});
  }
  if (merge == "fair") std::ranges::stable_sort(turns, {}, &Turn::place);
  for (const Turn& turn : turns) all.push_back(turn.candidate);
  if (merge == "best-first") SortBestFirst(m, AlgebraOf(m, space), all);
  return true;
}

Term Spaces::Open(Machine& m, Space& space, std::span<const Term> columns, bool whole) {
  Terms filled(columns.begin(), columns.end());
  for (Term& column : filled) column = column == kNone ? m.NewVariable() : Deref(column);
  const Term pattern = whole ? filled[0] : m.List(filled);
  if (space.parent != nullptr) {
    std::vector<Annotated> all;
    return ReadChain(m, space, pattern, all) ? OpenAnnotated(m, all, columns, whole) : kLeave;
  }
  const std::optional<Route> route = Touch(m, space, pattern);
  if (!route) return kLeave;
  if (space.foreign) {
    Stream& stream = NewStream(m, space, pattern, route->on_error, Ask(m, space, pattern, {}));
    stream.errors_are_atoms = whole && columns[0] == kNone;
    return stream.Open(m, columns, whole);
  }
  const Term reflected = space.name() == sym::kMetta ? ReflectedRows(m, pattern) : kNone;
  if (reflected != kNone) return OpenList(m, reflected, columns, whole);
  return whole ? space.OpenAtom(m, columns[0]) : space.Open(m, columns);
}

Term Spaces::OpenQuery(Machine& m, Space& space, Term query, std::optional<size_t> limit,
                       bool ranked) {
  if (!PermitsReading(m, &space, "match")) return kLeave;
  const bool sorts = ranked && catalog_.Setting("emits", space) != "best-first";
  Term asked = query;
  Term rest = kNil;
  std::optional<SpaceProvider::Join> join;
  if (const Terms parts = PartsOf(query); !parts.empty() && parts[0] == sym::kComma) {
    const std::span<const Term> patterns = std::span<const Term>(parts).subspan(1);
    if (!EnlistReader(m, space)) return kLeave;
    if (join = PlanOf(m, space, patterns); !join) return kLeave;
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
  const std::optional<Route> route = Touch(m, space, join ? Head(asked) : asked);
  if (!route) return kLeave;
  if (sorts || !route->takes_limit) limit.reset();
  Stream& stream = NewStream(m, space, asked, route->on_error,
                             join ? std::move(join->rows) : Ask(m, space, asked, limit));
  stream.carries_rest = true;
  stream.claimed = join ? join->claimed.size() : 0;
  const std::array columns{kNone, asked, rest};
  if (!sorts) return stream.Open(m, columns, /*whole=*/false);

  std::vector<Annotated> all;
  if (!stream.Drain(m, all)) return kLeave;
  SortBestFirst(m, AlgebraOf(m, space), all);
  return OpenAnnotated(m, all, columns, /*whole=*/false);
}

Term Spaces::TakeKeptErrors(Machine& m, const Space& space) {
  std::vector<Term> errors;
  for (const Space* link = &space; link != nullptr; link = link->parent) {
    if (PolicyOf(*link).kept_errors.empty()) continue;
    for (const Term error : std::exchange(policies_[link].kept_errors, {})) {
      errors.push_back(Instantiate(m, error));
    }
  }
  return m.List(errors);
}

bool Spaces::IsNegatingOpenWorld(const Space& space) const {
  return !negations_.empty() && catalog_.Setting("context", space) == "open-world";
}

void Spaces::EnterNegation(Machine& m) {
  if (negation_handler_ == 0) {
    negation_handler_ = runtime_.hooks.unwound.Add([this](int64_t serial) {
      while (!negations_.empty() && negations_.back() >= serial) {
        negations_.pop_back();
        runtime_.running->EndAtomic();
      }
    });
  }
  // The list is the engine's, so no other thread may read meanwhile.
  m.BeginAtomic();
  negations_.push_back(VariableSerial(m.NewVariable()));
}

}  // namespace mj
