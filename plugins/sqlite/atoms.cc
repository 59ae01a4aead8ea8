// A space of any atoms, in the table metta_atoms.
//
// A row has the atom's lasting form and, for lookups, that of each of its first elements. An
// element with variables is NULL there, and its atom is not `ground`. Ground atoms are found by
// index; the others are scanned, and unified here.
#include <algorithm>

#include "plugins/sqlite/database.h"

namespace plugin::sqlite {
namespace {

constexpr int64_t kSchemaVersion = 1;
constexpr size_t kColumns = 6;
constexpr int64_t kNoExpression = -1;

std::string Column(size_t i) { return "c" + std::to_string(i); }

mj_term AtomIn(mj_engine* e, const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return Decode(e, text != nullptr ? std::string_view(*text) : "");
}

class AtomSpace final : public Space {
 public:
  AtomSpace(std::shared_ptr<Database> file, std::string name)
      : Space(std::move(file)), name_(std::move(name)) {
    const Sql made{"SELECT 1 FROM sqlite_schema WHERE name = 'metta_schema'"};
    if (!database->HasRow(made)) {
      database->Atomically([&] {
        if (!database->HasRow(made)) Create();
      });
    }
    int64_t version = 0;
    database->Run({"SELECT version FROM metta_schema"},
                  [&](sqlite3_stmt* row) { return version = sqlite3_column_int64(row, 0), false; });
    if (version != kSchemaVersion) {
      database->Fail("its schema is version " + std::to_string(version) +
                     ", and this plugin reads version " + std::to_string(kSchemaVersion));
    }
  }

  std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) override {
    Sql sql;
    Variables variables;
    std::string ground;
    const bool exact = Constrain(e, pattern, "t", sql, variables, ground);
    const std::string space = sql.Parameter(name_);
    std::string bound;
    if (exact && limit != SIZE_MAX) {
      bound = " ORDER BY id LIMIT " + sql.Parameter(static_cast<int64_t>(limit));
    }
    sql.text =
        "SELECT * FROM (SELECT id, atom, ground FROM metta_atoms t WHERE ground = 1 AND "
        "space = " +
        space + ground + bound +
        ") UNION ALL SELECT id, atom, ground FROM metta_atoms WHERE ground = 0 AND space = " +
        space + Admitting(e, pattern, sql) + " ORDER BY id";
    return std::make_unique<Selected>(
        *database, std::move(sql), [exact](mj_engine* engine, const Record& record) {
          return Rows::Row{AtomIn(engine, record[1]), exact && record[2] == Value(int64_t{1})};
        });
  }

  std::optional<Join> Plan(mj_engine* e, const std::vector<mj_term>& patterns) override {
    Sql sql;
    Variables variables;
    const std::string space = sql.Parameter(name_);
    std::string atoms, tables, conditions, order;
    for (size_t i = 0; i < patterns.size(); ++i) {
      const std::string t = "t" + std::to_string(i);
      conditions += " AND " + t + ".ground = 1 AND " + t + ".space = " + space;
      if (!Constrain(e, patterns[i], t, sql, variables, conditions)) return std::nullopt;
      Sql open{"", {name_}};
      open.text = "SELECT 1 FROM metta_atoms WHERE ground = 0 AND space = ?1" +
                  Admitting(e, patterns[i], open);
      if (database->HasRow(open)) return std::nullopt;
      atoms += (i == 0 ? "" : " || ' ' || ") + t + ".atom";
      // In the order written, as a native space joins.
      tables += (i == 0 ? "metta_atoms " : " CROSS JOIN metta_atoms ") + t;
      order += (i == 0 ? "" : ", ") + t + ".id";
    }
    sql.text = "SELECT '(' || " + atoms + " || ')' FROM " + tables + " WHERE 1" + conditions +
               " ORDER BY " + order;
    return Join{sql, [](mj_engine* engine, const Record& record) {
                  return Rows::Row{AtomIn(engine, record[0])};
                }};
  }

  void Add(mj_engine* e, const mj_term* atoms, size_t count) override {
    database->Atomically([&] {
      for (size_t i = 0; i < count; ++i) {
        database->Run(
            {"INSERT INTO metta_atoms (space, atom, ground, size, c0, c1, c2, c3, c4, c5)"
             " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
             RowOf(e, atoms[i])});
      }
    });
  }

