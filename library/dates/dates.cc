// lib_datetime.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include <clocale>
#include <cmath>
#include <ctime>

#include "library/dates/install.h"
#include "runtime/base/locale.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/natives.h"

namespace mj {
namespace {

// Writes out the directives that strftime lacks, or that it would read in local time.
std::string ForStrftime(std::string_view format, std::time_t seconds, double fraction) {
  std::string plain;
  const auto takes = [&format](std::string_view directive) {
    const bool found = format.starts_with(directive);
    if (found) format.remove_prefix(directive.size());
    return found;
  };
  const auto write_fraction = [&](int digits) {
    // Rounding must not carry into seconds that are already written.
    const double scale = std::pow(10, digits);
    absl::StrAppendFormat(&plain, "%0*.0f", digits,
                          std::min(std::round(fraction * scale), scale - 1));
  };
  while (!format.empty()) {
    if (takes("%%")) {
      plain += "%%";
    } else if (takes("%s")) {
      absl::StrAppend(&plain, seconds);
    } else if (takes("%:z")) {
      plain += "+00:00";
    } else if (takes("%+")) {
      plain += "%a %b %e %H:%M:%S %Y";
    } else if (takes("%f")) {
      write_fraction(6);
    } else if (format.size() > 2 && format[0] == '%' && absl::ascii_isdigit(format[1]) &&
               format[2] == 'f') {
      write_fraction(format[1] - '0');
      format.remove_prefix(3);
    } else {
      plain += format[0];
      format.remove_prefix(1);
    }
  }
  return plain;
}

Outcome FormatDate(Machine& m, double stamp, const SystemText& format) {
  constexpr double kFurthest = 1e16;  // The year still fits an int.
  if (!(std::abs(stamp) < kFurthest)) {
    return RaiseDomainError(m, "timestamp", m.Float(stamp),
                            "needs a time within 1e16 seconds of 1970");
  }
  const auto seconds = static_cast<std::time_t>(std::floor(stamp));
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  fields.tm_zone = "UTC";
  // The space tells an empty result from one that does not fit.
  const std::string plain = " " + ForStrftime(format.text, seconds, stamp - std::floor(stamp));
  for (std::string text(256, '\0'); CheckTextSize(m, static_cast<double>(text.size()));
       text.resize(text.size() * 2)) {
    const size_t size = strftime_l(text.data(), text.size(), plain.c_str(), &fields, PlainLocale());
    if (size != 0) return InternWithinLimit(m, std::string_view(text).substr(1, size - 1));
  }
  return kUnwind;
}

}  // namespace

void InstallDates(Seams& seams) {
  Program& program = seams.program;
  AddNative<FormatDate>(program, {.spelling = "__format-date"});
  seams.frontend.importer.always_shipped.emplace_back("lib_datetime");
}

}  // namespace mj
