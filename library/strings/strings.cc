// lib_string. Positions and lengths count code points.
#include <utf8cpp/utf8/unchecked.h>
#include <utf8proc.h>

#include "library/strings/install.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/natives.h"
#include "runtime/machine/arithmetic.h"

namespace mj {
namespace {

using Text = std::string_view;
using Texts = std::vector<Text>;

int64_t CountCharacters(Text text) { return utf8::unchecked::distance(text.begin(), text.end()); }

Text Dropping(Text text, int64_t characters) {
  const auto* at = text.begin();
  for (; characters > 0 && at < text.end(); --characters) utf8::unchecked::next(at);
  return {at, text.end()};
}

Text Taking(Text text, int64_t characters) {
  return text.substr(0, text.size() - Dropping(text, characters).size());
}

// Gives `visit` each piece between separators, until it returns false. Returns whether it never
// did.
template <class Visit>
bool ForEachPiece(Text separator, Text text, Visit visit) {
  for (size_t at = 0; !separator.empty() && (at = text.find(separator)) != Text::npos;) {
    if (!visit(text.substr(0, at))) return false;
    text.remove_prefix(at + separator.size());
  }
  return visit(text);
}

// Nothing after raising.
std::optional<Texts> PiecesBetween(Machine& m, Text separator, Text text) {
  Texts pieces;
  const auto keep = [&](Text piece) {
    pieces.push_back(piece);
    return CheckListSize(m, pieces.size());
  };
  if (!ForEachPiece(separator, text, keep)) return std::nullopt;
  return pieces;
}

Term Length(Machine&, Text text) { return Int(CountCharacters(text)); }

Term Slice(Machine& m, Text text, int64_t from, int64_t to) {
  return m.String(Dropping(Taking(text, to), from));
}

Outcome Split(Machine& m, Text separators, Text text) {
  Texts pieces;
  const auto* start = text.begin();
  for (Text rest = text; !rest.empty(); rest = Dropping(rest, 1)) {
    const Text character = Taking(rest, 1);
    if (separators.find(character) == Text::npos) continue;
    pieces.emplace_back(std::exchange(start, character.end()), character.begin());
    if (!CheckListSize(m, pieces.size())) return kUnwind;
  }
  pieces.emplace_back(start, text.end());
  return StringList(m, pieces);
}

Outcome SplitExactly(Machine& m, Text separator, Text text) {
  const std::optional<Texts> pieces = PiecesBetween(m, separator, text);
  return pieces ? StringList(m, *pieces) : kUnwind;
}

Outcome Join(Machine& m, Text separator, const Texts& pieces) {
  double size = 0;
  for (const Text piece : pieces) size += static_cast<double>(piece.size() + separator.size());
  if (!CheckTextSize(m, size)) return kUnwind;
  std::string joined;
  for (size_t i = 0; i < pieces.size(); ++i)
    joined.append(i == 0 ? "" : separator).append(pieces[i]);
  return m.String(joined);
}

Outcome Replace(Machine& m, Text text, Text from, Text to) {
  std::string result;
  const bool fits = ForEachPiece(from, text, [&](Text piece) {
    if (piece.data() != text.data()) result.append(to);
    return CheckTextSize(m, static_cast<double>(result.append(piece).size()));
  });
  return fits ? m.String(result) : kUnwind;
}

Text Trimmed(Text text) {
  constexpr Text kBlanks = " \t\n\r\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

Term Trim(Machine& m, Text text) { return m.String(Trimmed(text)); }

template <int32_t (*kMap)(int32_t)>
Term MapCharacters(Machine& m, Text text) {
  std::string mapped;
  for (const auto* at = text.begin(); at < text.end();) {
    utf8::unchecked::append(kMap(static_cast<int32_t>(utf8::unchecked::next(at))),
                            std::back_inserter(mapped));
  }
  return m.String(mapped);
}

Term StartsWith(Machine&, Text text, Text part) { return Bool(text.starts_with(part)); }
Term EndsWith(Machine&, Text text, Text part) { return Bool(text.ends_with(part)); }
Term Contains(Machine&, Text text, Text part) { return Bool(text.find(part) != Text::npos); }

Term IndexOf(Machine&, Text text, Text part) {
  const size_t at = text.find(part);
  return Int(at == Text::npos ? -1 : CountCharacters(text.substr(0, at)));
}

Outcome Characters(Machine& m, Text text) {
  if (!CheckListSize(m, CountCharacters(text))) return kUnwind;
  Texts characters;
  for (; !text.empty(); text = Dropping(text, 1)) characters.push_back(Taking(text, 1));
  return StringList(m, characters);
}

Outcome FromCharacters(Machine& m, const Texts& pieces) { return Join(m, "", pieces); }

Outcome Codes(Machine& m, Text text) {
  if (!CheckListSize(m, CountCharacters(text))) return kUnwind;
  std::vector<Term> codes;
  for (const auto* at = text.begin(); at < text.end();) {
    codes.push_back(Int(utf8::unchecked::next(at)));
  }
  return m.List(codes);
}

Outcome FromCodes(Machine& m, const std::vector<int64_t>& codes) {
  std::string text;
  for (const int64_t code : codes) {
    if (code < 0 || code > INT32_MAX || !utf8proc_codepoint_valid(static_cast<int32_t>(code))) {
      return RaiseDomainError(m, "code_point", Int(code),
                              absl::StrCat("needs Unicode code points, and ", code, " is none"));
    }
    utf8::unchecked::append(code, std::back_inserter(text));
  }
  return m.String(text);
}

std::string Repeated(Text text, int64_t times) {
  std::string all;
  for (; times > 0 && !text.empty(); --times) all.append(text);
  return all;
}

Outcome Repeat(Machine& m, Text text, int64_t times) {
  const double size = static_cast<double>(text.size()) * static_cast<double>(times);
  return CheckTextSize(m, size) ? m.String(Repeated(text, times)) : kUnwind;
}

template <bool kInFront>
Outcome Pad(Machine& m, Text text, int64_t width, Text filler) {
  const int64_t missing = width - CountCharacters(text);
  const int64_t each = CountCharacters(filler);
  if (missing <= 0 || each == 0) return m.String(text);
  const int64_t whole = missing / each;
  if (!CheckTextSize(m, static_cast<double>(filler.size()) * static_cast<double>(whole))) {
    return kUnwind;
  }
  const std::string padding = Repeated(filler, whole).append(Taking(filler, missing % each));
  return m.String(kInFront ? padding + std::string(text) : std::string(text) + padding);
}

Outcome Format(Machine& m, Text format, const std::vector<Term>& values) {
  const std::optional<Texts> found = PiecesBetween(m, "{}", format);
  if (!found) return kUnwind;
  const Texts& pieces = *found;
  if (values.size() != pieces.size() - 1) {
    return RaiseDomainError(m, "format_arguments", m.List(values),
                            absl::StrCat("needs one value for each `{}`: its text has ",
                                         pieces.size() - 1, ", and it is given ", values.size()));
  }
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    text.append(pieces[i]);
    const std::optional<std::string> shown =
        IsString(values[i]) ? std::string(StringValue(values[i])) : PrintWithinLimit(m, values[i]);
    if (!shown || !CheckTextSize(m, static_cast<double>(text.append(*shown).size())))
      return kUnwind;
  }
  return m.String(text.append(pieces.back()));
}

Term Sort(Machine& m, Texts texts) {
  std::ranges::sort(texts);
  return StringList(m, texts);
}

Outcome ToNumber(Machine& m, Text text) {
  const Outcome number = Trimmed(text).empty() ? kNone : ParseNumber(m, Trimmed(text));
  return IsStatus(number) ? kFail : number;
}

Outcome FromNumber(Machine& m, Term number) {
  return IsNumber(number) ? m.String(PrintNumber(number))
                          : RaiseBadArgument(m, 1, "Number", number);
}

template <auto kFunction>
void AddUnlocked(Program& program, std::string_view spelling) {
  AddNative<kFunction>(program, {.spelling = spelling, .needs_lock = false});
}

}  // namespace

void InstallStrings(Seams& seams) {
  Program& program = seams.program;

  AddUnlocked<Length>(program, "__string-length");
  AddUnlocked<Slice>(program, "__string-slice");
  AddUnlocked<Split>(program, "__string-split");
  AddUnlocked<SplitExactly>(program, "__string-split-exact");
  AddUnlocked<Join>(program, "__string-join");
  AddUnlocked<Replace>(program, "__string-replace");
  AddUnlocked<Trim>(program, "__string-trim");
  AddUnlocked<MapCharacters<utf8proc_toupper>>(program, "__string-upper");
  AddUnlocked<MapCharacters<utf8proc_tolower>>(program, "__string-lower");
  AddUnlocked<StartsWith>(program, "__string-starts-with");
  AddUnlocked<EndsWith>(program, "__string-ends-with");
  AddUnlocked<Contains>(program, "__string-contains");
  AddUnlocked<IndexOf>(program, "__string-index-of");
  AddUnlocked<Characters>(program, "__string-chars");
  AddUnlocked<FromCharacters>(program, "__string-from-chars");
  AddUnlocked<Codes>(program, "__string-codes");
  AddUnlocked<FromCodes>(program, "__string-from-codes");
  AddUnlocked<Repeat>(program, "__string-repeat");
  AddUnlocked<Pad<true>>(program, "__string-pad-left");
  AddUnlocked<Pad<false>>(program, "__string-pad-right");
  AddUnlocked<Format>(program, "format-args");
  AddUnlocked<Sort>(program, "__sort-strings");
  AddUnlocked<ToNumber>(program, "__parse-number");
  AddUnlocked<FromNumber>(program, "__number-to-string");
}

}  // namespace mj
