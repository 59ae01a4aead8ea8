#include "pyext/module/engine.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <pthread.h>

#include <array>

#include "pyext/module/atoms.h"

namespace mj::python {
namespace {

constexpr std::chrono::duration<double> kSignalPeriod{0.05};

// How many calls of fork() lie between this process and the one that loaded the module.
unsigned forks = 0;

// What is raised here ends the run, and comes out as itself.
bool OnPoll(mj_engine* running, void* data) {
  Engine& engine = *static_cast<Engine*>(data);
  return Guarded(engine, running, false, [&](Frame& frame) {
    try {
      engine.CheckStops();
      return true;
    } catch (const PythonRaised&) {
      // It is taken below.
    }
    const std::array formal{api->symbol(running, "python_signal", 13),
                            frame.host.HandleOf(TakeException().get())};
    api->raise(running, MJ_SIGNAL, api->expression(running, formal.data(), formal.size()),
               "was stopped by a signal");
    return false;
  });
}

// Through sys.stdout, so that notebooks show it and it keeps its order with print().
template <mj_channel kChannel>
void Write(void* data, const char* text, size_t size) {
  Guarded(*static_cast<Engine*>(data), nullptr, false, [&](Frame&) {
    const Ref file = Ref::Share(PySys_GetObject(kChannel == MJ_OUTPUT ? "stdout" : "stderr"));
    if (file && file.get() != Py_None) {
      Call(Attribute(file.get(), "write").get(), Str({text, size}).get());
    }
    return true;
  });
}

const mj_extension kExtension{
    MJ_THIS_ABI, .name = "python", .version = MJ_VERSION,
    .install = [](const mj_api*, mj_engine*, mj_module*, void**) { return true; }};

Ref ValueOf(const nb::object& variable) {
  PyObject* value = nullptr;
  PyContextVar_Get(variable.ptr(), nullptr, &value);
  return Ref::Own(value);
}

int ClearEngine(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Engine>(self)->CloseIfIdle();
  return 0;
}

}  // namespace

Engine::Engine(int jit, bool gc_stress, const nb::tuple& usual_bounds, size_t memory_bytes,
               size_t depth, uint32_t threads)
    : bounds(Hand(Ref::Own(PyContextVar_New("bounds", usual_bounds.ptr())))),
      on_poll(Hand(Ref::Own(PyContextVar_New("on_poll", Py_None)))),
      forks_(forks) {
  const mj_options options{.jit = static_cast<mj_jit>(jit), .gc_stress = gc_stress};
  const mj_limits limits{sizeof(mj_limits), memory_bytes, depth, threads};
  engine_ = api->create_within(&options, &limits);
  mj_module* own = api->install(engine_, &kExtension);
  if (own == nullptr || !Install(own, MJ_RUNS)) {
    const std::string why = api->last_error(engine_);
    api->destroy(engine_);
    throw std::runtime_error(why);
  }
  // A handle keeps its module, even if a program unloads it.
  api->keep(engine_, HandleOf(Py_None));
  alarm_ = api->alarm(engine_);
  api->set_poll(engine_, kSignalPeriod.count(), this, OnPoll);
  api->set_output(engine_, MJ_OUTPUT, this, Write<MJ_OUTPUT>);
  api->set_output(engine_, MJ_DIAGNOSTICS, this, Write<MJ_DIAGNOSTICS>);
}

bool Engine::IsInherited() const { return forks_ != forks; }

void Engine::CheckStops() const {
  if (PyErr_CheckSignals() != 0) throw PythonRaised{};
  if (const Ref check = ValueOf(on_poll); check.get() != Py_None) Call(check.get());
}

void Engine::Poll() {
  Frame* callback = Frame::Of(*this);
  const bool had_let_go = callback != nullptr && callback->released != nullptr;
  Enter([](mj_engine* e) { Require([e] { return api->may_continue(e); }); });
  if (had_let_go) callback->released = api->let_go(callback->engine);
}

Bounds Engine::BoundsOr(Bounds given) const {
  const Ref pair = ValueOf(bounds);
  if (given.seconds == 0) given.seconds = PyFloat_AsDouble(PyTuple_GET_ITEM(pair.get(), 0));
  if (given.inferences == 0) given.inferences = PyLong_AsLongLong(PyTuple_GET_ITEM(pair.get(), 1));
  return given;
}

std::unique_lock<std::timed_mutex> Engine::AwaitTurn(double& seconds) {
  using Seconds = std::chrono::duration<double>;
  const bool limited = seconds > 0;
  std::unique_lock turn(turn_, std::try_to_lock);
  while (!turn) {
    const auto start = std::chrono::steady_clock::now();
    const Seconds period = limited ? std::min(Seconds(seconds), kSignalPeriod) : kSignalPeriod;
    WithoutGil([&] { return turn.try_lock_for(period); });
    CheckStops();
    if (!limited) continue;
    seconds -= Seconds(std::chrono::steady_clock::now() - start).count();
    if (seconds <= 0) {
      Throw(package.time_limit_error,
            "the time limit passed while another thread was using the engine");
    }
  }
  return turn;
}

void Engine::Close() {
  if (Frame::Of(*this) != nullptr) Fail("an engine cannot be closed from code that it runs");
  if (IsInherited()) return Destroy();
  double unlimited = 0;
  const auto turn = AwaitTurn(unlimited);
  Destroy();
}

void Engine::CloseIfIdle() {
  if (Frame::Of(*this) != nullptr) return;
  if (IsInherited()) return Destroy();
  if (const std::unique_lock turn(turn_, std::try_to_lock); turn) Destroy();
}

void Engine::Destroy() {
  mj_engine* engine = std::exchange(engine_, nullptr);
  *alive = nullptr;
  const Frame frame(*this, nullptr);
  if (engine != nullptr && !IsInherited()) {
    WithoutGil([&] {
      for (mj_cursor* cursor : cursors) api->close(cursor);
      api->destroy(engine);
    });
  }
  symbols.clear();
  FreeAll();
}

void Engine::Interrupt() const {
  if (engine_ != nullptr) api->interrupt(alarm_);
}

void Engine::Later(std::function<void(mj_engine*)> chore) {
  if (IsInherited()) return;
  chores_.push_back(std::move(chore));
  if (Frame::Of(*this) != nullptr) return;
  if (const std::unique_lock turn(turn_, std::try_to_lock); turn) {
    const Frame frame(*this, nullptr);
    DoChores();
  }
}

// Some calls, such as parse(), make terms and reach no safepoint of their own.
void Engine::CollectNowAndThen(mj_engine* running) {
  constexpr size_t kCallsBetween = 64;
  if (++calls_ % kCallsBetween == 0) Require([running] { return api->collect(running); });
}

void Engine::DoChores() {
  FreeDropped();
  while (!chores_.empty() && engine_ != nullptr) {
    WithoutGil([this, chores = std::exchange(chores_, {})] {
      for (const auto& chore : chores) chore(engine_);
    });
    FreeDropped();
  }
}

Engine::Entry::Entry(Engine& engine, double& seconds)
    : engine_(engine), frame_(engine, Admit(seconds)) {}

mj_engine* Engine::Entry::Admit(double& seconds) {
  if (engine_.IsInherited()) {
    Fail(
        "this engine was made before fork(), and belongs to the parent process; make a new one in "
        "the child");
  }
  if (Frame* callback = Frame::Of(engine_)) {
    if (!callback->open) {
      Fail("the engine cannot be used from a finalizer, a signal handler or a conversion");
    }
    callback->TakeBack();
    RecallElements(engine_, 0);
    callback->moved = true;
    return callback->engine;
  }
  turn_ = engine_.AwaitTurn(seconds);
  if (engine_.engine_ == nullptr) Fail("the engine is closed");
  return engine_.engine_;
}

Engine::Entry::~Entry() {
  if (turn_) engine_.DoChores();
}

void Engine::SetException(mj_engine* running) {
  mj_error error{};
  if (!api->get_error(running, &error)) Fail("the engine has failed, and gave no reason");
  const Ref report = Str(error.report);
  Ref atom = Ref::Share(Py_None);
  try {
    const std::array parts{api->symbol(running, "Error", 5), error.formal, error.context};
    atom = AtomConverter(*this, running)
               .ToPython(api->expression(running, parts.data(), parts.size()));
  } catch (const EngineRaised&) {
    // The culprit contains itself, so the report must do.
  }
  const Ref cause = Ref::Own(PyLong_FromLong(error.cause));
  const Ref exception = Call(package.from_engine, report.get(), atom.get(), cause.get());
  PyErr_SetObject(PyExceptionInstance_Class(exception.get()), exception.get());
}

}  // namespace mj::python

