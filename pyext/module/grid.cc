#include "pyext/module/grid.h"

#include <algorithm>
#include <bit>

namespace mj::python {
namespace {

nb::bytes BytesOf(const auto& values) {
  return nb::bytes(values.data(), values.size() * sizeof(values[0]));
}

}  // namespace

void Grid::Column::Add(const Cell& cell) {
  kinds.push_back(cell.kind);
  numbers.push_back(cell.number);
  text += cell.text;
  offsets.push_back(std::ssize(text));
}

std::string_view Grid::Column::TextAt(size_t row) const {
  return std::string_view(text).substr(offsets[row], offsets[row + 1] - offsets[row]);
}

Grid::Cell Grid::CellOf(mj_engine* engine, mj_term term) {
  const mj_kind kind = api->kind(term);
  if (kind == MJ_INTEGER) {
    const std::optional<int64_t> small = SmallInteger(engine, term);
    return small ? Cell{Kind::kInteger, *small} : Cell{Kind::kOther};
  }
  if (kind == MJ_FLOAT) {
    double real = 0;
    api->get_real(engine, term, 0, &real);
    return {Kind::kFloat, std::bit_cast<int64_t>(real)};
  }
  if (kind != MJ_SYMBOL && kind != MJ_STRING) return {Kind::kOther};
  for (const bool truth : {true, false}) {
    if (term == api->boolean(engine, truth)) return {Kind::kBoolean, truth ? 1 : 0};
  }
  size_t size = 0;
  const char* start = api->text(engine, term, &size);
  const std::string_view text(start, size);
  if (kind == MJ_STRING) return {Kind::kString, 0, text};
  // The atom of an anonymous space or of a private symbol holds its term.
  const bool is_name = !text.starts_with(kAnonymousSpace) && !IsPrivate(engine, term);
  return is_name ? Cell{Kind::kSymbol, 0, text} : Cell{Kind::kOther};
}

Grid::Cell Grid::CellOf(PyObject* atom) {
  if (PyObject* name = package.symbol.Content(atom)) {
    const std::string_view text = Utf8(name);
    return text.starts_with(kAnonymousSpace) ? Cell{Kind::kOther} : Cell{Kind::kSymbol, 0, text};
  }
  PyObject* value = package.grounded.Content(atom);
  if (value == nullptr) return {Kind::kOther};
  if (PyBool_Check(value)) return {Kind::kBoolean, value == Py_True ? 1 : 0};
  if (PyUnicode_CheckExact(value)) return {Kind::kString, 0, Utf8(value)};
  if (PyFloat_CheckExact(value)) {
    return {Kind::kFloat, std::bit_cast<int64_t>(PyFloat_AsDouble(value))};
  }
  if (!PyLong_CheckExact(value)) return {Kind::kOther};
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  return overflow == 0 ? Cell{Kind::kInteger, number} : Cell{Kind::kOther};
}

bool Grid::AppendPlain(mj_engine* engine, mj_term row) {
  pending_.clear();
  for (mj_term term; api->get_cons(row, &term, &row);) {
    if (pending_.emplace_back(CellOf(engine, term)).kind == Kind::kOther) return false;
  }
  if (pending_.size() != columns_.size()) return false;
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Add(pending_[i]);
  ++size_;
  return true;
}

void Grid::Append(const nb::tuple& atoms) {
  if (atoms.size() != columns_.size()) Fail("an answer does not have a value for each column");
  pending_.clear();
  for (const nb::handle atom : atoms) {
    Cell& cell = pending_.emplace_back(CellOf(atom.ptr()));
    if (cell.kind != Kind::kOther) continue;
    cell.number = static_cast<int64_t>(others_.size());
    others_.append(atom);
  }
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Add(pending_[i]);
  ++size_;
}

Ref Grid::AtomAt(const Column& column, size_t row) const {
  const int64_t number = column.numbers[row];
  switch (column.kinds[row]) {
    case Kind::kInteger:
      return package.grounded.New(Ref::Own(PyLong_FromLongLong(number)));
    case Kind::kFloat:
      return package.grounded.New(Ref::Own(PyFloat_FromDouble(std::bit_cast<double>(number))));
    case Kind::kBoolean:
      return package.grounded.New(Ref::Own(PyBool_FromLong(number)));
    case Kind::kSymbol:
      return package.symbol.New(Str(column.TextAt(row)));
    case Kind::kString:
      return package.grounded.New(Str(column.TextAt(row)));
    case Kind::kOther:
      break;
  }
  return Ref::Share(PyList_GET_ITEM(others_.ptr(), number));
}

nb::object Grid::Next() {
  if (position >= size_) throw nb::stop_iteration();
  nb::list atoms;
  for (const Column& column : columns_) atoms.append(Hand(AtomAt(column, position)));
  ++position;
  return Hand(package.expression.New(Ref::Own(PyList_AsTuple(atoms.ptr()))));
}

const char* Grid::KindOf(size_t column) const {
  const auto all = [&](Kind one, Kind other) {
    return size_ > 0 && std::ranges::all_of(columns_.at(column).kinds, [=](Kind kind) {
             return kind == one || kind == other;
           });
  };
  if (all(Kind::kInteger, Kind::kInteger)) return "int64";
  if (all(Kind::kFloat, Kind::kFloat)) return "float64";
  if (all(Kind::kBoolean, Kind::kBoolean)) return "bool";
  return all(Kind::kSymbol, Kind::kString) ? "text" : "mixed";
}

nb::bytes Grid::Numbers(size_t column) const { return BytesOf(columns_.at(column).numbers); }

nb::tuple Grid::Texts(size_t column) const {
  return nb::make_tuple(BytesOf(columns_.at(column).offsets), BytesOf(columns_.at(column).text));
}

nb::list Grid::Strs(size_t column) const {
  nb::list all;
  for (size_t row = 0; row < size_; ++row) all.append(Hand(Str(columns_.at(column).TextAt(row))));
  return all;
}

nb::list Grid::Atoms(size_t column) const {
  nb::list all;
  for (size_t row = 0; row < size_; ++row) all.append(Hand(AtomAt(columns_.at(column), row)));
  return all;
}

void BindGrid(nb::module_& module) {
  static const std::array<PyType_Slot, 2> kSlots{
      {{Py_tp_traverse, reinterpret_cast<void*>(Traverse<Grid>)}}};
  nb::class_<Grid>(module, "Grid", nb::type_slots(kSlots.data()))
      .def(nb::init<size_t>())
      .def_rw("position", &Grid::position)
      .def("append", &Grid::Append)
      .def("kind", &Grid::KindOf)
      .def("numbers", &Grid::Numbers)
      .def("texts", &Grid::Texts)
      .def("strs", &Grid::Strs)
      .def("atoms", &Grid::Atoms)
      .def("__len__", &Grid::size)
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", &Grid::Next);
}

}  // namespace mj::python
