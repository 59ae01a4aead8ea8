#include "plugins/sqlite/patterns.h"

namespace plugin::sqlite {
namespace {

// SQLite limits the depth of an expression, and the arguments of a function.
constexpr size_t kMostParts = 64;

// Nothing unless the text is an expression with such an element before any unknown tail.
std::optional<std::string_view> ElementOf(std::string_view text, int position) {
  if (!text.starts_with('(')) return std::nullopt;
  size_t start = 1;
  int depth = 0;
  char quote = 0;
  for (size_t at = start; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '|') {
      quote = c;
    } else if (depth == 0 && (c == ' ' || c == ')')) {
      const std::string_view element = text.substr(start, at - start);
      if (element.empty() || element == ".") break;
      if (position-- == 0) return element;
      start = at + 1;
    } else if (c == '(' || c == ')') {
      depth += c == '(' ? 1 : -1;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Patterns::Constrain(mj_term pattern, const std::string& table, sql::Conditions& conditions) {
  if (mj->kind(pattern) != MJ_EXPRESSION || mj->is_ground(engine_, pattern)) {
    return Compare(pattern, table + ".atom", conditions);
  }
  const std::vector<mj_term> parts = Elements(pattern);
  conditions.push_back(table + ".size = " + sql_.Parameter(std::ssize(parts)));
  bool exact = true;
  for (size_t i = 0; i < std::min(parts.size(), kColumns); ++i) {
    exact &= Compare(parts[i], table + "." + ColumnName(i), conditions);
  }
  return parts.size() > kColumns ? Compare(pattern, table + ".atom", conditions) : exact;
}

bool Patterns::Compare(mj_term term, const std::string& column, sql::Conditions& conditions) {
  if (mj->kind(term) == MJ_VARIABLE && variables_.emplace(term, column).second) return true;
  // A term that cannot be spelled must leave no parameter behind, and no variable that is
  // unchecked.
  const size_t parameters = sql_.values.size();
  const std::map<mj_term, std::string> known = variables_;
  size_t parts_left = kMostParts;
  if (const std::optional<std::string> text = Spell(term, column, parts_left)) {
    conditions.push_back(column + " = " + *text);
    return true;
  }
  sql_.values.resize(parameters);
  variables_ = known;
  return false;
}

std::optional<std::string> Patterns::Spell(mj_term term, const std::string& place,
                                           size_t& parts_left) {
  if (parts_left-- == 0) return std::nullopt;
  if (mj->kind(term) == MJ_VARIABLE) {
    return variables_.emplace(term, "metta_part(" + place + ")").first->second;
  }
  if (const std::optional<std::string> key = KeyOf(engine_, term)) return sql_.Parameter(*key);
  if (mj->kind(term) != MJ_EXPRESSION) return std::nullopt;
  const std::vector<mj_term> elements = Elements(term);
  std::string text = "'('";
  for (size_t i = 0; i < elements.size(); ++i) {
    const auto element = Spell(elements[i], place + ", " + std::to_string(i), parts_left);
    if (!element) return std::nullopt;
    text += (i == 0 ? " || " : " || ' ' || ") + *element;
  }
  return text + " || ')'";
}

void SelectPart(sqlite3_context* call, int count, sqlite3_value** values) {
  const auto* text =
      reinterpret_cast<const char*>(count > 0 ? sqlite3_value_text(values[0]) : nullptr);
  if (text == nullptr) return;
  std::optional<std::string_view> part = std::string_view(text, sqlite3_value_bytes(values[0]));
  for (int i = 1; i < count && part; ++i) part = ElementOf(*part, sqlite3_value_int(values[i]));
  if (part) sqlite3_result_text64(call, part->data(), part->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

}  // namespace plugin::sqlite
