#include "jit/tiering/worker.h"

#include <pthread.h>
#include <sched.h>

#include <system_error>

#include "jit/backend/fork.h"
#include "jit/backend/module.h"
#include "runtime/base/assert.h"

namespace mj::jit {
namespace {

using Clock = std::chrono::steady_clock;

// Linux often starts or wakes a thread on the core of the one that asks, above all in a virtual
// machine, and takes some milliseconds to move it. A short program would wait for that.
void KeepOffThisCore(const Thread& thread) {
  cpu_set_t others;
  const int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof(others), &others) != 0) return;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) != 0)
    pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
}

}  // namespace

Worker::Worker(BackendOptions options, std::function<void()> on_idle)
    : options_(options), on_idle_(std::move(on_idle)) {
  try {
    KeepOffThisCore(thread_.emplace([this] { Work(); }));
  } catch (const std::system_error& error) {
    fault_ = "cannot start a thread: " + error.code().message();
    busy_ = false;
    on_idle_();
  }
}

Worker::~Worker() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void Worker::Load() {
  const auto no_fork = DelayFork();
  const auto start = Clock::now();
  backend_ = LoadBackend(options_, fault_);
  load_time_ = Clock::now() - start;
}

Worker::Result Worker::Compile() {
  const auto no_fork = DelayFork();
  const auto start = Clock::now();
  std::vector<Compiled> all = backend_->Compile(plans_);
  for (Compiled& compiled : all) {
    // Freeing the code enters LLVM too, on whichever thread collects it.
    auto free = [memory = std::move(compiled.memory)](void*) mutable {
      const auto no_fork_then = DelayFork();
      memory.reset();
    };
    compiled.memory = std::shared_ptr<void>(nullptr, std::move(free));
  }
  return {std::move(all), Clock::now() - start};
}

void Worker::Work() {
  Load();
  while (true) {
    std::unique_lock lock(mutex_);
    busy_ = false;
    changed_.notify_all();
    on_idle_();
    changed_.wait(lock, [this] { return busy_ || stopping_; });
    if (stopping_) return;
    lock.unlock();
    result_ = Compile();
  }
}

bool Worker::IsIdle() {
  const std::lock_guard lock(mutex_);
  return !busy_;
}

void Worker::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !busy_; });
}

std::optional<Worker::Result> Worker::TakeResult() {
  MJ_ASSERT(IsIdle(), "a busy worker owns its result");
  return std::exchange(result_, std::nullopt);
}

void Worker::Submit(std::vector<Plan> plans) {
  MJ_ASSERT(IsIdle() && backend_ != nullptr && !result_, "a plan needs a free worker with LLVM");
  KeepOffThisCore(*thread_);
  const std::lock_guard lock(mutex_);
  plans_ = std::move(plans);
  busy_ = true;
  changed_.notify_all();
}

}  // namespace mj::jit
