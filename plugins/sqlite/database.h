// One connection to a SQLite file, and the queries that the two kinds of space send over it.
//
// Values reach SQLite only as parameters, and names only through Identifier().
#pragma once

#include <sqlite3.h>

#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <variant>

#include "plugins/support.h"

namespace plugin::sqlite {

struct Blob {
  bool operator==(const Blob&) const = default;
};
using Value = std::variant<std::monostate, int64_t, double, std::string, Blob>;
using Record = std::vector<Value>;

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

class Reader;

class Database {
 public:
  Database(std::string path, bool create);

  // Calls `take` on each row until it returns false.
  void Run(const Sql& sql, const std::function<bool(sqlite3_stmt*)>& take = {});
  bool HasRow(const Sql& sql);
  // Is a Reader's statement still running?
  bool IsReading() const { return reader_ != nullptr; }
  // Does all of `body`, or none of it if it throws.
  void Atomically(const std::function<void()>& body);

  // The spaces of one file share a transaction, which ends with the last of them.
  void Begin();
  void Commit();
  void Rollback();

  [[noreturn]] void Fail(const std::string& why) const;

  std::string last_query;

 private:
  friend class Reader;
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;
  void Check(int code) const;
  // The statement is reset when the result goes. `sql` must last until then.
  Statement Start(const Sql& sql);

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
  std::map<std::string, Statement> prepared_;
  int enlisted_ = 0;
  Reader* reader_ = nullptr;
};

// The records of a query, read a few at a time. Any other statement on its connection first makes
// it read all the rest, so that it sees no later write and the other sees no old snapshot.
class Reader {
 public:
  Reader(Database& database, Sql sql);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { Stop(); }

  std::optional<Record> Next();
  void ReadAhead(size_t count) noexcept;

 private:
  void Stop();

  Database& database_;
  Sql sql_;
  Database::Statement running_;
  std::deque<Record> ahead_;
  std::exception_ptr failure_;  // It comes after those that are ahead.
};

// A query's records as atoms.
class Selected final : public Rows {
 public:
  using Read = std::function<Row(mj_engine*, const Record&)>;
  Selected(Database& database, Sql sql, Read read)
      : reader_(database, std::move(sql)), read_(std::move(read)) {}
  Row Next(mj_engine* e) override {
    const std::optional<Record> record = reader_.Next();
    return record ? read_(e, *record) : Row{};
  }

 private:
  Reader reader_;
  Read read_;
};

// A conjunction as one query, and how to make a row of atoms from one of its records.
struct Join {
  Sql sql;
  Selected::Read read;
};

class Space : public Backend {
 public:
  explicit Space(std::shared_ptr<Database> file) : database(std::move(file)) {}
  void Prepare(mj_engine* e) override {
    if (database->IsReading()) mj->sweep(e);
  }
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
