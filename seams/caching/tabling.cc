// lib_tabling: the set of answers of each call, up to the names of variables, is worked out once.
//
// A call that meets a table under evaluation reads what that has so far, instead of recursing.
// Tables that read each other form a group, found as Tarjan finds strongly connected components.
// Its oldest table leads it: that evaluates a member again whenever the member has read to the end
// of a table which has since grown. When none has, the whole group is complete.
//
// The control flow is MeTTa, so recursion through tables is as deep as any other.
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "frontend/effect_guard.h"
#include "frontend/frontend.h"
#include "seams/caching/keys.h"
#include "seams/caching/manual.h"
#include "seams/contract/catalog.h"
#include "seams/install.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

// A function whose complete tables hold more than this starts afresh at its next outermost call.
constexpr size_t kMostEntriesKept = size_t{1} << 23;
constexpr size_t kBytesPerAnswer = 32;

struct Tables;

struct AnswerTable {
  enum class State : uint8_t { kUnevaluated, kIncomplete, kWanted, kComplete };
  struct Read {
    const AnswerTable* table;
    size_t answers;  // As many as it had when they ran out.
  };

  bool IsStale() const {
    return std::ranges::any_of(reads, [](Read r) { return r.answers < r.table->answers.size(); });
  }

  Tables* owner = nullptr;
  Term arguments = kNil;  // A template, as are the answers.
  State state = State::kUnevaluated;
  bool open_answers = false;
  size_t position = 0;  // Among the incomplete tables.
  std::vector<Term> answers;
  absl::flat_hash_set<Term> keys;  // Of the answers, until it is complete.
  std::vector<Read> reads;         // Of incomplete tables, in its last evaluation.
};

// Those of one function.
struct Tables {
  Function* function = nullptr;
  ir::Facts facts;
  absl::node_hash_map<Term, AnswerTable> by_key;
  size_t answers = 0;
  size_t incomplete = 0;
  bool outdated = false;
  bool guarded = false;     // Only running it shows whether it has an effect.
  uint64_t stamp = 0;       // Of all that it reads.
  uint64_t checked_in = 0;  // The outermost call in which that was last compared.
  int64_t calls = 0;
  int64_t reuses = 0;
};

// Code holds these as integers. Tables are dropped only while none of them is being evaluated,
// and a complete one is read at once and whole, so none is used after that.
template <class T>
Term Handle(T& object) {
  return Int(std::bit_cast<int64_t>(&object));
}
template <class T>
T& Behind(Term handle) {
  return *std::bit_cast<T*>(IntValue(Deref(handle)));
}

Term AddAnswer(Machine& m, const Term* args) {
  auto& table = Behind<AnswerTable>(args[0]);
  const Term answer = Deref(args[1]) == kNil ? Deref(args[2]) : m.Cons(args[2], args[1]);
  if (IsCyclic(m, answer)) return RaiseCyclic(m);
  const Term key = IsCanonical(answer) ? answer : VariantKey(m, answer);
  if (!table.keys.insert(key).second) return kFail;
  const bool ground = !IsOpen(answer) || IsGround(m, answer);
  table.answers.push_back(ground ? key : m.runtime.store.Intern(answer));
  table.open_answers |= !ground;
  if (++table.owner->answers * kBytesPerAnswer <= m.runtime.options.limits.memory_bytes)
    return kFail;
  table.owner->outdated = true;
  return Refuse(
      m, "resource_error", {Word(m, "memory")},
      "the tables of " + Quoted(m, table.owner->function->name) +
          " need more than the memory limit; a tabled call must have finitely many answers");
}

class Tabling final : public Extension {
 public:
  explicit Tabling(Runtime& runtime) : runtime_(runtime) {}

  bool Covers(const Function& function) const {
    return std::ranges::any_of(runtime_.Get<Catalog>().Rows("tabled"), [&](Term row) {
      const Terms parts = PartsOf(row);
      if (parts.size() != 4 || parts[2] != function.name || parts[3] != Int(function.arity)) {
        return false;
      }
      Space* space = runtime_.program.FindSpace(parts[1]);
      return space != nullptr &&
             runtime_.program.Find({space}, function.name, function.arity) == &function;
    });
  }

