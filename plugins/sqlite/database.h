// One connection to a SQLite file, which all the spaces of that file share.
#pragma once

#include <sqlite3.h>
#include <unistd.h>

#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>

#include "plugins/sql/connection.h"

namespace plugin::sqlite {

using sql::AllOf, sql::Conditions, sql::Record, sql::Sql, sql::Value;

std::string_view TextAt(sqlite3_stmt* row, int column);

class Reader;

class Database {
 public:
  Database(mj_engine* engine, std::string path, bool create);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Calls `take` on each row until it returns false.
  void Run(const Sql& sql, const std::function<bool(sqlite3_stmt*)>& take = {});
  std::vector<Record> Records(const Sql& sql);
  bool HasRow(const Sql& sql);
  // Runs a DELETE, and returns whether it found a row.
  bool Deletes(const Sql& sql);
  // Every write goes through this. Does all of `body`, or none of it if it throws.
  void Atomically(const std::function<void()>& body);

  // A transaction takes the write lock at once, so that what it reads stays true until it ends.
  void Begin();
  void Commit();
  void Rollback() noexcept;

  // Is a Reader's statement still running?
  bool IsReading() const { return reader_ != nullptr; }
  // Has the file been deleted, renamed or replaced?
  bool HasMoved() const;
  [[noreturn]] void Fail(const std::string& why) const;

  std::string last_query;

 private:
  friend class Reader;
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  // A forked child must leave the connection alone: its locks and its journal are the parent's.
  bool IsInherited() const { return getpid() != process_; }
  void RequireOwnProcess() const;
  bool MayContinue();
  bool WaitForLock(int attempts);
  void UseWriteAheadLog();
  void Check(int code);
  // Comes before each statement.
  void MakeReady();
  // For a statement that begins or ends a transaction. SQLite counts a kept statement's steps over
  // all its runs, and so could interrupt one that has just committed.
  void Execute(const char* text);
  // The statement is reset when the result goes. `sql` must last until then.
  Statement Start(const Sql& sql);

  mj_engine* engine_;
  std::string path_;
  pid_t process_ = getpid();
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
  std::map<std::string, Statement> prepared_;
  bool in_transaction_ = false;
  bool stopped_ = false;  // The engine has raised a signal in the running statement.
  std::chrono::steady_clock::time_point waiting_since_;
  Reader* reader_ = nullptr;
};

// The records of a query, read a few at a time. Any other statement on its connection first makes
// it read all the rest, so that it sees no later write and the other sees no old snapshot.
class Reader {
 public:
  // Other queries that can stand for all that follows a record. They have fewer records.
  using Remainder = std::function<std::vector<Sql>(const Record&)>;

  Reader(Database& database, Sql sql, Remainder remainder = {});
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { Stop(); }

  std::optional<Record> Next();
  // Leaves the connection free.
  void Finish();
  // Reads the remainder now, in place of the records that have not been given.
  void SwitchToRemainder();

 private:
  void ReadAhead(size_t count);
  void Stop();

  Database& database_;
  Sql sql_;
  Remainder remainder_;
  Database::Statement running_;
  Record given_;  // The last, if there is a remainder.
  std::deque<Record> ahead_;
  std::exception_ptr failure_;  // It comes after those that are ahead.
};

}  // namespace plugin::sqlite
