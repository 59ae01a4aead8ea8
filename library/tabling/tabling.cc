// lib_tabling: which functions are tabled, and when their tables are dropped. table_evaluation.h
// fills them.
#include "frontend/translate/clauses.h"
#include "library/caching/caching.h"
#include "library/tabling/install.h"
#include "library/tabling/table_evaluation.h"

namespace mj {
namespace {

// A function whose complete tables hold more than this starts afresh at its next outermost call.
constexpr size_t kMostEntriesKept = size_t{1} << 23;

class Tabling final : public Extension {
 public:
  Tabling(Caching& caching, Lazy<TableEvaluation>& evaluation)
      : caching_(caching), runtime_(caching.runtime), evaluation_(evaluation) {}

  bool Covers(const Function& function) const {
    return std::ranges::any_of(caching_.catalog.Rows("tabled"), [&](Term row) {
      const Terms parts = PartsOf(row);
      if (parts.size() != 4 || parts[2] != function.name || parts[3] != Int(function.arity)) {
        return false;
      }
      Space* space = runtime_.program.FindSpace(parts[1]);
      return space != nullptr &&
             runtime_.program.Find({space}, function.name, function.arity) == &function;
    });
  }

  Outcome Intercept(Machine& m, const Interception& call) {
    if (!Covers(call.function)) return kNone;
    if (!m.at_safepoint) return kUnwind;
    if (own_name_ == kNone) Start();
    ir::Facts facts = caching_.FactsOf(m, call.function);
    Tables& tables = functions_[&call.function];
    tables.outdated |= !tables.facts.assumptions.Hold(runtime_.program);
    tables.function = &call.function;
    facts.is_monotone = facts.is_monotone && !IsTakenOver(m, facts);
    call.assumptions.Include(facts.assumptions);
    tables.facts = std::move(facts);
    tables.guarded = HasUnknownCallee(tables.facts) && !IsUnchecked(call.function);
    if (tables.guarded) Guard(tables.facts);
    if (!MayTable(call.function, tables.facts)) {
      return InterceptingBody(m, call.function, Address(tables).term(), "(__table-refuse SUBJECT)");
    }
    // An expected result may grow round a left recursion, so it makes a call of its own only where
    // it could change the answers: where it may flow into `once` or `cut`.
    const bool keys_expected = tables.facts.commits || tables.facts.calls_unknown;
    // An answer travels with the bindings that it gives the call's variables, if there are any.
    return CachingBody(m, call, keys_expected, Address(tables).term(), R"(
        (let* (($variables (__variables-of QUESTION))
               ($table (__table-of SUBJECT QUESTION))
               ($task (__table-begin $table)))
              (progn (if (== $task read)
                         ()
                         (superpose
                          ((progn (__set-relations-aside)
                                  (__table-add $table $variables
                                               (__with-relations ANSWER $variables)))
                           (case (__stale-calls)
                                 ((($call) (progn (reduce $call) (empty)))
                                  (($call $wanted) (let $wanted (reduce $call) (empty)))))
                           ())))
                     (if (== $task evaluate-again)
                         (empty)
                         (__resume-relations (__table-answers $table $variables))))))");
  }

  Outcome RefuseCall(Machine& m, const Term* args) {
    const auto& tables = *Address<Tables>(args[0]);
    return RefuseTabling(m, *tables.function, tables.facts);
  }

  Outcome CheckEffect(Machine& m, const Term* args) {
    const Tables* guarded = evaluation_->GuardedIn(m);
    if (guarded == nullptr || args[0] == own_name_) return kTrue;
    const auto effect = static_cast<Effect>(IntValue(args[1]));
    return RefuseTabling(m, *guarded->function, {.effect = effect, .culprit = args[0]});
  }

  Outcome TableOf(Machine& m, const Term* args) {
    if (!m.exclusive) return m.Defer();
    evaluation_->Enter(m);
    auto& tables = *Address<Tables>(args[0]);
    if (evaluation_->IsIdle()) ++outermost_calls_;
    if (tables.incomplete == 0) Refresh(m, tables);
    if (const AnswerTable* reader = evaluation_->MaintainedReader(m))
      MaintainFor(*reader->owner, tables);
    ++tables.calls;
    const auto [entry, added] = tables.by_key.try_emplace(CallKey(m, args[1]));
    if (added) {
      entry->second.owner = &tables;
      entry->second.arguments = runtime_.store.Intern(args[1]);
    }
    return Address(entry->second).term();
  }

  // (SPACE CALL), as for the next three.
  Outcome Enable(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    const Runtime::Pin pin(runtime_);
    const Outcome row = RowFor(m, args);
    if (row == kUnwind) return kUnwind;
    if (Function* function = FunctionOf(*row)) {
      if (function->space == nullptr) {
        return Refuse(m, "metta_cache_refused", {function->name, Word(m, "builtin")},
                      "cannot table " + Quoted(m, function->name) + ", which is a builtin");
      }
      const ir::Facts facts = caching_.FactsOf(m, *function);
      if (!MayTable(*function, facts)) return RefuseTabling(m, *function, facts);
    }
    Space& metta = runtime_.program.SpaceNamed(sym::kMetta);
    return metta.FindSame(m, *row).empty() ? runtime_.program.Add(m, metta, *row) : kTrue;
  }

