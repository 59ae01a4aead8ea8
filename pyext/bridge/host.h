// Python as one engine sees it: the objects that the engine holds, and the way into them.
//
// The engine runs without the GIL, and each callback takes it for the length of a Crossing. The
// collector lets go of an object at moments when no Python code may run, so the object is only
// noted then, and freed at the next crossing.
#pragma once

#include <atomic>
#include <cstdio>
#include <exception>

#include "pyext/bridge/python.h"
#include "seams/abi/metta.h"

namespace mj::python {

class Host;

// The table is the same for every engine.
inline const mj_api* api = nullptr;

inline mj_term Checked(mj_term term) {
  if (term == MJ_ERROR) throw EngineRaised{};
  return term;
}

// Runs Python text that is compiled into this library, and gives its globals.
Ref RunSource(const char* source);

// An object that the engine refers to: a value, a callback or the state of a stream. It is made
// with `new` and the GIL, and owned by its host.
class Held {
 public:
  Held(Host& owner, Ref held);
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  virtual ~Held();

  // For `release` and `close`. It needs no GIL.
  static void Drop(void* held);

  Host& host;
  const Ref object;

 private:
  friend class Host;
  Held* previous_ = nullptr;
  Held* next_;
  Held* next_dropped_ = nullptr;
};

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() { FreeAll(); }

  // Defines `py-call`, `py-atom` and the import of .py files. `flags` go to each function.
  bool Install(mj_module* own, uint32_t flags);

  // objects.cc. One object is one handle. ObjectOf() gives null for any other term.
  mj_term HandleOf(PyObject* object);
  static PyObject* ObjectOf(mj_term term);

  // Raises the Python exception that is set as an error of the engine, which keeps it.
  void Raise(mj_engine* engine);
  // A name of support.py.
  PyObject* Support(const char* name);

  void FreeDropped() {
    if (dropped_.load(std::memory_order_relaxed) != nullptr) Sweep();
  }
  // For Python's collector of cycles.
  int Traverse(visitproc visit, void* arg) const;

  // The package adds its atoms to what can cross. These are for a term with no plain value, and
  // for an object that is not a plain value; MJ_NO_ANSWER says that it is no atom either.
  virtual Ref AtomOf(mj_engine* engine, mj_term term);
  virtual mj_term TermOfAtom(mj_engine*, PyObject*) { return MJ_NO_ANSWER; }
  // The `match` of an object with `match_`, which needs atoms. False if this host has none.
  virtual bool HasAtoms() const { return false; }
  virtual void OpenMatch(mj_engine*, PyObject*, const mj_term*, mj_stream*) {}

  mj_module* module = nullptr;
  // The engine is the program, and Python its guest: they share stdout, and sys.exit() ends both.
  bool is_guest = false;

 protected:
  // Once the engine is gone.
  void FreeAll();

 private:
  friend class Held;
  void Sweep();

  Held* held_ = nullptr;
  std::atomic<Held*> dropped_ = nullptr;
  Ref support_;
};

// A stretch of this thread's stack that belongs to a host. Python code may use the engine only
// while the newest one is open, since C++ code holds terms at all other times.
struct Frame {
  Frame(Host& owner, mj_engine* running)
      : host(owner), engine(running), outer(std::exchange(newest, this)) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { newest = outer; }

  static Frame* Of(const Host& host) {
    Frame* frame = newest;
    while (frame != nullptr && &frame->host != &host) frame = frame->outer;
    return frame;
  }

  // Runs the user's code. Afterwards `moved` says whether the terms from before are stale.
  template <class Body>
  auto Open(Body body) {
    struct Closer {
      ~Closer() { open = false; }
      bool& open;
    } closer{open = engine != nullptr};
    return body();
  }

  // The same for the code of a function, beside which the program's other threads may run.
  template <class Body>
  auto OpenBlocking(Body body) {
    struct Returner {
      ~Returner() { frame.TakeBack(); }
      Frame& frame;
    } returner{*this};
    released = api->let_go(engine);
    return Open(body);
  }

  void TakeBack() {
    if (released == nullptr) return;
    moved = true;
    WithoutGil([own = std::exchange(released, nullptr)] { api->take_back(own); });
  }

  static inline thread_local Frame* newest = nullptr;
  Host& host;
  mj_engine* const engine;  // Null in a callback that is given none.
  Frame* const outer;
  bool open = false;
  bool moved = false;
  mj_callback* released = nullptr;
};

// Gives a thread that Python did not start one thread state for all its life. Otherwise each
// crossing would have a new one, and lose what the last had left in thread-local variables.
class ThreadState {
 public:
  ThreadState() : is_own_(PyGILState_GetThisThreadState() == nullptr) {
    if (!is_own_) return;
    TakeGil(PyGILState_Ensure);
    PyEval_SaveThread();
  }
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState() {
    // Python frees every thread state when it ends.
    if (!is_own_ || Py_IsInitialized() == 0) return;
    TakeGil([] { PyEval_RestoreThread(PyGILState_GetThisThreadState()); });
    PyGILState_Release(PyGILState_UNLOCKED);
  }

 private:
  const bool is_own_;
};

class Gil {
 public:
  Gil() {
    // Once Python has ended there is no interpreter for PyGILState_Ensure to add this thread to.
    if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) AwaitExit();
    static thread_local const ThreadState kThreadState;
    state_ = TakeGil(PyGILState_Ensure);
  }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Runs `body(frame)` with the GIL, for a callback that returns `failure` after raising. Where there
// is no engine to raise in, an exception is reported as Python reports one in `__del__`.
template <class Result, class Body>
Result Guarded(Host& host, mj_engine* engine, Result failure, Body body) {
  if (host.is_guest) std::fflush(stdout);  // What Python prints comes after.
  const Gil gil;
  Frame frame(host, engine);
  host.FreeDropped();
  try {
    return body(frame);
  } catch (const EngineRaised&) {
    return failure;
  } catch (const PythonRaised&) {
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  if (engine != nullptr) {
    host.Raise(engine);
  } else {
    PyErr_WriteUnraisable(nullptr);
  }
  return failure;
}

}  // namespace mj::python
