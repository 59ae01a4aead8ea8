// Bounds on time and on calls: `timeout`, `inferences` and the pragmas.
//
// Time is watched by a thread that asks for a safepoint. Calls are counted by code that is
// compiled in only while a budget is set. Running out is an error that no `catch` takes.

#include "frontend/reader/diagnostics.h"
#include "library/limits/alarm.h"
#include "library/limits/install.h"
#include "runtime/machine/scheduler.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

using Clock = std::chrono::steady_clock;

// How long past the time limit of one thread another may go on keeping it from running.
constexpr std::chrono::milliseconds kGrace(100);

constexpr std::string_view kKnownKeys =
    "; the keys are max-time, max-inferences, max-stack-depth, stack-limit and, for `pragma!`, "
    "occurs-check";

struct Pragmas {
  // Null unless the key is one of those that take a count.
  std::optional<int64_t>* CountFor(std::string_view key) {
    if (key == "max-inferences") return &calls;
    if (key == "max-stack-depth") return &frames;
    return key == "stack-limit" ? &bytes : nullptr;
  }

  std::optional<double> seconds;
  std::optional<int64_t> calls;
  std::optional<int64_t> frames;
  std::optional<int64_t> bytes;
};

// Is the error that has been raised that of a time limit or of a budget?
bool IsLimitSpent(Machine& m) {
  const Terms error = PartsOf(m.value);
  const Terms formal = PartsOf(error.size() == 3 && error[0] == sym::kError ? error[1] : m.value);
  return formal.size() == 3 && WordOf(m, formal[0]) == "metta_control_signal" &&
         WordOf(m, formal[1]).ends_with("_limit");
}

class Budgets final : public Extension {
 public:
  Budgets(Frontend& frontend, Function& count_call)
      : frontend_(frontend),
        runtime_(frontend.runtime),
        count_call_(count_call),
        own_limits_(runtime_.options.limits) {
    runtime_.hooks.safepoint.Add(std::bind_front(&Budgets::CheckTime, this));
    runtime_.hooks.form_run.Add(std::bind_front(&Budgets::NoteForm, this));
  }

  Outcome CountCall(Machine& m, const Term*) {
    if (++calls_ <= bounds_.last_call) return kTrue;
    return m.Raise(
        Formal(m, "metta_control_signal", {Word(m, "inference_limit"), Int(bounds_.calls)}),
        absl::StrCat("the budget of ", bounds_.calls, " inferences is spent"), Error::Kind::kFatal);
  }

  Outcome SetPragma(Machine& m, const Term* args) {
    const std::string_view key = WordOf(m, args[0]);
    if (key == "max-time" || standing_.CountFor(key) != nullptr)
      return Read(m, args[0], args[1], standing_) ? kNil : kUnwind;
    if (!m.at_safepoint) return m.Defer();
    if (key == "occurs-check") return SetOccursCheck(m, args[1]);
    // It may be a setting of another engine.
    const std::string warning =
        Describe(m, frontend_.sources, ResumePointOf(m.continuation)->origin, "warning",
                 "`pragma!` ignores " + Quoted(m, args[0]) + std::string(kKnownKeys));
    std::fputs(warning.c_str(), runtime_.options.diagnostics);
    return kNil;
  }

  // (((KEY VALUE)...) THUNK)
  Outcome Within(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    if (!IsList(args[0])) return RaiseBadArgument(m, 1, "Expression", args[0]);
    Pragmas pragmas;
    for (const Term setting : PartsOf(args[0])) {
      const Terms pair = PartsOf(setting);
      if (pair.size() != 2) return RaiseTypeError(m, "pair", setting);
      if (!Read(m, pair[0], pair[1], pragmas)) return kUnwind;
    }
    const Root thunk(m, args[1]);
    const TimeLimit outer_time = TightenTime(m, pragmas.seconds);
    Outcome answers = kNil;
    if (pragmas.calls || pragmas.frames || pragmas.bytes) {
      // These bound the whole engine, so no other thread may run under them.
      const Atomic alone(m);
      const Bounds outer = Tighten(pragmas);
      answers = AllAnswersOf(m, *thunk);
      Impose(outer);
    } else {
      answers = AllAnswersOf(m, *thunk, Query::Sharing::kAllowed);
    }
    Impose(m, outer_time);
    const bool outer_limits_hold =
        calls_ <= bounds_.last_call && Clock::now() < outer_time.deadline;
    if (answers == kUnwind && outer_limits_hold && IsLimitSpent(m))
      m.error.is_self_inflicted = true;
    return Replay(m, answers, CapturedBy(*thunk));
  }

