// A space of any atoms, in the table metta_atoms.
//
// A row has the atom's lasting form and, for lookups, that of each of its first elements. An
// element with variables is NULL there, and its atom is not `ground`. Ground atoms are found by
// index; the others are scanned, and unified here.
#include <algorithm>
#include <array>

#include "plugins/sqlite/patterns.h"
#include "plugins/sqlite/space.h"

namespace plugin::sqlite {
namespace {

constexpr int64_t kSchemaVersion = 1;
constexpr int64_t kNoExpression = -1;

mj_term AtomIn(mj_engine* e, const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return Decode(e, text != nullptr ? std::string_view(*text) : "");
}

// A conjunction as SQL, in which the row of pattern N is tN. Each record is an expression of the
// rows' atoms, and then their ids.
struct Conjunction {
  // The first `count` patterns, in the order written, as a native space joins them.
  Sql Select(size_t count, const Record& after = {}) const {
    Sql sql{"", values};
    Conditions all;
    std::string atoms, tables, ids;
    for (size_t i = 0; i < count; ++i) {
      const std::string t = "t" + std::to_string(i);
      atoms += (i == 0 ? "" : " || ' ' || ") + t + ".atom";
      tables += (i == 0 ? "metta_atoms " : " CROSS JOIN metta_atoms ") + t;
      ids += (i == 0 ? "" : ", ") + t + ".id";
      all.push_back(AllOf(conditions[i]));
      if (after.empty()) continue;
      all.push_back(t + (i + 1 < count ? ".id = " : ".id > ") + sql.Parameter(after[i + 1]));
    }
    sql.text = "SELECT '(' || " + atoms + " || ')', " + ids + " FROM " + tables + " WHERE " +
               AllOf(all) + " ORDER BY " + ids;
    return sql;
  }

  // The candidates that each pattern has left after a record, the last pattern's first. The engine
  // extends those shorter rows by itself.
  std::vector<Sql> Remainder(const Record& after) const {
    std::vector<Sql> queries;
    for (size_t count = conditions.size(); count > 0; --count) {
      queries.push_back(Select(count, after));
    }
    return queries;
  }

  std::vector<Value> values;
  std::vector<Conditions> conditions;  // For each pattern.
};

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
    Conditions ground;
    const bool exact = Patterns(e, sql).Constrain(pattern, "t", ground);
    const std::string space = sql.Parameter(name_);
    std::string bound;
    if (exact && limit != SIZE_MAX) {
      bound = " ORDER BY id LIMIT " + sql.Parameter(static_cast<int64_t>(limit));
    }
    sql.text =
        "SELECT * FROM (SELECT id, atom, ground FROM metta_atoms t WHERE ground = 1 AND "
        "space = " +
        space + " AND " + AllOf(ground) + bound +
        ") UNION ALL SELECT id, atom, ground FROM metta_atoms WHERE ground = 0 AND space = " +
        space + Admitting(e, pattern, sql) + " ORDER BY id";
    return std::make_unique<Selected>(
        *database, std::move(sql), [exact](mj_engine* engine, const Record& record) {
          return Rows::Row{AtomIn(engine, record[1]), exact && record[2] == Value(int64_t{1})};
        });
  }

