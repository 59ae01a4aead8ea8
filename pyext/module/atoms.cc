#include "pyext/module/atoms.h"

#include <nanobind/stl/string.h>
#include <structmember.h>

namespace mj::python {
namespace {

// A term that its engine keeps until this lets go: that of a Handle, or an anonymous space's name.
struct Kept {
  Kept(const Engine& owner, uint64_t its_key, uint64_t its_identity, std::string its_text)
      : engine(owner.alive), key(its_key), identity(its_identity), text(std::move(its_text)) {}
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() { Release(); }

  void Release() {
    if (std::exchange(released, true) || *engine == nullptr) return;
    (*engine)->Later([key = key](mj_engine* e) { api->forget(e, key); });
  }
  bool Same(const Kept& other) const {
    return this == &other || (engine == other.engine && identity == other.identity && !released &&
                              !other.released && (!closure || text == other.text));
  }

  std::shared_ptr<Engine*> engine;
  uint64_t key;
  uint64_t identity;
  std::string text;
  bool closure = false;
  bool released = false;
};

Ref ObjectOwning(Kept* kept) {
  return Ref::Share(nb::cast(kept, nb::rv_policy::take_ownership).ptr());
}

PyObject* OwnAtomMethod(PyObject* object) {
  static PyObject* const kName = PyUnicode_InternFromString("__metta__");
  return _PyType_Lookup(Py_TYPE(object), kName);
}

// The text of a float or a str. An atom belongs to no engine, so one is kept for printing alone.
// It runs no code, and the GIL is its lock.
nb::object FormatLiteral(nb::handle value) {
  static const mj_options kOptions{.jit = MJ_JIT_OFF};
  static mj_engine* const printer = api->create(&kOptions);
  api->collect(printer);
  mj_term term = MJ_NO_ANSWER;
  if (PyFloat_Check(value.ptr())) {
    term = api->real(printer, PyFloat_AsDouble(value.ptr()));
  } else {
    const Ref bytes = Ref::Own(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogatepass"));
    term = api->string(printer, PyBytes_AsString(bytes.get()), PyBytes_Size(bytes.get()));
  }
  size_t size = 0;
  const char* text = api->print(printer, term, &size);
  if (text == nullptr) throw std::runtime_error(api->last_error(printer));
  return Hand(Str({text, size}));
}

}  // namespace

Ref AtomConverter::ToList(mj_term expression) {
  Ref list = Ref::Own(PyList_New(0));
  for (mj_term atom; api->get_cons(expression, &atom, &expression);) {
    if (PyList_Append(list.get(), ToPython(atom).get()) != 0) throw PythonRaised{};
    variables_.reset();
    named_.clear();
  }
  return list;
}

void AtomConverter::Name(mj_term variable, Ref name) {
  variables().atoms[api->variable_id(variable)] = package.variable.New(std::move(name));
}

void AtomConverter::Link(const std::vector<uint64_t>& named, mj_term arguments) {
  std::unordered_map<uint64_t, mj_term> found;
  for (std::vector waiting{arguments}; !waiting.empty();) {
    mj_term term = waiting.back();
    waiting.pop_back();
    for (mj_term head; api->get_cons(term, &head, &term);) waiting.push_back(head);
    if (const uint64_t id = api->variable_id(term)) found[id] = term;
  }
  for (size_t i = 0; i < named.size(); ++i) {
    if (found.contains(named[i])) variables().terms["_arg" + std::to_string(i)] = found[named[i]];
  }
}

Ref AtomConverter::Keep(mj_term term, mj_kind kind) {
  const uint64_t key = api->keep(engine_, term);
  if (key == 0) throw EngineRaised{};
  std::string text = api->print(engine_, term, nullptr);
  const uint64_t identity = kind == MJ_OTHER ? std::hash<std::string>{}(text) : term;
  auto* kept = new Kept(owner(), key, identity, std::move(text));
  kept->closure = kind == MJ_OTHER;
  return package.handle.New(ObjectOwning(kept));
}

Ref AtomConverter::NewSymbol(mj_term term) {
  constexpr size_t kMostKnown = 16384;
  // It is kept before its text is read, so that the engine does not take the text for a reference.
  const uint64_t key = api->keep(engine_, term);
  if (IsPrivate(engine_, term)) {
    api->forget(engine_, key);
    return Keep(term, MJ_SYMBOL);
  }
  Ref atom = package.symbol.New(Text(term));
  if (Utf8(package.symbol.Content(atom.get())).starts_with(kAnonymousSpace)) {
    // An anonymous space lives for as long as its name is mentioned, in Python too.
    package.symbol_kept.Of(atom.get()) = ObjectOwning(new Kept(owner(), key, term, {})).Release();
    return atom;
  }
  auto& symbols = owner().symbols;
  if (symbols.size() == kMostKnown) {
    for (const auto& [unused, known] : symbols) api->forget(engine_, known.key);
    symbols.clear();
  }
  symbols[term] = {Ref::Share(atom.get()), key};
  return atom;
}

Ref AtomConverter::Leaf(mj_term term, mj_kind kind) {
  if (Ref value = Value(term, kind)) return package.grounded.New(std::move(value));
  if (kind == MJ_SYMBOL) {
    const auto known = owner().symbols.find(term);
    return known != owner().symbols.end() ? Ref::Share(known->second.atom.get()) : NewSymbol(term);
  }
  if (kind == MJ_VARIABLE) {
    const uint64_t id = api->variable_id(term);
    if (!variables().atoms.contains(id)) {
      Name(term, Str(prefix_ != nullptr ? prefix_ + std::to_string(named_.size()) : "_"));
      named_.push_back(id);
    }
    return Ref::Share(variables().atoms[id].get());
  }
  mj_term head, tail;
  if (!api->get_cons(term, &head, &tail)) return Keep(term, kind);
  loosened_ = true;
  return Leaf(api->variable(engine_), MJ_VARIABLE);
}

mj_term AtomConverter::VariableNamed(std::string_view name) {
  if (name == "_") return api->variable(engine_);
  made_variables_ = true;
  const auto [entry, added] = variables().terms.try_emplace(std::string(name));
  return added ? entry->second = api->variable(engine_) : entry->second;
}

mj_term AtomConverter::Take(PyObject* object, Ref& parts) {
  if (const mj_term term = Scalar(object); term != MJ_NO_ANSWER) return term;
  if (PyObject* name = package.symbol.Content(object)) return SymbolNamed(engine_, Utf8(name));
  if (PyObject* children = package.expression.Content(object)) {
    parts = Ref::Own(PySequence_Tuple(children));
    return MJ_NO_ANSWER;
  }
  if (PyObject* value = package.grounded.Content(object)) {
    const mj_term term = Scalar(value);
    return term != MJ_NO_ANSWER ? term : Object(value);
  }
  if (PyObject* name = package.variable.Content(object)) return VariableNamed(Utf8(name));
  if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
    parts = Ref::Own(PySequence_Tuple(object));
    return MJ_NO_ANSWER;
  }
  if (PyObject* content = package.handle.Content(object)) {
    if (loosens_handles_) return api->variable(engine_);
    const Kept& kept = nb::cast<const Kept&>(nb::handle(content));
    if (!kept.released && kept.engine == owner().alive) return api->recall(engine_, kept.key);
    Fail(("the handle " + std::to_string(kept.key) + ", " + kept.text +
          (kept.released ? ", has been released" : ", belongs to another engine"))
             .c_str());
  }
  if (PyObject* method = OwnAtomMethod(object)) {
    const Ref chosen = Call(method, object);
    if (Py_EnterRecursiveCall(" in __metta__") != 0) throw PythonRaised{};
    const std::unique_ptr<PyObject, void (*)(PyObject*)> leave(
        object, [](PyObject*) { Py_LeaveRecursiveCall(); });
    return Take(chosen.get(), parts);
  }
  return Object(object);
}

Ref Engine::AtomOf(mj_engine* engine, mj_term term) {
  return AtomConverter(*this, engine).ToPython(term);
}

mj_term Engine::TermOfAtom(mj_engine* engine, PyObject* object) {
  if (OwnAtomMethod(object) == nullptr && !PyObject_TypeCheck(object, package.atom)) {
    return MJ_NO_ANSWER;
  }
  const mj_term lent_term = TermOfElements(*this, object);
  return lent_term != MJ_NO_ANSWER ? lent_term : AtomConverter(*this, engine).ToTerm(object);
}

void BindAtoms(nb::module_& module) {
  const auto find = [](const char* in, const char* name) {
    return nb::object(nb::module_::import_(in).attr(name)).release().ptr();
  };
  const auto type = [&](const char* in, const char* name) {
    return reinterpret_cast<PyTypeObject*>(find(in, name));
  };
  const auto slot = [](PyTypeObject* owner, const char* name) {
    const nb::object member = nb::handle(reinterpret_cast<PyObject*>(owner)).attr(name);
    if (!Py_IS_TYPE(member.ptr(), &PyMemberDescr_Type)) throw nb::import_error(name);
    return Slot{reinterpret_cast<PyMemberDescrObject*>(member.ptr())->d_member->offset};
  };
  const auto atoms = [&](const char* name, const char* member) {
    PyTypeObject* found = type("metta.atoms", name);
    return AtomClass{found, slot(found, member)};
  };
  package = {.symbol = atoms("Symbol", "_name"),
             .variable = atoms("Variable", "_name"),
             .grounded = atoms("Grounded", "_value"),
             .expression = atoms("Expression", "_children"),
             .handle = atoms("Handle", "_kept"),
             .symbol_kept = slot(type("metta.atoms", "Symbol"), "_kept"),
             .atom = type("metta.atoms", "Atom"),
             .answer = type("metta.solutions", "Answer"),
             .solution = type("metta.solutions", "Solution"),
             .not_reducible = find("metta.errors", "NotReducible"),
             .engine_error = find("metta.errors", "EngineError"),
             .time_limit_error = find("metta.errors", "TimeLimitError"),
             .from_engine = find("metta.errors", "from_engine"),
             .custom_matches = find("metta.solutions", "custom_matches"),
             .observer = find("metta.solutions", "observer")};

  // That class is built on this module.
  module.def("set_answers_class", [slot](nb::type_object given) {
    auto* answers = reinterpret_cast<PyTypeObject*>(given.release().ptr());
    package.answers = {answers, slot(answers, "_items")};
    package.answer_names = slot(answers, "_names");
    package.answer_rows = slot(answers, "_rows");
    package.answer_source = slot(answers, "_source");
  });
  module.def("format_literal", FormatLiteral);
  nb::class_<Kept>(module, "Kept")
      .def_ro("id", &Kept::key)
      .def_ro("identity", &Kept::identity)
      .def_ro("text", &Kept::text)
      .def("same", &Kept::Same)
      .def("release", &Kept::Release);
}

}  // namespace mj::python
