// The ways from MeTTa into Python: `py-call`, `py-atom`, `py-apply` and the import of a .py file.
#include "pyext/bridge/convert.h"

namespace mj::python {
namespace {

// The conversions that programs written for PeTTa expect; docs/python.md has the table.
class PettaConverter final : public Converter {
 public:
  using Converter::Converter;

  // A boolean is (@ true) or (@ false) only inside a container.
  mj_term ResultToTerm(PyObject* result) {
    if (PyBool_Check(result)) return Scalar(result);
    const bool may_be_numpy_bool =
        PyNumber_Check(result) != 0 && !PyLong_Check(result) && !PyFloat_Check(result);
    if (may_be_numpy_bool) {
      const Ref plain = Call(host_.Support("plain_value"), result);
      if (PyBool_Check(plain.get())) return Scalar(plain.get());
    }
    return ToTerm(result);
  }

 private:
  Ref Leaf(mj_term term, mj_kind kind) override {
    if (term == api->boolean(engine_, false)) return Ref::Share(host_.Support("FALSE"));
    if (kind == MJ_SYMBOL) return Text(term);
    if (Ref value = Value(term, kind)) return value;
    return kind == MJ_VARIABLE ? host_.Host::AtomOf(engine_, term) : host_.AtomOf(engine_, term);
  }

  bool MakesLists() override { return true; }
  Ref Compound(Ref tuple) override {
    PyObject* first = PyTuple_Size(tuple.get()) > 0 ? PyTuple_GetItem(tuple.get(), 0) : Py_None;
    const bool is_str = PyUnicode_CheckExact(first);
    if (is_str ? Utf8(first) == "@" : first == host_.Support("TUPLE")) {
      return Call(host_.Support("from_marked"), tuple.get());
    }
    return Ref::Own(PySequence_List(tuple.get()));
  }

