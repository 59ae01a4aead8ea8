#include "jit/tiering/tiering.h"

#include <absl/strings/str_format.h>
#include <sched.h>

#include <algorithm>

#include "jit/interpreter/interpreter.h"
#include "jit/tiering/perf_map.h"
#include "runtime/base/assert.h"
#include "runtime/machine/profiler.h"

namespace mj::jit {
namespace {

constexpr uint32_t kDefaultThreshold = 2000;
constexpr uint32_t kPacedThreshold = 2;
// LLVM's time grows faster than the code, and such a body is mostly data.
constexpr size_t kMostInstructions = 4000;
constexpr size_t kMostRecords = 10'000;

bool HasOneCore() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 && CPU_COUNT(&allowed) == 1;
}

bool CallsItself(const Entry& entry) {
  return std::ranges::any_of(ir::CodeOf(entry).instructions, [&entry](const ir::Instruction& at) {
    return at.op == ir::Op::kCall && at.callee == &entry;
  });
}

// Roughly how many instructions a run takes. The code of a body's start also serves the resume
// points that it backtracks to by itself, so those can wait.
uint64_t WorkOf(const Entry& entry) {
  constexpr uint64_t kOfACall = 4;
  const auto has_run = [](const ir::Instruction& at) { return at.profile != 0; };
  if (entry.is_resume_point) return kOfACall;
  return kOfACall + std::ranges::count_if(ir::CodeOf(entry).instructions, has_run);
}

const Function& FunctionOf(const Entry& entry) { return *ir::CodeOf(entry).version->function; }

}  // namespace

Tiering::Tiering(Runtime& runtime)
    : runtime_(runtime),
      pacer_(runtime.options.jit == JitMode::kAuto ? Pacer::FromEnvironment() : std::nullopt),
      threshold_(runtime.options.jit_threshold),
      one_core_(HasOneCore()) {
  if (threshold_ == 0) threshold_ = pacer_ ? kPacedThreshold : kDefaultThreshold;
  runtime.warm_at = std::min(runtime.warm_at, threshold_);
  runtime.jit = this;
}

Tiering::~Tiering() { runtime_.jit = nullptr; }

bool Tiering::IsEager(const Entry& entry) const {
  constexpr uint32_t kMostEagerChanges = 16;
  // Each resume point's code has all that follows it, so those of a long body would take quadratic
  // time.
  constexpr size_t kMostWithEagerResumePoints = 200;
  if (entry.is_resume_point && ir::CodeOf(entry).instructions.size() > kMostWithEagerResumePoints)
    return false;
  const Function& function = FunctionOf(entry);
  return runtime_.options.jit == JitMode::kEager && !function.evaluated &&
         function.relowerings + entry.attempts < kMostEagerChanges;
}

void Tiering::Watch(Entry& entry) {
  MJ_ASSERT(runtime_.running->locked, "the JIT needs the engine lock");
  if (pacer_) Pace();
  if (entry.hot_at > entry.heat) return;
  // Each change to a function, and each time its code was thrown away, doubles the wait.
  constexpr uint32_t kMostDoublings = 10;
  const uint32_t doublings =
      std::min(FunctionOf(entry).relowerings + entry.attempts, kMostDoublings);
  entry.hot_at = entry.heat + (IsEager(entry) ? 1 : threshold_ << doublings);
}

// On one core LLVM takes its time from the program, so it gets a fixed share of what has passed.
bool Tiering::CanAfford() const {
  constexpr double kShare = 0.08;
  constexpr double kNextCompile = 0.010;
  constexpr double kLoading = 0.015;
  if (!one_core_ || pacer_) return true;
  const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
  return seconds_ + kLoading + kNextCompile < passed.count() * kShare;
}

bool Tiering::StartWorker() {
  if (worker_) return false;
  const Options& options = runtime_.options;
  const bool verifies =
      options.gc_stress || options.jit == JitMode::kEager || options.jit_threshold != 0 || pacer_;
  worker_.emplace(BackendOptions{&RuntimeHelpers(), options.dump_llvm, verifies, options.perf},
                  [&machine = runtime_.machine] { machine.RequestSafepoint(); });
  return true;
}

