#include "pyext/bridge/host.h"

#include <array>

#include "python_support.h"

namespace mj::python {

Held::Held(Host& owner, Ref held)
    : host(owner), object(std::move(held)), next_(std::exchange(owner.held_, this)) {
  if (next_ != nullptr) next_->previous_ = this;
}

Held::~Held() {
  (previous_ != nullptr ? previous_->next_ : host.held_) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

void Held::Drop(void* held) {
  auto* self = static_cast<Held*>(held);
  std::atomic<Held*>& dropped = self->host.dropped_;
  self->next_dropped_ = dropped.load();
  while (!dropped.compare_exchange_weak(self->next_dropped_, self)) {
  }
}

void Host::Sweep() {
  for (Held* held = dropped_.exchange(nullptr); held != nullptr;) {
    delete std::exchange(held, held->next_dropped_);
  }
}

void Host::FreeAll() {
  dropped_ = nullptr;
  while (held_ != nullptr) delete held_;
  support_ = {};
}

int Host::Traverse(visitproc visit, void* arg) const {
  for (const Held* held = held_; held != nullptr; held = held->next_) Py_VISIT(held->object.get());
  Py_VISIT(support_.get());
  return 0;
}

Ref RunSource(const char* source) {
  Ref names = Ref::Own(
      Py_BuildValue("{sssO}", "__name__", "metta_support", "__builtins__", PyEval_GetBuiltins()));
  const Ref code = Ref::Own(Py_CompileString(source, "<metta>", Py_file_input));
  Ref::Own(PyEval_EvalCode(code.get(), names.get(), names.get()));
  return names;
}

PyObject* Host::Support(const char* name) {
  if (!support_) support_ = RunSource(kSupportSource);
  return PyDict_GetItemString(support_.get(), name);
}

void Host::Raise(mj_engine* engine) {
  const auto word = [engine](std::string_view name) {
    return api->transient_symbol(engine, name.data(), name.size());
  };
  try {
    const Ref exception = TakeException();
    if (is_guest && PyErr_GivenExceptionMatches(exception.get(), PyExc_SystemExit) != 0) {
      const int64_t status = PyLong_AsLong(Call(Support("exit_status"), exception.get()).get());
      const std::array formal{word("metta_control_signal"), word("exit"),
                              api->integer(engine, status)};
      api->raise(engine, MJ_SIGNAL, api->expression(engine, formal.data(), formal.size()),
                 "called sys.exit()");
      return;
    }
    // The package shows the traceback itself.
    const Ref described = Call(Support("describe"), exception.get(), is_guest ? Py_True : Py_False);
    int severity = 0;
    const char *name, *message;
    if (PyArg_ParseTuple(described.get(), "iss", &severity, &name, &message) == 0) {
      throw PythonRaised{};
    }
    const std::array formal{word("python_error"), word(name), HandleOf(exception.get())};
    api->raise(engine, static_cast<mj_severity>(severity),
               api->expression(engine, formal.data(), formal.size()), message);
  } catch (...) {
    // Python is out of stack or memory, or has been interrupted, and nothing should hide that.
    PyErr_Clear();
    api->raise(engine, MJ_SIGNAL, word("python_error"),
               "raised a Python exception, and Python could not describe it");
  }
}

Ref Host::AtomOf(mj_engine* engine, mj_term term) {
  api->bad_argument(engine, 1, "value that Python can take", term);
  throw EngineRaised{};
}

}  // namespace mj::python