  Term Intercept(Machine& m, const Interception& call) {
    if (!Covers(call.function)) return kNone;
    if (!m.at_rest) return kLeave;
    if (functions_.empty()) Start();
    ir::Facts facts = Frontend::Of(m).survey.Of(m, call.function.Plain(), {.runs_rules = true});
    call.assumptions.Include(facts.assumptions);
    Tables& tables = functions_[&call.function];
    tables.outdated |= !tables.facts.assumptions.Hold(runtime_.program);
    tables.function = &call.function;
    tables.facts = std::move(facts);
    tables.guarded = HasUnknownCallee(tables.facts) && !IsUnchecked(call.function);
    if (tables.guarded) Guard(tables.facts);
    if (!MayTable(call.function, tables.facts)) {
      return InterceptingBody(m, call.function, Handle(tables), "(__table-refuse SUBJECT)");
    }
    // An answer travels with the bindings that it gives the call's variables, if there are any.
    return InterceptingBody(m, call.function, Handle(tables), R"(
        (let* (($variables (__variables-of ARGUMENTS))
               ($table (__table-of SUBJECT ARGUMENTS))
               ($task (__table-begin $table)))
              (progn (if (== $task read)
                         ()
                         (progn (collapse
                                 (progn (__set-relations-aside)
                                        (__table-add $table $variables
                                                     (__with-relations (__proceed plain) $variables))))
                                (collapse (let $call (__stale-calls) (reduce $call)))))
                     (if (== $task evaluate-again)
                         (empty)
                         (__resume-relations
                          (if (== $variables ())
                              (__table-answers $table 0)
                              (let (cons $answer $variables) (__table-answers $table 0)
                                   $answer)))))))");
  }

  Term RefuseCall(Machine& m, const Term* args) {
    const auto& tables = Behind<Tables>(args[0]);
    return RefuseTabling(m, *tables.function, tables.facts);
  }

  Term CheckEffect(Machine& m, const Term* args) {
    if (user_ != &m || args[0] == own_name_) return kTrue;
    const auto is_guarded = [](const Evaluation& one) { return one.table->owner->guarded; };
    const auto found = std::ranges::find_if(running_, is_guarded);
    if (found == running_.end()) return kTrue;
    const auto effect = static_cast<Effect>(IntValue(args[1]));
    return RefuseTabling(m, *found->table->owner->function, {.effect = effect, .culprit = args[0]});
  }

  Term TableOf(Machine& m, const Term* args) {
    if (!m.exclusive) return m.Defer();
    if (std::exchange(user_, &m) == nullptr) m.BeginAtomic();
    auto& tables = Behind<Tables>(args[0]);
    if (running_.empty()) ++outermost_calls_;
    if (tables.incomplete == 0) Refresh(tables);
    ++tables.calls;
    const auto [entry, added] = tables.by_key.try_emplace(VariantKey(m, args[1]));
    if (added) {
      entry->second.owner = &tables;
      entry->second.arguments = runtime_.store.Intern(args[1]);
    }
    return Handle(entry->second);
  }

  Term Begin(Machine& m, const Term* args) {
    using State = AnswerTable::State;
    auto& table = Behind<AnswerTable>(args[0]);
    if (table.state == State::kIncomplete) DependOn(table.position);
    if (table.state == State::kComplete) ++table.owner->reuses;
    if (table.state == State::kIncomplete || table.state == State::kComplete) return read_;
    const bool again = table.state == State::kWanted;
    if (!again) {
      table.position = incomplete_.size();
      incomplete_.push_back(&table);
      ++table.owner->incomplete;
    }
    table.state = State::kIncomplete;
    table.reads.clear();
    running_.push_back({&table, table.position, VariableSerial(m.NewVariable()), again});
    return again ? evaluate_again_ : kTrue;
  }

  Term Batch(Machine& m, const Term* args) {
    const auto& table = Behind<AnswerTable>(args[0]);
    const auto answers = std::span<const Term>(table.answers).subspan(IntValue(args[1]));
    if (answers.empty() && table.state != AnswerTable::State::kComplete && !running_.empty()) {
      running_.back().table->reads.push_back({&table, table.answers.size()});
    }
    if (!table.open_answers) return m.List(answers);
    std::vector<Term> fresh;
    for (const Term answer : answers) fresh.push_back(Instantiate(m, answer));
    return m.List(fresh);
  }

