// Reading and running: sources, terms, cursors, and the callables of `m.fn`.
#include <nanobind/stl/optional.h>

#include <array>

#include "pyext/module/atoms.h"

namespace mj::python {
namespace {

mj_run RunIn(AtomConverter& atoms, nb::handle space, double seconds = 0, int64_t inferences = 0) {
  return {sizeof(mj_run), atoms.ToTerm(space.ptr()), seconds, inferences};
}

nb::object Parse(Engine& engine, nb::str source, double seconds) {
  return engine.Enter(seconds, [&](mj_engine* e) {
    const std::string_view text = Utf8(source.ptr());
    mj_term names = MJ_NO_ANSWER;
    const mj_term term = Checked(api->parse_named(e, text.data(), text.size(), &names));
    AtomConverter atoms(engine, e);
    for (mj_term pair; api->get_cons(names, &pair, &names);) {
      std::array<mj_term, 2> parts{};
      api->elements(pair, parts.data(), parts.size());
      atoms.Name(parts[1], atoms.ToValue(parts[0]));
    }
    atoms.NameAnonymously();
    return Hand(atoms.ToPython(term));
  });
}

// With no text, `name` is a file to read.
nb::list Run(Engine& engine, nb::handle space, nb::bytes name, std::optional<nb::bytes> source,
             double seconds, int64_t inferences) {
  struct Forms {
    Engine& engine;
    nb::list answers;
  } forms{engine};
  engine.Refresh();
  engine.Enter(seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    mj_run how = RunIn(atoms, space, seconds, inferences);
    how.data = &forms;
    how.answered = [](mj_engine* running, void* data, mj_term, mj_term answers) {
      Forms& all = *static_cast<Forms*>(data);
      return Guarded(all.engine, running, false, [&](Frame&) {
        all.answers.append(Hand(AtomConverter(all.engine, running).ToList(answers)));
        return true;
      });
    };
    const char* path = name.c_str();
    const auto text = source ? std::string_view(source->c_str(), source->size()) : "";
    Engine::Require([&] {
      return source ? api->run_in(e, &how, text.data(), text.size(), path)
                    : api->run_file_in(e, &how, path);
    });
  });
  return forms.answers;
}

Ref AllAnswers(Engine& engine, mj_engine* e, const mj_run& how, mj_term term) {
  const mj_term answers = Checked(WithoutGil([&] { return api->eval_in(e, &how, term); }));
  return AtomConverter(engine, e).ToList(answers);
}

// A str is MeTTa text.
nb::object Eval(Engine& engine, nb::handle space, nb::handle term, double seconds,
                int64_t inferences) {
  engine.Refresh();
  return engine.Enter(seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_run how = RunIn(atoms, space, seconds, inferences);
    if (!nb::isinstance<nb::str>(term)) {
      return Hand(AllAnswers(engine, e, how, atoms.ToTerm(term.ptr())));
    }
    const std::string_view text = Utf8(term.ptr());
    return Hand(AllAnswers(engine, e, how, Checked(api->parse(e, text.data(), text.size()))));
  });
}

bool HasFunction(Engine& engine, nb::handle space, nb::handle name) {
  return engine.Enter([&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_term where = atoms.ToTerm(space.ptr()), what = atoms.ToTerm(name.ptr());
    return WithoutGil([&] { return api->has_function(e, where, what, /*arity=*/-1); });
  });
}

class Cursor {
 public:
  Cursor(nb::pointer_and_handle<Engine> owner, nb::handle space, nb::handle term, double seconds,
         int64_t inferences)
      : engine_(*owner.p),
        owner_(nb::borrow(owner.h)),
        space_(nb::borrow(space)),
        alive_(engine_.alive),
        seconds_(seconds) {
    engine_.Refresh();
    engine_.Enter(seconds, [&](mj_engine* e) {
      AtomConverter atoms(engine_, e);
      const mj_run how = RunIn(atoms, space, seconds, inferences);
      const mj_term query = atoms.ToTerm(term.ptr());
      Engine::Require([&] { return (cursor_ = api->query_in(e, &how, query)) != nullptr; });
      engine_.cursors.insert(cursor_);
    });
  }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { Close(); }

