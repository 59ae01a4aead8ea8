// Python objects as MeTTa values, which can be called, counted with, taken apart and typed.
#include <cstdio>
#include <optional>
#include <vector>

#include "pyext/bridge/convert.h"

namespace mj::python {
namespace {

struct Object final : Held {
  Object(Host& owner, PyObject* value)
      : Held(owner, Ref::Share(value)), callable(PyCallable_Check(value) != 0) {}
  static Object& Of(void* value) { return *static_cast<Object*>(static_cast<Held*>(value)); }

  // What a test of support.py says of it. The answer depends on its class, so it is kept.
  bool Is(std::optional<bool>& known, const char* test) {
    if (!known) {
      known = Guarded(host, nullptr, false, [&](Frame&) {
        return Call(host.Support(test), object.get()).get() == Py_True;
      });
    }
    return *known;
  }
  bool IsSequence() { return Is(sequence, "is_sequence"); }

  const bool callable;
  std::optional<bool> number, sequence, matches;
};

int Print(void* value, char* buffer, size_t size) {
  Object& self = Object::Of(value);
  return Guarded(self.host, nullptr, -1, [&](Frame&) {
    const Ref text = Call(self.host.Support("text_of"), self.object.get());
    return std::snprintf(buffer, size, "%s", Utf8(text.get()).data());
  });
}

mj_term Elements(mj_engine* engine, void* value) {
  Object& self = Object::Of(value);
  if (!self.IsSequence()) return MJ_NO_ANSWER;
  return Guarded(self.host, engine, MJ_ERROR, [&](Frame&) {
    const Ref items = Ref::Own(PySequence_Tuple(self.object.get()));
    return PlainConverter(self.host, engine).ToTerm(items.get());
  });
}

int64_t Length(void* value) {
  Object& self = Object::Of(value);
  if (!self.IsSequence()) return -1;
  const Gil gil;
  const Frame frame(self.host, nullptr);
  const Py_ssize_t length = PyObject_Length(self.object.get());
  PyErr_Clear();
  return length;
}

mj_term Types(mj_engine* engine, void* value) {
  Object& self = Object::Of(value);
  return Guarded(self.host, engine, MJ_ERROR, [&](Frame&) {
    const Ref names = Call(self.host.Support("type_names"), self.object.get());
    std::vector<mj_term> types;
    for (Py_ssize_t i = 0; i < PyTuple_Size(names.get()); ++i) {
      const std::string_view name = Utf8(PyTuple_GetItem(names.get(), i));
      types.push_back((name.starts_with("(->") ? api->parse : api->transient_symbol)(
          engine, name.data(), name.size()));
    }
    return api->expression(engine, types.data(), types.size());
  });
}

bool Match(mj_engine* engine, void* value, const mj_term* args, mj_stream* answers) {
  Object& self = Object::Of(value);
  return Guarded(self.host, engine, false, [&](Frame&) {
    self.host.OpenMatch(engine, self.object.get(), args, answers);
    return true;
  });
}

mj_term Operate(mj_engine* engine, const char* operation, const mj_term* args, size_t count);

const mj_handle_type kObject{
    .name = "PythonObject",
    .release = Held::Drop,
    .print = Print,
    .elements = Elements,
    .match = Match,
    .has_match =
        [](void* value) {
          Object& self = Object::Of(value);
          return self.host.HasAtoms() && self.Is(self.matches, "has_match");
        },
    .length = Length,
    .types = Types,
    .applier =
        [](mj_engine* engine, void* value) {
          constexpr std::string_view kName = "py-apply";
          if (!Object::Of(value).callable) return MJ_NO_ANSWER;
          return api->symbol(engine, kName.data(), kName.size());
        },
    .is_number =
        [](void* value) { return Object::Of(value).Is(Object::Of(value).number, "is_number"); },
    .operate = Operate,
    .hash = [](void* value) { return reinterpret_cast<uint64_t>(Object::Of(value).object.get()); },
    .equal =
        [](void* value, void* other) {
          return Object::Of(value).object.get() == Object::Of(other).object.get();
        }};

mj_term Operate(mj_engine* engine, const char* operation, const mj_term* args, size_t count) {
  void* own = nullptr;
  for (size_t i = 0; i < count && !api->is_handle(args[i], &kObject, &own);) ++i;
  Host& host = Object::Of(own).host;
  return Guarded(host, engine, MJ_ERROR, [&](Frame&) {
    PlainConverter plain(host, engine);
    const Ref operands = plain.ToPython(api->expression(engine, args, count));
    const Ref result = Call(host.Support("operate"), Str(operation).get(), operands.get());
    return result.get() == Py_None ? MJ_NO_ANSWER : plain.ToTerm(result.get());
  });
}

// Roughly, so that a loop which makes large arrays is collected in time.
size_t BytesOf(PyObject* object) {
  constexpr size_t kLeast = 256;
  if (PyType_Check(object)) return kLeast;
  static PyObject* const kName = PyUnicode_InternFromString("__sizeof__");
  PyObject* size = PyObject_CallMethodObjArgs(object, kName, nullptr);
  const Py_ssize_t bytes = size != nullptr ? PyLong_AsSsize_t(Ref::Own(size).get()) : -1;
  if (bytes < 0) PyErr_Clear();
  return kLeast + std::max<Py_ssize_t>(bytes, 0);
}

}  // namespace

mj_term Host::HandleOf(PyObject* object) {
  const size_t bytes = BytesOf(object);
  return Checked(
      api->handle(module, &kObject, static_cast<Held*>(new Object(*this, object)), bytes));
}

PyObject* Host::ObjectOf(mj_term term) {
  void* value = nullptr;
  return api->is_handle(term, &kObject, &value) ? Object::Of(value).object.get() : nullptr;
}

}  // namespace mj::python