  // This is the last that a call does with its table.
  Term IsComplete(Machine&, const Term* args) {
    LetOthersIn();
    return Bool(Behind<AnswerTable>(args[0]).state == AnswerTable::State::kComplete);
  }

  // The next call that the newest evaluation has to repeat, or () once that has ended.
  Term NextStale(Machine& m, const Term*) {
    Evaluation& leader = running_.back();
    const size_t first = leader.table->position;
    if (leader.again || leader.oldest_read < first) {
      const size_t oldest = leader.oldest_read;
      running_.pop_back();
      DependOn(oldest);
      return kNil;
    }
    // Sweeps go to and fro, so that answers travel the length of a chain in either direction.
    while (true) {
      const size_t count = incomplete_.size() - first;
      if (leader.swept == count) {
        if (!std::exchange(leader.found_stale, false)) break;
        leader.swept = 0;
        leader.backwards = !leader.backwards;
      }
      const size_t step = leader.swept++;
      AnswerTable& table = *incomplete_[first + (leader.backwards ? count - 1 - step : step)];
      if (!table.IsStale()) continue;
      leader.found_stale = true;
      table.state = AnswerTable::State::kWanted;
      return m.Cons(table.owner->function->name, Instantiate(m, table.arguments));
    }
    running_.pop_back();
    Close(first, AnswerTable::State::kComplete);
    return kNil;
  }

  // (SPACE CALL), as for the next three.
  Term Enable(Machine& m, const Term* args) {
    if (!m.at_rest) return m.Defer();
    const Runtime::Pin pin(runtime_);
    const Term row = RowFor(m, args);
    if (row == kLeave) return kLeave;
    if (Function* function = FunctionOf(row)) {
      if (function->space == nullptr) {
        return Refuse(m, "metta_cache_refused", {function->name, Word(m, "builtin")},
                      "cannot table " + Quoted(m, function->name) + ", which is a builtin");
      }
      const ir::Facts facts = Frontend::Of(m).survey.Of(m, function->Plain(), {.runs_rules = true});
      if (!MayTable(*function, facts)) return RefuseTabling(m, *function, facts);
    }
    Space& metta = runtime_.program.SpaceNamed(sym::kMetta);
    return metta.FindSame(m, row).empty() ? runtime_.program.Add(m, metta, row) : kTrue;
  }

  Term Disable(Machine& m, const Term* args) {
    if (!m.at_rest) return m.Defer();
    const Term row = RowFor(m, args);
    Program& program = runtime_.program;
    return row == kLeave ? kLeave : program.Remove(m, program.SpaceNamed(sym::kMetta), row);
  }

  Term Clear(Machine& m, const Term* args) {
    const Term row = RowFor(m, args);
    if (row == kLeave) return kLeave;
    if (const Function* function = FunctionOf(row)) Outdate(*function);
    return kTrue;
  }

  Term Statistics(Machine& m, const Term* args) {
    const Term row = RowFor(m, args);
    if (row == kLeave) return kLeave;
    const auto found = functions_.find(FunctionOf(row));
    const Tables none;
    const Tables& tables = found != functions_.end() ? found->second : none;
    return m.List({Formal(m, "tables", {Int(std::ssize(tables.by_key))}),
                   Formal(m, "answers", {Int(static_cast<int64_t>(tables.answers))}),
                   Formal(m, "calls", {Int(tables.calls)}),
                   Formal(m, "reused", {Int(tables.reuses)})});
  }

  void Trace(Marker& marker) const override {
    for (const auto& [function, tables] : functions_) {
      tables.facts.assumptions.Trace(marker);
      for (const auto& [key, table] : tables.by_key) {
        marker.Mark(key);
        marker.Mark(table.arguments);
        for (const Term answer : table.answers) marker.Mark(answer);
        for (const Term answer : table.keys) marker.Mark(answer);
      }
    }
  }

 private:
  struct Evaluation {
    AnswerTable* table;
    size_t oldest_read;  // The position of the oldest incomplete table that it depends on.
    int64_t serial;
    bool again;
    // A leader's place in its sweep.
    size_t swept = 0;
    bool backwards = false;
    bool found_stale = false;
  };

