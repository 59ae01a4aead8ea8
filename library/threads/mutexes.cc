// Named locks, which the thread that holds one may take again.
#include <absl/container/node_hash_map.h>

#include "library/threads/threads.h"

namespace mj {
namespace {

class Mutexes final : public Extension {
 public:
  explicit Mutexes(Lazy<Waiting>& waiting) : waiting_(waiting) {}

  // (NAME THUNK)
  Outcome With(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    if (IsCyclic(m, args[0])) return RaiseCyclic(m);
    if (!IsGround(m, args[0])) return RaiseUnbound(m);
    const Term name = m.runtime.store.Intern(args[0]);
    Mutex& mutex = mutexes_[name];
    if (mutex.holder != nullptr && mutex.holder != &m) return waiting_->Wait(m, mutex.waiters);
    const Root thunk(m, args[1]);
    Machine* outer = std::exchange(mutex.holder, &m);
    const Outcome answers = AllAnswersOf(m, *thunk, Query::Sharing::kAllowed);
    mutex.holder = outer;
    if (outer == nullptr) {
      if (!mutex.waiters.empty()) waiting_->WakeOne(mutex.waiters);
      if (mutex.waiters.empty()) mutexes_.erase(name);
    }
    return Replay(m, answers, CapturedBy(*thunk));
  }

  void Trace(Marker& marker) const override {
    for (const auto& [name, mutex] : mutexes_) marker.Mark(name);
  }

 private:
  struct Mutex {
    Machine* holder = nullptr;
    WaitList waiters;
  };

  Lazy<Waiting>& waiting_;
  absl::node_hash_map<Term, Mutex> mutexes_;
};

Node* WithMutex(Function* with_mutex, Translator& t, Arguments a) {
  return Call(t, with_mutex, {t.AsWritten(a[0]), Thunk(t, Written(t, "once", {a[1]}))});
}

}  // namespace

void InstallMutexes(Seams& seams, Threads& threads) {
  Program& program = seams.program;
  auto& mutexes = seams.runtime.Add<Mutexes>(threads.waiting);
  Function* with_mutex = &program.AddBuiltin({.spelling = "__with-mutex",
                                              .shown = "with_mutex",
                                              .arity = 2,
                                              .run = Method<&Mutexes::With>(mutexes),
                                              .effect = Effect::kIo,
                                              .answers = Answers::kMany});
  seams.forms.Add(
      {.name = "with_mutex", .arguments = 2, .translate = std::bind_front(WithMutex, with_mutex)});
}

}  // namespace mj
