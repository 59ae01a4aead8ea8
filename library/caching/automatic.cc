// Automatic caching, for pure functions that branch into calls of themselves.
//
// Only a call that has ground arguments, gives a ground answer and leaves no choice is kept, so
// the answers, their order and their number cannot change. A cache that is hit too rarely is
// retired: its function is compiled again as if it had never had one.
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "library/caching/caching.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

constexpr size_t kMostEntries = size_t{1} << 19;
// A cache must be hit once for every few misses, in each run of this many.
constexpr size_t kTrialMisses = 1024;
constexpr size_t kMostMissesPerHit = 4;
// A cached call is no tail call, so a long loop has to get its own code back.
constexpr int64_t kMostUnfinished = 100'000;
constexpr size_t kMostBodiesAnalysed = 64;

// The calls of a function that step an argument with a builtin, as in (f (- $n 1)). Those that take
// an argument apart, or get it from another function, seldom meet the same arguments twice.
size_t SteppingSelfCalls(const Program& program, const Function& function, Term body) {
  size_t count = 0;
  for (Terms work{body}; !work.empty();) {
    const Term t = work.back();
    work.pop_back();
    if (!IsCons(t) || !IsOpen(t)) continue;
    bool steps = false;
    bool strays = false;
    ForEachElement(t, [&](Term part) {
      work.push_back(part);
      if (Head(t) != function.name || !IsCons(part) || Head(part) == function.name) return;
      const bool builtin = program.IsFunction({}, Head(part));
      steps |= builtin;
      strays |= !builtin && program.IsFunction({function.space}, Head(part));
    });
    count += steps && !strays ? 1 : 0;
  }
  return count;
}

class AutomaticCaching final : public Extension {
 public:
  explicit AutomaticCaching(const Caching& caching)
      : caching_(caching), runtime_(caching.runtime) {}

