// The thread that loads the LLVM module and compiles one batch of plans at a time.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "jit/backend/backend.h"
#include "runtime/base/thread.h"

namespace mj::jit {

class Worker {
 public:
  struct Result {
    std::vector<Compiled> compiled;
    std::chrono::duration<double> time{};
  };

  // `on_idle` is called on the worker's thread whenever it has become free.
  Worker(BackendOptions options, std::function<void()> on_idle);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  bool IsIdle();
  void WaitUntilIdle();
  // These are for an idle worker.
  void Submit(std::vector<Plan> plans);
  std::optional<Result> TakeResult();
  // Why there is no LLVM, if there is none.
  const std::string& fault() const { return fault_; }
  std::chrono::duration<double> load_time() const { return load_time_; }

 private:
  void Load();
  Result Compile();
  void Work();

  BackendOptions options_;
  std::function<void()> on_idle_;
  std::unique_ptr<Backend> backend_;
  std::string fault_;
  std::chrono::duration<double> load_time_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  bool busy_ = true;
  bool stopping_ = false;
  std::vector<Plan> plans_;
  std::optional<Result> result_;
  std::optional<Thread> thread_;  // None if the system has refused it. It must end first.
};

}  // namespace mj::jit