NB_MODULE(_core, module) {
  namespace nb = nanobind;
  namespace py = mj::python;
  using py::api;
  using py::Engine;
  api = mj_get_api(MJ_ABI_MAJOR, MJ_ABI_MINOR);
  if (api == nullptr) throw nb::import_error("libmetta-jit.so is older than this package");
  pthread_atfork(nullptr, nullptr, [] { ++py::forks; });
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const py::PythonRaised&) {
      // It is set already.
    }
  });

  static const std::array<PyType_Slot, 3> kSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(py::Traverse<Engine>)},
       {Py_tp_clear, reinterpret_cast<void*>(py::ClearEngine)}}};
  nb::class_<Engine> engine(module, "Engine", nb::type_slots(kSlots.data()));
  engine
      .def(nb::init<int, bool, const nb::tuple&, size_t, size_t, uint32_t>(), nb::arg(), nb::arg(),
           nb::arg("bounds") = nb::make_tuple(0, 0), nb::arg("memory_bytes") = 0,
           nb::arg("depth") = 0, nb::arg("threads") = 0)
      .def_ro("bounds", &Engine::bounds)
      .def_ro("on_poll", &Engine::on_poll)
      .def("poll", &Engine::Poll)
      .def_rw("refreshes", &Engine::refreshes)
      .def("close", &Engine::Close)
      .def("close_if_idle", &Engine::CloseIfIdle)
      .def("interrupt", &Engine::Interrupt)
      .def("statistics",
           [](Engine& self) {
             return self.Enter([](mj_engine* e) { return std::string(api->statistics(e)); });
           })
      .def(
          "add_library_path",
          [](Engine& self, const char* folder, const std::optional<std::string>& alias) {
            self.Enter([&](mj_engine* e) {
              Engine::Require([&] {
                return api->add_library_path(e, folder, alias ? alias->c_str() : nullptr);
              });
            });
          },
          nb::arg(), nb::arg().none());
  py::BindAtoms(module);
  py::BindColumns(engine);
  py::BindGrid(module);
  py::BindEvaluation(module, engine);
  py::BindOperations(module, engine);
  py::BindSpaces(engine);
  py::BindTables(module);
}
