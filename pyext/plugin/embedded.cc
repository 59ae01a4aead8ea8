// The bridge, for an engine that Python did not start. It is loaded once CPython is.
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "pyext/bridge/host.h"
#include "python_lifetime.h"

namespace mj::python {
namespace {

// The rest of a line of C's `stdin`, up to a number of bytes.
PyObject* ReadLine(PyObject*, PyObject* most) {
  const Py_ssize_t room = PyLong_AsSsize_t(most);
  if (room < 0) return nullptr;
  std::string line;
  const bool failed = WithoutGil([&] {
    std::clearerr(stdin);
    for (int c = 0; std::ssize(line) < room && c != '\n' && (c = std::getc(stdin)) != EOF;) {
      line += static_cast<char>(c);
    }
    return line.empty() && std::ferror(stdin) != 0;
  });
  if (failed) return PyErr_SetFromErrno(PyExc_OSError);
  return PyBytes_FromStringAndSize(line.data(), std::ssize(line));
}

// Calls a function of lifetime.py. Needs the GIL.
template <class... Objects>
void CallLifetime(const char* name, Objects*... arguments) {
  try {
    static PyObject* const kGlobals = RunSource(kLifetimeSource).Release();
    Call(PyDict_GetItemString(kGlobals, name), arguments...);
  } catch (const PythonRaised&) {
    PyErr_WriteUnraisable(nullptr);
  }
}

// The first import of `signal` installs Python's SIGINT handler, which could not stop the engine.
// It also records the current handlers, and Python code cannot restore one that is written in C.
// So it is imported now, under the handlers of a standalone Python, and ours are then put back.
void KeepSignalHandlers() {
  const std::array<std::pair<int, sighandler_t>, 5> usual{{{SIGINT, SIG_DFL},
                                                           {SIGTERM, SIG_DFL},
                                                           {SIGHUP, SIG_DFL},
                                                           {SIGPIPE, SIG_IGN},
                                                           {SIGXFSZ, SIG_IGN}}};
  std::array<struct sigaction, usual.size()> own{};
  for (size_t i = 0; i < usual.size(); ++i) {
    sigaction(usual[i].first, nullptr, &own[i]);
    if (own[i].sa_handler != SIG_IGN) std::signal(usual[i].first, usual[i].second);
  }
  Py_XDECREF(PyImport_ImportModule("_signal"));
  PyErr_Clear();
  for (size_t i = 0; i < usual.size(); ++i) sigaction(usual[i].first, &own[i], nullptr);
}

// Waits for Python's threads, runs its exit handlers and closes its files.
void EndPython() {
  std::fflush(stdout);
  PyGILState_Ensure();
  CallLifetime("prepare_to_end");
  Py_FinalizeEx();
}

void Adopt() {
  static PyMethodDef read_line{"read_line", ReadLine, METH_O};
  const Gil gil;
  KeepSignalHandlers();
  CallLifetime("start", Ref::Own(PyCFunction_New(&read_line, nullptr)).get());
  std::at_quick_exit(EndPython);
  std::atexit(EndPython);
}

}  // namespace
}  // namespace mj::python

// For a Python that this process has just started.
extern "C" MJ_EXPORT void mj_python_adopt() { mj::python::Adopt(); }

extern "C" MJ_EXPORT bool mj_python_install(const mj_api* table, mj_module* module, void** data) {
  mj::python::api = table;
  auto* host = new mj::python::Host;
  host->is_guest = true;
  *data = host;
  return host->Install(module, /*flags=*/0);
}

extern "C" MJ_EXPORT void mj_python_uninstall(void* data) {
  // An engine that is a C++ global may outlive Python.
  if (Py_IsInitialized() == 0) return;
  std::fflush(stdout);
  const mj::python::Gil gil;
  delete static_cast<mj::python::Host*>(data);
}
