#include "plugins/sqlite/database.h"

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
      return Blob{};
    default:
      return {};
  }
}

}  // namespace

std::string Identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string_view TextAt(sqlite3_stmt* row, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  return {text != nullptr ? text : "", static_cast<size_t>(sqlite3_column_bytes(row, column))};
}

Database::Database(std::string path, bool create) : path_(std::move(path)) {
  constexpr int kLockWaitMilliseconds = 10'000;
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(
      path_.c_str(), &opened, SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(opened);
  Check(code);
  sqlite3_busy_timeout(opened, kLockWaitMilliseconds);
  // Otherwise a misspelt column in double quotes is read as a string.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  Run({"PRAGMA synchronous = FULL"});
  // Somebody else's database keeps the journal that they chose.
  if (create && !HasRow({"SELECT 1 FROM sqlite_schema"})) Run({"PRAGMA journal_mode = WAL"});
}

void Database::Fail(const std::string& why) const {
  throw Failure{"sqlite_error", "cannot use the SQLite file `" + path_ + "`: " + why};
}

void Database::Check(int code) const {
  if (code != SQLITE_OK && code != SQLITE_DONE) Fail(sqlite3_errmsg(connection_.get()));
}

Database::Statement Database::Start(const Sql& sql) {
  constexpr size_t kMostPrepared = 256;
  if (reader_ != nullptr) reader_->ReadAhead(SIZE_MAX);
  if (enlisted_ != 0 && sqlite3_get_autocommit(connection_.get()) != 0) {
    Fail("an earlier error has rolled its transaction back");
  }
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

bool Database::HasRow(const Sql& sql) {
  bool found = false;
  Run(sql, [&found](sqlite3_stmt*) { return found = true, false; });
  return found;
}

void Database::Atomically(const std::function<void()>& body) {
  // Taking the write lock first lets a busy file be waited for.
  const bool outermost = enlisted_ == 0;
  Run({outermost ? "BEGIN IMMEDIATE" : "SAVEPOINT part"});
  try {
    body();
    Run({outermost ? "COMMIT" : "RELEASE part"});
  } catch (...) {
    sqlite3_exec(connection_.get(), outermost ? "ROLLBACK" : "ROLLBACK TO part; RELEASE part",
                 nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::Begin() {
  if (enlisted_ == 0) Run({"BEGIN IMMEDIATE"});
  ++enlisted_;
}

void Database::Commit() {
  if (enlisted_ == 1) Run({"COMMIT"});
  --enlisted_;
}

void Database::Rollback() {
  if (reader_ != nullptr) reader_->ReadAhead(SIZE_MAX);
  if (--enlisted_ == 0) sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Reader::Reader(Database& database, Sql sql)
    : database_(database), sql_(std::move(sql)), running_(database.Start(sql_)) {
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
  return record;
}

void Reader::ReadAhead(size_t count) noexcept {
  try {
    for (; running_ != nullptr && count > 0; --count) {
      sqlite3_stmt* row = running_.get();
      if (const int code = sqlite3_step(row); code != SQLITE_ROW) {
        database_.Check(code);
        return Stop();
      }
      Record record;
      for (int i = 0; i < sqlite3_column_count(row); ++i) record.push_back(ValueAt(row, i));
      ahead_.push_back(std::move(record));
    }
  } catch (...) {
    failure_ = std::current_exception();
    Stop();
  }
}

void Reader::Stop() {
  if (running_ == nullptr) return;
  running_.reset();
  database_.reader_ = nullptr;
}

}  // namespace plugin::sqlite
