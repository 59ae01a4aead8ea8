// lib_memo: every answer of a call, kept for the functions that a program names.
#include <absl/container/node_hash_map.h>

#include <cmath>
#include <list>

#include "frontend/reader/diagnostics.h"
#include "library/caching/caching.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/machine/constraints.h"

namespace mj {
namespace {

constexpr double kBytesPerGigabyte = 1 << 30;

struct Settings {
  std::string strategy = "wtinylfu";
  int64_t unique_limit = 100'000;
  int64_t size_limit = int64_t{1} << 30;
  std::optional<int64_t> float_digits;
  int64_t answer_limit = 2048;
  std::string aggregate = "none";
};

// The entries of one function, the least recently used first.
struct Cache {
  struct Entry {
    Term key;
    Term answers;  // A template, or True if there are too many to keep.
    int64_t bytes;
  };

  Function* function;
  ir::Facts facts;
  uint64_t stamp = 0;
  int64_t refreshes = 0;  // Times that what it reads has changed.
  std::list<Entry> entries;
  absl::flat_hash_map<Term, std::list<Entry>::iterator> by_key;
};

// Roughly how often each key has been asked for lately.
class Popularity {
 public:
  void Note(Term key) {
    counts_.resize(kCounters);
    uint8_t& count = counts_[Mix(Bits(key), 0) % kCounters];
    count += count < UINT8_MAX ? 1 : 0;
    if (++noted_ % (8 * kCounters) != 0) return;
    for (uint8_t& aged : counts_) aged /= 2;
  }
  int Of(Term key) const { return counts_.empty() ? 0 : counts_[Mix(Bits(key), 0) % kCounters]; }

 private:
  static constexpr size_t kCounters = size_t{1} << 16;
  std::vector<uint8_t> counts_;
  size_t noted_ = 0;
};

class Memo final : public Extension {
 public:
  Memo(const Caching& caching, const abi::Host& host)
      : caching_(caching), host_(host), runtime_(caching.runtime) {}

  bool Covers(const Function& called) const {
    const Function& function = Unwrapped(called);
    return std::ranges::any_of(requests_, [&](const Request& request) {
      return request.name == function.name && request.Covers(function.arity) &&
             runtime_.program.Find({request.space}, function.name, function.arity) == &function;
    });
  }

  Outcome Intercept(Machine& m, const Interception& call) {
    Function& function = call.function;
    if (!Covers(function)) return kNone;
    if (!m.at_safepoint) return kUnwind;
    ir::Facts facts = caching_.FactsOf(m, function);
    call.assumptions.Include(facts.assumptions);
    if (!MayCache(function, facts)) {
      const std::string warning = "not memoized: " + DescribeEffect(m, function, facts);
      const Origin where{function.equations[0].where};
      std::fputs(Describe(m, caching_.frontend.sources, where, "warning", warning).c_str(),
                 runtime_.options.diagnostics);
      return kNone;
    }
    int64_t& number = numbers_[&function];
    if (!caches_.contains(number) || !caches_[number].facts.assumptions.Hold(runtime_.program)) {
      Forget(number);
      caches_[number = ++last_number_] = {&function, std::move(facts)};
    }
    // An aggregate is of all the answers, whatever is expected of it.
    const bool keys_expected = settings_.aggregate == "none";
    // An answer travels with the bindings that it gives the call's variables.
    return CachingBody(m, call, keys_expected, Int(number), R"(
        (let* (($variables (__variables-of QUESTION))
               ($key (__memo-key QUESTION))
               ($found (__memo-find SUBJECT $key $variables))
               ($answers
                (if (__is-number $found)
                    (__memo-keep
                     SUBJECT $key $variables $found
                     (collapse (take (__memo-most-answers)
                                     (progn (__set-relations-aside)
                                            (cons (__with-relations ANSWER $variables)
                                                  $variables)))))
                    $found)))
              (if (== $answers True)
                  (__proceed)
                  (let (cons $answer $variables) (superpose $answers)
                       (__resume-relations $answer)))))");
  }

  Term Explain(Machine& m, Function& function) {
    if (!Covers(function)) return kNone;
    const ir::Facts facts = caching_.FactsOf(m, function);
    return MayCache(function, facts) ? Formal(m, "manual", {Word(m, "memoized")})
                                     : Formal(m, "declined", {EffectReason(m, facts)});
  }

