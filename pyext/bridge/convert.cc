#include "pyext/bridge/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

namespace mj::python {
namespace {

// A walk that gets this deep makes sure that it is not going round in a circle.
constexpr size_t kSuspectDepth = 1024;
// A part that took this many steps is remembered, so that shared parts cannot multiply the work.
constexpr size_t kCostlySteps = 256;

}  // namespace

Ref Converter::Text(mj_term term) {
  size_t size = 0;
  const char* text = api->text(engine_, term, &size);
  return Str({text, size});
}

bool IsPrivate(mj_engine* engine, mj_term symbol) {
  size_t size = 0;
  const char* text = api->text(engine, symbol, &size);
  return api->transient_symbol(engine, text, size) != symbol;
}

std::optional<int64_t> SmallInteger(mj_engine* engine, mj_term integer) {
  double real = 0;
  api->get_real(engine, integer, 0, &real);
  return std::abs(real) < 0x1p53 ? std::optional(static_cast<int64_t>(real)) : std::nullopt;
}

Ref Converter::Value(mj_term term, mj_kind kind) {
  if ((kind == MJ_INTEGER || kind == MJ_FLOAT) && !gives_plain_numbers_) {
    if (PyObject* original = Host::ObjectOf(term)) return Ref::Share(original);
  }
  double real = 0;
  switch (kind) {
    case MJ_INTEGER:
      if (const auto small = SmallInteger(engine_, term))
        return Ref::Own(PyLong_FromLongLong(*small));
      return Ref::Own(PyLong_FromString(api->digits(engine_, term, 16, nullptr), nullptr, 16));
    case MJ_FLOAT:
      api->get_real(engine_, term, 0, &real);
      return Ref::Own(PyFloat_FromDouble(real));
    case MJ_STRING:
      return Text(term);
    case MJ_SYMBOL:
      if (api->equal(engine_, term, api->boolean(engine_, true))) return Ref::Share(Py_True);
      if (api->equal(engine_, term, api->boolean(engine_, false))) return Ref::Share(Py_False);
      return {};
    case MJ_HANDLE:
      return Ref::Share(Host::ObjectOf(term));
    default:
      return {};
  }
}

mj_term Converter::Integer(PyObject* number) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
  if (overflow == 0) return api->integer(engine_, value);
  std::string digits(Utf8(Ref::Own(PyNumber_ToBase(number, 16)).get()));
  digits.erase(digits.find("0x"), 2);
  return api->big_integer(engine_, digits.data(), digits.size(), 16);
}

mj_term Converter::Scalar(PyObject* object) {
  if (PyLong_CheckExact(object)) return Integer(object);
  if (PyFloat_CheckExact(object)) return api->real(engine_, PyFloat_AsDouble(object));
  if (PyBool_Check(object)) return api->boolean(engine_, object == Py_True);
  if (!PyUnicode_CheckExact(object)) return MJ_NO_ANSWER;
  const std::string_view text = Utf8(object);
  return api->string(engine_, text.data(), text.size());
}

mj_term Converter::Object(PyObject* object) {
  if (PyNumber_Check(object) == 0 && !PyUnicode_Check(object)) return host_.HandleOf(object);
  const mj_term plain = Scalar(Call(host_.Support("plain_value"), object).get());
  if (plain == MJ_NO_ANSWER) return host_.HandleOf(object);
  const mj_kind kind = api->kind(plain);
  if (kind != MJ_INTEGER && kind != MJ_FLOAT) return plain;
  return api->stand_in(engine_, plain, host_.HandleOf(object));
}

