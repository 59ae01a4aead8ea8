// Python callables as the engine's functions, token constructors and matchers.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <span>

#include "pyext/module/atoms.h"

namespace mj::python {

// An expression that is passed raw. It reads like a tuple, which is made only if it is read, or if
// it outlives the call.
class Elements {
 public:
  Elements(Engine& engine, mj_engine* running, mj_term term)
      : engine_(&engine), running_(running), term_(term) {}

  nb::object Items() {
    if (!items_ && engine_ != nullptr) {
      try {
        items_ = PlainConverter(*engine_, running_).ToPython(term_);
      } catch (const EngineRaised&) {
        // It is reported below.
      }
    }
    if (!items_) Throw(PyExc_TypeError, "a raw argument cannot hold a variable, or itself");
    return nb::borrow(items_.get());
  }

  void Detach(bool still_used) {
    if (still_used) {
      const nb::error_scope pending;
      try {
        Items();
      } catch (const PythonRaised&) {
        PyErr_Clear();
      }
    }
    engine_ = nullptr;
  }

  mj_term TermIn(const Engine& engine) const { return engine_ == &engine ? term_ : MJ_NO_ANSWER; }

 private:
  Engine* engine_;
  mj_engine* running_;
  mj_term term_;
  Ref items_;
};

void RecallElements(Engine& engine, size_t from) {
  while (engine.lent.size() > from) {
    const Ref view = std::move(engine.lent.back());
    engine.lent.pop_back();
    nb::inst_ptr<Elements>(view.get())->Detach(/*still_used=*/Py_REFCNT(view.get()) > 1);
  }
}

mj_term TermOfElements(Engine& engine, PyObject* object) {
  if (!nb::isinstance<Elements>(object)) return MJ_NO_ANSWER;
  return nb::inst_ptr<Elements>(object)->TermIn(engine);
}

namespace {

// How a call's answers are read.
struct Shape {
  uint32_t operands;  // The arguments, and the expected result if there is an inverse.
  bool raw = false;
  std::vector<uint64_t> variables;
};

// Its object is a tuple of the function, the inverse and the name.
struct Operation final : Held {
  using Held::Held;
  std::vector<char> wants_atom;
  bool raw = false;
  bool inverts = false;
};

// A call's arguments, which move if the callee uses the engine.
class Arguments {
 public:
  Arguments(Frame& frame, const mj_term* args, size_t count) : frame_(frame), args_(args, count) {}

  std::span<const mj_term> operator*() {
    if (std::exchange(frame_.moved, false)) {
      fresh_.resize(args_.size());
      if (api->elements(api->arguments(frame_.engine), fresh_.data(), fresh_.size()) != 0) {
        args_ = fresh_;
      }
    }
    return args_;
  }

 private:
  Frame& frame_;
  std::span<const mj_term> args_;
  std::vector<mj_term> fresh_;
};

Engine& EngineOf(Frame& frame) { return static_cast<Engine&>(frame.host); }

// The term for one thing that an operation has returned or yielded, or MJ_NO_ANSWER.
mj_term AnswerOf(Frame& frame, const Shape& shape, const mj_term* given, Ref result) {
  if (result.get() == Py_None || result.get() == package.not_reducible) return MJ_NO_ANSWER;
  if (Py_IS_TYPE(result.get(), package.answer)) {
    result = Call(Attribute(result.get(), "_solution").get());
  }
  mj_engine* e = frame.engine;
  Arguments args(frame, given, shape.operands);
  AtomConverter atoms(EngineOf(frame), e);
  if (!shape.variables.empty()) {
    atoms.Link(shape.variables, api->expression(e, (*args).data(), shape.operands));
  }
  const auto term_of = [&](PyObject* value) {
    return shape.raw ? PlainConverter(frame.host, e).ToTerm(value) : atoms.ToTerm(value);
  };
  if (!Py_IS_TYPE(result.get(), package.solution)) return term_of(result.get());

  std::vector<mj_term> lefts, rights;
  for (const nb::handle pair : nb::handle(PyTuple_GET_ITEM(result.get(), 1))) {
    const nb::object left = pair[0], right = pair[1];
    const bool is_position = PyLong_CheckExact(left.ptr());
    if (is_position && nb::cast<size_t>(left) >= shape.operands) {
      Throw(PyExc_IndexError, "a binding names an argument that the call does not have");
    }
    lefts.push_back(is_position ? (*args)[nb::cast<size_t>(left)] : atoms.ToTerm(left.ptr()));
    rights.push_back(term_of(right.ptr()));
  }
  PyObject* value = PyTuple_GET_ITEM(result.get(), 0);
  const mj_term answer = value == Py_None ? (*args).back() : term_of(value);
  const bool holds = api->unify(e, api->expression(e, lefts.data(), lefts.size()),
                                api->expression(e, rights.data(), rights.size()));
  return holds ? answer : MJ_NO_ANSWER;
}

// Null if the callee declines, or with `result` null and no exception.
Ref UnlessDeclined(PyObject* result) {
  if (result != nullptr) return Ref::Own(result);
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(package.not_reducible)) throw PythonRaised{};
  PyErr_Clear();
  return {};
}

// One call of an operation, for as long as its raw arguments may point at terms.
class Invocation {
 public:
  explicit Invocation(Frame& frame) : frame_(frame), lent_(EngineOf(frame).lent.size()) {}
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation() {
    if (HasLent()) RecallElements(EngineOf(frame_), lent_);
  }

