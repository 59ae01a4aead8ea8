// What the two kinds of SQLite space have in common.
#pragma once

#include "plugins/sqlite/database.h"

namespace plugin::sqlite {

// A query's records as atoms.
class Selected final : public Rows {
 public:
  using Read = std::function<Row(mj_engine*, const Record&)>;
  Selected(Database& database, Sql sql, Read read, Reader::Remainder remainder = {})
      : reader(database, std::move(sql), std::move(remainder)), read_(std::move(read)) {}
  Row Next(mj_engine* e) override {
    const std::optional<Record> record = reader.Next();
    return record ? read_(e, *record) : Row{};
  }

  Reader reader;

 private:
  Read read_;
};

// Starts a conjunction's query. `explain` plans without calling it.
using Join = std::function<std::shared_ptr<Selected>()>;

class Space : public Backend {
 public:
  explicit Space(std::shared_ptr<Database> file) : database(std::move(file)) {}
  void Prepare(mj_engine* e) override {
    if (database->IsReading()) mj->sweep(e);
  }
  // Empty unless SQL can answer all the patterns exactly.
  virtual Join Plan(mj_engine* e, const std::vector<mj_term>& patterns) = 0;

  const std::shared_ptr<Database> database;
};

// SQLite joins no more tables than this.
constexpr size_t kMostJoined = 64;

// atoms.cc and bridge.cc
std::unique_ptr<Space> OpenAtoms(std::shared_ptr<Database> database, std::string name);
std::unique_ptr<Space> OpenBridges(mj_engine* e, std::shared_ptr<Database> database,
                                   const std::vector<mj_term>& declarations);

}  // namespace plugin::sqlite
