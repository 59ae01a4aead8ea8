// Writing to spaces, watching them, and providing them from Python.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "pyext/module/atoms.h"

namespace mj::python {
namespace {

Engine& EngineOf(Frame& frame) { return static_cast<Engine&>(frame.host); }

// Runs `call(engine, space, atom)` without the GIL.
template <class Work>
void OnSpace(Engine& engine, nb::handle space, nb::handle atom, Work call) {
  Bounds bounds = engine.BoundsOr({});
  engine.Enter(bounds.seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_term where = atoms.ToTerm(space.ptr()), what = atoms.ToTerm(atom.ptr());
    Engine::RequireWithin(e, bounds, [&] { return call(e, where, what); });
  });
}

void Add(Engine& engine, nb::handle space, nb::tuple all) {
  Bounds bounds = engine.BoundsOr({});
  engine.Enter(bounds.seconds, [&](mj_engine* e) {
    std::vector<mj_term> terms;
    for (const nb::handle atom : all) terms.push_back(AtomConverter(engine, e).ToTerm(atom.ptr()));
    const mj_term where = AtomConverter(engine, e).ToTerm(space.ptr());
    Engine::RequireWithin(e, bounds, [&] {
      if (terms.size() == 1) return api->add(e, where, terms[0]);
      return api->add_many(e, where, api->expression(e, terms.data(), terms.size()));
    });
  });
}

nb::object Transact(Engine& engine, nb::handle body) {
  struct Attempt {
    Engine& engine;
    PyObject* body;
    Ref result, exception;
  } attempt{engine, body.ptr()};
  const auto run = [](mj_engine* running, void* data) {
    Attempt& own = *static_cast<Attempt*>(data);
    return Guarded(own.engine, running, false, [&](Frame& frame) {
      PyObject* result = frame.Open([&] { return PyObject_CallNoArgs(own.body); });
      (result != nullptr ? own.result : own.exception) =
          result != nullptr ? Ref::Own(result) : TakeException();
      return result != nullptr;
    });
  };
  return engine.Enter([&](mj_engine* e) {
    const bool committed = WithoutGil([&] { return api->transaction(e, &attempt, run); });
    if (committed) return Hand(std::move(attempt.result));
    if (!attempt.exception) throw EngineRaised{};
    PyErr_SetObject(PyExceptionInstance_Class(attempt.exception.get()), attempt.exception.get());
    throw PythonRaised{};
  });
}

struct Watcher final : Held {
  using Held::Held;
  uint64_t query = 0;  // Kept: (PATTERN VARIABLES).
  bool adds = false;
  bool removals = false;
};

bool Changed(mj_engine* e, void* data, mj_term atom, bool added) {
  const auto& watcher = *static_cast<Watcher*>(data);
  if (!(added ? watcher.adds : watcher.removals)) return true;
  std::array<mj_term, 2> query{};
  api->elements(api->recall(e, watcher.query), query.data(), query.size());
  if (!api->unifiable(e, query[0], atom)) return true;
  return Guarded(watcher.host, e, false, [&](Frame& frame) {
    // The pattern must not bind the writer's variables, so it meets a copy.
    AtomConverter atoms(EngineOf(frame), e);
    atoms.GivePlainNumbers();
    const Ref whole = atoms.ToPython(atom);
    if (!api->unify(e, query[0], atoms.ToTerm(whole.get()))) return true;
    const Ref values = AtomConverter(EngineOf(frame), e).ToPython(query[1]);
    const Ref callback = Ref::Share(watcher.object.get());
    frame.Open(
        [&] { Call(callback.get(), added ? Py_True : Py_False, whole.get(), values.get()); });
    return true;
  });
}

uint64_t Watch(Engine& engine, nb::handle space, nb::handle query, bool adds, bool removals,
               nb::handle callback) {
  return engine.Enter([&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_term where = atoms.ToTerm(space.ptr());
    auto watcher = std::make_unique<Watcher>(engine, Ref::Share(callback.ptr()));
    watcher->query = api->keep(e, atoms.ToTerm(query.ptr()));
    watcher->adds = adds;
    watcher->removals = removals;
    const uint64_t id =
        WithoutGil([&] { return api->watch(engine.module, where, watcher.get(), Changed); });
    if (id == 0) {
      api->forget(e, watcher->query);
      throw EngineRaised{};
    }
    engine.watchers[id] = watcher.release();
    return id;
  });
}

void Unwatch(Engine& engine, uint64_t id) {
  if (*engine.alive == nullptr) return;
  engine.Enter([&](mj_engine* e) {
    const auto found = engine.watchers.extract(id);
    if (!found) return;
    api->unwatch(engine.module, id);
    api->forget(e, static_cast<Watcher*>(found.mapped())->query);
    Held::Drop(found.mapped());
  });
}

// Its object is an iterator of (ATOM, ANNOTATION).
struct Candidates final : Held {
  using Held::Held;
  static Candidates& Of(void* state) {
    return *static_cast<Candidates*>(static_cast<Held*>(state));
  }

