#include "tools/report.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cstdlib>

namespace mj::command {
namespace {

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string Styled(std::string_view code, std::string_view text) {
  return std::string("\033[").append(code).append("m").append(text).append("\033[0m");
}

// A line is a heading, PLACE: SEVERITY: MESSAGE, or one of the two that quote the source.
std::string Coloured(std::string_view line) {
  constexpr std::string_view kMarks = "      | ";
  if (line.starts_with(kMarks)) {
    return std::string(kMarks) + Styled("1;32", line.substr(kMarks.size()));
  }
  const size_t after_number = line.find_first_not_of(" 0123456789");
  if (after_number == std::string_view::npos || line[after_number] == '|') return std::string(line);
  using Style = std::pair<std::string_view, std::string_view>;
  for (const auto& [severity, code] :
       {Style{" error:", "1;31"}, Style{" warning:", "1;35"}, Style{" note:", "1;36"}}) {
    const size_t at = line.find(severity);
    if (at == std::string_view::npos) continue;
    return Styled("1", line.substr(0, at)) +
           Styled(code, severity).append(line.substr(at + severity.size()));
  }
  return std::string(line);
}

}  // namespace

bool IsCapableTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && !Variable("TERM").empty() && Variable("TERM") != "dumb";
}

bool UsesColour() { return IsCapableTerminal(stderr) && Variable("NO_COLOR").empty(); }

void Report(std::string_view diagnostics) {
  std::fflush(stdout);
  std::string text(diagnostics);
  if (UsesColour()) {
    const std::vector<std::string> lines = absl::StrSplit(text, '\n');
    text.clear();
    for (const std::string& line : lines) text += Coloured(line) + "\n";
    text.pop_back();
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int RefuseCall(const std::string& reason) {
  Report(reason + "\nRun with --help for more information.\n");
  return kWrongCall;
}

}  // namespace mj::command
