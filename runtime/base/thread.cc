#include "runtime/base/thread.h"

#include <sched.h>

#include <system_error>
#include <utility>

namespace mj {

Thread::Thread(std::function<void()> work) : work_(std::move(work)) {
  const auto run = [](void* self) -> void* {
    static_cast<Thread*>(self)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const int failure = pthread_create(&handle_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (failure != 0)
    throw std::system_error(failure, std::system_category(), "cannot start a thread");
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

int64_t CoreCount() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace mj