  Join Plan(mj_engine* e, const std::vector<mj_term>& patterns) override {
    Sql sql;
    Patterns joined(e, sql);
    const std::string space = sql.Parameter(name_);
    Conjunction conjunction;
    std::vector<std::string> encoded;
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (!ComesInOrder(patterns[i], joined)) return {};
      const std::string t = "t" + std::to_string(i);
      Conditions conditions{t + ".ground = 1", t + ".space = " + space};
      if (!joined.Constrain(patterns[i], t, conditions)) return {};
      Sql open{"", {name_}};
      open.text = "SELECT 1 FROM metta_atoms WHERE ground = 0 AND space = ?1" +
                  Admitting(e, patterns[i], open);
      if (database->HasRow(open)) return {};
      conjunction.conditions.push_back(std::move(conditions));
      encoded.push_back(Encode(e, patterns[i]));
    }
    conjunction.values = std::move(sql.values);
    return [this, conjunction, encoded] {
      auto rows = std::make_shared<Selected>(
          *database, conjunction.Select(conjunction.conditions.size()),
          [](mj_engine* engine, const Record& record) {
            return Rows::Row{AtomIn(engine, record[0])};
          },
          std::bind_front(&Conjunction::Remainder, conjunction));
      std::erase_if(joins_, [](const RunningJoin& join) { return join.rows.expired(); });
      joins_.push_back({rows, encoded});
      return rows;
    };
  }

  void Add(mj_engine* e, const mj_term* atoms, size_t count) override {
    SplitJoinsThatSee(e, {atoms, count});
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
    SplitJoinsThatSee(e, {&atom, 1});
    bool found = false;
    database->Atomically([&] {
      found = database->Deletes(
          {"DELETE FROM metta_atoms WHERE id = (SELECT id FROM metta_atoms WHERE space = ? "
           "AND atom = ? ORDER BY id DESC LIMIT 1)",
           {name_, Encode(e, atom)}});
    });
    return found;
  }

  void Clear(mj_engine* e) override {
    SplitJoinsThatSee(e, std::array{mj->variable(e)});
    database->Atomically(
        [&] { database->Run({"DELETE FROM metta_atoms WHERE space = ?", {name_}}); });
  }

 private:
  struct RunningJoin {
    std::weak_ptr<Selected> rows;
    std::vector<std::string> patterns;  // In their lasting form.
  };

  // Each pattern of a join sees the atoms that are present when it is entered, and a SQL query sees
  // those of its start. So before a write that one of the patterns matches, the engine takes over.
  void SplitJoinsThatSee(mj_engine* e, std::span<const mj_term> written) {
    if (joins_.empty()) return;
    mj->sweep(e);
    std::erase_if(joins_, [&](const RunningJoin& join) {
      const std::shared_ptr<Selected> rows = join.rows.lock();
      if (rows == nullptr) return true;
      const auto sees = [&](const std::string& text) {
        const mj_term pattern = Decode(e, text);
        return std::ranges::any_of(written,
                                   [&](mj_term atom) { return mj->unifiable(e, pattern, atom); });
      };
      if (std::ranges::none_of(join.patterns, sees)) return false;
      rows->reader.SwitchToRemainder();
      return true;
    });
  }

  // Does an index give the pattern's rows by id? If not, SQLite would have to sort the whole join
  // before its first answer.
  static bool ComesInOrder(mj_term pattern, const Patterns& earlier) {
    const std::vector<mj_term> parts = Elements(pattern);
    return earlier.IsKnown(parts.empty() ? pattern : parts[0]);
  }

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
      database->Run({"CREATE INDEX metta_atoms_" + ColumnName(i) +
                     " ON metta_atoms (space, ground, size, " + ColumnName(i) + ", c0) WHERE " +
                     ColumnName(i) + " IS NOT NULL"});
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

  // Conditions that every atom with variables meets, if it unifies with the pattern.
  static std::string Admitting(mj_engine* e, mj_term pattern, Sql& sql) {
    if (mj->kind(pattern) != MJ_EXPRESSION) return "";
    const std::vector<mj_term> parts = Elements(pattern);
    std::string conditions = " AND size IN (-1, " + sql.Parameter(std::ssize(parts)) + ")";
    for (size_t i = 0; i < std::min(parts.size(), kColumns); ++i) {
      if (const auto key = KeyOf(e, parts[i])) {
        conditions += " AND coalesce(" + ColumnName(i) + " = " + sql.Parameter(*key) + ", 1)";
      }
    }
    return conditions;
  }

  std::string name_;
  std::vector<RunningJoin> joins_;
};

}  // namespace

std::unique_ptr<Space> OpenAtoms(std::shared_ptr<Database> database, std::string name) {
  return std::make_unique<AtomSpace>(std::move(database), std::move(name));
}

}  // namespace plugin::sqlite
