#include "engine/engine.h"

#include <absl/strings/str_format.h>

#include "engine/c_api.h"
#include "engine/features.h"
#include "frontend/check/calls.h"
#include "frontend/check/confluence.h"
#include "frontend/reader/diagnostics.h"
#include "jit/aot/libraries.h"
#include "jit/interpreter/linker.h"
#include "jit/tiering/tiering.h"
#include "runtime/machine/profiler.h"

namespace mj {

struct Engine::Parts {
  explicit Parts(Options options) : runtime(std::move(options)) {
    if (std::getenv("METTA_JIT_PERF") != nullptr) runtime.options.perf = true;
    if (runtime.options.profile) runtime.machine.profiler = &profile.emplace();
    runtime.hooks.safepoint.Add(std::bind_front(&Parts::CarriesOn, this));
    if (runtime.options.jit != JitMode::kOff) tiering.emplace(runtime);
  }

  bool CarriesOn(Machine& m) const {
    if (!interrupted && exit_status == kNoExit) return true;
    m.Raise(Formal(m, "metta_control_signal", {Word(m, "interrupted")}), "interrupted",
            Error::Kind::kFatal);
    return false;
  }

  static constexpr int kNoExit = -1;
  std::atomic<int> exit_status = kNoExit;
  std::atomic<bool> interrupted = false;  // Until the run ends, so that every thread stops.
  Runtime runtime;
  Frontend frontend{runtime, EmbeddedFiles()};
  ir::Interpreter interpreter{runtime, frontend.translation};
  aot::Binder& binder = aot::InstallCompiledLibraries(frontend);
  Seams seams{frontend, abi::Api()};
  Tracer& tracer = InstallFeatures(seams);
  std::optional<jit::Tiering> tiering;
  std::optional<Profiler> profile;
};

Engine::Engine(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Engine::~Engine() {
  runtime().hooks.engine_ending.Notify();
  const std::string reports = seams().ending.TakeReports();
  if (!reports.empty()) std::fputs(reports.c_str(), runtime().options.diagnostics);
}

Engine::Failure Engine::Close() {
  runtime().hooks.engine_ending.Notify();
  Ending& ending = seams().ending;
  ending.closing.Notify();
  const std::string reports = ending.TakeReports();
  return reports.empty() ? Failure() : reports;
}

Engine::Failure Engine::RunFile(const std::string& path) {
  return Run([&](const Load& load) { return parts_->frontend.loader.RunFile(load, path); });
}

Engine::Failure Engine::RunText(std::string text, std::string name) {
  return Run([&](const Load& load) {
    return parts_->frontend.loader.RunText(load, std::move(text), std::move(name));
  });
}

Engine::Failure Engine::Run(const std::function<bool(const Load&)>& start) {
  if (ExitStatus()) return "";
  Runtime& runtime = parts_->runtime;
  const auto write = [&](std::span<const std::string> answers) {
    if (parts_->frontend.loader.admits_form) return;
    // A form that had to be interrupted may have millions.
    constexpr size_t kMostAfterInterrupt = 20;
    size_t written = 0;
    while (written < answers.size() && (written < kMostAfterInterrupt || !parts_->interrupted)) {
      runtime.WriteLine(answers[written++]);
    }
    if (written < answers.size()) {
      runtime.WriteLine(absl::StrCat("; and ", answers.size() - written, " more answers"));
    }
    std::fflush(runtime.options.output);
  };
  parts_->interrupted = false;
  const bool fine = start({.scope = runtime.program.self_scope(), .on_answers = write});
  parts_->interrupted = false;
  return fine ? Failure() : LastFailure();
}

Engine::Failure Engine::LastFailure() {
  Machine& m = parts_->runtime.machine;
  if (!ExitStatus() && m.error.complete && m.error.kind == Error::Kind::kFatal) {
    parts_->exit_status = ExitStatusIn(m, m.value).value_or(Parts::kNoExit);
  }
  return ExitStatus() ? "" : Describe(m, parts_->frontend.sources, m.error);
}

void Engine::RequestExit(int status) {
  int none = Parts::kNoExit;
  parts_->exit_status.compare_exchange_strong(none, status);
  parts_->runtime.machine.RequestSafepoint();
}

std::optional<int> Engine::ExitStatus() const {
  const int status = parts_->exit_status;
  return status != Parts::kNoExit ? std::optional(status) : std::nullopt;
}

void Engine::Interrupt() {
  parts_->interrupted = true;
  parts_->runtime.machine.RequestSafepoint();
}

bool Engine::ToggleTrace(const std::string& name) { return parts_->tracer.Toggle(name); }

std::vector<std::string> Engine::TracedButNotCalled() { return parts_->tracer.NotCalled(); }

std::string Engine::ProfileReport() { return parts_->profile ? parts_->profile->Report() : ""; }

Engine::Findings Engine::CheckFile(const std::string& path) {
  auto& checker = parts_->runtime.Add<CallChecker>(parts_->frontend);
  checker.Start();
  const Failure failure = RunFile(path);
  Findings findings{failure.value_or(""), failure.has_value()};
  if (ExitStatus()) findings.problems = "metta-jit: error: an import asked for an exit\n";
  for (const CallChecker::Finding& finding : checker.Finish()) {
    findings.problems += finding.text;
    findings.has_errors |= finding.is_error;
  }
  findings.rules = ReportOnRules(parts_->runtime.machine, parts_->frontend.translation.rules);
  return findings;
}

Runtime& Engine::runtime() { return parts_->runtime; }
Seams& Engine::seams() { return parts_->seams; }

std::string Engine::Statistics() {
  const Stats& stats = parts_->runtime.stats;
  return absl::StrFormat(
      "lowered: %d bodies\n%scollector: %d minor and %d full collections, %.1f ms\n", stats.lowered,
      (parts_->tiering ? parts_->tiering->Report() : "") + parts_->binder.Report(),
      stats.minor_collections, stats.full_collections, stats.collector_time.count() * 1000);
}

}  // namespace mj