  void Start() {
    Frontend::Of(runtime_.machine).LoadBuiltins("tables");
    own_name_ = runtime_.symbols.Intern("tabled");
    read_ = runtime_.symbols.Intern("read");
    evaluate_again_ = runtime_.symbols.Intern("evaluate-again");
    Hooks& hooks = runtime_.hooks;
    hooks.unwound.Add(std::bind_front(&Tabling::Abandon, this));
    hooks.function_changed.Add(std::bind_front(&Tabling::Outdate, this));
    hooks.cache_policy_changed.Add([this](Term name) {
      for (const auto& [function, tables] : functions_) {
        if (function->name == name) Outdate(*function);
      }
    });
  }

  bool MayTable(const Function& function, const ir::Facts& facts) const {
    return facts.effect <= Effect::kNondeterministic || HasUnknownCallee(facts) ||
           IsUnchecked(function);
  }

  bool IsUnchecked(const Function& function) const {
    return runtime_.Get<Catalog>().Setting("cache", function.name) == "unchecked";
  }

  // Most such functions only build a tuple that starts with a variable.
  bool HasUnknownCallee(const ir::Facts& facts) const {
    constexpr std::array<std::string_view, 5> kDispatches{"apply", "reduce", "call", "eval",
                                                          "evalc"};
    return facts.effect == Effect::kIo &&
           std::ranges::count(kDispatches, runtime_.symbols.Name(facts.culprit)) != 0;
  }

  // What it calls may read anything, and must be stopped before an effect.
  void Guard(ir::Facts& facts) {
    facts.reflects = facts.reads_elsewhere = true;
    Function* check = &runtime_.program.Internal("__table-check-effect", 2);
    if (std::exchange(runtime_.Get<EffectGuard>().check, check) == nullptr)
      runtime_.program.TouchAll();
  }

  static Term RefuseTabling(Machine& m, const Function& function, const ir::Facts& facts) {
    return Refuse(m, "metta_cache_refused", {function.name, EffectReason(m, facts)},
                  "cannot table: " + DescribeEffect(m, function, facts) + "; add (cache " +
                      std::string(WordOf(m, function.name)) +
                      " unchecked) to &metta to accept stale answers");
  }

  // (tabled SPACE NAME ARITY), stored.
  Term RowFor(Machine& m, const Term* args) {
    const Terms call = PartsOf(args[1]);
    if (call.empty() || !IsSymbol(call[0])) return RaiseTypeError(m, "call", args[1]);
    return runtime_.store.Intern(
        Formal(m, "tabled", {args[0], call[0], Int(std::ssize(call) - 1)}));
  }

  Function* FunctionOf(Term row) {
    const Terms parts = PartsOf(row);
    Program& program = runtime_.program;
    return program.Find({&program.SpaceNamed(parts[1])}, parts[2], IntValue(parts[3]));
  }

  void LetOthersIn() {
    if (running_.empty() && user_ != nullptr) std::exchange(user_, nullptr)->EndAtomic();
  }

  void DependOn(size_t position) {
    if (!running_.empty())
      running_.back().oldest_read = std::min(running_.back().oldest_read, position);
  }

  void Close(size_t first, AnswerTable::State state) {
    for (; incomplete_.size() > first; incomplete_.pop_back()) {
      AnswerTable& table = *incomplete_.back();
      table.state = state;
      table.reads = {};
      if (state == AnswerTable::State::kComplete) table.keys = {};
      --table.owner->incomplete;
    }
  }

  // After an error. What the tables have is still true, and their next call finds the rest.
  void Abandon(int64_t serial) {
    size_t first = incomplete_.size();
    for (; !running_.empty() && running_.back().serial >= serial; running_.pop_back()) {
      if (!running_.back().again) first = running_.back().table->position;
    }
    LetOthersIn();
    if (first == incomplete_.size()) return;
    Close(first, AnswerTable::State::kUnevaluated);
    for (AnswerTable* table : incomplete_) {
      std::erase_if(table->reads, [](AnswerTable::Read read) {
        return read.table->state == AnswerTable::State::kUnevaluated;
      });
    }
  }

  void Outdate(const Function& function) {
    const auto found = functions_.find(&function);
    if (found == functions_.end()) return;
    found->second.outdated = true;
    if (found->second.incomplete == 0) Refresh(found->second);
  }

