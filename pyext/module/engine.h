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

// The limits on one call. Zero is none.
struct Bounds {
  double seconds = 0;
  int64_t inferences = 0;
};

class Engine final : public Host {
 public:
  Engine(int jit, bool gc_stress, const nb::tuple& usual_bounds, size_t memory_bytes, size_t depth,
         uint32_t threads);
  ~Engine() override { CloseIfIdle(); }

  void Close();
  void CloseIfIdle();
  void Interrupt() const;
  // For an operation that waits: raises if the code that called it is to stop.
  void Poll();
  // Runs Python's signal handlers and `on_poll`, and raises what they raise.
  void CheckStops() const;
  // Those that are given, and for the rest the ones that hold in this context.
  Bounds BoundsOr(Bounds given) const;

  // Runs `body(mj_engine*)` in its turn. An error of the engine becomes a Python exception.
  // `seconds` is the call's time limit, or zero. The wait for the turn is taken off it.
  template <class Body>
  auto Enter(Body body) {
    double seconds = BoundsOr({}).seconds;
    return Enter(seconds, body);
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
  // The same within bounds. Setting them moves no term.
  template <class Work>
  static void RequireWithin(mj_engine* running, Bounds bounds, Work work) {
    if (bounds.seconds == 0 && bounds.inferences == 0) return Require(work);
    const mj_run how{sizeof(mj_run), 0, bounds.seconds, bounds.inferences};
    const auto body = [](mj_engine*, void* data) { return (*static_cast<Work*>(data))(); };
    Require([&] { return api->within(running, &how, &work, body); });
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

  // Two ContextVars: of (SECONDS, INFERENCES), and of None or a callable that may raise.
  const nb::object bounds, on_poll;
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

// A class's `tp_traverse`. Every cycle through it also goes through something that can be cleared.
template <class Class>
int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Class>(self)->Traverse(visit, arg) : 0;
}

// Each of these adds its part to the module.
void BindAtoms(nb::module_& module);
void BindColumns(nb::class_<Engine>& engine);
void BindGrid(nb::module_& module);
void BindEvaluation(nb::module_& module, nb::class_<Engine>& engine);
void BindOperations(nb::module_& module, nb::class_<Engine>& engine);
void BindSpaces(nb::class_<Engine>& engine);
void BindTables(nb::module_& module);

// operations.cc. Copies out what raw arguments point at, before the terms move.
void RecallElements(Engine& engine, size_t from);
// MJ_NO_ANSWER unless the object is such an argument, and still points at its term.
mj_term TermOfElements(Engine& engine, PyObject* object);

}  // namespace mj::python