  Outcome Spend(Machine& m, int64_t budget, int64_t& spent, const std::function<Outcome()>& step) {
    budget = std::min(budget, kMaxInt);
    const Atomic alone(m);
    const int64_t before = calls_;
    const Bounds outer = Tighten({.calls = budget - spent});
    if (bounds_.last_call != outer.last_call) bounds_.calls = budget;
    const Outcome outcome = CountCall(m, nullptr) == kUnwind ? kUnwind : step();
    Impose(outer);
    spent += calls_ - before;
    return outcome;
  }

  Outcome Take(Machine& m, double seconds, double& spent, const std::function<Outcome()>& step) {
    const Clock::time_point start = Clock::now();
    const TimeLimit outer = TightenTime(m, seconds - spent);
    if (LimitOf(m).deadline != outer.deadline) time_limits_[&m].seconds = seconds;
    const Outcome outcome = CheckTime(m) ? step() : kUnwind;
    Impose(m, outer);
    spent += std::chrono::duration<double>(Clock::now() - start).count();
    return outcome;
  }

  Clock::time_point DeadlineOf(Machine& m) const { return LimitOf(m).deadline; }

 private:
  // Each is the tightest of all that are in force. A machine has its own time limit.
  struct TimeLimit {
    Clock::time_point deadline = Clock::time_point::max();
    double seconds = 0;
  };
  struct Bounds {
    int64_t last_call = INT64_MAX;
    int64_t calls = 0;
    std::optional<Limits> limits;
  };

  TimeLimit LimitOf(Machine& m) const {
    const auto found = time_limits_.find(&m);
    return found != time_limits_.end() ? found->second : TimeLimit{};
  }

  Outcome SetOccursCheck(Machine& m, Term value) {
    if (!IsBool(value) && value != sym::kNoContext) return RaiseTypeError(m, "boolean", value);
    if (m.occurs_check == (value == kTrue)) return kNil;
    for (Machine* each : runtime_.machines) {
      each->occurs_check = value == kTrue;
      each->NoteChecksChanged();
    }
    // Caches and tables hold answers that were found under the other rule.
    runtime_.program.TouchAll();
    return kNil;
  }

  static bool Read(Machine& m, Term key, Term value, Pragmas& pragmas) {
    const std::string_view name = WordOf(m, key);
    value = Plain(value);
    const bool clears = value == sym::kNoContext;
    if (name == "max-time") {
      const bool fits = IsNumber(value) && ToDouble(value) > 0;
      if (!clears && !fits) {
        RaiseTypeError(m, "positive_number", value);
        return false;
      }
      pragmas.seconds = clears ? std::nullopt : std::optional(ToDouble(value));
      return true;
    }
    std::optional<int64_t>* count = pragmas.CountFor(name);
    if (count == nullptr) {
      m.Raise(Formal(m, "domain_error", {Word(m, "pragma"), key}),
              "does not know " + Quoted(m, key) + std::string(kKnownKeys));
      return false;
    }
    if (!clears && (!IsInt(value) || IntValue(value) <= 0)) {
      RaiseTypeError(m, "positive_integer", value);
      return false;
    }
    *count = clears ? std::nullopt : std::optional(IntValue(value));
    return true;
  }

  // These two return the limits as they were.
  TimeLimit TightenTime(Machine& m, std::optional<double> seconds) {
    const TimeLimit before = LimitOf(m);
    if (!seconds) return before;
    constexpr double kMostSeconds = 1e9;
    const std::chrono::duration<double> span(std::min(*seconds, kMostSeconds));
    const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
    if (deadline < before.deadline) Impose(m, {deadline, *seconds});
    return before;
  }

