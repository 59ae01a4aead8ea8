// What a bridge needs of a SQL database. The SQLite plugin and the Python module each supply it.
//
// Values reach the database only as parameters, and names only through Identifier().
#pragma once

#include <span>
#include <variant>

#include "plugins/support.h"

namespace plugin::sql {

struct BigInteger {
  bool operator==(const BigInteger&) const = default;
  std::string digits;  // In base 16.
};
// A value that has no atom, such as a blob. It can still be part of a row's key.
struct Opaque {
  bool operator==(const Opaque&) const { return true; }
  std::shared_ptr<void> native;  // Only the connection that made it can read it.
};
using Value = std::variant<std::monostate, int64_t, double, std::string, bool, BigInteger, Opaque>;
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

using Conditions = std::vector<std::string>;

// Joined by AND, in a balanced tree, since SQLite limits the depth of an expression.
inline std::string AllOf(std::span<const std::string> conditions) {
  if (conditions.size() < 2) return conditions.empty() ? "1" : conditions[0];
  const size_t half = conditions.size() / 2;
  return "(" + AllOf(conditions.first(half)) + " AND " + AllOf(conditions.subspan(half)) + ")";
}

inline std::string Identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// In a column whose text is read as strings, this starts the text of a symbol.
constexpr std::string_view kSymbolMark = "metta-symbol:";

struct Column {
  // SQLite may take a bare "name" that is no column for a string.
  std::string Qualified() const { return table + "." + name; }

  std::string table, name;  // Quoted.
  bool symbols = false;     // Its text is read as symbols.
};

class Connection {
 public:
  virtual ~Connection() = default;
  virtual std::vector<Record> Run(const Sql& sql) = 0;
  // Could a column give this value back?
  virtual bool Holds(const Value& value) const = 0;
  // Would a symbol of this name reach the caller as another atom?
  virtual bool IsReserved(std::string_view) const { return false; }
  // Conditions that a row meets if the column reads as that value, or the two as one atom. They may
  // let other rows through, or be left out. The first adds its parameters to `sql`.
  virtual std::optional<std::string> Equal(const Column& column, const Value& value, Sql& sql) = 0;
  virtual std::optional<std::string> Same(const Column& a, const Column& b) = 0;
};

}  // namespace plugin::sql
