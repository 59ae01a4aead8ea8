// What --profile gathers. Counts are exact, and time is sampled from another thread.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <string>
#include <thread>

#include "runtime/machine/builtin.h"

namespace mj {

struct ProfileRow {
  uint64_t calls = 0;
  uint64_t redos = 0;
  std::atomic<uint64_t> microseconds = 0;
  bool native = false;
  // Why its frames were resumed from the heap, and how often.
  std::map<std::string, uint64_t> resumptions;
};

class Profiler {
 public:
  using Row = ProfileRow;

  Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  Row& RowFor(const std::string& name) { return rows_[name]; }
  void Enter(Row& row) { running_.store(&row, std::memory_order_release); }
  std::string Report() const;

  // The builtin that lowered code calls with OperandFor(row), and true if a call is starting.
  static const Builtin& Marker();
  static Term OperandFor(Row& row) { return Address(row).term(); }

 private:
  void Sample();

  std::map<std::string, Row> rows_;
  std::atomic<Row*> running_ = nullptr;
  std::atomic<bool> stopping_ = false;
  std::thread sampler_;
};

}  // namespace mj