  static mj_stream Over(Host& host, PyObject* iterable) {
    return {.state = static_cast<Held*>(new Candidates(host, Ref::Own(PyObject_GetIter(iterable)))),
            .next = Next,
            .close = Drop,
            .annotation_term = Annotation};
  }

  static mj_term Next(mj_engine* e, void* state, const mj_term*) {
    Candidates& self = Of(state);
    return Guarded(self.host, e, MJ_ERROR, [&](Frame& frame) {
      PyObject* next = frame.Open([&] { return PyIter_Next(self.object.get()); });
      if (next == nullptr && !PyErr_Occurred()) return MJ_NO_ANSWER;
      const Ref pair = Ref::Own(next);
      PyObject* atom = nullptr;
      PyObject* annotation = nullptr;
      if (PyArg_ParseTuple(pair.get(), "OO", &atom, &annotation) == 0) throw PythonRaised{};
      AtomConverter converter(EngineOf(frame), e);
      self.annotation = annotation == Py_None ? MJ_NO_ANSWER : converter.ToTerm(annotation);
      return self.annotation == MJ_ERROR ? MJ_ERROR : converter.ToTerm(atom);
    });
  }

  static mj_term Annotation(mj_engine*, void* state) { return Of(state).annotation; }

  mj_term annotation = MJ_NO_ANSWER;  // It is asked for before anything can move it.
};

// A request to a provider, whose Held has the dict of its callbacks.
struct Request {
  template <class... Objects>
  Ref Ask(const char* name, Objects*... arguments) {
    PyObject* callback = PyDict_GetItemString(provider.object.get(), name);
    return frame.Open([&] { return Call(callback, arguments...); });
  }
  Ref Pattern(mj_term term) {
    atoms.LoosenOpenLists();
    return atoms.ToPython(term);
  }