  bool Remove(mj_engine* e, mj_term atom) override {
    bool found = false;
    database->Run({"DELETE FROM metta_atoms WHERE id = (SELECT id FROM metta_atoms WHERE space = ? "
                   "AND atom = ? ORDER BY id DESC LIMIT 1) RETURNING id",
                   {name_, Encode(e, atom)}},
                  [&found](sqlite3_stmt*) { return found = true; });
    return found;
  }

  void Clear() override { database->Run({"DELETE FROM metta_atoms WHERE space = ?", {name_}}); }

 private:
  using Variables = std::map<mj_term, std::string>;

  void Create() {
    database->Run({"CREATE TABLE metta_schema (version INTEGER NOT NULL)"});
    database->Run({"INSERT INTO metta_schema VALUES (?)", {kSchemaVersion}});
    database->Run(
        {"CREATE TABLE metta_atoms (id INTEGER PRIMARY KEY, space TEXT NOT NULL, atom TEXT"
         " NOT NULL, ground INTEGER NOT NULL, size INTEGER NOT NULL, c0 TEXT, c1 TEXT, c2 "
         "TEXT, c3 TEXT, c4 TEXT, c5 TEXT)"});
    database->Run({"CREATE INDEX metta_atoms_atom ON metta_atoms (space, atom)"});
    database->Run({"CREATE INDEX metta_atoms_c0 ON metta_atoms (space, ground, size, c0)"});
    // With c0 last, each is preferred to the index of heads whenever its column is bound.
    for (size_t i = 1; i < kColumns; ++i) {
      database->Run({"CREATE INDEX metta_atoms_" + Column(i) +
                     " ON metta_atoms (space, ground, size, " + Column(i) + ", c0) WHERE " +
                     Column(i) + " IS NOT NULL"});
    }
  }

  std::vector<Value> RowOf(mj_engine* e, mj_term atom) const {
    const std::vector<mj_term> parts = Elements(atom);
    std::vector<Value> row{name_, Encode(e, atom), int64_t{mj->is_ground(e, atom)},
                           mj->kind(atom) == MJ_EXPRESSION ? std::ssize(parts) : kNoExpression};
    for (size_t i = 0; i < kColumns; ++i) {
      const auto key = i < parts.size() ? KeyOf(e, parts[i]) : std::nullopt;
      row.push_back(key ? Value(*key) : Value());
    }
    return row;
  }

  // Adds the conditions on a ground row. Returns whether they say all that the pattern does.
  static bool Constrain(mj_engine* e, mj_term pattern, const std::string& table, Sql& sql,
                        Variables& variables, std::string& conditions) {
    const auto compare = [&](mj_term part, const std::string& name) {
      const std::string column = table + "." + name;
      if (mj->kind(part) == MJ_VARIABLE) {
        const auto [first, added] = variables.emplace(part, column);
        if (!added) conditions += " AND " + column + " = " + first->second;
        return true;
      }
      const std::optional<std::string> key = KeyOf(e, part);
      if (key) conditions += " AND " + column + " = " + sql.Parameter(*key);
      return key.has_value();
    };
    if (mj->kind(pattern) != MJ_EXPRESSION || mj->is_ground(e, pattern)) {
      return compare(pattern, "atom");
    }
    const std::vector<mj_term> parts = Elements(pattern);
    conditions += " AND " + table + ".size = " + sql.Parameter(std::ssize(parts));
    bool exact = parts.size() <= kColumns;
    for (size_t i = 0; i < std::min(parts.size(), kColumns); ++i)
      exact &= compare(parts[i], Column(i));
    return exact;
  }

  // Conditions that every atom with variables meets, if it unifies with the pattern.
  static std::string Admitting(mj_engine* e, mj_term pattern, Sql& sql) {
    if (mj->kind(pattern) != MJ_EXPRESSION) return "";
    const std::vector<mj_term> parts = Elements(pattern);
    std::string conditions = " AND size IN (-1, " + sql.Parameter(std::ssize(parts)) + ")";
    for (size_t i = 0; i < std::min(parts.size(), kColumns); ++i) {
      if (const auto key = KeyOf(e, parts[i])) {
        conditions += " AND coalesce(" + Column(i) + " = " + sql.Parameter(*key) + ", 1)";
      }
    }
    return conditions;
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<Space> OpenAtoms(std::shared_ptr<Database> database, std::string name) {
  return std::make_unique<AtomSpace>(std::move(database), std::move(name));
}

}  // namespace plugin::sqlite
