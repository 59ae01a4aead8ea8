// A space over existing tables: (bridge SHAPE (row TABLE (COLUMN $variable [symbol])...)).
#include <algorithm>
#include <cmath>

#include "plugins/sqlite/space.h"

namespace plugin::sqlite {
namespace {

constexpr std::string_view kNull = "Null";

// One element of a shape: a constant, or a column.
struct Place {
  std::string constant;  // In its lasting form.
  std::string column;    // Quoted.
  bool symbols = false;  // Its text is read as symbols.
};

struct Bridge {
  std::string table;  // Quoted.
  std::vector<Place> places;
  bool may_replace = false;
};

// What the column must hold to read as this atom. Nothing if no value does.
std::optional<Value> ValueFor(mj_engine* e, const Place& place, mj_term atom) {
  size_t size = 0;
  const char* text = mj->text(e, atom, &size);
  int64_t integer = 0;
  double real = 0;
  switch (mj->kind(atom)) {
    case MJ_INTEGER:
      return mj->get_integer(e, atom, 0, &integer) ? std::optional<Value>(integer) : std::nullopt;
    case MJ_FLOAT:
      mj->get_real(e, atom, 0, &real);
      return std::isnan(real) ? std::nullopt : std::optional<Value>(real);
    case MJ_SYMBOL:
      if (std::string_view(text, size) == kNull) return Value();
      [[fallthrough]];
    case MJ_STRING:
      if (place.symbols == (mj->kind(atom) == MJ_SYMBOL)) return std::string(text, size);
      [[fallthrough]];
    default:
      return std::nullopt;
  }
}

// Refuses a value that no pattern could find again.
mj_term AtomFor(mj_engine* e, const Bridge& bridge, const Place& place, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return mj->integer(e, *integer);
  if (const auto* real = std::get_if<double>(&value)) return mj->real(e, *real);
  if (value == Value()) return Symbol(e, kNull);
  std::string what = "blob";
  if (const auto* text = std::get_if<std::string>(&value)) {
    const mj_term atom =
        place.symbols ? Symbol(e, *text) : mj->string(e, text->data(), text->size());
    if (ValueFor(e, place, atom) == value) return atom;
    what = *text == kNull ? "text `Null`" : "text " + Shown(e, atom) + ", which is not UTF-8,";
  }
  throw Failure{"sqlite_error", "has no atom for the " + what + " in column " + place.column +
                                    " of " + bridge.table};
}

// Takes the bridge's columns from the record, starting at `column`.
mj_term AtomAt(mj_engine* e, const Bridge& bridge, const Record& record, size_t& column) {
  std::vector<mj_term> parts;
  parts.reserve(bridge.places.size());
  for (const Place& place : bridge.places) {
    parts.push_back(place.column.empty() ? Decode(e, place.constant)
                                         : AtomFor(e, bridge, place, record[column++]));
  }
  return Expression(e, parts);
}

// The rows of one table after another's.
struct Tables final : Rows {
  Row Next(mj_engine* e) override {
    for (; !left.empty(); left.pop_front()) {
      if (const Row row = left.front().Next(e); row.atom != MJ_NO_ANSWER) return row;
    }
    return {};
  }