void Tiering::NoteHot(Entry& entry) {
  MJ_ASSERT(runtime_.running->locked, "the JIT needs the engine lock");
  if (ir::CodeOf(entry).instructions.size() > kMostInstructions && !IsEager(entry)) return;
  if (pacer_) {
    StartWorker();
    Enqueue(entry);
    entry.hot_at = entry.heat + 1;
    return Pace();
  }
  // A chosen threshold also makes the program wait for LLVM, so that runs repeat exactly.
  if (runtime_.options.jit == JitMode::kEager || runtime_.options.jit_threshold != 0)
    return CompileNow(entry);
  Enqueue(entry);
  if (!CanAfford()) {
    entry.hot_at = entry.heat + 16 * threshold_;
  } else if (!StartWorker() && worker_->IsIdle()) {
    runtime_.machine.RequestSafepoint();
  }
}

void Tiering::CompileNow(Entry& entry) {
  StartWorker();
  worker_->WaitUntilIdle();
  Submit(std::array{&entry});
  worker_->WaitUntilIdle();
  Install();
}

void Tiering::Enqueue(Entry& entry) {
  // An earlier body of the entry may still be waiting, and must not stand for this one.
  std::erase_if(candidates_, [&entry](const Candidate& candidate) {
    return candidate.entry == &entry && candidate.body != entry.body;
  });
  if (std::ranges::count(candidates_, &entry, &Candidate::entry) == 0)
    candidates_.push_back({&entry, entry.body, entry.heat - 1});
}

void Tiering::Pace() {
  pacer_->Step();
  if (pacer_->IsDelaying() || (in_flight_.empty() && candidates_.empty())) return;
  worker_->WaitUntilIdle();
  runtime_.machine.RequestSafepoint();
}

void Tiering::DropQuiet() {
  std::erase_if(candidates_, [this](const Candidate& candidate) {
    Entry& entry = *candidate.entry;
    if (entry.body != candidate.body) return true;
    // It may have become hot again while its code was in flight.
    if (entry.native != nullptr) {
      return entry.native->deoptimisations < Native::kMostDeoptimisations;
    }
    if (entry.heat != candidate.heat) return false;
    // It has gone quiet, perhaps because a caller's code now includes it.
    entry.hot_at = entry.heat + threshold_;
    return true;
  });
}

// The candidates that have run most since the last look.
void Tiering::SubmitHottest() {
  constexpr size_t kLeastCrowd = 6;
  constexpr size_t kMostAtOnce = 4;
  const auto gain = [](const Candidate& candidate) {
    const Entry& entry = *candidate.entry;
    const uint64_t entries =
        entry.native != nullptr ? entry.native->deoptimisations : entry.heat - candidate.heat;
    // A loop takes its small callees with it, so it goes before them.
    return entries * WorkOf(entry) * (CallsItself(entry) ? 4 : 1);
  };
  std::vector<std::pair<uint64_t, Entry*>> ranked;
  uint64_t total = 0;
  for (const Candidate& candidate : candidates_) {
    total += ranked.emplace_back(gain(candidate), candidate.entry).first;
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<uint64_t, Entry*>::first);
  // One that stands out should not wait for others.
  const bool is_crowd = ranked.size() >= kLeastCrowd && ranked[0].first * 4 < total;
  std::vector<Entry*> chosen;
  for (const auto [unused, entry] : ranked | std::views::take(is_crowd ? kMostAtOnce : 1)) {
    chosen.push_back(entry);
  }
  std::erase_if(candidates_, [&chosen](const Candidate& candidate) {
    return std::ranges::count(chosen, candidate.entry) != 0;
  });
  for (Candidate& candidate : candidates_) candidate.heat = candidate.entry->heat;
  Submit(chosen);
}

void Tiering::Poll() {
  MJ_ASSERT(runtime_.running->exclusive, "the JIT is polled while no other machine runs");
  if (!worker_ || (in_flight_.empty() && candidates_.empty()) || !worker_->IsIdle()) return;
  if (pacer_) {
    if (pacer_->IsDelaying()) return;
    pacer_->StartDelay();
  }
  Install();
  if (!CanAfford()) return;
  DropQuiet();
  if (!candidates_.empty()) SubmitHottest();
}

