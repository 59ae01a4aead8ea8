// Answers as columns, so that a table of them needs no Python object for each row.
#pragma once

#include <string>
#include <vector>

#include "pyext/module/atoms.h"

namespace mj::python {

class Grid {
 public:
  explicit Grid(size_t width) : columns_(width) {}

  // Takes a row of numbers, booleans, symbols and strings, and declines any other. It needs no GIL.
  bool AppendPlain(mj_engine* engine, mj_term row);
  void Append(const nb::tuple& atoms);

  size_t size() const { return size_; }
  // An Expression of the row at `position`, which it then passes.
  nb::object Next();

  // "int64", "float64", "bool" or "text" if all of a column is of that kind, and else "mixed".
  const char* KindOf(size_t column) const;
  // Eight bytes for each row: an int64, a float64, or a boolean as an int64.
  nb::bytes Numbers(size_t column) const;
  // As in Arrow: the 64-bit offset of each text and of the end, and then the texts.
  nb::tuple Texts(size_t column) const;
  nb::list Strs(size_t column) const;
  nb::list Atoms(size_t column) const;

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(others_.ptr());
    return 0;
  }

  size_t position = 0;

 private:
  enum class Kind : uint8_t { kInteger, kFloat, kBoolean, kSymbol, kString, kOther };
  struct Cell {
    Kind kind;
    int64_t number = 0;  // For kOther, its place in `others_`.
    std::string_view text;
  };
  struct Column {
    void Add(const Cell& cell);
    std::string_view TextAt(size_t row) const;

    std::vector<Kind> kinds;
    std::vector<int64_t> numbers;
    std::vector<int64_t> offsets{0};
    std::string text;
  };

  static Cell CellOf(mj_engine* engine, mj_term term);
  static Cell CellOf(PyObject* atom);
  Ref AtomAt(const Column& column, size_t row) const;

  std::vector<Column> columns_;
  std::vector<Cell> pending_;
  nb::list others_;
  size_t size_ = 0;
};

}  // namespace mj::python
