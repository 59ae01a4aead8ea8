// Named locks, which the thread that holds one may take again.
#include <absl/container/node_hash_map.h>

#include "seams/threads/builtins.h"
#include "seams/threads/waiting.h"

namespace mj {
namespace {

class Mutexes final : public Extension {
 public:
  explicit Mutexes(Runtime&) {}

  // (NAME THUNK)
  Term With(Machine& m, const Term* args) {
    if (!m.at_rest) return m.Defer();
    if (IsCyclic(m, args[0])) return RaiseCyclic(m);
    if (!IsGround(m, args[0])) return RaiseUnbound(m);
    const Term name = m.runtime.store.Intern(args[0]);
    Mutex& mutex = mutexes_[name];
    if (mutex.holder != nullptr && mutex.holder != &m) return Waiting::Of(m).Wait(m, mutex.waiters);
    const Root thunk(m, args[1]);
    Machine* outer = std::exchange(mutex.holder, &m);
    const Term answers = AllAnswersOf(m, *thunk, Query::Sharing::kAllowed);
    mutex.holder = outer;
    if (outer == nullptr) {
      if (!mutex.waiters.empty()) Waiting::Of(m).WakeOne(mutex.waiters);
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

  absl::node_hash_map<Term, Mutex> mutexes_;
};

}  // namespace

void InstallMutexes(Runtime& runtime) {
  AddBuiltinFor(runtime, "with_mutex",
                {"__with-mutex", 2, Method<Mutexes, &Mutexes::With, 2>, Type::kAny, Effect::kIo,
                 Answers::kMany});
}

}  // namespace mj
