// The SQL that reads and writes the tables of some bridges, in SQLite or DuckDB.
//
// The caller puts each write in a transaction, and rolls that back if the write throws.
#pragma once

#include "plugins/sql/bridge.h"

namespace plugin::sql {

// A query of one table, or of several that are joined.
class Query {
 public:
  explicit Query(Connection& connection) : connection_(connection) {}
  // Adds the bridge's columns to each record. A table in a join needs an alias.
  void From(const Bridge& bridge, const Filter& filter, const std::string& alias = "");
  Sql Select(size_t limit = SIZE_MAX, const std::vector<std::string>& also = {}) const;

 private:
  void Require(std::optional<std::string> condition);

  Connection& connection_;
  std::vector<std::string> tables_, columns_;
  Conditions conditions_;
  Sql parameters_;
  std::map<mj_term, Column> variables_;
};

class Tables {
 public:
  // The rows of one bridge that a pattern asks for.
  struct Selection {
    size_t bridge;
    Filter filter;
  };
  struct NewRow : Selection {
    std::string atom;  // For an error.
  };

  // A missing table or column raises here.
  Tables(Connection& connection, bool is_sqlite, std::vector<Bridge> declared);

  // These two do not use the database.
  std::vector<Selection> Fitting(mj_engine* e, mj_term pattern) const;
  NewRow RowFor(mj_engine* e, mj_term atom) const;

  // Each record has the bridge's columns, and then those of `also`.
  std::vector<Record> Read(const Selection& rows, size_t limit = SIZE_MAX,
                           const std::vector<std::string>& also = {});
  void Insert(const NewRow& row);
  bool DeleteOne(const std::vector<Selection>& candidates);
  void Clear();

  const std::vector<Bridge> bridges;

 private:
  std::vector<std::string> KeyOf(const Bridge& bridge);
  bool MayReplace(const Bridge& bridge);
  bool Delete(const Selection& rows, size_t limit);

  Connection& connection_;
  const bool is_sqlite_;
  // For each bridge.
  std::vector<std::string> inserts_;
  std::vector<std::vector<std::string>> keys_;
};

}  // namespace plugin::sql
