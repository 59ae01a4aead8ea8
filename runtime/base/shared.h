// A word that one thread may write while others read it.
#pragma once

#include <atomic>

namespace mj {

// Loads and stores are whole, and cost what plain ones do. An update is not one step, so it suits
// only a value that may lose one, such as a count of calls.
template <class T, bool kPublishes = false>
class Shared {
 public:
  constexpr Shared(T value = {}) : value_(value) {}  // NOLINT(google-explicit-constructor)
  Shared(const Shared& other) : value_(other.get()) {}
  Shared& operator=(const Shared& other) {
    value_.store(other.get(), kPublishes ? std::memory_order_release : std::memory_order_relaxed);
    return *this;
  }

  T get() const {
    return value_.load(kPublishes ? std::memory_order_acquire : std::memory_order_relaxed);
  }
  operator T() const { return get(); }  // NOLINT(google-explicit-constructor)
  T operator->() const { return get(); }

 private:
  std::atomic<T> value_;
};

// A pointer whose reader also sees all that was written before it.
template <class T>
using Published = Shared<T, true>;

}  // namespace mj