  mj_term Take(PyObject* object, Ref& parts) override {
    if (PyUnicode_Check(object)) return Word(Utf8(object));
    if (PyLong_Check(object) && !PyBool_Check(object)) return Integer(object);
    if (PyFloat_Check(object)) return api->real(engine_, PyFloat_AsDouble(object));
    if (const mj_term atom = host_.TermOfAtom(engine_, object); atom != MJ_NO_ANSWER) return atom;
    Ref image = Call(host_.Support("petta_image"), object);
    if (image.get() == Py_None) return Object(object);
    if (PyUnicode_Check(image.get())) return Word(Utf8(image.get()));
    parts = std::move(image);
    return MJ_NO_ANSWER;
  }
};

// Calls a function of support.py that runs the user's code.
template <class... Objects>
Ref RunUserCode(Frame& frame, const char* name, Objects*... arguments) {
  PyObject* function = frame.host.Support(name);
  return frame.OpenBlocking([&] { return Call(function, arguments...); });
}

bool IsText(mj_term term) { return api->kind(term) == MJ_SYMBOL || api->kind(term) == MJ_STRING; }

mj_term PyCall(mj_engine* engine, void* data, const mj_term* args) {
  mj_term name = MJ_NO_ANSWER;
  // As in PeTTa, where programs that write a bare name go on running.
  if (api->elements(args[0], &name, 1) == 0) return MJ_NO_ANSWER;
  if (!IsText(name)) return api->bad_argument(engine, 1, "(NAME ARGUMENT...)", args[0]);
  return Guarded(*static_cast<Host*>(data), engine, MJ_ERROR, [&](Frame& frame) {
    PettaConverter petta(frame.host, engine);
    const Ref result = RunUserCode(frame, "call", petta.ToPython(args[0]).get());
    return petta.ResultToTerm(result.get());
  });
}

enum class Image { kPlain, kWhole, kSnapshot };

mj_term Fetch(mj_engine* engine, void* data, mj_term source, Image image,
              const char* arrow = nullptr) {
  if (!IsText(source)) return api->bad_argument(engine, 1, "Symbol or String", source);
  return Guarded(*static_cast<Host*>(data), engine, MJ_ERROR, [&](Frame& frame) {
    PlainConverter plain(frame.host, engine);
    const char* how = api->kind(source) == MJ_SYMBOL ? "resolve" : "evaluate";
    size_t size = 0;
    const char* text = api->text(engine, source, &size);
    Ref value = RunUserCode(frame, how, Str({text, size}).get());
    if (image == Image::kWhole && PyTuple_CheckExact(value.get())) {
      return frame.host.HandleOf(value.get());
    }
    if (arrow != nullptr)
      value = Call(frame.host.Support("with_arrow"), value.get(), Str(arrow).get());
    if (image == Image::kSnapshot) value = RunUserCode(frame, "snapshot", value.get());
    return plain.ToTerm(value.get());
  });
}

mj_term PyAtom(mj_engine* engine, void* data, const mj_term* args) {
  return Fetch(engine, data, args[0], Image::kPlain);
}

mj_term PyAtomAs(mj_engine* engine, void* data, const mj_term* args) {
  size_t size = 0;
  const char* text = api->text(engine, args[1], &size);
  const std::string_view metatype = text != nullptr ? std::string_view(text, size) : "";
  if (metatype == "Grounded") return Fetch(engine, data, args[0], Image::kWhole);
  if (metatype == "Expression") return Fetch(engine, data, args[0], Image::kSnapshot);
  const std::string type = api->print(engine, args[1], nullptr);
  if (type.starts_with("(-> ")) return Fetch(engine, data, args[0], Image::kPlain, type.c_str());
  return api->bad_argument(engine, 2, "Expression or Grounded", args[1]);
}

mj_term PyApply(mj_engine* engine, void* data, const mj_term* args) {
  if (Host::ObjectOf(args[0]) == nullptr) {
    return api->bad_argument(engine, 1, "PythonObject", args[0]);
  }
  if (api->kind(args[1]) != MJ_EXPRESSION) {
    return api->bad_argument(engine, 2, "Expression", args[1]);
  }
  return Guarded(*static_cast<Host*>(data), engine, MJ_ERROR, [&](Frame& frame) {
    PlainConverter plain(frame.host, engine);
    const Ref function = Ref::Share(Host::ObjectOf(args[0]));
    const Ref result = RunUserCode(frame, "apply", function.get(), plain.ToPython(args[1]).get());
    return plain.ToTerm(result.get());
  });
}

// Calls a Python builtin on the arguments.
template <const char* kBuiltin, size_t kArity>
mj_term CallBuiltin(mj_engine* engine, void* data, const mj_term* args) {
  return Guarded(*static_cast<Host*>(data), engine, MJ_ERROR, [&](Frame& frame) {
    PlainConverter plain(frame.host, engine);
    const Ref operands = plain.ToPython(api->expression(engine, args, kArity));
    const Ref function = Call(frame.host.Support("resolve"), Str(kBuiltin).get());
    return plain.ToTerm(RunUserCode(frame, "apply", function.get(), operands.get()).get());
  });
}
constexpr char kGetAttribute[] = "getattr";
constexpr char kList[] = "list";
constexpr char kTuple[] = "tuple";
constexpr char kDict[] = "dict";

mj_term NextItem(mj_engine* engine, void* state, const mj_term*) {
  const Held& iterator = *static_cast<Held*>(state);
  return Guarded(iterator.host, engine, MJ_ERROR, [&](Frame& frame) {
    PyObject* item = frame.OpenBlocking([&] { return PyIter_Next(iterator.object.get()); });
    if (item == nullptr && PyErr_Occurred() == nullptr) return MJ_NO_ANSWER;
    return PlainConverter(frame.host, engine).ToTerm(Ref::Own(item).get());
  });
}

bool PyIter(mj_engine* engine, void* data, const mj_term* args, mj_stream* items) {
  return Guarded(*static_cast<Host*>(data), engine, false, [&](Frame& frame) {
    const Ref iterable = PlainConverter(frame.host, engine).ToPython(args[0]);
    Ref iterator = frame.Open([&] { return Ref::Own(PyObject_GetIter(iterable.get())); });
    *items = {
        .state = new Held(frame.host, std::move(iterator)), .next = NextItem, .close = Held::Drop};
    return true;
  });
}

bool Import(mj_engine* engine, void* data, mj_term, const char* path) {
  return Guarded(*static_cast<Host*>(data), engine, false, [&](Frame& frame) {
    RunUserCode(frame, "import_file", Str(path).get());
    return true;
  });
}

}  // namespace

bool Host::Install(mj_module* own, uint32_t flags) {
  module = own;
  for (mj_function function :
       {mj_function{.name = "py-call", .arity = 1, .call = PyCall},
        mj_function{.name = "py-atom", .arity = 1, .call = PyAtom},
        mj_function{.name = "py-atom", .arity = 2, .call = PyAtomAs},
        mj_function{.name = "py-apply", .arity = 2, .call = PyApply},
        mj_function{.name = "py-dot", .arity = 2, .call = CallBuiltin<kGetAttribute, 2>},
        mj_function{.name = "py-list", .arity = 1, .call = CallBuiltin<kList, 1>},
        mj_function{.name = "py-tuple", .arity = 1, .call = CallBuiltin<kTuple, 1>},
        mj_function{.name = "py-dict", .arity = 1, .call = CallBuiltin<kDict, 1>},
        mj_function{.name = "py-iter", .arity = 1, .open = PyIter}}) {
    function.effect = MJ_IO;
    function.flags = flags | MJ_BLOCKS;
    function.needs = MJ_GRANT_PROCESS;
    function.data = this;
    if (!api->define(module, &function)) return false;
  }
  return api->claim_import(module, ".py", this, Import);
}

}  // namespace mj::python
