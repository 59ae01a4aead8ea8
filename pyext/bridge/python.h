// CPython, through its stable ABI, so that one build of the bridge serves every version.
//
// Failures travel as two empty exceptions, which say who holds the details. They are caught at
// each border: in Guarded() for the engine's callbacks, and by the module for Python's calls.
#pragma once

#include <Python.h>
#include <unistd.h>

#include <string_view>
#include <utility>

namespace mj::python {

struct PythonRaised {};
struct EngineRaised {};

// One counted reference. It needs the GIL.
class Ref {
 public:
  Ref() = default;
  Ref(Ref&& other) noexcept : object_(other.Release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  // Takes what a call of CPython has returned.
  static Ref Own(PyObject* object) {
    if (object == nullptr) throw PythonRaised{};
    return Ref(object);
  }
  static Ref Share(PyObject* object) { return Ref(Py_XNewRef(object)); }

  PyObject* get() const { return object_; }
  PyObject* Release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  explicit Ref(PyObject* object) : object_(object) {}
  PyObject* object_ = nullptr;
};

inline Ref Str(std::string_view text) {
  return Ref::Own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

// It ends in a zero byte, and lasts as long as the str.
inline std::string_view Utf8(PyObject* str) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(str, &size);
  if (text == nullptr) throw PythonRaised{};
  return {text, static_cast<size_t>(size)};
}

inline Ref Attribute(PyObject* object, const char* name) {
  return Ref::Own(PyObject_GetAttrString(object, name));
}

template <class... Objects>
Ref Call(PyObject* function, Objects*... arguments) {
  return Ref::Own(PyObject_CallFunctionObjArgs(function, arguments..., nullptr));
}

// Takes the exception that is set, with its traceback.
inline Ref TakeException() {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Ref::Own(value);
}

[[noreturn]] inline void Throw(PyObject* type, const char* message) {
  PyErr_SetString(type, message);
  throw PythonRaised{};
}

[[noreturn]] inline void AwaitExit() {
  while (true) pause();
}

// While Python shuts down it ends a daemon thread that asks for the GIL, by an unwinding that the
// engine's frames cannot take. Such a thread waits for the process to end instead.
template <class Take>
auto TakeGil(Take take) {
  try {
    return take();
  } catch (...) {
    AwaitExit();
  }
}

template <class Work>
auto WithoutGil(Work work) {
  struct Retaker {
    ~Retaker() {
      TakeGil([this] { PyEval_RestoreThread(thread); });
    }
    PyThreadState* thread;
  } retaker{PyEval_SaveThread()};
  return work();
}

}  // namespace mj::python
