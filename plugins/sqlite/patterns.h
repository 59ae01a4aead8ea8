// Patterns as conditions on the ground rows of metta_atoms.
//
// A nested pattern becomes the text that it would spell, so once its variables are bound an index
// finds it. A new variable inside one stands for a part of the column's text.
#pragma once

#include <sqlite3.h>

#include <map>

#include "plugins/sql/connection.h"

namespace plugin::sqlite {

// The first elements of an atom have indexed columns of their own.
constexpr size_t kColumns = 6;
inline std::string ColumnName(size_t i) { return "c" + std::to_string(i); }

// Those of one query, which share their variables.
class Patterns {
 public:
  Patterns(mj_engine* engine, sql::Sql& sql) : engine_(engine), sql_(sql) {}

  // Adds the conditions on a row. Returns whether they say all that the pattern does.
  bool Constrain(mj_term pattern, const std::string& table, sql::Conditions& conditions);
  // Is it ground, or a variable of an earlier pattern?
  bool IsKnown(mj_term term) const {
    return mj->is_ground(engine_, term) || variables_.contains(term);
  }

 private:
  bool Compare(mj_term term, const std::string& column, sql::Conditions& conditions);
  // `place` is the column, and then the path to the term in it.
  std::optional<std::string> Spell(mj_term term, const std::string& place, size_t& parts_left);

  mj_engine* engine_;
  sql::Sql& sql_;
  std::map<mj_term, std::string> variables_;
};

// The SQL function metta_part(TEXT, POSITION...): the part of a lasting form at a path, or NULL.
void SelectPart(sqlite3_context* call, int count, sqlite3_value** values);

}  // namespace plugin::sqlite