  // The operation may be unregistered by the time that this returns.
  Ref Run(const Operation& operation, const mj_term* args) {
    mj_engine* e = frame_.engine;
    const size_t arity = operation.wants_atom.size();
    shape.operands = arity + (operation.inverts ? 1 : 0);
    shape.raw = operation.raw;
    const auto is_ground = [e](mj_term term) { return api->is_ground(e, term); };
    const bool backwards =
        operation.inverts && is_ground(args[arity]) && !std::all_of(args, args + arity, is_ground);
    const std::span given = backwards ? std::span(args + arity, 1) : std::span(args, arity);

    std::array<Ref, 4> few;
    std::vector<Ref> many(given.size() > few.size() ? given.size() : 0);
    Ref* values = many.empty() ? few.data() : many.data();
    AtomConverter atoms(EngineOf(frame_), e);
    atoms.NameAsArguments();
    for (size_t i = 0; i < given.size(); ++i) {
      values[i] = !backwards && operation.wants_atom[i] != 0 ? atoms.ToPython(given[i])
                  : operation.raw                            ? Raw(given[i])
                                                             : atoms.ToValue(given[i]);
    }
    shape.variables = atoms.TakeNamed();

    static_assert(sizeof(Ref) == sizeof(PyObject*));
    const Ref function = Ref::Share(PyTuple_GET_ITEM(operation.object.get(), backwards ? 1 : 0));
    const auto call = [&] {
      return PyObject_Vectorcall(function.get(), reinterpret_cast<PyObject**>(values), given.size(),
                                 nullptr);
    };
    // A raw expression points at its term, which other threads would move.
    return UnlessDeclined(HasLent() ? frame_.Open(call) : frame_.OpenBlocking(call));
  }

  Shape shape;

 private:
  bool HasLent() const { return EngineOf(frame_).lent.size() > lent_; }

  Ref Raw(mj_term term) {
    Engine& engine = EngineOf(frame_);
    mj_term head, tail;
    if (!api->get_cons(term, &head, &tail)) {
      return PlainConverter(engine, frame_.engine).ToPython(term);
    }
    engine.lent.push_back(
        Ref::Own(nb::cast(Elements(engine, frame_.engine, term)).release().ptr()));
    return Ref::Share(engine.lent.back().get());
  }

  Frame& frame_;
  size_t lent_;
};

// As observed() in solutions.py, but it skips numbers and strings, which hold no list.
void Observe(PyObject* name, PyObject* result) {
  if (PyLong_Check(result) || PyFloat_CheckExact(result) || PyUnicode_Check(result)) return;
  PyObject* current = nullptr;
  PyContextVar_Get(package.observer, nullptr, &current);
  const Ref observer = Ref::Own(current);
  if (observer.get() != Py_None) Call(observer.get(), name, result);
}

mj_term CallOnce(mj_engine* engine, void* data, const mj_term* args) {
  const auto& operation = *static_cast<Operation*>(data);
  return Guarded(operation.host, engine, MJ_ERROR, [&](Frame& frame) {
    Invocation call(frame);
    const Ref name = Ref::Share(PyTuple_GET_ITEM(operation.object.get(), 2));
    Ref result = call.Run(operation, args);
    if (!result) return MJ_NO_ANSWER;
    Observe(name.get(), result.get());
    return AnswerOf(frame, call.shape, args, std::move(result));
  });
}

// Its object is an iterator.
struct Solutions final : Held {
  Solutions(Host& owner, PyObject* iterable, Shape its_shape)
      : Held(owner, Ref::Own(PyObject_GetIter(iterable))), shape(std::move(its_shape)) {}

  mj_stream Stream() { return {.state = static_cast<Held*>(this), .next = Next, .close = Drop}; }

  static mj_term Next(mj_engine* engine, void* state, const mj_term* args) {
    const auto& self = *static_cast<Solutions*>(static_cast<Held*>(state));
    return Guarded(self.host, engine, MJ_ERROR, [&](Frame& frame) {
      for (bool moved = false;;) {
        Ref item =
            UnlessDeclined(frame.OpenBlocking([&] { return PyIter_Next(self.object.get()); }));
        if (!item) return MJ_NO_ANSWER;
        frame.moved = moved = moved || frame.moved;
        const mj_term answer = AnswerOf(frame, self.shape, args, std::move(item));
        if (answer != MJ_NO_ANSWER) return answer;
      }
    });
  }

