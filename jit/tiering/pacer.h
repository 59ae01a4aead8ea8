// Lets short programs test the background compiler.
//
// Left alone, such a program ends before LLVM has loaded. With METTA_JIT_BACKGROUND=SEED each
// compilation is in flight for a random number of the program's steps, and then the program waits
// for it. A step is an interpreted call of hot code, or the linking of an entry.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <random>

namespace mj::jit {

class Pacer {
 public:
  static std::optional<Pacer> FromEnvironment() {
    const char* seed = std::getenv("METTA_JIT_BACKGROUND");
    if (seed == nullptr) return std::nullopt;
    return Pacer(std::strtoull(seed, nullptr, 10));
  }

  bool IsDelaying() const { return steps_left_ != 0; }
  void Step() { steps_left_ -= IsDelaying() ? 1 : 0; }
  // Short delays are as likely as long ones. A call that was stopped for the JIT is made again, so
  // with fewer than two steps the program would never move.
  void StartDelay() {
    constexpr uint32_t kMostBits = 8;
    const uint32_t bits = random_() % (kMostBits + 1);
    steps_left_ = 2 + random_() % (1U << bits);
  }

 private:
  explicit Pacer(uint64_t seed) : random_(seed) {}

  std::mt19937_64 random_;
  uint32_t steps_left_ = 0;
};

}  // namespace mj::jit