  nb::object Next() {
    double seconds = seconds_;
    return engine_.Enter(seconds, [&](mj_engine* e) {
      const mj_term answer =
          cursor_ != nullptr ? WithoutGil([&] { return api->next(cursor_); }) : MJ_NO_ANSWER;
      if (answer == MJ_NO_ANSWER || answer == MJ_ERROR) Close();
      if (answer == MJ_NO_ANSWER) Throw(PyExc_StopIteration, "");
      return Hand(AtomConverter(engine_, e).ToPython(Checked(answer)));
    });
  }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(owner_.ptr());
    return 0;
  }

 private:
  void Close() {
    mj_cursor* cursor = std::exchange(cursor_, nullptr);
    if (cursor == nullptr || *alive_ == nullptr) return;
    engine_.Later([&open = engine_.cursors, cursor](mj_engine*) {
      open.erase(cursor);
      api->close(cursor);
    });
  }

  Engine& engine_;
  nb::object owner_;
  nb::object space_;  // The name of an anonymous space keeps it alive.
  std::shared_ptr<Engine*> alive_;
  double seconds_;  // How long a step may wait for the engine.
  mj_cursor* cursor_ = nullptr;
};

class Function {
 public:
  Function(nb::pointer_and_handle<Engine> owner, nb::object space, nb::object name,
           nb::object solve)
      : engine_(*owner.p),
        owner_(nb::borrow(owner.h)),
        space_(std::move(space)),
        name_(std::move(name)),
        solve_(std::move(solve)) {}

  // The type's `tp_call`.
  static PyObject* Slot(PyObject* self, PyObject* args, PyObject* keywords) {
    try {
      if (keywords != nullptr && PyDict_Size(keywords) != 0) {
        Throw(PyExc_TypeError, "a MeTTa function takes no keyword arguments");
      }
      if (!nb::inst_ready(self)) Throw(PyExc_TypeError, "the function has not been initialised");
      return nb::inst_ptr<Function>(self)->Evaluate(args).Release();
    } catch (const PythonRaised&) {
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
  }

  int Traverse(visitproc visit, void* arg) const {
    for (PyObject* held : {owner_.ptr(), space_.ptr(), name_.ptr(), solve_.ptr()}) Py_VISIT(held);
    return 0;
  }

 private:
  Ref Evaluate(PyObject* args) {
    engine_.Refresh();
    Ref items = engine_.Enter([&](mj_engine* e) {
      AtomConverter atoms(engine_, e);
      mj_term call = api->expression(e, nullptr, 0);
      for (Py_ssize_t i = PyTuple_GET_SIZE(args); i-- > 0;) {
        call = api->cons(e, atoms.ToTerm(PyTuple_GET_ITEM(args, i)), call);
      }
      if (atoms.made_variables()) return Ref();
      return AllAnswers(engine_, e, RunIn(atoms, space_),
                        api->cons(e, atoms.ToTerm(name_.ptr()), call));
    });
    if (!items) {
      return Call(solve_.ptr(), Ref::Own(PyObject_Call(name_.ptr(), args, nullptr)).get());
    }
    Ref answers = package.answers.New(std::move(items));
    package.answer_names.Of(answers.get()) = PyTuple_New(0);
    package.answer_rows.Of(answers.get()) = Py_NewRef(Py_None);
    package.answer_source.Of(answers.get()) = Py_NewRef(Py_None);
    return answers;
  }

  Engine& engine_;
  nb::object owner_, space_, name_, solve_;
};

// Every cycle through one of these also goes through something that can be cleared.
template <class Class>
int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Class>(self)->Traverse(visit, arg) : 0;
}

}  // namespace

void BindEvaluation(nb::module_& module, nb::class_<Engine>& engine) {
  const auto any = nb::arg().none();
  engine.def("parse", Parse, nb::arg(), nb::arg("seconds") = 0)
      .def("run", Run, nb::arg(), nb::arg(), any, nb::arg(), nb::arg())
      .def("eval", Eval, nb::arg(), any, nb::arg("seconds") = 0, nb::arg("inferences") = 0)
      .def("has_function", HasFunction);

  static const std::array<PyType_Slot, 2> kCursorSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(Traverse<Cursor>)}}};
  nb::class_<Cursor>(module, "Cursor", nb::type_slots(kCursorSlots.data()))
      .def(nb::init<nb::pointer_and_handle<Engine>, nb::handle, nb::handle, double, int64_t>())
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", &Cursor::Next);

  static const std::array<PyType_Slot, 3> kFunctionSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(Traverse<Function>)},
       {Py_tp_call, reinterpret_cast<void*>(Function::Slot)}}};
  nb::class_<Function>(module, "Function", nb::type_slots(kFunctionSlots.data()))
      .def(nb::init<nb::pointer_and_handle<Engine>, nb::object, nb::object, nb::object>());
}

}  // namespace mj::python
