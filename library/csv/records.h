// CSV text as records of fields, and back.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <string>

namespace mj::csv {

struct Record {
  std::span<const std::string> fields;
  size_t line;    // Where it starts, counting from one.
  size_t offset;  // Where it ends.
};

struct Fault {
  size_t line;
  std::string message;
};

// Visits each record that has some field, for as long as `visit` returns true.
std::optional<Fault> ReadRecords(std::string_view text, char delimiter,
                                 absl::FunctionRef<bool(const Record&)> visit);

void AppendField(std::string_view field, char delimiter, std::string& out);

// A spreadsheet runs a field that starts like a formula, unless an apostrophe comes first.
std::string Defused(std::string_view text);
std::string_view Undefused(std::string_view field);

}  // namespace mj::csv