Ref Converter::Walk(mj_term whole) {
  struct Level {
    size_t start;  // Of its elements in `terms`.
    size_t count;
    size_t done;
    Ref tuple;
    mj_term term;
    size_t first_step;
  };
  std::unordered_map<mj_term, Ref> costly;
  size_t steps = 0;
  std::vector<Level> levels;
  std::vector<mj_term> terms;
  bool acyclic = false;
  for (mj_term term = whole;; term = terms[levels.back().start + levels.back().done]) {
    const size_t start = terms.size();
    const mj_kind kind = api->kind(term);
    mj_term head, tail;
    Ref made;
    ++steps;
    if (const auto known = kind == MJ_EXPRESSION ? costly.find(term) : costly.end();
        known != costly.end()) {
      made = Ref::Share(known->second.get());
    } else if (kind == MJ_EXPRESSION) {
      terms.resize(start + api->elements(term, nullptr, 0));
      api->elements(term, terms.data() + start, terms.size() - start);
    } else if (kind == MJ_OTHER && api->get_cons(term, &head, &tail) && !KeepsOpenLists()) {
      terms.insert(terms.end(), {Word("cons"), head, tail});
    } else {
      made = Leaf(term, kind);
    }
    if (!made) {
      const size_t count = terms.size() - start;
      levels.push_back(
          {start, count, 0, Ref::Own(PyTuple_New(static_cast<Py_ssize_t>(count))), term, steps});
    }
    if (levels.size() == kSuspectDepth && !std::exchange(acyclic, true)) {
      const uint64_t key = api->keep(engine_, whole);
      if (key == 0) throw EngineRaised{};
      api->forget(engine_, key);
    }
    for (; !levels.empty(); levels.pop_back()) {
      Level& top = levels.back();
      if (made) PyTuple_SetItem(top.tuple.get(), top.done++, made.Release());
      if (top.done < top.count) break;
      terms.resize(top.start);
      made = Compound(std::move(top.tuple));
      if (steps - top.first_step >= kCostlySteps && levels.size() > 1 && !MakesLists())
        costly[top.term] = Ref::Share(made.get());
    }
    if (levels.empty()) return made;
  }
}

mj_term Converter::Walk(PyObject* whole, Ref parts) {
  struct Level {
    PyObject* container;
    Ref tuple;
    size_t start;  // Of its elements in `terms`.
    size_t first_step;
  };
  // Each is kept alive, so that no other object takes its address.
  std::unordered_map<PyObject*, std::pair<Ref, mj_term>> costly;
  std::vector<Level> levels;
  std::vector<mj_term> terms;
  levels.push_back({whole, std::move(parts), 0, 0});
  size_t last_variable = 0;  // A part with one is not remembered, since each `_` is a new one.
  for (size_t steps = 1;; ++steps) {
    const Level& top = levels.back();
    const size_t done = terms.size() - top.start;
    if (done == static_cast<size_t>(PyTuple_Size(top.tuple.get()))) {
      const mj_term made = Checked(api->expression(engine_, terms.data() + top.start, done));
      terms.resize(top.start);
      terms.push_back(made);
      if (steps - top.first_step >= kCostlySteps && levels.size() > 1 &&
          last_variable <= top.first_step)
        costly[top.container] = {Ref::Share(top.container), made};
      levels.pop_back();
      if (levels.empty()) return made;
      continue;
    }
    PyObject* item = PyTuple_GetItem(top.tuple.get(), static_cast<Py_ssize_t>(done));
    if (const auto known = costly.find(item); known != costly.end()) {
      terms.push_back(known->second.second);
      continue;
    }
    Ref inner;
    const mj_term term = Take(item, inner);
    if (!inner) {
      terms.push_back(Checked(term));
      if (api->kind(term) == MJ_VARIABLE) last_variable = steps;
      continue;
    }
    if (levels.size() >= kSuspectDepth && std::has_single_bit(levels.size()) &&
        std::ranges::count(levels, item, &Level::container) != 0) {
      Throw(PyExc_ValueError, "a container that holds itself cannot be an atom");
    }
    levels.push_back({item, std::move(inner), terms.size(), steps});
  }
}

Ref PlainConverter::Leaf(mj_term term, mj_kind kind) {
  if (Ref value = Value(term, kind)) return value;
  if (kind == MJ_SYMBOL && !(host_.HasAtoms() && IsPrivate(engine_, term))) return Text(term);
  return kind == MJ_VARIABLE ? host_.Host::AtomOf(engine_, term) : host_.AtomOf(engine_, term);
}

mj_term PlainConverter::Take(PyObject* object, Ref& parts) {
  if (const mj_term term = Scalar(object); term != MJ_NO_ANSWER) return term;
  if (PyTuple_CheckExact(object)) {
    parts = Ref::Share(object);
    return MJ_NO_ANSWER;
  }
  const mj_term term = host_.TermOfAtom(engine_, object);
  return term != MJ_NO_ANSWER ? term : Object(object);
}

}  // namespace mj::python
