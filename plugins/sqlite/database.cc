#include "plugins/sqlite/database.h"

#include <bit>
#include <thread>
#include <tuple>
#include <utility>

#include "plugins/sqlite/patterns.h"
#include "plugins/sqlite/vfs.h"

namespace plugin::sqlite {
namespace {

// A query with fewer records has ended, and holds no lock, before its first answer is given.
constexpr size_t kReadAtOnce = 64;

Value ValueAt(sqlite3_stmt* row, int column) {
  switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
      return int64_t{sqlite3_column_int64(row, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(row, column);
    case SQLITE_TEXT:
      return std::string(TextAt(row, column));
    case SQLITE_BLOB:
      return sql::Opaque{
          {sqlite3_value_dup(sqlite3_column_value(row, column)), sqlite3_value_free}};
    default:
      return {};
  }
}

Record RecordAt(sqlite3_stmt* row) {
  Record record;
  for (int i = 0; i < sqlite3_column_count(row); ++i) record.push_back(ValueAt(row, i));
  return record;
}

std::exception_ptr Interrupted() {
  return std::make_exception_ptr(
      Failure{"sqlite_error", "has lost the rest of a query, whose reading was interrupted"});
}

bool AreIdentical(sqlite3_value* a, sqlite3_value* b) {
  const int type = sqlite3_value_type(a);
  if (type != sqlite3_value_type(b)) return false;
  if (type == SQLITE_INTEGER) return sqlite3_value_int64(a) == sqlite3_value_int64(b);
  if (type == SQLITE_FLOAT) {
    return std::bit_cast<uint64_t>(sqlite3_value_double(a)) ==
           std::bit_cast<uint64_t>(sqlite3_value_double(b));
  }
  const auto bytes = [](sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return std::string_view(text, text != nullptr ? sqlite3_value_bytes(value) : 0);
  };
  return bytes(a) == bytes(b);
}

}  // namespace

std::string_view TextAt(sqlite3_stmt* row, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  return {text != nullptr ? text : "", static_cast<size_t>(sqlite3_column_bytes(row, column))};
}

Database::Database(mj_engine* engine, std::string path, bool create)
    : engine_(engine), path_(std::move(path)) {
  constexpr int kStepsBetweenChecks = 10'000;
  // SQLite would read these as a temporary file and as a URI, either of which may keep nothing.
  if (path_.empty()) Fail("the path is empty");
  const std::string file = path_.starts_with("file:") ? "./" + path_ : path_;
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(
      file.c_str(), &opened, SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), VfsName());
  connection_.reset(opened);
  Check(code);
  const auto on_busy = [](void* self, int attempts) {
    return static_cast<Database*>(self)->WaitForLock(attempts) ? 1 : 0;
  };
  const auto on_progress = [](void* self) {
    return static_cast<Database*>(self)->MayContinue() ? 0 : 1;
  };
  const auto identical = [](sqlite3_context* call, int, sqlite3_value** values) {
    sqlite3_result_int(call, AreIdentical(values[0], values[1]) ? 1 : 0);
  };
  sqlite3_busy_handler(opened, on_busy, this);
  sqlite3_progress_handler(opened, kStepsBetweenChecks, on_progress, this);
  Check(sqlite3_create_function(opened, "metta_identical", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                nullptr, identical, nullptr, nullptr));
  Check(sqlite3_create_function(opened, "metta_part", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                nullptr, SelectPart, nullptr, nullptr));
  // Otherwise a misspelt column in double quotes is read as a string.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  Run({"PRAGMA synchronous = FULL"});
  Run({"PRAGMA foreign_keys = ON"});
  // Somebody else's database keeps the journal that they chose.
  if (create && !HasRow({"SELECT 1 FROM sqlite_schema"})) UseWriteAheadLog();
}

Database::~Database() {
  if (IsInherited()) {
    for (auto& [text, statement] : prepared_) std::ignore = statement.release();
    std::ignore = connection_.release();
    return;
  }
  // The engine may be ending.
  sqlite3_busy_handler(connection_.get(), nullptr, nullptr);
  sqlite3_progress_handler(connection_.get(), 0, nullptr, nullptr);
  // Closing does this only for the last connection, and of two that close together neither is.
  sqlite3_wal_checkpoint(connection_.get(), nullptr);
}

bool Database::MayContinue() {
  stopped_ = stopped_ || !mj->may_continue(engine_);
  return !stopped_;
}

// Asks often, since a busy writer leaves the lock free only for moments.
bool Database::WaitForLock(int attempts) {
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) waiting_since_ = now;
  if (!MayContinue() || now - waiting_since_ > std::chrono::seconds(10)) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return true;
}

// This pragma turns a read lock into a write lock, for which SQLite itself never waits.
void Database::UseWriteAheadLog() {
  for (int attempts = 0;; ++attempts) {
    const int code =
        sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (code != SQLITE_BUSY || !WaitForLock(attempts)) return Check(code);
  }
}