  Bounds Tighten(const Pragmas& pragmas) {
    Bounds next = bounds_;
    if (pragmas.calls && calls_ + *pragmas.calls < next.last_call) {
      next.last_call = calls_ + *pragmas.calls;
      next.calls = *pragmas.calls;
      SetCounting(true);
    }
    Limits& limits = next.limits.emplace(runtime_.options.limits);
    limits.frames = std::min<size_t>(limits.frames, pragmas.frames.value_or(INT64_MAX));
    limits.memory_bytes = std::min<size_t>(limits.memory_bytes, pragmas.bytes.value_or(INT64_MAX));
    const Bounds before = bounds_;
    Impose(next);
    return before;
  }

  void Impose(Machine& m, const TimeLimit& limit) {
    if (LimitOf(m).deadline == limit.deadline) return;
    if (limit.deadline == Clock::time_point::max()) {
      time_limits_.erase(&m);
    } else {
      time_limits_[&m] = limit;
    }
    try {
      if (!alarm_) alarm_.emplace();
      alarm_->Set(m, limit.deadline);
    } catch (const std::system_error& refusal) {
      if (limit.deadline == Clock::time_point::max()) return;
      m.postponed_error = absl::StrCat("the time limit cannot be kept: ", refusal.what());
      m.RequestSafepoint();
    }
  }

  void Impose(const Bounds& bounds) {
    bounds_ = bounds;
    runtime_.options.limits = bounds.limits.value_or(own_limits_);
  }

  void SetCounting(bool counts) {
    Program& program = runtime_.program;
    Function* counter = counts ? &count_call_ : nullptr;
    if (std::exchange(frontend_.translation.hooks.call_counter, counter) == counter) return;
    program.TouchAll();
    // The functions have not changed, so the JIT has no cause to grow wary of them.
    for (Function* function : program.Functions()) function->relowerings = 0;
  }

  // The standing pragmas bound each outermost `!` form by itself.
  void NoteForm(bool started) {
    if (started) {
      if (forms_++ != 0) return;
      outside_form_ = Tighten(standing_);
      time_outside_form_ = TightenTime(*runtime_.running, standing_.seconds);
    } else if (forms_ == 0 || --forms_ == 0) {
      // With none counted, this is the form in which the first limit was used.
      if (outside_form_) {
        Impose(*std::exchange(outside_form_, std::nullopt));
        Impose(*runtime_.running, time_outside_form_);
      }
      if (!standing_.calls && bounds_.last_call == INT64_MAX) SetCounting(false);
    }
  }

  bool CheckTime(Machine& m) {
    if (time_limits_.empty()) return true;
    const Clock::time_point now = Clock::now();
    if (const TimeLimit own = LimitOf(m); now >= own.deadline) return RaiseTimeLimit(m, own, "");
    // A cursor is also under the limits of the machines in whose place it runs.
    for (Machine* at = &runtime_.machine; at->delegate != nullptr && !m.is_thread;
         at = at->delegate) {
      if (now >= LimitOf(*at).deadline) return RaiseTimeLimit(m, LimitOf(*at), "");
    }
    // No other machine can stop at its limit until this one lets it run. The host's own work is
    // never given up for that.
    if (m.atomic == 0 || !IsOnWorkerThread()) return true;
    for (const auto& [other, limit] : time_limits_) {
      if (now - kGrace < limit.deadline) continue;
      return RaiseTimeLimit(m, limit, " in a thread that this one was holding up");
    }
    return true;
  }

  // This holds too for a cursor that a branch or a future is stepping.
  bool IsOnWorkerThread() const {
    return runtime_.scheduler != nullptr && runtime_.scheduler->IsHostWaiting();
  }

  static bool RaiseTimeLimit(Machine& m, const TimeLimit& limit, const char* where) {
    m.Raise(Formal(m, "metta_control_signal", {Word(m, "time_limit"), m.Float(limit.seconds)}),
            absl::StrCat("the time limit of ", limit.seconds, " s has passed", where),
            Error::Kind::kFatal);
    return false;
  }

