// Asks each machine to stop at a time of its own.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "runtime/base/thread.h"
#include "runtime/machine/machine.h"

namespace mj {

class Alarm {
 public:
  using Clock = std::chrono::steady_clock;

  Alarm() : thread_([this] { Run(); }) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }

  void Set(Machine& m, Clock::time_point when) {
    const std::scoped_lock lock(mutex_);
    if (when == Clock::time_point::max()) {
      times_.erase(&m);
      return;
    }
    times_[&m] = when;
    if (when < next_) changed_.notify_one();
  }

 private:
  void Run() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      const Clock::time_point now = Clock::now();
      next_ = now + std::chrono::hours(1);
      for (auto& [m, when] : times_) {
        if (when <= now) {
          when = Clock::time_point::max();
          m->RequestSafepoint();
        }
        next_ = std::min(next_, when);
      }
      changed_.wait_until(lock, next_);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  absl::flat_hash_map<Machine*, Clock::time_point> times_;
  Clock::time_point next_;
  bool stopping_ = false;
  Thread thread_;
};

}  // namespace mj