  Outcome Intercept(Machine& m, const Interception& call) {
    // An expected result flows into the body, and so is part of the question.
    if (call.function.anonymous || call.mode.expecting || call.mode.shape != kNone) return kNone;
    Decision decision = Decide(m, call.function);
    if (decision.waits_for_safepoint) return kUnwind;
    if (!decision.caches) return kNone;
    call.assumptions.Include(decision.facts->assumptions);
    if (!std::exchange(hears_of_changes_, true)) {
      runtime_.hooks.function_changed.Add(std::bind_front(&AutomaticCaching::NoteChanged, this));
    }
    int64_t& number = numbers_[&call.function];
    const auto known = caches_.find(number);
    if (known == caches_.end() || !known->second.facts.assumptions.Hold(runtime_.program)) {
      caches_.erase(number);
      caches_[number = ++last_number_] = {&call.function, std::move(*decision.facts),
                                          decision.choice == "forced"};
    }
    // Only a forced cache takes expressions, in which a stand-in may lie.
    const char* mode = decision.choice == "forced" ? " plain" : "";
    return InterceptingBody(m, call.function, Int(number),
                            absl::StrCat(R"(
        (case (__cache-find SUBJECT ARGUMENTS)
              ((($answer) $answer)
               (False (__proceed))
               ($ticket (__cache-keep SUBJECT $ticket (__proceed)",
                                         mode, ")))))"));
  }

  Term Explain(Machine& m, Function& function) {
    const Decision decision = Decide(m, function);
    if (decision.choice.empty()) return kNone;
    return m.List({Word(m, decision.choice), decision.reason.empty()
                                                 ? EffectReason(m, *decision.facts)
                                                 : Word(m, decision.reason)});
  }

  // (ANSWER) on a hit, False for a call that cannot be kept, and else a ticket for Keep().
  Outcome Find(Machine& m, const Term* args) {
    const auto found = caches_.find(IntValue(args[0]));
    if (found == caches_.end()) return kFalse;
    Cache& cache = found->second;
    if (!cache.forced && (cache.failed_trial || cache.unfinished > kMostUnfinished)) {
      if (!m.at_safepoint) return m.Defer();
      retired_.insert(cache.function);
      runtime_.program.Touch(cache.function->name);
      caches_.erase(found);
      return kFalse;
    }
    if (cache.facts.effect != Effect::kPure && !MayKeepReads()) return kFalse;
    Refresh(cache);
    // Storing an expression costs its size, which only a forced cache may spend.
    bool small = true;
    bool plain = true;  // A stand-in has its number's key, and not always its answer.
    ForEachElement(args[1], [&](Term t) {
      small &= !IsOnHeap(t) || IsFloat(t);
      plain &= !IsStandIn(t);
    });
    if (!plain || (!small && !(cache.forced && IsGround(m, args[1]) && !IsCyclic(m, args[1])))) {
      cache.NoteMiss();
      return kFalse;
    }
    const Term key = runtime_.store.Intern(args[1]);
    if (const auto known = cache.answers.find(key); known != cache.answers.end()) {
      ++cache.hits;
      return m.List({known->second});
    }
    ++cache.unfinished;
    return m.NewCell(m.Cons(m.Cons(key, Int(cache.refreshes)), m.choice));
  }

  Outcome Keep(Machine& m, const Term* args) {
    const Term answer = args[2];
    const auto found = caches_.find(IntValue(args[0]));
    if (found == caches_.end()) return answer;
    Cache& cache = found->second;
    cache.NoteMiss();
    const Term call = CellContent(args[1]);
    if (call == kNil) return answer;
    m.SetCell(args[1], kNil);
    --cache.unfinished;
    if (Tail(call) != m.choice || !IsGround(m, answer) || IsCyclic(m, answer)) return answer;
    Refresh(cache);
    if (Tail(Head(call)) != Int(cache.refreshes)) return answer;
    const Term key = Head(Head(call));
    if (cache.answers.size() == kMostEntries) cache.answers.clear(), cache.without_handles.clear();
    if (cache.MentionsHandle(key) || IsStandIn(Deref(answer))) return answer;
    return cache.answers[key] = runtime_.store.Intern(answer);
  }

  void NoteChanged(const Function& function) {
    if (const auto found = numbers_.find(&function); found != numbers_.end()) {
      caches_.erase(found->second);
    }
  }

  void Trace(Marker& marker) const override {
    for (const auto& [number, cache] : caches_) {
      marker.MarkWith(*cache.function, [&] {
        cache.facts.Trace(marker);
        for (const auto& [key, answer] : cache.answers) marker.Mark(key), marker.Mark(answer);
        for (const Term term : cache.without_handles) marker.Mark(term);
      });
    }
  }

  void ForgetUnmarked(const Marker&) override {
    absl::erase_if(caches_, [](const auto& entry) { return !entry.second.function->marked; });
    absl::erase_if(numbers_, [](const auto& entry) { return !entry.first->marked; });
    absl::erase_if(retired_, [](const Function* function) { return !function->marked; });
  }

 private:
  struct Cache {
    void NoteMiss() {
      if (++misses < kTrialMisses) return;
      failed_trial |= hits * kMostMissesPerHit < misses;
      hits = misses = 0;
    }

    // What a handle reads as may change, so a call that is given one is not kept.
    bool MentionsHandle(Term arguments) {
      Terms work = PartsOf(arguments);
      Terms seen;
      while (!work.empty()) {
        const Term t = work.back();
        work.pop_back();
        if (IsHandle(t)) {
          for (const Term doubtful : seen) without_handles.erase(doubtful);
          return true;
        }
        if (!IsCompound(t) || !without_handles.insert(t).second) continue;
        seen.push_back(t);
        work.insert(work.end(), {SecondPart(t), FirstPart(t)});
      }
      return false;
    }

    Function* function;
    ir::Facts facts;
    bool forced;
    bool failed_trial = false;
    size_t hits = 0;
    size_t misses = 0;  // Counted as they finish, since a deep recursion starts with no hits.
    int64_t unfinished = 0;
    uint64_t stamp = 0;
    int64_t refreshes = 0;  // Times that what it reads has changed.
    absl::flat_hash_map<Term, Term> answers;
    absl::flat_hash_set<Term> without_handles;
  };
  struct Decision {
    std::string_view choice;  // Empty if another extension has made it.
    std::string_view reason;  // Empty for the effect in `facts`.
    bool caches = false;
    bool waits_for_safepoint = false;
    std::optional<ir::Facts> facts;
  };

  // What is read under a restriction, or from a table that is still filling, is no function of the
  // arguments.
  bool MayKeepReads() const {
    return runtime_.confined_to == nullptr && !caching_.has_provisional_answers.Ask(false);
  }

  // Every call counts as an outermost one, so what is read from outside is never used again.
  void Refresh(Cache& cache) {
    if (!cache.facts.reflects && cache.facts.effect == Effect::kPure) return;
    const uint64_t stamp = caching_.StampOfReads(cache.facts, ++refreshes_);
    if (std::exchange(cache.stamp, stamp) == stamp) return;
    ++cache.refreshes;
    cache.answers.clear();
    cache.without_handles.clear();
  }

  Decision Decide(Machine& m, Function& function) {
    const std::string_view policy = caching_.PolicyOf(function);
    const bool forced = policy == "force";
    if (caching_.is_requested.Ask(false, function)) return {};
    if (policy == "refuse") return {"refused", "declared"};
    if (forced && !m.at_safepoint) return {.waits_for_safepoint = true};
    if (!forced) {
      if (retired_.contains(&function)) return {"declined", "did-not-pay"};
      if (std::ranges::none_of(function.equations, [&](const Equation& equation) {
            return SteppingSelfCalls(runtime_.program, function, equation.body) > 1;
          })) {
        return {"declined", "no-branching-recursion"};
      }
    }
    const EffectAnalysis::Effort effort =
        forced ? EffectAnalysis::Effort{true} : EffectAnalysis::Effort{false, kMostBodiesAnalysed};
    ir::Facts facts = caching_.frontend.translation.effects.Of(m, function.Plain(), effort);
    if (forced ? !OnlyReads(facts) : facts.effect != Effect::kPure) {
      return {.choice = "declined", .facts = std::move(facts)};
    }
    if (!forced && facts.self_calls < 2) return {"declined", "no-branching-recursion"};
    return {.choice = forced ? "forced" : "automatic",
            .reason = forced ? "declared" : "branching-recursion",
            .caches = true,
            .facts = std::move(facts)};
  }

  const Caching& caching_;
  Runtime& runtime_;
  // Code names its cache by a number that is never used again, so old code cannot fill a new one.
  absl::node_hash_map<int64_t, Cache> caches_;
  absl::flat_hash_map<const Function*, int64_t> numbers_;
  int64_t last_number_ = 0;
  uint64_t refreshes_ = 0;
  bool hears_of_changes_ = false;
  absl::flat_hash_set<const Function*> retired_;
};

}  // namespace

void InstallAutomaticCaching(Seams& seams, Caching& caching) {
  Program& program = seams.program;
  auto& automatic = seams.runtime.Add<AutomaticCaching>(caching);
  program.AddBuiltin({.spelling = "__cache-find",
                      .arity = 2,
                      .run = Method<&AutomaticCaching::Find>(automatic),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__cache-keep",
                      .arity = 3,
                      .run = Method<&AutomaticCaching::Keep>(automatic),
                      .effect = Effect::kWrites});
  seams.runtime.hooks.intercept.Add(std::bind_front(&AutomaticCaching::Intercept, &automatic));
  seams.runtime.hooks.explain_cache.Add(std::bind_front(&AutomaticCaching::Explain, &automatic));
}

}  // namespace mj