  // (SPACE NAME ARITY), where () is every arity.
  Outcome Memoize(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    const std::optional<Request> request = ReadRequest(m, args);
    if (!request) return kUnwind;
    const Program& program = runtime_.program;
    for (const uint32_t arity : program.Arities({request->space}, request->name)) {
      if (!request->Covers(arity)) continue;
      Function& function = *program.Find({request->space}, request->name, arity);
      if (function.space == nullptr && !host_.owners.contains(function.name)) {
        return Refuse(m, "metta_cache_refused", {function.name, Word(m, "builtin")},
                      "cannot memoize " + Quoted(m, function.name) + ", which is a builtin");
      }
      const ir::Facts facts = caching_.FactsOf(m, function);
      if (!MayCache(function, facts)) {
        return Refuse(m, "metta_cache_refused", {function.name, EffectReason(m, facts)},
                      "cannot memoize: " + DescribeEffect(m, function, facts) + "; add (cache " +
                          std::string(WordOf(m, function.name)) +
                          " unchecked) to &metta to accept stale answers");
      }
      if (function.space == nullptr && function.wrapper == nullptr) Wrap(m, function);
    }
    if (!std::exchange(has_hooks_, true)) {
      runtime_.hooks.unwound.Add([this](int64_t serial) {
        if (outermost_.machine == runtime_.running && outermost_.serial >= serial) outermost_ = {};
      });
      runtime_.hooks.function_changed.Add([this](const Function& changed) {
        if (const auto found = numbers_.find(&changed); found != numbers_.end())
          Forget(found->second);
      });
    }
    if (std::ranges::count(requests_, *request) == 0) requests_.push_back(*request);
    runtime_.program.Touch(request->name);
    return kTrue;
  }

  Outcome IsRequested(Machine& m, const Term* args) {
    const std::optional<Request> asked = ReadRequest(m, args);
    if (!asked) return kUnwind;
    return Bool(std::ranges::any_of(requests_, [&](const Request& request) {
      return request.space == asked->space && request.name == asked->name &&
             (!asked->arity || request.Covers(*asked->arity));
    }));
  }

  Outcome Key(Machine& m, const Term* args) {
    if (!settings_.float_digits) return CallKey(m, args[0]);
    const double scale = std::pow(10.0, static_cast<double>(*settings_.float_digits));
    Terms arguments = PartsOf(args[0]);
    for (Term& argument : arguments) {
      const double scaled = IsFloat(argument) ? FloatValue(argument) * scale : INFINITY;
      if (std::isfinite(scaled)) argument = m.Float(std::round(scaled) / scale);
    }
    return CallKey(m, m.List(arguments));
  }

  // One more than may be kept, which shows that there are too many.
  Outcome MostAnswers(Machine&, const Term*) {
    return Int(settings_.aggregate != "none" ? kMaxInt : settings_.answer_limit + 1);
  }

  // (CACHE KEY VARIABLES). Gives the answers, or True to run the call uncached, or a ticket for
  // Keep(): twice the cache's `refreshes`, and one more for the outermost call.
  Outcome Find(Machine& m, const Term* args) {
    // A relation on one of its variables is an input that the key does not show.
    if (WaitingRelations(m, args[2]) != kNil) return kTrue;
    const auto found = caches_.find(IntValue(args[0]));
    if (found == caches_.end()) return Int(0);
    Cache& cache = found->second;
    const bool is_outermost = outermost_.machine == nullptr;
    if (is_outermost) ++outermost_calls_;
    Refresh(cache);
    popularity_.Note(args[1]);
    const auto known = cache.by_key.find(args[1]);
    ++(known == cache.by_key.end() ? misses_ : hits_);
    if (known == cache.by_key.end()) {
      if (is_outermost) outermost_ = {&m, VariableSerial(m.NewVariable())};
      return Int(2 * cache.refreshes + (is_outermost ? 1 : 0));
    }
    cache.entries.splice(cache.entries.end(), cache.entries, known->second);
    return Instantiate(m, known->second->answers);
  }

