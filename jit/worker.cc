#include "jit/worker.h"

#include "jit/module.h"

namespace mj::jit {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

Worker::Worker(BackendOptions options, std::function<void()> on_idle)
    : options_(options), on_idle_(std::move(on_idle)), thread_([this] { Work(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::Load() {
  const auto start = Clock::now();
  backend_ = LoadBackend(options_, fault_);
  load_time_ = Clock::now() - start;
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
    const auto start = Clock::now();
    Compiled compiled = backend_->Compile(plan_);
    result_ = {std::move(compiled), Clock::now() - start};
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

void Worker::Submit(Plan plan) {
  const std::lock_guard lock(mutex_);
  plan_ = std::move(plan);
  busy_ = true;
  changed_.notify_all();
}

}  // namespace mj::jit