void Tiering::Submit(std::span<Entry* const> entries) {
  if (!worker_->fault().empty()) {
    if (!std::exchange(warned_, true)) Warn("running without native code: " + worker_->fault());
    return;
  }
  MJ_ASSERT(in_flight_.empty(), "one batch is in flight at a time");
  std::vector<Plan> plans;
  for (Entry* entry : entries) {
    Native& native = *in_flight_.emplace_back(runtime_.New<Native>(*entry));
    plans.push_back(MakePlan(runtime_, native));
    if (entry->attempts < UINT16_MAX) ++entry->attempts;
  }
  worker_->Submit(std::move(plans));
}

void Tiering::Install() {
  std::optional<Worker::Result> result = worker_->TakeResult();
  MJ_ASSERT(result.has_value() != in_flight_.empty(), "each batch has one result");
  const std::vector<Native*> natives = std::exchange(in_flight_, {});
  for (size_t i = 0; result && i < natives.size(); ++i) {
    Install(*natives[i], result->compiled[i],
            result->time.count() / static_cast<double>(natives.size()));
  }
}

void Tiering::Install(Native& native, Compiled& compiled, double seconds) {
  Entry& entry = native.entry;
  const std::string name = NameOf(runtime_.symbols, entry);
  std::fputs(compiled.listing.c_str(), runtime_.options.diagnostics);
  seconds_ += seconds;
  if (compiled.code == nullptr) return Warn(name + " stays interpreted: " + compiled.fault);
  if (++compiled_ <= kMostRecords)
    records_.push_back({name, entry.is_resume_point, compiled.bytes, seconds});
  const bool same_body = entry.body == native.body;
  const bool holds = same_body && native.Holds(runtime_.program);
  outdated_ += holds ? 0 : 1;
  if (!same_body) return;
  if (holds) Adopt(native, compiled, name);
  entry.native = holds ? &native : nullptr;
  // Whenever it is next interpreted, Watch() starts a new wait.
  entry.hot_at = entry.heat;
  if (entry.code != entry.relink) ir::Activate(runtime_.machine, entry);
}

void Tiering::Adopt(Native& native, Compiled& compiled, const std::string& name) {
  if (runtime_.options.perf) {
    if (const std::string fault = AddToPerfMap(compiled, name); !fault.empty()) Warn(fault);
  }
  native.code = compiled.code;
  native.memory = std::move(compiled.memory);
  native.bytes = compiled.bytes;
  runtime_.NoteGrowth(native.Bytes());
  if (runtime_.machine.profiler != nullptr) {
    ir::ProfileRowOf(runtime_.machine, ir::CodeOf(native.entry)).native = true;
    for (const ir::Code* code : native.called)
      ir::ProfileRowOf(runtime_.machine, *code).native = true;
  }
}

void Tiering::Warn(const std::string& message) const {
  absl::FPrintF(runtime_.options.diagnostics, "metta-jit: warning: %s\n", message);
}

void Tiering::Trace(Marker& marker) {
  for (const Native* native : in_flight_) marker.Mark(native);
  for (const Candidate& candidate : candidates_) marker.Mark(candidate.body);
}

std::string Tiering::Report() const {
  std::string report;
  for (const Record& record : records_) {
    absl::StrAppendFormat(&report, "compiled: %s, %s, %d bytes, %.1f ms\n", record.name,
                          record.search ? "search" : "direct", record.bytes, record.seconds * 1000);
  }
  const double loading = compiled_ != 0 ? worker_->load_time().count() : 0;
  absl::StrAppendFormat(&report, "llvm: %d entries, %.1f ms, and %.1f ms to load\n", compiled_,
                        seconds_ * 1000, loading * 1000);
  if (outdated_ != 0) {
    absl::StrAppendFormat(&report, "outdated: %d entries changed while LLVM compiled them\n",
                          outdated_);
  }
  return report;
}

}  // namespace mj::jit