  // (CACHE KEY VARIABLES TICKET ANSWERS)
  Outcome Keep(Machine& m, const Term* args) {
    const int64_t ticket = IntValue(args[3]);
    if (ticket % 2 != 0) outermost_ = {};
    Outcome answers = args[4];
    if (settings_.aggregate != "none" && args[2] == kNil) answers = Aggregate(m, *answers);
    if (answers == kUnwind) return kUnwind;
    if (settings_.aggregate == "none" && std::ssize(PartsOf(*answers)) > settings_.answer_limit) {
      ++overflows_;
      answers = kTrue;
    }
    const auto found = caches_.find(IntValue(args[0]));
    if (found == caches_.end() || IsCyclic(m, *answers)) return answers;
    // Another thread may have written meanwhile.
    Refresh(found->second);
    if (found->second.refreshes == ticket / 2) Admit(found->second, args[1], *answers);
    return answers;
  }

  Outcome Configure(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    Settings next = settings_;
    for (const Term option : PartsOf(args[0])) {
      if (ReadOption(m, PartsOf(option), next)) continue;
      return m.Raise(Formal(m, "domain_error", {Word(m, "memoize_option"), option}),
                     "does not know the option " + Quoted(m, option) +
                         "; there are (strategy lru|wtinylfu), (unique-limit N), (size-limit GB), "
                         "(float DIGITS), (answer-limit N) and (aggregate none|min|max|sum|count)");
    }
    settings_ = next;
    return Clear(m, args);
  }

  Outcome Configuration(Machine& m, const Term*) {
    const Settings& s = settings_;
    return m.List({Formal(m, "strategy", {Word(m, s.strategy)}),
                   Formal(m, "unique-limit", {Int(s.unique_limit)}),
                   Formal(m, "size-limit", {Int(s.size_limit)}),
                   Formal(m, "float", {s.float_digits ? Int(*s.float_digits) : Word(m, "exact")}),
                   Formal(m, "answer-limit", {Int(s.answer_limit)}),
                   Formal(m, "aggregate", {Word(m, s.aggregate)})});
  }

  Outcome Clear(Machine& m, const Term*) {
    if (!m.at_safepoint) return m.Defer();
    for (const Request& request : requests_) runtime_.program.Touch(request.name);
    caches_.clear();
    bytes_ = 0;
    return kTrue;
  }

  // The caches of the function's callers assume its name too.
  Outcome Invalidate(Machine& m, const Term* args) {
    if (!IsSymbol(args[0])) return RaiseBadArgument(m, 1, "Symbol", args[0]);
    if (!m.at_safepoint) return m.Defer();
    runtime_.program.Touch(args[0]);
    return kTrue;
  }

  Outcome Statistics(Machine& m, const Term*) {
    Terms rows;
    for (const auto& [name, count] : {std::pair{"cache_miss", misses_},
                                      {"cache_hit", hits_},
                                      {"evicted", evictions_},
                                      {"answer_limit_exceeded", overflows_}}) {
      if (count != 0) rows.push_back(Formal(m, name, {Int(count)}));
    }
    return m.List(rows);
  }

  Outcome ClearStatistics(Machine&, const Term*) {
    misses_ = hits_ = evictions_ = overflows_ = 0;
    return kTrue;
  }

  void Trace(Marker& marker) const override {
    for (const Request& request : requests_) marker.Mark(request.name);
    for (const auto& [wrapper, function] : wrapped_) marker.Mark(function);
    for (const auto& [number, cache] : caches_) {
      marker.MarkWith(*cache.function, [&] {
        cache.facts.Trace(marker);
        for (const Cache::Entry& entry : cache.entries) {
          marker.Mark(entry.key);
          marker.Mark(entry.answers);
        }
      });
    }
  }

  void ForgetUnmarked(const Marker&) override {
    std::erase_if(requests_, [](const Request& request) { return !request.space->marked; });
    absl::erase_if(numbers_, [this](const auto& entry) {
      if (!entry.first->marked) Forget(entry.second);
      return !entry.first->marked;
    });
  }

 private:
  struct Request {
    bool operator==(const Request&) const = default;
    bool Covers(int64_t count) const { return arity.value_or(count) == count; }

    Space* space;
    Term name;
    std::optional<int64_t> arity;
  };

  std::optional<Request> ReadRequest(Machine& m, const Term* args) {
    if (!IsSymbol(args[1])) {
      RaiseBadArgument(m, 1, "Symbol", args[1]);
      return std::nullopt;
    }
    Request request{&runtime_.program.SpaceNamed(args[0]), args[1]};
    if (args[2] == kNil) return request;
    const Term arity = Plain(args[2]);
    if (!IsInt(arity) || IntValue(arity) < 0) {
      RaiseTypeError(m, "nonnegative_integer", arity);
      return std::nullopt;
    }
    request.arity = IntValue(arity);
    return request;
  }

