// A thread of the engine's own. Unlike a std::thread's, its stack does not follow `ulimit -s`.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace mj {

class Thread {
 public:
  static constexpr size_t kStackBytes = size_t{8} << 20;

  // Throws std::system_error if the system refuses.
  explicit Thread(std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  // Waits for the work to end.
  ~Thread();

  pthread_t native_handle() const { return handle_; }

 private:
  std::function<void()> work_;
  pthread_t handle_{};
};

// Those that this process may use.
int64_t CoreCount();

}  // namespace mj
