#include "frontend/reader/diagnostics.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <utf8cpp/utf8.h>

#include "frontend/reader/reader.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/print.h"

namespace mj {

Extent ExtentOf(Machine& m, Source& source, Origin origin) {
  constexpr size_t kMostSpans = 5000;
  const Extent top{origin.top.offset, 1};
  if (origin.form == kNone || top.begin >= source.WholeText().size()) return top;
  std::vector<Reader::Span> spans;
  Reader reader(m, source.WholeText());
  reader.Seek(top.begin);
  reader.RecordSpans(&spans);
  const std::optional<Reader::Form> form = reader.NextForm();
  if (!form || spans.size() > kMostSpans) return top;
  VariableNumbers variables;
  m.runtime.store.Intern(form->term, variables);
  // A recursive call may be spelled just like the head, which is never the one meant.
  Terms parts;
  const Term head = !form->runs && IsForm(form->term, sym::kEquals, 3, parts) ? parts[1] : kNone;
  for (const Reader::Span& span : spans) {
    if (span.term == head) continue;
    if (Identical(m, m.runtime.store.Intern(span.term, variables), origin.form)) {
      return {span.begin, span.end - span.begin};
    }
  }
  return top;
}

namespace {

bool ContinuesCharacter(char c) { return (c & 0xC0) == 0x80; }

std::string Excerpt(const Source::Position& position, size_t length) {
  constexpr size_t kContext = 80;
  std::string_view line = position.text;
  size_t at = position.offset_in_line;
  size_t dropped = at > kContext ? at - kContext : 0;
  while (dropped < at && ContinuesCharacter(line[dropped])) ++dropped;
  line = line.substr(dropped, 2 * kContext);
  at -= dropped;

  std::string marks;
  for (size_t i = 0; i < std::min(line.size(), at + length) || i == at; ++i) {
    if (i < line.size() && i != at && ContinuesCharacter(line[i])) continue;
    marks += i == at ? '^' : i > at ? '~' : line[i] == '\t' ? '\t' : ' ';
  }
  std::string shown;
  const std::string padded =
      std::string(line) + "   ";  // So that a cut character is invalid, not short.
  utf8::replace_invalid(padded.begin(), padded.end(), std::back_inserter(shown));
  shown.resize(shown.size() - 3);
  std::erase(shown, '\0');
  return absl::StrFormat("%5d | %s\n      | %s\n", position.line, shown, marks);
}

std::string Place(Source& source, const Source::Position& position) {
  return absl::StrCat(source.name(), ":", position.line, ":", position.column);
}

}  // namespace

std::string Describe(Machine& m, Sources& sources, Origin origin, std::string_view severity,
                     std::string_view message) {
  const std::string report =
      absl::StrCat(": ", std::string(severity), ": ", std::string(message), "\n");
  if (origin.top.source == 0) return "metta-jit" + report;
  Source& source = sources[origin.top.source];
  const Extent extent = ExtentOf(m, source, origin);
  const Source::Position position = source.PositionOf(extent.begin);
  return Place(source, position) + report + Excerpt(position, extent.length);
}

std::string Describe(Machine& m, Sources& sources, const Error& error) {
  std::string text = Describe(m, sources, error.origin, "error", error.message);
  std::string previous;
  for (const Origin& caller : error.callers) {
    std::string note = Describe(m, sources, caller, "note", "called from here");
    if (note != previous) text += note;
    previous = std::move(note);
  }
  return text;
}

}  // namespace mj