  static bool ReadOption(Machine& m, const Terms& option, Settings& settings) {
    if (option.size() != 2) return false;
    const std::string_view key = WordOf(m, option[0]);
    const std::string_view word = WordOf(m, option[1]);
    const int64_t count = IsInt(Plain(option[1])) ? IntValue(Plain(option[1])) : -1;
    if (key == "strategy") {
      settings.strategy = word;
      return word == "lru" || word == "wtinylfu";
    }
    if (key == "unique-limit") {
      settings.unique_limit = count;
      return count > 0;
    }
    if (key == "answer-limit") {
      settings.answer_limit = count;
      return count > 0 && count < kMaxInt;
    }
    if (key == "float" && word == "exact") {
      settings.float_digits.reset();
      return true;
    }
    if (key == "float") {
      settings.float_digits = count;
      return count >= 0;
    }
    if (key == "size-limit") {
      const double bytes = IsNumber(option[1]) ? ToDouble(option[1]) * kBytesPerGigabyte : 0;
      if (!(bytes >= 1 && bytes < static_cast<double>(kMaxInt))) return false;
      settings.size_limit = static_cast<int64_t>(bytes);
      return true;
    }
    settings.aggregate = word;
    return key == "aggregate" &&
           (word == "none" || word == "min" || word == "max" || word == "sum" || word == "count");
  }

  // Only a function with equations in a space can be intercepted, so a plugin's is given one.
  void Wrap(Machine& m, Function& function) {
    Program& program = runtime_.program;
    const Term name = runtime_.symbols.Private(WordOf(m, function.name));
    Terms slots;
    for (uint32_t i = 0; i < function.arity; ++i) slots.push_back(Slot(i));
    Store& store = runtime_.store;
    const Term parameters = store.List(slots);
    const Term body =
        store.List(std::array{Word(m, "super"), store.Cons(function.name, parameters)});
    program.AddEquation(&program.self(), name, function.arity,
                        {parameters, body, {}, /*library=*/true});
    function.wrapper = program.Find(program.self_scope(), name, function.arity);
    wrapped_[function.wrapper] = &function;
  }
  const Function& Unwrapped(const Function& function) const {
    const auto found = wrapped_.find(&function);
    return found != wrapped_.end() ? *found->second : function;
  }

  bool MayCache(const Function& called, const ir::Facts& facts) const {
    const Function& function = Unwrapped(called);
    const auto owner =
        function.space == nullptr ? host_.owners.find(function.name) : host_.owners.end();
    return OnlyReads(facts) || caching_.PolicyOf(function) == "unchecked" ||
           (owner != host_.owners.end() && owner->second.may_be_memoized);
  }

  void Refresh(Cache& cache) {
    // A function that is cached in spite of its writes would empty its own cache.
    const uint64_t stamp = OnlyReads(cache.facts)
                               ? caching_.StampOfReads(cache.facts, outermost_calls_)
                           : cache.facts.reflects ? runtime_.program.changes()
                                                  : 0;
    if (std::exchange(cache.stamp, stamp) == stamp) return;
    ++cache.refreshes;
    while (!cache.entries.empty()) Evict(cache);
  }

  Outcome Aggregate(Machine& m, Term answers) const {
    const Terms all = PartsOf(answers);
    const std::string& mode = settings_.aggregate;
    if (all.empty() && (mode == "min" || mode == "max")) return kNil;
    Outcome total = mode == "count" ? Int(std::ssize(all)) : mode == "sum" ? Int(0) : Head(all[0]);
    const BuiltinFunction combine = mode == "sum" ? Add : mode == "min" ? Minimum : Maximum;
    for (size_t i = 0; mode != "count" && i < all.size(); ++i) {
      total = combine(m, std::array{*total, Head(all[i])}.data());
      if (total == kUnwind) return kUnwind;
    }
    return m.List({m.List({*total})});
  }

