#include "library/csv/records.h"

#include <absl/cleanup/cleanup.h>
#include <csv.h>
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <vector>

namespace mj::csv {
namespace {

struct Reading {
  static void TakeField(void* bytes, size_t size, void* self) {
    Reading& reading = *static_cast<Reading*>(self);
    if (reading.count == reading.fields.size()) reading.fields.emplace_back();
    reading.fields[reading.count++].assign(static_cast<const char*>(bytes), size);
  }

  static void EndRecord(int /*terminator*/, void* self) {
    Reading& reading = *static_cast<Reading*>(self);
    const std::span<const std::string> fields(reading.fields.data(),
                                              std::exchange(reading.count, 0));
    const auto is_blank = [](const std::string& field) {
      return field.find_first_not_of(" \t") == std::string::npos;
    };
    if (reading.goes_on && !std::ranges::all_of(fields, is_blank))
      reading.goes_on = reading.visit({fields, reading.first_line, reading.offset});
    reading.first_line = reading.line + 1;
  }

  absl::FunctionRef<bool(const Record&)> visit;
  std::vector<std::string> fields;  // Those past `count` keep their memory for the next record.
  size_t count = 0;
  size_t line = 0;
  size_t first_line = 1;
  size_t offset = 0;
  bool goes_on = true;
};

// With its line break, which is LF, CRLF or CR.
std::string_view FirstLine(std::string_view text) {
  const size_t end =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  return text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

bool StartsLikeFormula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.size() > 1 && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
}

}  // namespace

std::optional<Fault> ReadRecords(std::string_view text, char delimiter,
                                 absl::FunctionRef<bool(const Record&)> visit) {
  csv_parser parser{};
  // Most programs that write tabs take a quote inside a field for an ordinary character.
  csv_init(&parser, CSV_REPALL_NL | (delimiter == '\t' ? 0 : CSV_STRICT));
  const absl::Cleanup free = [&parser] { csv_free(&parser); };
  csv_set_delim(&parser, delimiter);
  csv_set_space_func(&parser, [](unsigned char) { return 0; });
  Reading reading{visit};
  if (text.starts_with("\xEF\xBB\xBF")) reading.offset = 3;
  while (reading.offset < text.size() && reading.goes_on) {
    const std::string_view line = FirstLine(text.substr(reading.offset));
    ++reading.line;
    reading.offset += line.size();
    if (!utf8::is_valid(line.begin(), line.end()) || line.find('\0') != std::string_view::npos)
      return Fault{reading.line, "this is not UTF-8; save the file as UTF-8"};
    // Its buffer grows by this much at a time.
    csv_set_blk_size(&parser, std::max(line.size(), csv_get_buffer_size(&parser)));
    if (csv_parse(&parser, line.data(), line.size(), Reading::TakeField, Reading::EndRecord,
                  &reading) != line.size()) {
      return Fault{reading.line,
                   "a quote is out of place; quote the whole field, and double each "
                   "quote inside it"};
    }
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (reading.goes_on && csv_fini(&parser, Reading::TakeField, Reading::EndRecord, &reading) != 0)
    return Fault{reading.first_line, "a quoted field is never closed"};
  return std::nullopt;
}

void AppendField(std::string_view field, char delimiter, std::string& out) {
  if (field.find_first_of(std::string{delimiter, '"', '\r', '\n'}) == std::string_view::npos) {
    out += field;
    return;
  }
  const size_t start = out.size();
  out.resize(start + csv_write(nullptr, 0, field.data(), field.size()));
  csv_write(&out[start], out.size() - start, field.data(), field.size());
}

std::string Defused(std::string_view text) {
  return (StartsLikeFormula(text) ? "'" : "") + std::string(text);
}

std::string_view Undefused(std::string_view field) {
  return field.substr(field.starts_with('\'') && StartsLikeFormula(field) ? 1 : 0);
}

}  // namespace mj::csv
