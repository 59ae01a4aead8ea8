#include "plugins/sql/bridge.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

namespace plugin::sql {
namespace {

constexpr std::string_view kNull = "Null";
constexpr int kDeepestShape = 1000;

Value IntegerValue(mj_engine* e, mj_term integer) {
  const std::string digits = mj->digits(e, integer, 16, nullptr);
  int64_t value = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return read.ec == std::errc() ? Value(value) : BigInteger{digits};
}

// What the column must hold to read as this atom. Nothing if no value does.
std::optional<Value> ValueFor(mj_engine* e, const Column& column, mj_term atom) {
  const mj_kind kind = mj->kind(atom);
  if (kind == MJ_INTEGER) return IntegerValue(e, atom);
  if (double real = 0; kind == MJ_FLOAT && mj->get_real(e, atom, 0, &real)) return real;
  if (kind != MJ_SYMBOL && kind != MJ_STRING) return std::nullopt;
  size_t size = 0;
  const char* bytes = mj->text(e, atom, &size);
  std::string text(bytes, size);
  if (kind == MJ_SYMBOL && text == kNull) return Value();
  if (kind == MJ_STRING) {
    if (column.symbols || text.starts_with(kSymbolMark)) return std::nullopt;
    return text;
  }
  if (column.symbols) return text;
  if (text == "true" || text == "false") return text == "true";
  return std::string(kSymbolMark) + text;
}

// The name of the symbol that a value reads as.
std::optional<std::string_view> SymbolIn(const Column& column, const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || (!column.symbols && !text->starts_with(kSymbolMark))) return std::nullopt;
  return std::string_view(*text).substr(column.symbols ? 0 : kSymbolMark.size());
}

mj_term AtomFor(mj_engine* e, const Connection& connection, const Column& column,
                const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return mj->integer(e, *integer);
  if (const auto* real = std::get_if<double>(&value)) return mj->real(e, *real);
  if (const auto* truth = std::get_if<bool>(&value)) return mj->boolean(e, *truth);
  if (const auto* big = std::get_if<BigInteger>(&value)) {
    return mj->big_integer(e, big->digits.data(), big->digits.size(), 16);
  }
  if (value == Value()) return Symbol(e, kNull);
  std::string what = "a blob or another value for which there is no atom";
  if (const auto* text = std::get_if<std::string>(&value)) {
    const std::optional<std::string_view> name = SymbolIn(column, value);
    const mj_term atom = name ? Symbol(e, *name) : mj->string(e, text->data(), text->size());
    const bool reserved = name && (*name == kNull || connection.IsReserved(*name));
    if (!reserved && ValueFor(e, column, atom) == value) return atom;
    what = reserved ? "the text '" + *text + "', for which there is no atom"
                    : "the text " + Shown(e, atom) + ", which is not UTF-8";
  }
  throw Failure{"sqlite_error",
                "finds " + what + ", in column " + column.name + " of " + column.table};
}

bool AreOneAtom(const Column& a, const Value& in_a, const Column& b, const Value& in_b) {
  const std::optional<std::string_view> symbol = SymbolIn(a, in_a);
  const std::optional<std::string_view> other = SymbolIn(b, in_b);
  if (symbol || other) return symbol == other;
  const auto* x = std::get_if<double>(&in_a);
  const auto* y = std::get_if<double>(&in_b);
  if (x == nullptr || y == nullptr) return in_a == in_b;
  return std::isnan(*x) ? std::isnan(*y) : *x == *y && std::signbit(*x) == std::signbit(*y);
}

}  // namespace

