// One engine, as the package holds it.
//
// Python's threads take turns: each call is an Entry, which waits for its turn, converts with the
// GIL, and lets go of the GIL while the engine works. A call from inside a callback has the turn
// already. Nobody waits for a turn while holding the GIL, so the two locks cannot deadlock.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "pyext/bridge/host.h"

namespace mj::python {

namespace nb = nanobind;

inline nb::object Hand(Ref object) { return nb::steal(object.Release()); }

class Engine final : public Host {
 public:
  Engine(int jit, bool gc_stress);
  ~Engine() override { CloseIfIdle(); }

  void Close();
  void CloseIfIdle();
  void Interrupt() const;

  // Runs `body(mj_engine*)` in its turn. An error of the engine becomes a Python exception.
  // `seconds` is the call's time limit, or zero. The wait for the turn is taken off it.
  template <class Body>
  auto Enter(Body body) {
    double unlimited = 0;
    return Enter(unlimited, body);
  }
  template <class Body>
  auto Enter(double& seconds, Body body) {
    const Entry entry(*this, seconds);
    try {
      if (entry.is_outermost()) CollectNowAndThen(entry.running());
      return body(entry.running());
    } catch (const EngineRaised&) {
      SetException(entry.running());
      throw PythonRaised{};
    }
  }
  // The same for a call that needs no GIL and returns false on failure.
  template <class Work>
  static void Require(Work work) {
    if (!WithoutGil(work)) throw EngineRaised{};
  }

  // Before code runs: has `refresh()` of the Python class bring definitions up to date.
  void Refresh() {
    if (refreshes) nb::find(this).attr("refresh")();
  }

  // For destructors, which may run at any moment: has `chore` done as soon as the engine is idle.
  void Later(std::function<void(mj_engine*)> chore);

  Ref AtomOf(mj_engine* engine, mj_term term) override;
  mj_term TermOfAtom(mj_engine* engine, PyObject* object) override;
  bool HasAtoms() const override { return true; }
  void OpenMatch(mj_engine* engine, PyObject* object, const mj_term* args,
                 mj_stream* answers) override;

  // Null once it is closed. For what must not keep it alive.
  const std::shared_ptr<Engine*> alive = std::make_shared<Engine*>(this);
  // Some symbols that have been converted lately. Each is kept, or its term could come to be
  // another's.
  struct KnownSymbol {
    Ref atom;
    uint64_t key;
  };
  std::unordered_map<mj_term, KnownSymbol> symbols;
  bool refreshes = false;  // There is something for Refresh() to look at.
  std::unordered_set<mj_cursor*> cursors;
  // Raw arguments that still point at terms.
  std::vector<Ref> lent;
  // What is defined, by name.
  std::unordered_multimap<std::string, Held*> operations;
  std::unordered_map<std::string, Held*> tokens;
  std::unordered_map<uint64_t, Held*> watchers;

 private:
  class Entry {
   public:
    Entry(Engine& engine, double& seconds);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();
    mj_engine* running() const { return frame_.engine; }
    bool is_outermost() const { return turn_.owns_lock(); }

   private:
    mj_engine* Admit(double& seconds);

    Engine& engine_;
    std::unique_lock<std::timed_mutex> turn_;
    Frame frame_;
  };

  std::unique_lock<std::timed_mutex> AwaitTurn(double& seconds);
  // Has fork() copied it? Then its threads are missing, and one of them may have held the turn.
  bool IsInherited() const;
  void SetException(mj_engine* running);
  void CollectNowAndThen(mj_engine* running);
  void DoChores();
  void Destroy();

  mj_engine* engine_;
  mj_alarm* alarm_;
  const unsigned forks_;
  std::timed_mutex turn_;
  std::vector<std::function<void(mj_engine*)>> chores_;
  size_t calls_ = 0;
};

// Each of these adds its part to the module.
void BindAtoms(nb::module_& module);
void BindEvaluation(nb::module_& module, nb::class_<Engine>& engine);
void BindOperations(nb::module_& module, nb::class_<Engine>& engine);
void BindSpaces(nb::class_<Engine>& engine);
void BindTables(nb::module_& module);

// operations.cc. Copies out what raw arguments point at, before the terms move.
void RecallElements(Engine& engine, size_t from);
// MJ_NO_ANSWER unless the object is such an argument, and still points at its term.
mj_term TermOfElements(Engine& engine, PyObject* object);

}  // namespace mj::python