  void Admit(Cache& cache, Term key, Term answers) {
    constexpr int64_t kBytesPerEntry = 96;
    if (cache.by_key.contains(key)) return;
    if (std::ssize(cache.entries) >= settings_.unique_limit) {
      // A key that was asked for once does not push out one that is asked for often.
      const bool rarer = popularity_.Of(key) * 2 < popularity_.Of(cache.entries.front().key) / 2;
      if (settings_.strategy == "wtinylfu" && rarer) return;
      Evict(cache);
      ++evictions_;
    }
    const size_t before = runtime_.store.bytes();
    const Term stored = runtime_.store.Intern(answers);
    const auto bytes = static_cast<int64_t>(runtime_.store.bytes() - before) + kBytesPerEntry;
    cache.by_key[key] = cache.entries.insert(cache.entries.end(), {key, stored, bytes});
    for (bytes_ += bytes; bytes_ > settings_.size_limit; ++evictions_) {
      Evict(std::ranges::max_element(caches_, {}, [](const auto& one) {
              return one.second.entries.size();
            })->second);
    }
  }

  void Evict(Cache& cache) {
    bytes_ -= cache.entries.front().bytes;
    cache.by_key.erase(cache.entries.front().key);
    cache.entries.pop_front();
  }

  void Forget(int64_t number) {
    const auto found = caches_.find(number);
    if (found == caches_.end()) return;
    for (const Cache::Entry& entry : found->second.entries) bytes_ -= entry.bytes;
    caches_.erase(found);
  }

  const Caching& caching_;
  const abi::Host& host_;
  Runtime& runtime_;
  Settings settings_;
  std::vector<Request> requests_;
  absl::flat_hash_map<const Function*, Function*>
      wrapped_;  // Plugins' functions, by their wrappers.
  // Code names its cache by a number that is never used again, so old code cannot fill a new one.
  absl::node_hash_map<int64_t, Cache> caches_;
  absl::flat_hash_map<const Function*, int64_t> numbers_;
  int64_t last_number_ = 0;
  bool has_hooks_ = false;
  // The call that is working out its answers with no other memoized call around it.
  struct {
    Machine* machine = nullptr;
    int64_t serial = 0;
  } outermost_;
  uint64_t outermost_calls_ = 0;
  Popularity popularity_;
  int64_t bytes_ = 0;
  int64_t hits_ = 0;
  int64_t misses_ = 0;
  int64_t evictions_ = 0;
  int64_t overflows_ = 0;
};

}  // namespace

void InstallMemo(Seams& seams, Caching& caching) {
  Program& program = seams.program;
  auto& memo = seams.runtime.Add<Memo>(caching, seams.host);
  program.AddBuiltin({.spelling = "__memoize",
                      .shown = "memoize",
                      .arity = 3,
                      .run = Method<&Memo::Memoize>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-key",
                      .shown = "memoize",
                      .arity = 1,
                      .run = Method<&Memo::Key>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-most-answers",
                      .shown = "memoize",
                      .run = Method<&Memo::MostAnswers>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-find",
                      .shown = "memoize",
                      .arity = 3,
                      .run = Method<&Memo::Find>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-keep",
                      .shown = "memoize",
                      .arity = 5,
                      .run = Method<&Memo::Keep>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__is-memoized",
                      .shown = "is-memoized",
                      .arity = 3,
                      .run = Method<&Memo::IsRequested>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-configure",
                      .shown = "config-memoize",
                      .arity = 1,
                      .run = Method<&Memo::Configure>(memo),
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "__memo-configuration",
                      .shown = "get-memoize-config",
                      .run = Method<&Memo::Configuration>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-clear",
                      .shown = "clear-memoize",
                      .run = Method<&Memo::Clear>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-invalidate",
                      .shown = "invalidate-memoize",
                      .arity = 1,
                      .run = Method<&Memo::Invalidate>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-statistics",
                      .shown = "get-memoize-stats",
                      .run = Method<&Memo::Statistics>(memo),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__memo-clear-statistics",
                      .shown = "clear-memoize-stats",
                      .run = Method<&Memo::ClearStatistics>(memo),
                      .effect = Effect::kWrites});
  seams.runtime.hooks.intercept.Add(std::bind_front(&Memo::Intercept, &memo));
  seams.runtime.hooks.explain_cache.Add(std::bind_front(&Memo::Explain, &memo));
  caching.is_requested.Add(std::bind_front(&Memo::Covers, &memo));
  seams.frontend.importer.always_shipped.emplace_back("lib_memo");
}

}  // namespace mj