  std::deque<Selected> left;
};

std::string Columns(const Bridge& bridge, const std::string& prefix) {
  std::string list;
  for (const Place& place : bridge.places) {
    if (!place.column.empty()) list += (list.empty() ? "" : ", ") + prefix + place.column;
  }
  return list;
}

// That t.name is the table whose quoted name is the first parameter.
std::string IsNamed() { return R"('"' || replace(t.name, '"', '""') || '"' = ?1 COLLATE NOCASE)"; }

// The conditions under which rows read as patterns.
struct Selection {
  // False if no row of the bridge can.
  bool Add(mj_engine* e, const Bridge& bridge, mj_term pattern, const std::string& prefix) {
    if (mj->kind(pattern) == MJ_VARIABLE || mj->kind(pattern) == MJ_OTHER)
      return exact = false, true;
    const std::vector<mj_term> parts = Elements(pattern);
    if (parts.size() != bridge.places.size()) return false;
    for (size_t i = 0; i < parts.size(); ++i) {
      const Place& place = bridge.places[i];
      const std::string column = prefix + place.column;
      if (place.column.empty()) {
        if (!mj->unifiable(e, parts[i], Decode(e, place.constant))) return false;
        exact &= mj->is_ground(e, parts[i]);
      } else if (mj->kind(parts[i]) != MJ_VARIABLE) {
        const std::optional<Value> value = ValueFor(e, place, parts[i]);
        if (!value) return false;
        conditions.push_back(SameAtom(column, sql.Parameter(*value)));
      } else if (const auto [first, added] = variables.try_emplace(parts[i], column, place.symbols);
                 !added) {
        conditions.push_back(SameAtom(column, first->second.first));
        if (first->second.second != place.symbols) {
          conditions.push_back("typeof(" + column + ") != 'text'");
        }
      }
    }
    return true;
  }

  std::string Where() const { return " WHERE " + AllOf(conditions); }

  Sql sql;
  Conditions conditions;
  std::map<mj_term, std::pair<std::string, bool>> variables;
  bool exact = true;
};

Bridge ReadDeclaration(mj_engine* e, mj_term declaration) {
  const auto require = [&](bool holds, const std::string& why) {
    if (holds) return;
    throw Failure{"metta_bad_bridge", "refuses " + Shown(e, declaration) + ": " + why};
  };
  const auto name = [&](mj_term term) { return Identifier(Text(e, term, 3, "Name")); };
  const std::vector<mj_term> parts = Elements(declaration);
  const std::vector<mj_term> row = parts.size() == 3 ? Elements(parts[2]) : std::vector<mj_term>();
  require(row.size() > 2 && parts[0] == Symbol(e, "bridge") && row[0] == Symbol(e, "row"),
          "it must be (bridge SHAPE (row TABLE (COLUMN $variable)...))");
  std::map<mj_term, Place> columns;
  for (size_t i = 2; i < row.size(); ++i) {
    const std::vector<mj_term> cell = Elements(row[i]);
    const bool symbols = cell.size() == 3 && cell[2] == Symbol(e, "symbol");
    require((cell.size() == 2 || symbols) && mj->kind(cell[1]) == MJ_VARIABLE,
            "a column must be (NAME $variable) or (NAME $variable symbol)");
    require(columns.emplace(cell[1], Place{"", name(cell[0]), symbols}).second,
            "two columns have one variable");
  }
  Bridge bridge{name(row[1])};
  for (const mj_term part : Elements(parts[1])) {
    if (mj->is_ground(e, part)) {
      bridge.places.push_back({Encode(e, part)});
      continue;
    }
    auto column = columns.extract(part);
    require(!column.empty(),
            "each element of the shape must be a constant, or a column's variable once");
    bridge.places.push_back(column.mapped());
  }
  require(columns.empty(), "each column's variable must be an element of the shape");
  return bridge;
}

class BridgedSpace final : public Space {
 public:
  BridgedSpace(std::shared_ptr<Database> file, std::vector<Bridge> bridges)
      : Space(std::move(file)), bridges_(std::move(bridges)) {
    for (Bridge& bridge : bridges_) {
      database->Run({"SELECT " + Columns(bridge, "") + " FROM " + bridge.table + " LIMIT 0"});
      bridge.may_replace = MayReplace(bridge);
    }
  }

  std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) override {
    auto tables = std::make_unique<Tables>();
    for (const Bridge& bridge : bridges_) {
      Selection selection;
      if (!selection.Add(e, bridge, pattern, "")) continue;
      Sql& sql = selection.sql;
      sql.text = "SELECT " + Columns(bridge, "") + " FROM " + bridge.table + selection.Where();
      if (selection.exact && limit != SIZE_MAX) {
        sql.text += " LIMIT " + sql.Parameter(static_cast<int64_t>(limit));
      }
      tables->left.emplace_back(*database, std::move(sql),
                                [&bridge](mj_engine* engine, const Record& record) {
                                  size_t column = 0;
                                  return Rows::Row{AtomAt(engine, bridge, record, column), false};
                                });
    }
    return tables;
  }

  Join Plan(mj_engine* e, const std::vector<mj_term>& patterns) override {
    Selection selection;
    std::vector<const Bridge*> joined;
    std::string columns, tables;
    for (const mj_term pattern : patterns) {
      const std::vector<const Bridge*> fitting = Fitting(e, pattern);
      if (fitting.size() != 1) return {};
      const std::string alias = "t" + std::to_string(joined.size());
      const std::string comma = joined.empty() ? "" : ", ";
      const Bridge& bridge = *joined.emplace_back(fitting[0]);
      selection.Add(e, bridge, pattern, alias + ".");
      columns += comma + Columns(bridge, alias + ".");
      tables += comma + bridge.table + " " + alias;
    }
    if (!selection.exact) return {};
    selection.sql.text = "SELECT " + columns + " FROM " + tables + selection.Where();
    const auto read = [joined](mj_engine* engine, const Record& record) {
      size_t column = 0;
      std::vector<mj_term> atoms;
      atoms.reserve(joined.size());
      for (const Bridge* one : joined) atoms.push_back(AtomAt(engine, *one, record, column));
      return Rows::Row{Expression(engine, atoms)};
    };
    return [this, sql = selection.sql, read] {
      return std::make_shared<Selected>(*database, sql, read);
    };
  }

  void Add(mj_engine* e, const mj_term* atoms, size_t count) override {
    database->Atomically([&] {
      for (size_t i = 0; i < count; ++i) Insert(e, atoms[i]);
    });
  }

  bool Remove(mj_engine* e, mj_term atom) override {
    if (!mj->is_ground(e, atom)) return false;
    bool found = false;
    database->Atomically([&] {
      found = std::ranges::any_of(bridges_,
                                  [&](const Bridge& bridge) { return Delete(e, bridge, atom); });
    });
    return found;
  }

  void Clear(mj_engine*) override {
    database->Atomically([&] {
      // The tables may refer to each other in any order. This lasts until the commit.
      database->Run({"PRAGMA defer_foreign_keys = ON"});
      for (const Bridge& bridge : bridges_) database->Run({"DELETE FROM " + bridge.table});
    });
  }

 private:
  std::vector<const Bridge*> Fitting(mj_engine* e, mj_term pattern) const {
    std::vector<const Bridge*> fitting;
    for (const Bridge& bridge : bridges_) {
      if (Selection().Add(e, bridge, pattern, "")) fitting.push_back(&bridge);
    }
    return fitting;
  }

  // What tells one row of a table from the others: its primary key if it has no rowid, and else a
  // name for the rowid that no column has taken.
  std::string KeyColumns(const Bridge& bridge) {
    const std::string listed =
        " FROM pragma_table_list t, pragma_table_xinfo(t.name) c WHERE " + IsNamed() + " AND ";
    std::string key;
    database->Run({"SELECT c.name" + listed + "t.wr AND c.pk", {bridge.table}},
                  [&](sqlite3_stmt* row) {
                    key += (key.empty() ? "" : ", ") + Identifier(TextAt(row, 0));
                    return true;
                  });
    if (!key.empty()) return key;
    for (const std::string name : {"rowid", "_rowid_", "oid"}) {
      if (!database->HasRow({"SELECT 1" + listed + "lower(c.name) = ?2", {bridge.table, name}})) {
        return name;
      }
    }
    database->Fail("the rows of " + bridge.table + " cannot be told apart");
  }

  bool Delete(mj_engine* e, const Bridge& bridge, mj_term atom) {
    Selection selection;
    if (!selection.Add(e, bridge, atom, "")) return false;
    const std::string key = KeyColumns(bridge);
    selection.sql.text = "DELETE FROM " + bridge.table + " WHERE (" + key + ") IN (SELECT " + key +
                         " FROM " + bridge.table + selection.Where() + " LIMIT 1)";
    return database->Deletes(selection.sql);
  }

  // Might the table make room for a new row by deleting another?
  bool MayReplace(const Bridge& bridge) {
    return database->HasRow(
        {"SELECT 1 FROM sqlite_schema t WHERE " + IsNamed() + " AND sql LIKE '%CONFLICT%REPLACE%'",
         {bridge.table}});
  }

  size_t CopiesOf(mj_engine* e, mj_term atom) {
    const std::unique_ptr<Rows> rows = Match(e, atom, SIZE_MAX);
    size_t copies = 0;
    while (NextUnifying(e, *rows, [atom] { return atom; }) != MJ_NO_ANSWER) ++copies;
    return copies;
  }

  void Insert(mj_engine* e, mj_term atom) {
    const auto refuse = [&](const std::string& why) {
      throw Failure{"metta_bridge_refused", "cannot hold " + Shown(e, atom) + ": " + why};
    };
    if (!mj->is_ground(e, atom)) refuse("a table holds no variables");
    const std::vector<const Bridge*> fitting = Fitting(e, atom);
    if (fitting.empty() || mj->kind(atom) != MJ_EXPRESSION)
      refuse("it fits the shape and the columns of no bridge");
    if (fitting.size() > 1) refuse("it fits more than one bridge");
    const Bridge& bridge = *fitting[0];
    const std::vector<mj_term> parts = Elements(atom);
    Sql sql;
    std::string values;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (bridge.places[i].column.empty()) continue;
      values +=
          (values.empty() ? "" : ", ") + sql.Parameter(*ValueFor(e, bridge.places[i], parts[i]));
    }
    // A column may convert what it is given, so the row must be found again as the same atom.
    const size_t copies = CopiesOf(e, atom);
    // OR ABORT overrules the statements of the table's triggers too, so it is used only at need.
    sql.text = (bridge.may_replace ? "INSERT OR ABORT INTO " : "INSERT INTO ") + bridge.table +
               " (" + Columns(bridge, "") + ") VALUES (" + values + ")";
    database->Run(sql);
    if (CopiesOf(e, atom) != copies + 1) {
      refuse("the table " + bridge.table + " would not give it back as it is");
    }
  }

  std::vector<Bridge> bridges_;
};

}  // namespace

std::unique_ptr<Space> OpenBridges(mj_engine* e, std::shared_ptr<Database> database,
                                   const std::vector<mj_term>& declarations) {
  std::vector<Bridge> bridges;
  for (const mj_term declaration : declarations) bridges.push_back(ReadDeclaration(e, declaration));
  return std::make_unique<BridgedSpace>(std::move(database), std::move(bridges));
}

}  // namespace plugin::sqlite
