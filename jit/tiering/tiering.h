// Decides what LLVM compiles, and when.
//
// The unit is an entry. A function's entry becomes "direct" code. A resume point, where a
// continuation or a choice point resumes, becomes "search" code. Each is compiled only if it is hot
// itself, so a function that always answers once never pays for being able to answer again.
//
// A program that is warm everywhere keeps many entries waiting. Those are compiled several at a
// time.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "jit/backend/plan.h"
#include "jit/tiering/pacer.h"
#include "jit/tiering/worker.h"

namespace mj::jit {

class Tiering final : public Jit {
 public:
  explicit Tiering(Runtime& runtime);
  Tiering(const Tiering&) = delete;
  Tiering& operator=(const Tiering&) = delete;
  ~Tiering() override;

  void Watch(Entry& entry) override;
  void NoteHot(Entry& entry) override;
  void Poll() override;
  void Trace(Marker& marker) override;

  // What was compiled, to which convention, and how long it took.
  std::string Report() const;

 private:
  struct Candidate {
    Entry* entry;
    const Assuming* body;
    uint32_t heat;  // When it was last looked at.
  };
  struct Record {
    std::string name;
    bool search;
    size_t bytes;
    double seconds;
  };

  bool IsEager(const Entry& entry) const;
  bool CanAfford() const;
  bool StartWorker();
  void CompileNow(Entry& entry);
  void Enqueue(Entry& entry);
  void Pace();
  void DropQuiet();
  void SubmitHottest();
  void Submit(std::span<Entry* const> entries);
  void Install();
  void Install(Native& native, Compiled& compiled, double seconds);
  void Adopt(Native& native, Compiled& compiled, const std::string& name);
  void Warn(const std::string& message) const;

  Runtime& runtime_;
  std::optional<Pacer> pacer_;
  uint32_t threshold_;
  bool one_core_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Candidate> candidates_;
  std::vector<Native*> in_flight_;
  std::vector<Record> records_;
  size_t compiled_ = 0;
  size_t outdated_ = 0;
  double seconds_ = 0;
  bool warned_ = false;
  std::optional<Worker> worker_;
};

}  // namespace mj::jit
