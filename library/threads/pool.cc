#include "library/threads/pool.h"

#include <sys/mman.h>

namespace mj {
namespace {

using namespace std::chrono_literals;
using Clock = Scheduler::Clock;

constexpr auto kMostIdleTime = 5s;
// Besides its stack, malloc gives a thread an arena.
constexpr size_t kThreadBytes = Thread::kStackBytes + (size_t{64} << 20);
constexpr int64_t kMostSpared = 32;

}  // namespace

bool HasAddressSpace(size_t bytes) {
  bytes += size_t{32} << 20;
  void* probe = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

ThreadPool::ThreadPool(Runtime& runtime, std::function<void(Machine&)> work)
    : runtime_(runtime),
      scheduler_(Scheduler::Of(runtime)),
      work_(std::move(work)),
      most_threads_(runtime.options.limits.threads),
      most_spared_(HasAddressSpace(2 * kMostSpared * kThreadBytes)
                       ? std::min(kMostSpared, most_threads_ / 2)
                       : 0) {}

void ThreadPool::ExpectWork(Deadline when, size_t reserved_bytes) {
  const Lock lock(mutex_);
  if (when < work_at_) is_watched_ = false;
  work_at_ = when;
  if (when == kNever || stopping_) return;
  if (!is_watched_) changed_.notify_one();
  const int64_t threads = std::ssize(threads_);
  // If all sleep, they may be waiting for the very job that has no thread.
  if (threads > busy_ || (threads >= most_threads_ && asleep_ < threads)) return;
  if (threads != 0 && !HasAddressSpace(kThreadBytes + reserved_bytes)) return;
  try {
    threads_.emplace_back([this] { Serve(); });
  } catch (const std::system_error&) {
    return;  // The job waits for one of the threads that there are.
  }
}

void ThreadPool::NoteJobStarted() {
  const Lock lock(mutex_);
  last_start_ = Clock::now();
}

void ThreadPool::NoteAsleep(int64_t change) {
  const Lock lock(mutex_);
  asleep_ += change;
  is_watched_ = false;
}

bool ThreadPool::CanSpareThread() {
  const Lock lock(mutex_);
  return asleep_ < most_spared_;
}

size_t ThreadPool::size() {
  const Lock lock(mutex_);
  return threads_.size();
}

Deadline ThreadPool::NextStart() const {
  const int64_t awake = busy_ - asleep_;
  if (awake >= most_threads_) return kNever;
  return awake < cores_ ? work_at_ : std::max(work_at_, last_start_ + awake * 2ms);
}

bool ThreadPool::AwaitWork(Lock& lock) {
  const Deadline idle_since = Clock::now();
  for (Deadline now = idle_since; !stopping_ && now < NextStart(); now = Clock::now()) {
    if (now >= idle_since + kMostIdleTime && std::ssize(threads_) - busy_ > cores_) {
      // This may have been the one that watched the time.
      changed_.notify_one();
      return false;
    }
    is_watched_ = true;
    changed_.wait_until(lock, std::min(NextStart(), now + kMostIdleTime));
    is_watched_ = false;
  }
  return true;
}

void ThreadPool::Serve() {
  // It only stands for this thread in the scheduler, and runs nothing.
  Machine placeholder(runtime_, runtime_);
  placeholder.is_thread = true;
  placeholder.locked = placeholder.exclusive = false;
  Lock lock(mutex_);
  while (AwaitWork(lock)) {
    ++busy_;
    last_start_ = Clock::now();
    lock.unlock();
    scheduler_.Exclude(placeholder);
    work_(placeholder);
    lock.lock();
    --busy_;
    scheduler_.Stop(placeholder);
    if (stopping_) return;
  }
  const std::list<Thread> earlier = std::exchange(ended_, {});
  ended_.splice(ended_.end(), threads_,
                std::ranges::find(threads_, pthread_self(), &Thread::native_handle));
  lock.unlock();
}

void ThreadPool::Stop(Machine& m) {
  Lock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  changed_.notify_all();
  std::list<Thread> all = std::exchange(threads_, {});
  all.splice(all.end(), ended_);
  lock.unlock();
  scheduler_.Stop(m);
  all.clear();
  scheduler_.Exclude(m);
}

}  // namespace mj