bool Database::HasMoved() const {
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

void Database::Fail(const std::string& why) const {
  throw Failure{"sqlite_error", "cannot use the SQLite file `" + path_ + "`: " + why};
}

void Database::Check(int code) {
  if (std::exchange(stopped_, false)) throw Failure{};
  if (code != SQLITE_OK && code != SQLITE_DONE) Fail(sqlite3_errmsg(connection_.get()));
}

void Database::RequireOwnProcess() const {
  if (IsInherited()) Fail("it was opened before this process was forked");
}

void Database::MakeReady() {
  RequireOwnProcess();
  if (reader_ != nullptr) reader_->Finish();
  if (in_transaction_ && sqlite3_get_autocommit(connection_.get()) != 0) {
    Fail("an earlier error has rolled its transaction back");
  }
}

void Database::Execute(const char* text) {
  MakeReady();
  Check(sqlite3_exec(connection_.get(), text, nullptr, nullptr, nullptr));
}

Database::Statement Database::Start(const Sql& sql) {
  constexpr size_t kMostPrepared = 256;
  MakeReady();
  auto known = prepared_.find(sql.text);
  if (known == prepared_.end()) {
    if (prepared_.size() == kMostPrepared) prepared_.clear();
    sqlite3_stmt* made = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql.text.c_str(), -1, &made, nullptr));
    known = prepared_.emplace(sql.text, Statement(made, sqlite3_finalize)).first;
  }
  Statement running(known->second.get(), sqlite3_reset);
  sqlite3_stmt* statement = running.get();
  int place = 0;
  for (const Value& value : sql.values) {
    ++place;
    if (const auto* text = std::get_if<std::string>(&value)) {
      Check(sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_STATIC,
                                SQLITE_UTF8));
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      Check(sqlite3_bind_int64(statement, place, *integer));
    } else if (const auto* real = std::get_if<double>(&value)) {
      Check(sqlite3_bind_double(statement, place, *real));
    } else if (const auto* blob = std::get_if<sql::Opaque>(&value)) {
      Check(sqlite3_bind_value(statement, place, static_cast<sqlite3_value*>(blob->native.get())));
    } else {
      Check(sqlite3_bind_null(statement, place));
    }
  }
  return running;
}

void Database::Run(const Sql& sql, const std::function<bool(sqlite3_stmt*)>& take) {
  const Statement running = Start(sql);
  int code = SQLITE_OK;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) {
    if (take && !take(running.get())) return;
  }
  Check(code);
}

std::vector<Record> Database::Records(const Sql& sql) {
  std::vector<Record> records;
  Run(sql, [&](sqlite3_stmt* row) {
    records.push_back(RecordAt(row));
    return true;
  });
  return records;
}

bool Database::HasRow(const Sql& sql) {
  bool found = false;
  Run(sql, [&found](sqlite3_stmt*) { return found = true, false; });
  return found;
}

bool Database::Deletes(const Sql& sql) {
  Run(sql);
  return sqlite3_changes64(connection_.get()) != 0;
}

void Database::Atomically(const std::function<void()>& body) {
  if (HasMoved()) Fail("it has been deleted, renamed or replaced since it was opened");
  const bool outermost = !in_transaction_;
  Execute(outermost ? "BEGIN IMMEDIATE" : "SAVEPOINT part");
  try {
    body();
    Execute(outermost ? "COMMIT" : "RELEASE part");
  } catch (...) {
    sqlite3_exec(connection_.get(), outermost ? "ROLLBACK" : "ROLLBACK TO part; RELEASE part",
                 nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::Begin() {
  Execute("BEGIN IMMEDIATE");
  in_transaction_ = true;
}

void Database::Commit() {
  Execute("COMMIT");
  in_transaction_ = false;
}

void Database::Rollback() noexcept {
  in_transaction_ = false;
  if (IsInherited()) return;
  try {
    MakeReady();
  } catch (...) {
    // The reader that could not finish raises when it is next asked.
  }
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Reader::Reader(Database& database, Sql sql, Remainder remainder)
    : database_(database),
      sql_(std::move(sql)),
      remainder_(std::move(remainder)),
      running_(database.Start(sql_)) {
  database.last_query = sql_.text;
  database.reader_ = this;
  ReadAhead(kReadAtOnce);
}

std::optional<Record> Reader::Next() {
  if (ahead_.empty()) ReadAhead(kReadAtOnce);
  if (ahead_.empty() && failure_) std::rethrow_exception(failure_);
  if (ahead_.empty()) return std::nullopt;
  Record record = std::move(ahead_.front());
  ahead_.pop_front();
  if (remainder_) given_ = record;
  return record;
}

void Reader::Finish() {
  // A join can have far more records than its tables have rows.
  constexpr size_t kMostOfAJoin = 4096;
  ReadAhead(given_.empty() ? SIZE_MAX : kMostOfAJoin);
  if (running_ != nullptr) SwitchToRemainder();
}

void Reader::SwitchToRemainder() {
  if (given_.empty()) return;
  Stop();
  ahead_.clear();
  failure_ = Interrupted();
  for (const Sql& sql : std::exchange(remainder_, {})(std::exchange(given_, {}))) {
    for (Record& record : database_.Records(sql)) ahead_.push_back(std::move(record));
  }
  failure_ = nullptr;
}

void Reader::ReadAhead(size_t count) {
  try {
    if (running_ != nullptr) database_.RequireOwnProcess();
    for (; running_ != nullptr && count > 0; --count) {
      if (const int code = sqlite3_step(running_.get()); code != SQLITE_ROW) {
        database_.Check(code);
        return Stop();
      }
      ahead_.push_back(RecordAt(running_.get()));
    }
  } catch (const Failure& failure) {
    Stop();
    // The engine's signal is for whoever is running now, and any other failure is this query's.
    failure_ = failure.kind == nullptr ? Interrupted() : std::current_exception();
    if (failure.kind == nullptr) throw;
  } catch (...) {
    Stop();
    failure_ = std::current_exception();
  }
}

void Reader::Stop() {
  if (running_ == nullptr) return;
  if (database_.IsInherited()) std::ignore = running_.release();
  running_.reset();
  database_.reader_ = nullptr;
}

}  // namespace plugin::sqlite
