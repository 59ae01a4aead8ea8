// One connection to a SQLite file, and the queries that the two kinds of space send over it.
//
// Values reach SQLite only as parameters, and names only through Identifier().
#pragma once

#include <sqlite3.h>

#include <functional>
#include <map>
#include <memory>
#include <variant>

#include "plugins/support.h"

namespace plugin::sqlite {

using Value = std::variant<std::monostate, int64_t, double, std::string>;

struct Sql {
  // The placeholder for a value.
  std::string Parameter(Value value) {
    values.push_back(std::move(value));
    return "?" + std::to_string(values.size());
  }

  std::string text;
  std::vector<Value> values;
};

std::string Identifier(std::string_view name);
std::string_view TextAt(sqlite3_stmt* row, int column);

class Database {
 public:
  Database(std::string path, bool create);

  // Calls `take` on each row until it returns false.
  void Run(const Sql& sql, const std::function<bool(sqlite3_stmt*)>& take = {});
  bool HasRow(const Sql& sql);
  // Does all of `body`, or none of it if it throws.
  void Atomically(const std::function<void()>& body);

  // The spaces of one file share a transaction, which ends with the last of them.
  void Begin();
  void Commit();
  void Rollback();

  [[noreturn]] void Fail(const std::string& why) const;

  std::string last_query;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;
  void Check(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
  std::map<std::string, Statement> prepared_;
  int enlisted_ = 0;
};

// A conjunction as one query, and how to make the text of a row of atoms from one of its rows.
struct Join {
  Sql sql;
  std::function<std::string(mj_engine*, sqlite3_stmt*)> read;
};

class Space : public Backend {
 public:
  explicit Space(std::shared_ptr<Database> file) : database(std::move(file)) {}
  // Nothing unless SQL can answer all the patterns exactly.
  virtual std::optional<Join> Plan(mj_engine* e, const std::vector<mj_term>& patterns) = 0;

  const std::shared_ptr<Database> database;
};

// SQLite joins no more tables than this.
constexpr size_t kMostJoined = 64;

// atoms.cc and bridge.cc
std::unique_ptr<Space> OpenAtoms(std::shared_ptr<Database> database, std::string name);
std::unique_ptr<Space> OpenBridges(mj_engine* e, std::shared_ptr<Database> database,
                                   const std::vector<mj_term>& declarations);

}  // namespace plugin::sqlite