  Held& provider;
  Frame& frame;
  AtomConverter atoms;
};

template <class Body>
bool Serve(mj_engine* e, void* data, Body body) {
  Held& provider = *static_cast<Held*>(data);
  return Guarded(provider.host, e, false, [&](Frame& frame) {
    Request request{provider, frame, {EngineOf(frame), e}};
    request.atoms.GivePlainNumbers();
    if constexpr (std::is_void_v<decltype(body(request))>) {
      return body(request), true;
    } else {
      return body(request);
    }
  });
}

bool Match(mj_engine* e, void* data, mj_term, mj_term pattern, size_t limit, mj_stream* out) {
  return Serve(e, data, [&](Request& request) {
    const Ref atom = request.Pattern(pattern);
    const bool bounded = limit != SIZE_MAX && !request.atoms.loosened();
    const Ref most = bounded ? Ref::Own(PyLong_FromSize_t(limit)) : Ref::Share(Py_None);
    *out = Candidates::Over(request.frame.host, request.Ask("match", atom.get(), most.get()).get());
  });
}

bool Enumerate(mj_engine* e, void* data, mj_term, mj_stream* out) {
  return Serve(e, data, [&](Request& request) {
    *out = Candidates::Over(request.frame.host, request.Ask("atoms").get());
  });
}

bool IsExact(mj_engine* e, void* data, mj_term, mj_term pattern) {
  return Serve(e, data, [&](Request& request) {
    const Ref atom = request.Pattern(pattern);
    return !request.atoms.loosened() && request.Ask("pushdown", atom.get()).get() == Py_True;
  });
}

bool Plan(mj_engine* e, void* data, mj_term, const mj_term* patterns, size_t count, bool* claimed,
          mj_stream* rows) {
  return Serve(e, data, [&](Request& request) {
    const Ref conjunction = request.Pattern(api->expression(e, patterns, count));
    if (request.atoms.loosened()) return false;
    const nb::object plan = Hand(request.Ask("plan", conjunction.get()));
    if (plan.is_none()) return false;
    for (const nb::handle position : nb::object(plan[0]))
      claimed[nb::cast<size_t>(position)] = true;
    *rows = Candidates::Over(request.frame.host, nb::object(plan[1]).ptr());
    return true;
  });
}

bool AddOne(mj_engine* e, void* data, mj_term, mj_term atom) {
  return Serve(e, data,
               [&](Request& request) { request.Ask("add", request.atoms.ToPython(atom).get()); });
}

bool AddMany(mj_engine* e, void* data, mj_term, const mj_term* atoms, size_t count) {
  return Serve(e, data, [&](Request& request) {
    request.Ask("add_many", request.atoms.ToList(api->expression(e, atoms, count)).get());
  });
}

bool Remove(mj_engine* e, void* data, mj_term, mj_term atom, bool* found) {
  return Serve(e, data, [&](Request& request) {
    *found = request.Ask("remove", request.atoms.ToPython(atom).get()).get() == Py_True;
  });
}

template <const char* kName>
bool Tell(mj_engine* e, void* data, mj_term) {
  return Serve(e, data, [](Request& request) { request.Ask(kName); });
}
constexpr char kClear[] = "clear", kBegin[] = "begin", kCommit[] = "commit";

// The engine has an error of its own to report, so this one's cannot be raised.
void Rollback(mj_engine*, void* data, mj_term) {
  Serve(nullptr, data, [](Request& request) { request.Ask("rollback"); });
}

using Words = std::optional<std::string>;

void Provide(Engine& engine, const std::string& name, const nb::dict& callbacks, bool holds_rules,
             const Words& delivery, const Words& order, const Words& refusal) {
  const auto offer = [&](const char* key, auto callback) {
    return callbacks.contains(key) ? callback : nullptr;
  };
  const auto text = [](const Words& words) { return words ? words->c_str() : nullptr; };
  engine.Enter([&](mj_engine*) {
    const mj_provider provider{.data = new Held(engine, Ref::Share(callbacks.ptr())),
                               .release = Held::Drop,
                               .match = offer("match", Match),
                               .enumerate = offer("atoms", Enumerate),
                               .is_exact = offer("pushdown", IsExact),
                               .plan = offer("plan", Plan),
                               .add = offer("add", AddOne),
                               .add_many = offer("add_many", AddMany),
                               .remove = offer("remove", Remove),
                               .clear = offer(kClear, Tell<kClear>),
                               .begin = offer(kBegin, Tell<kBegin>),
                               .commit = offer(kCommit, Tell<kCommit>),
                               .rollback = offer("rollback", Rollback),
                               .holds_rules = holds_rules,
                               .delivery = text(delivery),
                               .order = text(order),
                               .refusal = text(refusal),
                               .connection = PyDict_GetItemString(callbacks.ptr(), "connection"),
                               .runs = true};
    Engine::Require([&] { return api->provide(engine.module, name.c_str(), false, &provider); });
  });
}

}  // namespace

void BindSpaces(nb::class_<Engine>& engine) {
  const auto one = nb::arg();
  const auto any = nb::arg().none();
  engine.def("add", Add)
      .def(
          "remove",
          [](Engine& self, nb::handle space, nb::handle atom) {
            bool found = false;
            OnSpace(self, space, atom, [&](mj_engine* e, mj_term where, mj_term what) {
              return api->remove(e, where, what, &found);
            });
            return found;
          },
          one, any)
      .def(
          "announce",
          [](Engine& self, nb::handle space, nb::handle atom, bool added) {
            OnSpace(self, space, atom, [&](mj_engine* e, mj_term where, mj_term what) {
              return api->announce(e, where, what, added);
            });
          },
          one, any, one)
      .def("digest",
           [](Engine& self, nb::handle space) {
             std::string digest;
             OnSpace(self, space, space, [&](mj_engine* e, mj_term where, mj_term) {
               const char* digits = api->digest(e, where);
               return digits != nullptr && (digest = digits, true);
             });
             return nb::str(digest.c_str());
           })
      .def("count",
           [](Engine& self, nb::handle space) {
             int64_t count = 0;
             OnSpace(self, space, space, [&](mj_engine* e, mj_term where, mj_term) {
               return (count = api->count(e, where)) >= 0;
             });
             return count;
           })
      .def("transaction", Transact)
      .def("watch", Watch)
      .def("unwatch", Unwatch)
      .def("provide", Provide, one, one, one, any, any, any)
      .def("withdraw", [](Engine& self, const std::string& name) {
        self.Enter([&](mj_engine*) {
          Engine::Require([&] { return api->withdraw(self.module, name.c_str(), false); });
        });
      });
}

}  // namespace mj::python