  Frontend& frontend_;
  Runtime& runtime_;
  Function& count_call_;
  const Limits own_limits_;
  Pragmas standing_;
  Bounds bounds_;
  std::optional<Bounds> outside_form_;
  absl::flat_hash_map<Machine*, TimeLimit> time_limits_;
  TimeLimit time_outside_form_;
  int64_t calls_ = 0;
  int forms_ = 0;
  std::optional<Alarm> alarm_;
};

Outcome Now(Machine& m, const Term*) {
  return m.Float(std::chrono::duration<double>(Clock::now().time_since_epoch()).count());
}

Node* WithPragmas(Function* within, Translator& t, Arguments a) {
  return Call(t, within, {t.AsWritten(a[0]), Thunk(t, a[1])});
}

// (AMOUNT BODY), as (with-pragma! ((KEY AMOUNT)) BODY) with the amount evaluated.
Node* WithOnePragma(Function* within, Term key, Translator& t, Arguments a) {
  return Call(t, within, {t.List({t.List({t.Value(key), t.Expression(a[0])})}), Thunk(t, a[1])});
}

Node* Elapsed(Function* now, Translator& t, Arguments a) {
  Node* start = Call(t, now, {});
  Node* value = t.Expression(a[0]);
  return t.List({value, Call(t, t.core.subtract, {Call(t, now, {}), start})});
}

}  // namespace

TimeLimitOf InstallLimits(Seams& seams) {
  Program& program = seams.program;
  auto& budgets =
      seams.runtime.AddLazily<Budgets>(seams.frontend, program.Declare("__count-call", 0));
  // It is no effect of the program, but it may end it, so no call of it may be left out.
  program.AddBuiltin({.spelling = "__count-call",
                      .run = Method<&Budgets::CountCall>(budgets),
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "pragma!",
                      .arity = 2,
                      .run = Method<&Budgets::SetPragma>(budgets),
                      .result = Type::kExpression,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  Function* now = &program.AddBuiltin({.spelling = "__now",
                                       .shown = "elapsed",
                                       .run = Now,
                                       .result = Type::kFloat,
                                       .effect = Effect::kIo});
  Function* pragmas = &program.AddBuiltin({.spelling = "__with-pragmas",
                                           .shown = "with-pragma!",
                                           .arity = 2,
                                           .run = Method<&Budgets::Within>(budgets),
                                           .effect = Effect::kIo,
                                           .answers = Answers::kMany});
  Function* timeout = &program.AddBuiltin({.spelling = "__timeout",
                                           .shown = "timeout",
                                           .arity = 2,
                                           .run = Method<&Budgets::Within>(budgets),
                                           .effect = Effect::kIo,
                                           .answers = Answers::kMany});
  Function* inferences = &program.AddBuiltin({.spelling = "__inferences",
                                              .shown = "inferences",
                                              .arity = 2,
                                              .run = Method<&Budgets::Within>(budgets),
                                              .effect = Effect::kIo,
                                              .answers = Answers::kMany});

  Symbols& symbols = seams.runtime.symbols;
  seams.forms.Add(
      {.name = "with-pragma!", .arguments = 2, .translate = std::bind_front(WithPragmas, pragmas)});
  seams.forms.Add(
      {.name = "timeout",
       .arguments = 2,
       .translate = std::bind_front(WithOnePragma, timeout, symbols.Intern("max-time"))});
  seams.forms.Add(
      {.name = "inferences",
       .arguments = 2,
       .translate = std::bind_front(WithOnePragma, inferences, symbols.Intern("max-inferences"))});
  seams.forms.Add({.name = "elapsed", .arguments = 1, .translate = std::bind_front(Elapsed, now)});

  seams.host.features.within_budget = [&budgets](auto&&... arguments) {
    return budgets->Spend(arguments...);
  };
  seams.host.features.within_time = [&budgets](auto&&... arguments) {
    return budgets->Take(arguments...);
  };
  return [&budgets](Machine& m) { return budgets->DeadlineOf(m); };
}

}  // namespace mj
