// One declaration, which relates atoms to the rows of a table:
//
//   (bridge (edge $from (to $to)) (row edges (a $from symbol) (b $to) (kind "road")))
//
// Only this class sees terms. It turns a pattern into a Filter, which is plain data, and a record
// into an atom. So no term is held while the database works, and any engine will do for each call.
#pragma once

#include <map>

#include "plugins/sql/connection.h"

namespace plugin::sql {

// What a row must hold to read as an atom that unifies with a pattern. Columns go by position.
struct Filter {
  static constexpr size_t kNoColumn = SIZE_MAX;

  std::map<size_t, Value> values;
  std::vector<std::pair<size_t, size_t>> same;
  // A column that each variable of the pattern stands for. The keys are good while the pattern is.
  std::map<mj_term, size_t> variables;
  bool exact = true;  // Every such row unifies.
};

class Bridge {
 public:
  Bridge(mj_engine* e, mj_term declaration);

  // Nothing if no row can unify.
  std::optional<Filter> FilterFor(mj_engine* e, const Connection& connection,
                                  mj_term pattern) const;
  // Compares as MeTTa does, whatever the database's collations and conversions let through.
  bool Passes(const Filter& filter, const Record& record) const;
  // Refuses a value that no pattern could find again.
  mj_term AtomOf(mj_engine* e, const Connection& connection, std::span<const Value> record) const;

  std::string name;   // Of the table.
  std::string table;  // Quoted.
  std::vector<Column> columns;
  Filter own;  // What the declaration itself asks of a row.

 private:
  // Only one field is not empty.
  struct Shape {
    std::string constant;  // In its lasting form.
    std::vector<size_t> columns;
    std::vector<Shape> elements;
  };

  bool Narrow(mj_engine* e, const Shape& shape, mj_term pattern, Filter& filter) const;
  static mj_term Fill(mj_engine* e, const Shape& shape, const std::vector<mj_term>& cells);

  Shape shape_;
};

}  // namespace plugin::sql
