// Adding an atom for each row of a table, straight from its columns' buffers; see frames.py.
#include <cstring>

#include "pyext/module/atoms.h"

namespace mj::python {
namespace {

// One step of building a row's atom on a stack. The kinds are those of frames.Step, in order.
struct Step {
  enum class Kind : uint8_t {
    kAtom,
    kExpression,
    kInteger,
    kFloat,
    kBoolean,
    kDigits,
    kString,
    kSymbol
  };

  template <class Value>
  static Value At(const char* values, size_t index) {
    Value value;
    std::memcpy(&value, values + index * sizeof(Value), sizeof(Value));
    return value;
  }
  std::string_view TextAt(size_t row) const {
    return {text + At<int64_t>(values, row), text + At<int64_t>(values, row + 1)};
  }

  Kind kind;
  mj_term atom = MJ_NO_ANSWER;
  size_t children = 0;
  const char* values = nullptr;  // For text, its offsets.
  const char* text = nullptr;
};

const char* BytesOf(nb::handle view) {
  if (!PyMemoryView_Check(view.ptr())) throw nb::type_error("a column is given as memoryviews");
  return static_cast<const char*>(PyMemoryView_GET_BUFFER(view.ptr())->buf);
}

Step ReadStep(AtomConverter& atoms, const nb::tuple& given) {
  Step step{static_cast<Step::Kind>(nb::cast<int>(given[0]))};
  if (step.kind == Step::Kind::kAtom) {
    step.atom = atoms.ToTerm(given[1].ptr());
  } else if (step.kind == Step::Kind::kExpression) {
    step.children = nb::cast<size_t>(given[1]);
  } else {
    step.values = BytesOf(given[1]);
    if (step.kind >= Step::Kind::kDigits) step.text = BytesOf(given[2]);
  }
  return step;
}

// An expression takes its children off the stack, where the first is on top.
mj_term Take(mj_engine* e, const Step& step, size_t row, std::vector<mj_term>& stack) {
  switch (step.kind) {
    case Step::Kind::kAtom:
      return step.atom;
    case Step::Kind::kInteger:
      return api->integer(e, Step::At<int64_t>(step.values, row));
    case Step::Kind::kFloat:
      return api->real(e, Step::At<double>(step.values, row));
    case Step::Kind::kBoolean:
      return api->boolean(e, step.values[row] != 0);
    case Step::Kind::kDigits:
      return api->big_integer(e, step.TextAt(row).data(), step.TextAt(row).size(), 10);
    case Step::Kind::kString:
      return api->string(e, step.TextAt(row).data(), step.TextAt(row).size());
    case Step::Kind::kSymbol:
      return SymbolNamed(e, step.TextAt(row));
    case Step::Kind::kExpression:
      break;
  }
  const size_t start = stack.size() - step.children;
  mj_term list = api->expression(e, nullptr, 0);
  for (size_t i = start; i < stack.size(); ++i) list = api->cons(e, stack[i], list);
  stack.resize(start);
  return list;
}

void AddColumns(Engine& engine, nb::handle space, const nb::list& plan, size_t rows) {
  Bounds bounds = engine.BoundsOr({});
  engine.Enter(bounds.seconds, [&](mj_engine* e) {
    AtomConverter atoms(engine, e);
    const mj_term where = atoms.ToTerm(space.ptr());
    std::vector<Step> steps;
    for (const nb::handle step : plan) steps.push_back(ReadStep(atoms, nb::cast<nb::tuple>(step)));
    Engine::RequireWithin(e, bounds, [&] {
      std::vector<mj_term> all(rows), stack;
      for (size_t row = 0; row < rows; ++row) {
        for (const Step& step : steps) stack.push_back(Take(e, step, row, stack));
        all[row] = stack.back();
        stack.clear();
      }
      return api->add_many(e, where, api->expression(e, all.data(), all.size()));
    });
  });
}

}  // namespace

void BindColumns(nb::class_<Engine>& engine) { engine.def("add_columns", AddColumns); }

}  // namespace mj::python