Bridge::Bridge(mj_engine* e, mj_term declaration) {
  const auto require = [&](bool holds, const char* why) {
    if (!holds) throw Failure{"metta_bad_bridge", "refuses " + Shown(e, declaration) + ": " + why};
  };
  const std::vector<mj_term> parts = Elements(declaration);
  const std::vector<mj_term> row = parts.size() == 3 ? Elements(parts[2]) : std::vector<mj_term>();
  require(row.size() > 2 && parts[0] == Symbol(e, "bridge") && row[0] == Symbol(e, "row"),
          "it is not (bridge SHAPE (row TABLE COLUMN...))");
  name = Text(e, row[1], 3, "Name");
  table = Identifier(name);

  std::map<mj_term, std::vector<size_t>> stored;
  for (size_t i = 0; i + 2 < row.size(); ++i) {
    const char* const malformed = "a column is not (COLUMN VALUE) or (COLUMN VALUE symbol)";
    const std::vector<mj_term> cell = Elements(row[i + 2]);
    const bool symbols = cell.size() == 3 && cell[2] == Symbol(e, "symbol");
    require(cell.size() == 2 || symbols, malformed);
    columns.push_back({table, Identifier(Text(e, cell[0], 3, "Name")), symbols});
    if (mj->kind(cell[1]) == MJ_VARIABLE) {
      std::vector<size_t>& holders = stored[cell[1]];
      if (!holders.empty()) own.same.emplace_back(holders[0], i);
      holders.push_back(i);
    } else {
      const std::optional<Value> constant = ValueFor(e, columns[i], cell[1]);
      require(constant.has_value(), malformed);
      own.values[i] = constant.value_or(Value());
    }
  }

  const char* const unequal =
      "the shape and the columns differ in their variables, and each element needs its column";
  std::set<mj_term> shown;
  const auto read = [&](const auto& recurse, mj_term part, int depth) -> Shape {
    require(depth < kDeepestShape, "the shape is nested too deeply");
    if (mj->is_ground(e, part)) return {.constant = Encode(e, part)};
    Shape shape;
    for (const mj_term element : Elements(part)) {
      shape.elements.push_back(recurse(recurse, element, depth + 1));
    }
    if (!shape.elements.empty()) return shape;
    require(stored.contains(part), unequal);
    shown.insert(part);
    return {.columns = stored[part]};
  };
  shape_ = read(read, parts[1], 0);
  require(shown.size() == stored.size(), unequal);
}

std::optional<Filter> Bridge::FilterFor(mj_engine* e, const Connection& connection,
                                        mj_term pattern) const {
  Filter filter = own;
  const auto held = [&](const auto& entry) { return connection.Holds(entry.second); };
  if (Narrow(e, shape_, pattern, filter) && std::ranges::all_of(filter.values, held)) return filter;
  return std::nullopt;
}

bool Bridge::Narrow(mj_engine* e, const Shape& shape, mj_term pattern, Filter& filter) const {
  if (mj->kind(pattern) == MJ_VARIABLE) {
    const size_t column = shape.columns.empty() ? Filter::kNoColumn : shape.columns[0];
    const auto [first, added] = filter.variables.try_emplace(pattern, column);
    if (added) return true;
    if (column == Filter::kNoColumn || first->second == Filter::kNoColumn) {
      filter.exact = false;
    } else {
      filter.same.emplace_back(first->second, column);
    }
    return true;
  }
  if (!shape.constant.empty()) {
    filter.exact &= mj->is_ground(e, pattern);
    return mj->unifiable(e, pattern, Decode(e, shape.constant));
  }
  if (!shape.columns.empty()) {
    return std::ranges::all_of(shape.columns, [&](size_t i) {
      const std::optional<Value> value = ValueFor(e, columns[i], pattern);
      if (!value) return false;
      const auto [first, added] = filter.values.try_emplace(i, *value);
      return added || AreOneAtom(columns[i], first->second, columns[i], *value);
    });
  }
  if (mj->kind(pattern) == MJ_OTHER) {
    filter.exact = false;
    return true;
  }
  return std::ranges::equal(
      shape.elements, Elements(pattern),
      [&](const Shape& element, mj_term part) { return Narrow(e, element, part, filter); });
}

bool Bridge::Passes(const Filter& filter, const Record& record) const {
  const auto has = [&](size_t i, size_t from, const Value& value) {
    return AreOneAtom(columns[i], record.at(i), columns[from], value);
  };
  for (const auto& [i, value] : filter.values) {
    if (!has(i, i, value)) return false;
  }
  return std::ranges::all_of(filter.same, [&](const auto& pair) {
    return has(pair.first, pair.second, record.at(pair.second));
  });
}

mj_term Bridge::AtomOf(mj_engine* e, const Connection& connection,
                       std::span<const Value> record) const {
  std::vector<mj_term> cells(columns.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = AtomFor(e, connection, columns[i], record[i]);
  }
  return Fill(e, shape_, cells);
}

mj_term Bridge::Fill(mj_engine* e, const Shape& shape, const std::vector<mj_term>& cells) {
  if (!shape.constant.empty()) return Decode(e, shape.constant);
  if (!shape.columns.empty()) return cells[shape.columns[0]];
  std::vector<mj_term> parts;
  parts.reserve(shape.elements.size());
  for (const Shape& element : shape.elements) parts.push_back(Fill(e, element, cells));
  return Expression(e, parts);
}

}  // namespace plugin::sql
