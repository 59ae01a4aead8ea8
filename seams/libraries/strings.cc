// lib_string. Positions and lengths count code points.
#include <utf8cpp/utf8/unchecked.h>
#include <utf8proc.h>

#include "runtime/builtins/bounded_text.h"
#include "runtime/terms/numbers.h"
#include "seams/libraries/natives.h"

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

Texts CharactersOf(Text text) {
  Texts characters;
  for (; !text.empty(); text = Dropping(text, 1)) characters.push_back(Taking(text, 1));
  return characters;
}

Texts PiecesBetween(Text separator, Text text) {
  Texts pieces;
  for (size_t at = 0; !separator.empty() && (at = text.find(separator)) != Text::npos;) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

Term Length(Machine&, Text text) { return Int(CountCharacters(text)); }

Term Slice(Machine& m, Text text, int64_t from, int64_t to) {
  return m.String(Dropping(Taking(text, to), from));
}

Term Split(Machine& m, Text separators, Text text) {
  Texts pieces;
  const auto* start = text.begin();
  for (const Text character : CharactersOf(text)) {
    if (separators.find(character) == Text::npos) continue;
    pieces.emplace_back(std::exchange(start, character.end()), character.begin());
  }
  pieces.emplace_back(start, text.end());
  return StringList(m, pieces);
}

Term SplitExactly(Machine& m, Text separator, Text text) {
  return StringList(m, PiecesBetween(separator, text));
}

Term Join(Machine& m, Text separator, const Texts& pieces) {
  double size = 0;
  for (const Text piece : pieces) size += static_cast<double>(piece.size() + separator.size());
  if (!CheckTextSize(m, size)) return kLeave;
  std::string joined;
  for (size_t i = 0; i < pieces.size(); ++i)
    joined.append(i == 0 ? "" : separator).append(pieces[i]);
  return m.String(joined);
}

Term Replace(Machine& m, Text text, Text from, Text to) {
  return Join(m, to, PiecesBetween(from, text));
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

Term Characters(Machine& m, Text text) { return StringList(m, CharactersOf(text)); }
Term FromCharacters(Machine& m, const Texts& pieces) { return Join(m, "", pieces); }

Term Codes(Machine& m, Text text) {
  std::vector<Term> codes;
  for (const auto* at = text.begin(); at < text.end();) {
    codes.push_back(Int(utf8::unchecked::next(at)));
  }
  return m.List(codes);
}

Term FromCodes(Machine& m, const std::vector<int64_t>& codes) {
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

Term Repeat(Machine& m, Text text, int64_t times) {
  const double size = static_cast<double>(text.size()) * static_cast<double>(times);
  return CheckTextSize(m, size) ? m.String(Repeated(text, times)) : kLeave;
}

template <bool kInFront>
Term Pad(Machine& m, Text text, int64_t width, Text filler) {
  const int64_t missing = width - CountCharacters(text);
  const int64_t each = CountCharacters(filler);
  if (missing <= 0 || each == 0) return m.String(text);
  const int64_t whole = missing / each;
  if (!CheckTextSize(m, static_cast<double>(filler.size()) * static_cast<double>(whole))) {
    return kLeave;
  }
  const std::string padding = Repeated(filler, whole).append(Taking(filler, missing % each));
  return m.String(kInFront ? padding + std::string(text) : std::string(text) + padding);
}

Term Format(Machine& m, Text format, const std::vector<Term>& values) {
  const Texts pieces = PiecesBetween("{}", format);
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
    if (!shown || !CheckTextSize(m, static_cast<double>(text.append(*shown).size()))) return kLeave;
  }
  return m.String(text.append(pieces.back()));
}

Term Sort(Machine& m, Texts texts) {
  std::ranges::sort(texts);
  return StringList(m, texts);
}

Term ToNumber(Machine& m, Text text) {
  const Term number = Trimmed(text).empty() ? kNone : ParseNumber(m, Trimmed(text));
  return IsStatus(number) ? kFail : number;
}

Term FromNumber(Machine& m, Term number) {
  return IsNumber(number) ? m.String(PrintNumber(number))
                          : RaiseBadArgument(m, 1, "Number", number);
}

}  // namespace

void AddStringNatives(Runtime& runtime) {
  AddNative<Length>(runtime, "__string-length");
  AddNative<Slice>(runtime, "__string-slice");
  AddNative<Split>(runtime, "__string-split");
  AddNative<SplitExactly>(runtime, "__string-split-exact");
  AddNative<Join>(runtime, "__string-join");
  AddNative<Replace>(runtime, "__string-replace");
  AddNative<Trim>(runtime, "__string-trim");
  AddNative<MapCharacters<utf8proc_toupper>>(runtime, "__string-upper");
  AddNative<MapCharacters<utf8proc_tolower>>(runtime, "__string-lower");
  AddNative<StartsWith>(runtime, "__string-starts-with");
  AddNative<EndsWith>(runtime, "__string-ends-with");
  AddNative<Contains>(runtime, "__string-contains");
  AddNative<IndexOf>(runtime, "__string-index-of");
  AddNative<Characters>(runtime, "__string-chars");
  AddNative<FromCharacters>(runtime, "__string-from-chars");
  AddNative<Codes>(runtime, "__string-codes");
  AddNative<FromCodes>(runtime, "__string-from-codes");
  AddNative<Repeat>(runtime, "__string-repeat");
  AddNative<Pad<true>>(runtime, "__string-pad-left");
  AddNative<Pad<false>>(runtime, "__string-pad-right");
  AddNative<Format>(runtime, "format-args");
  AddNative<Sort>(runtime, "__sort-strings");
  AddNative<ToNumber>(runtime, "__parse-number");
  AddNative<FromNumber>(runtime, "__number-to-string");
}

}  // namespace mj
