// The bridge, for an engine that Python did not start. It is loaded once CPython is.
#include <csignal>
#include <cstdlib>

#include "pyext/bridge/host.h"

namespace mj::python {
namespace {

bool RunSupport(const char* name) {
  static auto* const host = new Host;
  return Guarded(*host, nullptr, false, [name](Frame&) {
    Call(host->Support(name));
    return true;
  });
}

// The first import of `signal` takes SIGINT for Python, which would not hear of it while the engine
// runs. So that import is made now, and undone.
void KeepCtrlC() {
  struct sigaction own{};
  sigaction(SIGINT, nullptr, &own);
  const Gil gil;
  Py_XDECREF(PyImport_ImportModule("_signal"));
  PyErr_Clear();
  sigaction(SIGINT, &own, nullptr);
}

}  // namespace
}  // namespace mj::python

extern "C" MJ_EXPORT void mj_python_adopt() {
  using mj::python::RunSupport;
  mj::python::KeepCtrlC();
  RunSupport("start_embedded");
  const auto end = [] { RunSupport("end_embedded"); };
  std::at_quick_exit(end);
  std::atexit(end);
}

extern "C" MJ_EXPORT bool mj_python_install(const mj_api* table, mj_module* module, void** data) {
  mj::python::api = table;
  auto* host = new mj::python::Host;
  *data = host;
  return host->Install(module, /*flags=*/0);
}

extern "C" MJ_EXPORT void mj_python_uninstall(void* data) {
  const mj::python::Gil gil;
  delete static_cast<mj::python::Host*>(data);
}