  // Changes whenever something that the function reads does.
  uint64_t StampOf(const ir::Facts& facts) const {
    Program& program = runtime_.program;
    uint64_t stamp = facts.reflects ? program.changes() : 0;
    // Nothing tells when a provider's atoms change, so its answers last one outermost call.
    const auto add = [&](const Space& space) {
      stamp += space.clock() + (space.foreign ? outermost_calls_ : 0);
      // The read must be made again to be refused.
      if (runtime_.Get<Spaces>().IsNegatingOpenWorld(space)) stamp = Mix(stamp, outermost_calls_);
    };
    if (facts.reads_elsewhere) {
      std::ranges::for_each(program.spaces(), add);
      return stamp + runtime_.states.clock();
    }
    for (const Term name : facts.spaces) {
      for (const Space* space = program.SpaceToRead(name); space != nullptr;
           space = space->parent) {
        stamp = Mix(stamp, std::bit_cast<uint64_t>(space));
        add(*space);
      }
    }
    return stamp;
  }

  void Refresh(Tables& tables) {
    if (std::exchange(tables.checked_in, outermost_calls_) != outermost_calls_) {
      const uint64_t stamp = StampOf(tables.facts);
      tables.outdated |= std::exchange(tables.stamp, stamp) != stamp ||
                         tables.answers + tables.by_key.size() > kMostEntriesKept;
    }
    if (!std::exchange(tables.outdated, false)) return;
    tables.by_key = {};
    tables.answers = 0;
  }

  Runtime& runtime_;
  absl::node_hash_map<const Function*, Tables> functions_;
  std::vector<AnswerTable*> incomplete_;  // Oldest first.
  Machine* user_ = nullptr;               // No other runs during its outermost tabled call.
  std::vector<Evaluation> running_;
  uint64_t outermost_calls_ = 0;
  Term own_name_ = kNone;
  Term read_ = kNone;
  Term evaluate_again_ = kNone;
};

}  // namespace

bool IsTabled(Runtime& runtime, const Function& function) {
  return runtime.Get<Tabling>().Covers(function);
}

void InstallTabling(Runtime& runtime) {
  using T = Tabling;
  const auto add = [&](std::string_view shown, std::string_view name, uint32_t arity,
                       BuiltinCode run, Answers answers = Answers::kOne) {
    AddBuiltinFor(runtime, shown, {name, arity, run, Type::kAny, Effect::kWrites, answers});
  };
  add("tabled", "__tabled", 2, Method<T, &T::Enable, 2>);
  add("untabled", "__untabled", 2, Method<T, &T::Disable, 2>);
  add("table-clear", "__table-clear", 2, Method<T, &T::Clear, 2>);
  add("table-stats", "__table-statistics", 2, Method<T, &T::Statistics, 2>);
  add("tabled", "__table-refuse", 1, Method<T, &T::RefuseCall, 1>);
  add("tabled", "__table-of", 2, Method<T, &T::TableOf, 2>);
  add("tabled", "__table-begin", 1, Method<T, &T::Begin, 1>);
  add("tabled", "__table-batch", 2, Method<T, &T::Batch, 2>);
  add("tabled", "__table-next-stale", 0, Method<T, &T::NextStale, 0>);
  add("tabled", "__table-is-complete", 1, Method<Tabling, &Tabling::IsComplete, 1>);
  add("tabled", "__table-add", 3, AddAnswer, Answers::kAtMostOne);
  AddBuiltinFor(runtime, "tabled",
                {"__table-check-effect", 2, Method<T, &T::CheckEffect, 2>, Type::kBool,
                 Effect::kPure, Answers::kOne});
  T& tabling = runtime.Get<T>();
  Hooks& hooks = runtime.hooks;
  hooks.intercept.Add(std::bind_front(&T::Intercept, &tabling));
  // A table that is still filling is no function of its arguments, so no cache may keep it.
  hooks.declared_effect.Add([&tabling](const Function& function) {
    return tabling.Covers(function) ? Effect::kReads : Effect::kPure;
  });
  hooks.explain_cache.Add([&tabling](Machine& m, Function& function) {
    return tabling.Covers(function) ? Formal(m, "manual", {Word(m, "tabled")}) : kNone;
  });
}

}  // namespace mj
