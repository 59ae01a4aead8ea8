#include "plugins/sql/tables.h"

#include <algorithm>

namespace plugin::sql {
namespace {

using Names = std::vector<std::string>;

std::string Listed(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

std::string ColumnsOf(const Bridge& bridge) {
  Names names;
  for (const Column& column : bridge.columns) names.push_back(column.name);
  return Listed(names);
}

// The condition for one row, whose key is the parameters.
std::string WhereKeyIs(const Names& key) {
  Conditions conditions;
  for (const std::string& column : key) conditions.push_back(column + " = ?");
  return " WHERE " + AllOf(conditions);
}

[[noreturn]] void Refuse(const std::string& atom, const std::string& why) {
  throw Failure{"metta_bridge_refused", "cannot hold " + atom + ": " + why};
}

}  // namespace

void Query::From(const Bridge& bridge, const Filter& filter, const std::string& alias) {
  tables_.push_back(alias.empty() ? bridge.table : bridge.table + " " + alias);
  std::vector<Column> columns = bridge.columns;
  for (Column& column : columns) {
    if (!alias.empty()) column.table = alias;
    columns_.push_back(column.Qualified());
  }
  for (const auto& [i, value] : filter.values) {
    Require(connection_.Equal(columns[i], value, parameters_));
  }
  for (const auto& [i, j] : filter.same) Require(connection_.Same(columns[i], columns[j]));
  if (alias.empty()) return;
  for (const auto& [variable, i] : filter.variables) {
    const auto [first, added] = variables_.try_emplace(variable, columns[i]);
    if (!added) Require(connection_.Same(columns[i], first->second));
  }
}

void Query::Require(std::optional<std::string> condition) {
  if (condition) conditions_.push_back(std::move(*condition));
}

Sql Query::Select(size_t limit, const Names& also) const {
  std::string text = "SELECT " + Listed(columns_) + (also.empty() ? "" : ", " + Listed(also)) +
                     " FROM " + Listed(tables_);
  if (!conditions_.empty()) text += " WHERE " + AllOf(conditions_);
  if (limit <= INT64_MAX) text += " LIMIT " + std::to_string(limit);
  return {text, parameters_.values};
}

Tables::Tables(Connection& connection, bool is_sqlite, std::vector<Bridge> declared)
    : bridges(std::move(declared)), connection_(connection), is_sqlite_(is_sqlite) {
  for (const Bridge& bridge : bridges) {
    Read({keys_.size()}, 0);
    keys_.push_back(KeyOf(bridge));
    // OR ABORT overrules the statements of the table's triggers too, so it is used only at need.
    inserts_.push_back((MayReplace(bridge) ? "INSERT OR ABORT INTO " : "INSERT INTO ") +
                       bridge.table + " (" + ColumnsOf(bridge) + ") VALUES (" +
                       Listed(Names(bridge.columns.size(), "?")) + ")");
  }
}

// What tells one row from the others: a name for the rowid that no column has taken, or else a
// primary key without nulls. Empty if there is neither.
Names Tables::KeyOf(const Bridge& bridge) {
  const std::string listing = is_sqlite_ ? "pragma_table_xinfo(?)" : "pragma_table_info(?)";
  Names rowids = is_sqlite_ ? Names{"rowid", "_rowid_", "oid"} : Names{"rowid"};
  const Sql lacks_rowid{"SELECT 1 FROM pragma_table_list(?) WHERE wr OR type = 'view'",
                        {bridge.name}};
  if (is_sqlite_ && !connection_.Run(lacks_rowid).empty()) rowids.clear();
  Names key;
  bool nullable = false;
  for (const Record& column : connection_.Run(
           {R"(SELECT name, lower(name), CAST(pk AS INT), CAST("notnull" AS INT) FROM )" + listing,
            {is_sqlite_ ? bridge.name : bridge.table}})) {
    std::erase(rowids, std::get<std::string>(column.at(1)));
    if (std::get<int64_t>(column.at(2)) == 0) continue;
    key.push_back(Identifier(std::get<std::string>(column[0])));
    nullable |= std::get<int64_t>(column.at(3)) == 0;
  }
  if (!rowids.empty()) return {rowids[0]};
  return nullable ? Names() : key;
}

// Might the table make room for a new row by deleting another? One that is not listed might.
bool Tables::MayReplace(const Bridge& bridge) {
  const Sql is_plain{
      "SELECT 1 FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master)"
      " WHERE name = ? COLLATE NOCASE AND sql NOT LIKE '%CONFLICT%REPLACE%'",
      {bridge.name}};
  return is_sqlite_ && connection_.Run(is_plain).empty();
}

std::vector<Tables::Selection> Tables::Fitting(mj_engine* e, mj_term pattern) const {
  std::vector<Selection> fitting;
  for (size_t i = 0; i < bridges.size(); ++i) {
    std::optional<Filter> filter = bridges[i].FilterFor(e, connection_, pattern);
    if (filter) fitting.push_back({i, std::move(*filter)});
  }
  return fitting;
}

Tables::NewRow Tables::RowFor(mj_engine* e, mj_term atom) const {
  const std::string shown = Shown(e, atom);
  if (!mj->is_ground(e, atom)) Refuse(shown, "it has variables, and so fits none of the bridges");
  std::vector<Selection> fitting = Fitting(e, atom);
  std::erase_if(fitting, [](const Selection& rows) { return !rows.filter.exact; });
  if (fitting.empty()) Refuse(shown, "no bridge takes it, since it fits none of their shapes");
  if (fitting.size() > 1) Refuse(shown, "it fits more than one bridge");
  return {std::move(fitting[0]), shown};
}

std::vector<Record> Tables::Read(const Selection& rows, size_t limit, const Names& also) {
  const Bridge& bridge = bridges[rows.bridge];
  Query query(connection_);
  query.From(bridge, rows.filter);
  std::vector<Record> records = connection_.Run(query.Select(limit, also));
  const bool cut = records.size() == limit;
  const size_t dropped = std::erase_if(
      records, [&](const Record& record) { return !bridge.Passes(rows.filter, record); });
  // SQL was more lenient, so its limit cut too early.
  if (cut && dropped > 0) records = Read(rows, SIZE_MAX, also);
  records.resize(std::min(records.size(), limit));
  return records;
}

// A column may convert what it is given, and a trigger may change it, so the row is read again.
void Tables::Insert(const NewRow& row) {
  const Bridge& bridge = bridges[row.bridge];
  const Names& key = keys_[row.bridge];
  Sql insert{inserts_[row.bridge]};
  for (const auto& [column, value] : row.filter.values) insert.values.push_back(value);
  const std::string select = "SELECT " + ColumnsOf(bridge) + " FROM " + bridge.table;
  std::vector<Record> stored;
  if (!is_sqlite_) {  // SQLite's RETURNING does not show what a trigger has done.
    stored = connection_.Run({insert.text + " RETURNING " + ColumnsOf(bridge), insert.values});
  } else if (key.empty()) {
    const size_t copies = Read(row).size();
    connection_.Run(insert);
    if (Read(row).size() == copies + 1) return;
  } else if (key[0].starts_with('"')) {
    const auto keys = connection_.Run({insert.text + " RETURNING " + Listed(key), insert.values});
    if (!keys.empty()) stored = connection_.Run({select + WhereKeyIs(key), keys[0]});
  } else {
    connection_.Run(insert);
    stored =
        connection_.Run({select + " WHERE " + key[0] + " = last_insert_rowid() AND changes()"});
  }
  if (stored.empty() || !bridge.Passes(row.filter, stored[0])) {
    Refuse(row.atom, "the table " + bridge.table + " would not give it back as it is");
  }
}

bool Tables::DeleteOne(const std::vector<Selection>& candidates) {
  return std::ranges::any_of(candidates, [&](const Selection& rows) {
    return rows.filter.exact && rows.filter.variables.empty() && Delete(rows, 1);
  });
}

void Tables::Clear() {
  // The rows may refer to each other in any order. This lasts until the commit.
  if (is_sqlite_) connection_.Run({"PRAGMA defer_foreign_keys = ON"});
  for (size_t i = 0; i < bridges.size(); ++i) {
    const Filter& own = bridges[i].own;
    if (own.values.empty() && own.same.empty()) {
      connection_.Run({"DELETE FROM " + bridges[i].table});
    } else {
      Delete({i, own}, SIZE_MAX);
    }
  }
}

bool Tables::Delete(const Selection& rows, size_t limit) {
  const Bridge& bridge = bridges[rows.bridge];
  // A column that has been added since may hide the rowid. In DuckDB, where asking again is slow,
  // the count below shows that.
  const Names key = is_sqlite_ ? KeyOf(bridge) : keys_[rows.bridge];
  const Failure ambiguous{"sqlite_error", "cannot delete rows of " + bridge.table +
                                              ", which have no rowid or key to tell them apart"};
  bool deleted = false;
  for (const Record& record : Read(rows, limit, key)) {
    if (key.empty()) throw ambiguous;
    std::vector<Record> count = connection_.Run({"DELETE FROM " + bridge.table + WhereKeyIs(key),
                                                 {record.end() - std::ssize(key), record.end()}});
    if (is_sqlite_) count = connection_.Run({"SELECT changes()"});
    // A trigger may keep the row, and a column's collation may be laxer than its key's.
    const int64_t gone = std::get<int64_t>(count.at(0).at(0));
    if (gone > 1 || (gone == 0 && !is_sqlite_)) throw ambiguous;
    deleted |= gone == 1;
  }
  return deleted;
}

}  // namespace plugin::sql