  Outcome Disable(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    const Outcome row = RowFor(m, args);
    Program& program = runtime_.program;
    return row == kUnwind ? kUnwind : program.Remove(m, program.SpaceNamed(sym::kMetta), *row);
  }

  Outcome Clear(Machine& m, const Term* args) {
    const Outcome row = RowFor(m, args);
    if (row == kUnwind) return kUnwind;
    if (const Function* function = FunctionOf(*row)) Outdate(*function);
    return kTrue;
  }

  Outcome ClearAll(Machine&, const Term*) {
    for (const auto& [function, tables] : functions_) Outdate(*function);
    return kTrue;
  }

  Outcome Statistics(Machine& m, const Term* args) {
    const Outcome row = RowFor(m, args);
    if (row == kUnwind) return kUnwind;
    const auto found = functions_.find(FunctionOf(*row));
    if (found != functions_.end() && evaluation_->IsIdle()) {
      ++outermost_calls_;
      Refresh(m, found->second);
    }
    const Tables none;
    const Tables& tables = found != functions_.end() ? found->second : none;
    return m.List({Formal(m, "tables", {Int(std::ssize(tables.by_key))}),
                   Formal(m, "answers", {Int(static_cast<int64_t>(tables.answers))}),
                   Formal(m, "calls", {Int(tables.calls)}),
                   Formal(m, "reused", {Int(tables.reuses)}),
                   Formal(m, "invalidated", {Int(tables.invalidations)})});
  }

  void Trace(Marker& marker) const override {
    for (const auto& [function, tables] : functions_) {
      marker.MarkWith(*function, [&] {
        tables.facts.Trace(marker);
        for (const auto& [key, table] : tables.by_key) {
          marker.Mark(key);
          table.Trace(marker);
        }
      });
    }
  }

  void ForgetUnmarked(const Marker&) override {
    for (const auto& [function, tables] : functions_) {
      if (!function->marked && tables.is_maintained) evaluation_->maintenance.Stop();
    }
    absl::erase_if(functions_, [](const auto& entry) { return !entry.first->marked; });
  }

  Function* check_effect = nullptr;  // The builtin of CheckEffect().
  HandlerId interceptor = 0;         // Of Intercept().

 private:
  void Start() {
    caching_.frontend.shipped.LoadBuiltins("tables");
    own_name_ = runtime_.symbols.Intern("tabled");
    caching_.has_provisional_answers.Add(
        [&evaluation = *evaluation_] { return !evaluation.IsIdle(); });
    Hooks& hooks = runtime_.hooks;
    hooks.function_changed.Add(std::bind_front(&Tabling::Outdate, this));
    hooks.cache_policy_changed.Add([this](Term name) {
      for (const auto& [function, tables] : functions_) {
        if (function->name == name) Outdate(*function);
      }
    });
  }

  bool MayTable(const Function& function, const ir::Facts& facts) const {
    return OnlyReads(facts) || HasUnknownCallee(facts) || IsUnchecked(function);
  }

  // Another cache would hide reads, and a check of determinism counts answers.
  bool IsTakenOver(Machine& m, ir::Facts& facts) const {
    return std::ranges::any_of(std::exchange(facts.functions, {}), [&](Function* function) {
      return IsIntercepted(m, *function, facts.assumptions, /*except_by=*/interceptor);
    });
  }

  bool IsUnchecked(const Function& function) const {
    return caching_.PolicyOf(function) == "unchecked";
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
    if (std::exchange(caching_.frontend.translation.hooks.effect_guard, check_effect) == nullptr)
      runtime_.program.TouchAll();
  }

  static Outcome RefuseTabling(Machine& m, const Function& function, const ir::Facts& facts) {
    return Refuse(m, "metta_cache_refused", {function.name, EffectReason(m, facts)},
                  "cannot table: " + DescribeEffect(m, function, facts) + "; add (cache " +
                      std::string(WordOf(m, function.name)) +
                      " unchecked) to &metta to accept stale answers");
  }

