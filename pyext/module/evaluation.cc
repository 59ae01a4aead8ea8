// Reading and running: sources, terms, cursors, and the callables of `m.fn`.
#include <nanobind/stl/optional.h>

#include <array>

#include "pyext/module/atoms.h"
#include "pyext/module/grid.h"

namespace mj::python {
namespace {

mj_run RunIn(AtomConverter& atoms, nb::handle space, Bounds bounds) {
  return {sizeof(mj_run), atoms.ToTerm(space.ptr()), bounds.seconds, bounds.inferences};
}

nb::object Parse(Engine& engine, nb::str source, double seconds) {
  seconds = engine.BoundsOr({seconds}).seconds;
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

// With no text, `name` is a file to read. Each atom that the source adds goes into `added`, if
// there is one.
nb::list Run(Engine& engine, nb::handle space, nb::bytes name, std::optional<nb::bytes> source,
             double seconds, int64_t inferences, std::optional<nb::list> added) {
  struct Forms {
    Engine& engine;
    std::optional<nb::list> added;
    nb::list answers;
  } forms{engine, std::move(added)};
  engine.Refresh();
  Bounds bounds = engine.BoundsOr({seconds, inferences});
  engine.Enter(bounds.seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    mj_run how = RunIn(atoms, space, bounds);
    how.data = &forms;
    how.answered = [](mj_engine* running, void* data, mj_term, mj_term answers) {
      Forms& all = *static_cast<Forms*>(data);
      return Guarded(all.engine, running, false, [&](Frame&) {
        all.answers.append(Hand(AtomConverter(all.engine, running).ToList(answers)));
        return true;
      });
    };
    const auto note = [](mj_engine* running, void* data, mj_term atom) {
      Forms& all = *static_cast<Forms*>(data);
      return Guarded(all.engine, running, false, [&](Frame&) {
        all.added->append(Hand(all.engine.AtomOf(running, atom)));
        return true;
      });
    };
    if (forms.added) how.added = note;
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
  Bounds bounds = engine.BoundsOr({seconds, inferences});
  return engine.Enter(bounds.seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_run how = RunIn(atoms, space, bounds);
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
         int64_t inferences, size_t limit)
      : engine_(*owner.p),
        owner_(nb::borrow(owner.h)),
        space_(nb::borrow(space)),
        alive_(engine_.alive),
        remaining_(limit) {
    engine_.Refresh();
    Bounds bounds = engine_.BoundsOr({seconds, inferences});
    seconds_ = bounds.seconds;
    engine_.Enter(bounds.seconds, [&](mj_engine* e) {
      AtomConverter atoms(engine_, e);
      const mj_run how = RunIn(atoms, space, bounds);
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
      Ref answer = Deliver(e, WithoutGil([this] { return Step(); }));
      if (!answer) Throw(PyExc_StopIteration, "");
      return Hand(std::move(answer));
    });
  }

  // Puts the rest of the answers, which are expressions, into a grid as its rows.
  void Drain(Grid& grid) {
    double seconds = seconds_;
    engine_.Enter(seconds, [&](mj_engine* e) {
      const auto next_that_is_not_plain = [&] {
        while (true) {
          const mj_term row = Step();
          if (row == MJ_NO_ANSWER || row == MJ_ERROR || !grid.AppendPlain(e, row)) return row;
        }
      };
      while (const Ref row = Deliver(e, WithoutGil(next_that_is_not_plain))) {
        grid.Append(nb::tuple(nb::handle(row.get())));
      }
    });
  }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(owner_.ptr());
    return 0;
  }

 private:
  // It needs no GIL.
  mj_term Step() {
    if (cursor_ == nullptr || remaining_ == 0) return MJ_NO_ANSWER;
    --remaining_;
    return api->next(cursor_);
  }

  // Null at the end.
  Ref Deliver(mj_engine* e, mj_term answer) {
    if (answer == MJ_NO_ANSWER || answer == MJ_ERROR) Close();
    return answer == MJ_NO_ANSWER ? Ref() : AtomConverter(engine_, e).ToPython(Checked(answer));
  }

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
  size_t remaining_;
  double seconds_ = 0;  // How long a step may wait for the engine.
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
    Bounds bounds = engine_.BoundsOr({});
    Ref items = engine_.Enter(bounds.seconds, [&](mj_engine* e) {
      AtomConverter atoms(engine_, e);
      mj_term call = api->expression(e, nullptr, 0);
      for (Py_ssize_t i = PyTuple_GET_SIZE(args); i-- > 0;) {
        call = api->cons(e, atoms.ToTerm(PyTuple_GET_ITEM(args, i)), call);
      }
      if (atoms.made_variables()) return Ref();
      return AllAnswers(engine_, e, RunIn(atoms, space_, bounds),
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

}  // namespace

void BindEvaluation(nb::module_& module, nb::class_<Engine>& engine) {
  const auto any = nb::arg().none();
  engine.def("parse", Parse, nb::arg(), nb::arg("seconds") = 0)
      .def("run", Run, nb::arg(), nb::arg(), any, nb::arg(), nb::arg(),
           nb::arg("added") = nb::none())
      .def("eval", Eval, nb::arg(), any, nb::arg("seconds") = 0, nb::arg("inferences") = 0)
      .def("has_function", HasFunction);

  static const std::array<PyType_Slot, 2> kCursorSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(Traverse<Cursor>)}}};
  nb::class_<Cursor>(module, "Cursor", nb::type_slots(kCursorSlots.data()))
      .def(nb::init<nb::pointer_and_handle<Engine>, nb::handle, nb::handle, double, int64_t,
                    size_t>())
      .def("drain", &Cursor::Drain)
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", &Cursor::Next);

  static const std::array<PyType_Slot, 3> kFunctionSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(Traverse<Function>)},
       {Py_tp_call, reinterpret_cast<void*>(Function::Slot)}}};
  nb::class_<Function>(module, "Function", nb::type_slots(kFunctionSlots.data()))
      .def(nb::init<nb::pointer_and_handle<Engine>, nb::object, nb::object, nb::object>());
}

}  // namespace mj::python
