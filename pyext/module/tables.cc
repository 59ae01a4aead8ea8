// The bridges of plugins/sql, over the connection of a metta.tables.TableBridge.
//
// An atom belongs to no engine, so the caller lends one for the conversions. No statement runs
// during that engine's turn, so a slow database keeps no other thread waiting.
#include "plugins/sql/tables.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "pyext/module/atoms.h"

namespace mj::python {
namespace {

namespace sql = plugin::sql;

struct ObjectOf {
  nb::object operator()(std::monostate) const { return nb::none(); }
  nb::object operator()(const auto& scalar) const { return nb::cast(scalar); }
  nb::object operator()(const sql::BigInteger& big) const {
    return Hand(Ref::Own(PyLong_FromString(big.digits.c_str(), nullptr, 16)));
  }
  nb::object operator()(const sql::Opaque& opaque) const {
    return *static_cast<nb::object*>(opaque.native.get());
  }
};

class PythonConnection final : public sql::Connection {
 public:
  explicit PythonConnection(nb::object session) : session_(std::move(session)) {}

  std::vector<sql::Record> Run(const sql::Sql& sql) override {
    nb::list parameters;
    for (const sql::Value& value : sql.values) parameters.append(std::visit(ObjectOf(), value));
    std::vector<sql::Record> records;
    for (const nb::handle row : session_.attr("run")(sql.text, *parameters)) {
      sql::Record& record = records.emplace_back();
      for (const nb::handle cell : row) record.push_back(ValueOf(cell));
    }
    return records;
  }
  bool Holds(const sql::Value&) const override { return true; }
  // From Python these symbols become the booleans.
  bool IsReserved(std::string_view name) const override {
    return name == "True" || name == "False";
  }

  // Only like types are compared, since a strict database refuses to compare others.
  std::optional<std::string> Equal(const sql::Column& column, const sql::Value& value,
                                   sql::Sql& sql) override {
    if (value == sql::Value()) return column.Qualified() + " IS NULL";
    const auto* real = std::get_if<double>(&value);
    if (std::holds_alternative<sql::BigInteger>(value) || (real != nullptr && std::isnan(*real)) ||
        !TypeOf(column).is(std::visit(ObjectOf(), value).type())) {
      return std::nullopt;
    }
    sql.values.push_back(value);
    return column.Qualified() + " = ?";
  }
  std::optional<std::string> Same(const sql::Column& a, const sql::Column& b) override {
    if (a.symbols != b.symbols || TypeOf(a).is_none() || !TypeOf(a).is(TypeOf(b)))
      return std::nullopt;
    return "(" + a.Qualified() + " = " + b.Qualified() + " OR " + a.Qualified() + " IS NULL)";
  }

 private:
  nb::object TypeOf(const sql::Column& column) {
    return session_.attr("type_of")(column.table, column.Qualified());
  }

  sql::Value ValueOf(nb::handle cell) {
    if (cell.is_none()) return {};
    if (PyBool_Check(cell.ptr())) return cell.ptr() == Py_True;
    if (PyFloat_CheckExact(cell.ptr())) return nb::cast<double>(cell);
    if (PyUnicode_CheckExact(cell.ptr())) return std::string(Utf8(cell.ptr()));
    if (PyLong_CheckExact(cell.ptr())) {
      if (int64_t small = 0; nb::try_cast(cell, small)) return small;
      return sql::BigInteger{nb::cast<std::string>(cell.attr("__format__")("x"))};
    }
    const nb::object text = session_.attr("text_of")(cell);
    return text.is_none() ? sql::Opaque{std::make_shared<nb::object>(nb::borrow(cell))}
                          : ValueOf(text);
  }

  nb::object session_;
};

// Runs `body(e, term)` on an atom.
template <class Body>
auto WithTerm(Engine& engine, nb::handle atom, Body body) {
  return engine.Enter([&](mj_engine* e) {
    AtomConverter converter(engine, e);
    converter.LoosenHandles();
    try {
      return body(e, converter.ToTerm(atom.ptr()));
    } catch (const plugin::Failure& failure) {
      if (failure.kind != nullptr) throw;
      throw nb::value_error(api->last_error(e));
    }
  });
}

class PythonTables {
 public:
  PythonTables(nb::object session, bool is_sqlite, std::vector<sql::Bridge> bridges)
      : connection_(std::move(session)), tables(connection_, is_sqlite, std::move(bridges)) {}

  std::vector<sql::Tables::Selection> Fitting(Engine& engine, nb::handle pattern) const {
    return WithTerm(engine, pattern,
                    [&](mj_engine* e, mj_term term) { return tables.Fitting(e, term); });
  }

  bool IsExact(Engine& engine, nb::handle pattern) const {
    return std::ranges::all_of(Fitting(engine, pattern),
                               [](const auto& rows) { return rows.filter.exact; });
  }

  nb::list Match(Engine& engine, nb::handle pattern, size_t limit) {
    nb::list atoms;
    for (const auto& rows : Fitting(engine, pattern)) {
      const sql::Bridge& bridge = tables.bridges[rows.bridge];
      for (const sql::Record& record : tables.Read(rows, limit)) {
        engine.Enter([&](mj_engine* e) {
          atoms.append(Hand(engine.AtomOf(e, Checked(bridge.AtomOf(e, connection_, record)))));
        });
      }
    }
    return atoms;
  }

 private:
  PythonConnection connection_;

 public:
  sql::Tables tables;
};

}  // namespace

void BindTables(nb::module_& module) {
  using Tables = sql::Tables;
  plugin::mj = api;
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const plugin::Failure& failure) {
      PyErr_SetString(PyExc_ValueError, ("a TableBridge " + failure.message).c_str());
    }
  });
  nb::class_<sql::Bridge>(module, "Bridge")
      .def("__init__", [](sql::Bridge* self, Engine& engine, nb::handle declaration) {
        WithTerm(engine, declaration,
                 [&](mj_engine* e, mj_term term) { new (self) sql::Bridge(e, term); });
      });
  nb::class_<Tables::NewRow>(module, "NewRow").doc() = "An atom that fits one bridge.";
  nb::class_<PythonTables>(module, "Tables")
      .def(nb::init<nb::object, bool, std::vector<sql::Bridge>>())
      .def("match", &PythonTables::Match)
      .def("is_exact", &PythonTables::IsExact)
      .def("row_for",
           [](PythonTables& self, Engine& engine, nb::handle atom) {
             return WithTerm(engine, atom, [&](mj_engine* e, mj_term term) {
               return self.tables.RowFor(e, term);
             });
           })
      .def("insert", [](PythonTables& self, const Tables::NewRow& row) { self.tables.Insert(row); })
      .def("remove",
           [](PythonTables& self, Engine& engine, nb::handle atom) {
             return self.tables.DeleteOne(self.Fitting(engine, atom));
           })
      .def("clear", [](PythonTables& self) { self.tables.Clear(); });
}

}  // namespace mj::python
