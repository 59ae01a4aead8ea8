// The package's atoms, to terms and back.
//
// Atoms are classes of Python with one slot each. They are made here without running any Python
// code, by allocating one and filling its slot.
#pragma once

#include "pyext/bridge/convert.h"
#include "pyext/module/engine.h"

namespace mj::python {

struct Slot {
  PyObject*& Of(PyObject* object) const {
    return *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(object) + offset);
  }
  Py_ssize_t offset;
};

struct AtomClass {
  Ref New(Ref content) const {
    Ref atom = Ref::Own(type->tp_alloc(type, 0));
    slot.Of(atom.get()) = content.Release();
    return atom;
  }
  // Null for an object of another class.
  PyObject* Content(PyObject* object) const {
    return PyObject_TypeCheck(object, type) ? slot.Of(object) : nullptr;
  }
  PyTypeObject* type;
  Slot slot;
};

// What the module uses of the package. It lasts as long as the process.
struct Package {
  AtomClass symbol, variable, grounded, expression, handle;
  Slot symbol_kept;
  AtomClass answers;  // Its slot is the list.
  Slot answer_names, answer_rows, answer_source;
  PyTypeObject *atom, *answer, *solution;
  PyObject *not_reducible, *engine_error, *time_limit_error, *from_engine, *custom_matches;
  PyObject* observer;  // A ContextVar.
};
inline Package package;

[[noreturn]] inline void Fail(const char* message) { Throw(package.engine_error, message); }

constexpr std::string_view kAnonymousSpace = "&space-";

// `True` and `False` are the booleans, as in MeTTa text.
inline mj_term SymbolNamed(mj_engine* engine, std::string_view name) {
  if (name == "True" || name == "False") return api->boolean(engine, name == "True");
  return api->transient_symbol(engine, name.data(), name.size());
}

// Variables keep their identity among all that one converter converts.
class AtomConverter final : public Converter {
 public:
  AtomConverter(Engine& engine, mj_engine* running) : Converter(engine, running) {}

  // An atom, or the value that a grounded one would hold.
  Ref ToValue(mj_term term) {
    Ref value = Value(term, api->kind(term));
    return value ? std::move(value) : ToPython(term);
  }
  // A list of the atoms of an expression, each with variables of its own.
  Ref ToList(mj_term expression);

  void Name(mj_term variable, Ref name);
  // The variables of a call get names that no answer of another query has.
  void NameAsArguments() { prefix_ = "_arg"; }
  void NameAnonymously() { prefix_ = nullptr; }
  // The variables that ToPython() has named, in order.
  std::vector<uint64_t> TakeNamed() { return std::move(named_); }
  // Has those names mean the same variables again, wherever in `arguments` they are now.
  void Link(const std::vector<uint64_t>& named, mj_term arguments);
  // Has a list with an unknown tail be a variable, which a provider cannot match too narrowly.
  void LoosenOpenLists() { loosens_ = true; }
  // Has a Handle, which only its own engine can read, be a variable.
  void LoosenHandles() { loosens_handles_ = true; }

  bool loosened() const { return loosened_; }
  bool made_variables() const { return made_variables_; }

 private:
  Ref Leaf(mj_term term, mj_kind kind) override;
  Ref Compound(Ref tuple) override { return package.expression.New(std::move(tuple)); }
  bool KeepsOpenLists() override { return loosens_; }
  mj_term Take(PyObject* object, Ref& parts) override;

  Engine& owner() { return static_cast<Engine&>(host_); }
  Ref Keep(mj_term term, mj_kind kind);
  Ref NewSymbol(mj_term term);
  mj_term VariableNamed(std::string_view name);

  struct Variables {
    std::unordered_map<uint64_t, Ref> atoms;
    std::unordered_map<std::string, mj_term> terms;
  };
  Variables& variables() {
    return *(variables_ ? variables_ : variables_ = std::make_unique<Variables>());
  }

  std::unique_ptr<Variables> variables_;
  std::vector<uint64_t> named_;
  const char* prefix_ = "_";
  bool loosens_ = false;
  bool loosens_handles_ = false;
  bool loosened_ = false;
  bool made_variables_ = false;
};

}  // namespace mj::python