  // (tabled SPACE NAME ARITY), stored.
  Outcome RowFor(Machine& m, const Term* args) {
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

  void Outdate(const Function& function) {
    const auto found = functions_.find(&function);
    if (found == functions_.end()) return;
    found->second.outdated = true;
    if (found->second.incomplete == 0) Drop(found->second);
  }

  void Drop(Tables& tables) {
    if (tables.is_maintained) evaluation_->maintenance.Stop();
    tables.invalidations += tables.by_key.empty() ? 0 : 1;
    tables.by_key = {};
    tables.answers = 0;
    tables.outdated = false;
  }

  void Refresh(Machine& m, Tables& tables) {
    if (std::exchange(tables.checked_in, outermost_calls_) == outermost_calls_) {
      if (tables.outdated) Drop(tables);
      return;
    }
    const uint64_t stamp = caching_.StampOfReads(tables.facts, outermost_calls_);
    // What is outside the engine may answer in another order each time.
    const bool is_steady = caching_.StampOfReads(tables.facts, outermost_calls_ + 1) == stamp;
    tables.replays = is_steady && OnlyReads(tables.facts) && !tables.facts.commits &&
                     !tables.facts.calls_unknown;
    const uint64_t program_stamp = tables.facts.reflects ? runtime_.program.changes() : 0;
    tables.outdated |= std::exchange(tables.program_stamp, program_stamp) != program_stamp ||
                       tables.answers + tables.by_key.size() > kMostEntriesKept ||
                       (tables.is_maintained && !tables.replays);
    if (tables.outdated) Drop(tables);

    Maintenance& maintenance = evaluation_->maintenance;
    if (tables.is_maintained) maintenance.CatchUp(m);
    if (std::exchange(tables.stamp, stamp) == stamp || tables.by_key.empty()) return;
    if (tables.is_maintained) {
      ++tables.invalidations;
      return;
    }
    Drop(tables);
    if (tables.pause_left != 0) {
      --tables.pause_left;
    } else if (tables.facts.is_monotone && tables.replays) {
      maintenance.CatchUp(m);
      maintenance.Add(tables);
    }
  }

  // All that a maintained function calls must be maintained too. A group's leader calls its members
  // by name, so they must be of one space.
  void MaintainFor(const Tables& caller, Tables& callee) {
    Maintenance& maintenance = evaluation_->maintenance;
    if (callee.function->space != caller.function->space) return maintenance.Stop();
    if (callee.is_maintained) return;
    if (callee.incomplete != 0 || !callee.facts.is_monotone || !callee.replays)
      return maintenance.Stop();
    callee.by_key = {};
    callee.answers = 0;
    maintenance.Add(callee);
  }

  Caching& caching_;
  Runtime& runtime_;
  Lazy<TableEvaluation>& evaluation_;
  absl::node_hash_map<const Function*, Tables> functions_;

  uint64_t outermost_calls_ = 0;
  Term own_name_ = kNone;  // Until the first function is tabled.
};

}  // namespace

void InstallTabling(Seams& seams, Caching& caching) {
  Program& program = seams.program;
  Runtime& runtime = seams.runtime;
  auto& evaluation = runtime.AddLazily<TableEvaluation>(runtime);
  auto& tabling = runtime.Add<Tabling>(caching, evaluation);
  program.AddBuiltin({.spelling = "__tabled",
                      .shown = "tabled",
                      .arity = 2,
                      .run = Method<&Tabling::Enable>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__untabled",
                      .shown = "untabled",
                      .arity = 2,
                      .run = Method<&Tabling::Disable>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-clear",
                      .shown = "table-clear",
                      .arity = 2,
                      .run = Method<&Tabling::Clear>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-clear-all",
                      .shown = "table-clear-all",
                      .run = Method<&Tabling::ClearAll>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-statistics",
                      .shown = "table-stats",
                      .arity = 2,
                      .run = Method<&Tabling::Statistics>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-refuse",
                      .shown = "tabled",
                      .arity = 1,
                      .run = Method<&Tabling::RefuseCall>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-of",
                      .shown = "tabled",
                      .arity = 2,
                      .run = Method<&Tabling::TableOf>(tabling),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-begin",
                      .shown = "tabled",
                      .arity = 1,
                      .run = Method<&TableEvaluation::Begin>(evaluation),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-add",
                      .shown = "tabled",
                      .arity = 3,
                      .run = TableEvaluation::AddAnswer,
                      .effect = Effect::kWrites,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__table-next-stale",
                      .shown = "tabled",
                      .run = Method<&TableEvaluation::NextStale>(evaluation),
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__table-answers",
                      .shown = "tabled",
                      .arity = 2,
                      .run = Method<&TableEvaluation::Answers>(evaluation),
                      .effect = Effect::kWrites,
                      .answers = Answers::kMany});
  tabling.check_effect = &program.AddBuiltin({.spelling = "__table-check-effect",
                                              .shown = "tabled",
                                              .arity = 2,
                                              .run = Method<&Tabling::CheckEffect>(tabling),
                                              .result = Type::kBool});

  Hooks& hooks = runtime.hooks;
  tabling.interceptor = hooks.intercept.Add(std::bind_front(&Tabling::Intercept, &tabling));
  // A table that is still filling is no function of its arguments, so no cache may keep it.
  hooks.declared_effect.Add([&tabling](const Function& function) {
    return tabling.Covers(function) ? Effect::kReads : Effect::kPure;
  });
  hooks.explain_cache.Add([&tabling](Machine& m, Function& function) {
    return tabling.Covers(function) ? Formal(m, "manual", {Word(m, "tabled")}) : kNone;
  });
  caching.is_requested.Add(std::bind_front(&Tabling::Covers, &tabling));
  seams.frontend.importer.always_shipped.emplace_back("lib_tabling");
}

}  // namespace mj