  Shape shape;
};

bool OpenMany(mj_engine* engine, void* data, const mj_term* args, mj_stream* answers) {
  const auto& operation = *static_cast<Operation*>(data);
  return Guarded(operation.host, engine, false, [&](Frame& frame) {
    Invocation call(frame);
    Ref items = call.Run(operation, args);
    if (!items) items = Ref::Own(PyTuple_New(0));
    *answers = (new Solutions(frame.host, items.get(), std::move(call.shape)))->Stream();
    return true;
  });
}

void Define(Engine& engine, const std::string& name, const std::optional<std::string>& type,
            int effect, nb::handle function, nb::handle inverse,
            const std::vector<bool>& wants_atom, bool raw, bool many, bool runs) {
  engine.Enter([&](mj_engine*) {
    auto operation = std::make_unique<Operation>(
        engine, Ref::Own(PyTuple_Pack(3, function.ptr(), inverse.ptr(), Str(name).get())));
    operation->wants_atom.assign(wants_atom.begin(), wants_atom.end());
    operation->raw = raw;
    operation->inverts = !inverse.is_none();
    const bool blocks = MJ_PURE + effect == MJ_IO;
    const mj_function row{.name = name.c_str(),
                          .arity = static_cast<uint32_t>(wants_atom.size()),
                          .type = type ? type->c_str() : nullptr,
                          .effect = static_cast<mj_effect>(MJ_PURE + effect),
                          .flags = (operation->inverts ? MJ_SEES_RESULT : 0u) |
                                   (runs ? MJ_RUNS : 0u) | (blocks ? MJ_BLOCKS : 0u),
                          .data = operation.get(),
                          .call = many ? nullptr : CallOnce,
                          .open = many ? OpenMany : nullptr};
    Engine::Require([&] { return api->define(engine.module, &row); });
    engine.operations.emplace(name, operation.release());
  });
}

void Undefine(Engine& engine, const std::string& name) {
  engine.Enter([&](mj_engine*) {
    for (auto found = engine.operations.find(name); found != engine.operations.end();
         found = engine.operations.find(name)) {
      const size_t arity = static_cast<Operation*>(found->second)->wants_atom.size();
      Engine::Require([&] { return api->undefine(engine.module, name.c_str(), arity); });
      Held::Drop(engine.operations.extract(found).mapped());
    }
  });
}

mj_term BuildToken(mj_engine* engine, void* data, const char* text, size_t size) {
  const Held& constructor = *static_cast<Held*>(data);
  return Guarded(constructor.host, engine, MJ_ERROR, [&](Frame& frame) {
    const Ref atom =
        frame.Open([&] { return Call(constructor.object.get(), Str({text, size}).get()); });
    if (atom.get() == Py_None) return MJ_NO_ANSWER;
    return AtomConverter(EngineOf(frame), engine).ToTerm(atom.get());
  });
}

// With None for a constructor it takes the pattern back.
void DefineToken(Engine& engine, const std::string& pattern, nb::handle constructor) {
  engine.Enter([&](mj_engine*) {
    auto held = std::make_unique<Held>(engine, Ref::Share(constructor.ptr()));
    const bool removes = constructor.is_none();
    Engine::Require([&] {
      return removes ? api->undefine_token(engine.module, pattern.c_str())
                     : api->define_token(engine.module, pattern.c_str(), held.get(), BuildToken);
    });
    if (const auto old = engine.tokens.extract(pattern)) Held::Drop(old.mapped());
    if (!removes) engine.tokens[pattern] = held.release();
  });
}

}  // namespace

void Engine::OpenMatch(mj_engine* engine, PyObject* object, const mj_term* args,
                       mj_stream* answers) {
  AtomConverter atoms(*this, engine);
  atoms.NameAsArguments();
  const Ref solutions = Call(package.custom_matches, object, atoms.ToPython(args[0]).get());
  *answers = (new Solutions(*this, solutions.get(), {1, false, atoms.TakeNamed()}))->Stream();
}

void BindOperations(nb::module_& module, nb::class_<Engine>& engine) {
  using nb::arg;
  engine
      .def("define", Define, arg("name"), arg("type").none(), arg("effect"), arg("function"),
           arg("inverse").none(), arg("wants_atom"), arg("raw"), arg("many"), arg("runs"))
      .def("undefine", Undefine)
      .def("define_token", DefineToken, arg(), arg().none());

  nb::class_<Elements> elements(module, "Elements");
  elements.def("__metta__", &Elements::Items);
  for (const char* name : {"__len__", "__iter__", "__getitem__", "__contains__", "__hash__",
                           "__repr__", "__eq__", "__lt__", "__add__", "index", "count"}) {
    elements.def(name, [name](Elements& self, const nb::args& args) {
      nb::list plain;
      for (const nb::handle one : args) {
        plain.append(nb::isinstance<Elements>(one) ? nb::cast<Elements&>(one).Items() : one);
      }
      return self.Items().attr(name)(*plain);
    });
  }
  nb::module_::import_("collections.abc").attr("Sequence").attr("register")(elements);
}

}  // namespace mj::python
