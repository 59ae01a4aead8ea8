// lib_regex, on RE2, so that a match takes time in proportion to its text whatever the pattern.
#include <absl/container/flat_hash_map.h>
#include <re2/re2.h>
#include <utf8cpp/utf8/unchecked.h>

#include "library/regex/install.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/natives.h"
#include "runtime/machine/arithmetic.h"

namespace mj {
namespace {

using Text = std::string_view;
// The whole match, then each group. One that took no part has no data.
using Groups = std::vector<re2::StringPiece>;

Text View(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

// Null if it has \C.
std::unique_ptr<RE2> Compile(Text source) {
  // \C matches one byte, which would cut a character in two.
  static const LazyRE2 kHasSingleByte = {R"((?s)^(?:\\Q.*?\\E|\\[^QC]|[^\\])*\\C)"};
  // RE2 spells (?<name> as (?P<name>. This passes over escapes, quotations and classes.
  static const LazyRE2 kToNamedGroup = {
      R"((?s)(?:\\Q.*?\\E|\\[^Q]|\[\^?\]?(?:\[:\w+:\]|\\.|[^\\\]])*\]|[^\\\[])*?\(\?<\w)"};
  std::string spelled(source);
  if (RE2::PartialMatch(spelled, *kHasSingleByte)) return nullptr;
  for (Text rest = source; !rest.empty();) {
    re2::StringPiece input(rest.data(), rest.size());
    if (!RE2::Consume(&input, *kToNamedGroup)) break;
    rest = View(input);
    spelled.insert(spelled.size() - rest.size() - 2, "P");
  }
  return std::make_unique<RE2>(spelled, RE2::Quiet);
}

struct Pattern {
  const RE2* regex = nullptr;
};

// Reads the arguments that are patterns, and keeps the recent ones compiled.
class Patterns final : public Extension {
 public:
  bool Read(Machine& m, Term given, int position, Pattern& out) {
    Text source;
    if (!ReadArgument(m, given, position, source)) return false;
    constexpr size_t kMostKept = 256;
    if (compiled_.size() > kMostKept) compiled_.clear();
    std::unique_ptr<RE2>& regex = compiled_[std::string(source)];
    if (regex == nullptr) regex = Compile(source);
    out.regex = regex.get();
    if (regex != nullptr && regex->ok()) return true;
    m.Raise(Formal(m, "syntax_error", {given}),
            "has a faulty regular expression: " +
                (regex != nullptr ? regex->error() : "\\C would split a character"));
    return false;
  }

 private:
  absl::flat_hash_map<std::string, std::unique_ptr<RE2>> compiled_;
};

// Gives `visit` each match from left to right, until it returns false. Returns whether it never
// did.
template <class Visit>
bool ForEachMatch(const RE2& regex, Text text, Visit visit) {
  Groups groups(regex.NumberOfCapturingGroups() + 1);
  for (size_t from = 0; regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                                    groups.data(), static_cast<int>(groups.size()));) {
    const char* next = groups[0].end();
    if (!visit(groups)) return false;
    if (groups[0].empty()) {
      if (next == text.end()) break;
      utf8::unchecked::next(next);
    }
    from = next - text.data();
  }
  return true;
}

// The last two characters of a group's name, as in `year_I`, may say what its text is read as.
char KindOfGroup(Text name) {
  const bool marked = name.size() > 2 && name[name.size() - 2] == '_' &&
                      Text("IFNAS").find(name.back()) != Text::npos;
  return marked ? name.back() : '\0';
}

Text WithoutKind(Text name) {
  return name.substr(0, name.size() - (KindOfGroup(name) != 0 ? 2 : 0));
}

Outcome Captured(Machine& m, Text name, Text text) {
  const char kind = KindOfGroup(name);
  if (kind == '\0' || kind == 'S') return m.String(text);
  if (kind == 'A') return InternWithinLimit(m, text);
  const Outcome number = text.empty() ? kNone : ParseNumber(m, text);
  if (IsStatus(number) || (kind == 'I' && !IsInteger(*number))) {
    return RaiseTypeError(m, kind == 'I' ? "integer" : "number", m.String(text));
  }
  return kind == 'F' ? CheckedFloat(m, ToDouble(*number)) : number;
}

Term Matches(Machine&, Pattern pattern, Text text) {
  return Bool(RE2::PartialMatch({text.data(), text.size()}, *pattern.regex));
}

Term MatchesWhole(Machine&, Pattern pattern, Text text) {
  return Bool(RE2::FullMatch({text.data(), text.size()}, *pattern.regex));
}

Outcome FindAll(Machine& m, Pattern pattern, Text text) {
  std::vector<Text> found;
  const bool fits = ForEachMatch(*pattern.regex, text, [&](const Groups& groups) {
    found.push_back(View(groups[0]));
    return CheckListSize(m, found.size());
  });
  return fits ? StringList(m, found) : kUnwind;
}

Outcome Captures(Machine& m, Pattern pattern, Text text) {
  Groups first;
  ForEachMatch(*pattern.regex, text, [&](const Groups& groups) {
    first = groups;
    return false;
  });
  if (first.empty()) return kFail;
  std::vector<Term> pairs;
  for (int i = 0; i < std::ssize(first); ++i) {
    if (first[i].data() == nullptr || pattern.regex->CapturingGroupNames().contains(i)) continue;
    pairs.push_back(m.List({Int(i), m.String(View(first[i]))}));
  }
  for (const auto& [name, i] : pattern.regex->NamedCapturingGroups()) {
    if (first[i].data() == nullptr) continue;
    const Outcome value = Captured(m, name, View(first[i]));
    if (value == kUnwind) return kUnwind;
    pairs.push_back(m.List({TransientWord(m, WithoutKind(name)), *value}));
  }
  return m.List(pairs);
}

Outcome Split(Machine& m, Pattern pattern, Text text) {
  std::vector<Text> pieces;
  const char* start = text.begin();
  const bool fits = ForEachMatch(*pattern.regex, text, [&](const Groups& groups) {
    pieces.emplace_back(std::exchange(start, groups[0].end()), groups[0].begin());
    pieces.push_back(View(groups[0]));
    return CheckListSize(m, pieces.size());
  });
  pieces.emplace_back(start, text.end());
  return fits ? StringList(m, pieces) : kUnwind;
}

// A piece of a replacement: text, and then a group if that is not negative.
struct Insertion {
  Text literal;
  int group = -1;
};

int GroupCalled(const RE2& regex, Text wanted) {
  for (int i = 0; i <= regex.NumberOfCapturingGroups(); ++i) {
    if (wanted == std::to_string(i)) return i;
  }
  for (const auto& [name, i] : regex.NamedCapturingGroups()) {
    if (wanted == name || wanted == WithoutKind(name)) return i;
  }
  return -1;
}

// Returns false after raising.
bool ReadReplacement(Machine& m, const RE2& regex, Text text, std::vector<Insertion>& insertions) {
  static const LazyRE2 kReference = {R"((?s)(.*?)\$(?:(\$)|(\d+|\w+)|\{(\w+)\}))"};
  re2::StringPiece rest(text.data(), text.size());
  std::array<re2::StringPiece, 4> parts;
  auto& [literal, dollar, bare, braced] = parts;
  while (RE2::Consume(&rest, *kReference, &literal, &dollar, &bare, &braced)) {
    if (!dollar.empty()) {
      insertions.push_back({Text(literal.data(), literal.size() + 1)});
      continue;
    }
    const Text name = View(bare.empty() ? braced : bare);
    insertions.push_back({View(literal), GroupCalled(regex, name)});
    if (insertions.back().group >= 0) continue;
    m.Raise(
        Formal(m, "existence_error", {Word(m, "group"), m.String(name)}),
        "finds no group `" + std::string(name) + "` in its pattern; write $$ for a dollar sign");
    return false;
  }
  insertions.push_back({View(rest)});
  return true;
}

template <bool kAll>
Outcome Replace(Machine& m, Pattern pattern, Text replacement, Text text) {
  std::vector<Insertion> insertions;
  if (!ReadReplacement(m, *pattern.regex, replacement, insertions)) return kUnwind;
  std::string result;
  const char* start = text.begin();
  bool fits = true;
  ForEachMatch(*pattern.regex, text, [&](const Groups& groups) {
    result.append(std::exchange(start, groups[0].end()), groups[0].begin());
    for (const auto& [literal, group] : insertions) {
      result.append(literal).append(group < 0 ? "" : View(groups[group]));
    }
    fits = CheckTextSize(m, static_cast<double>(result.size()));
    return kAll && fits;
  });
  return fits ? m.String(result.append(start, text.end())) : kUnwind;
}

Term Escape(Machine& m, Text text) { return m.String(RE2::QuoteMeta({text.data(), text.size()})); }

}  // namespace

void InstallRegex(Seams& seams) {
  Program& program = seams.program;
  auto& patterns = seams.runtime.Add<Patterns>();

  AddNative<Matches>(program, patterns, {.spelling = "__re-match"});
  AddNative<MatchesWhole>(program, patterns, {.spelling = "__re-fullmatch"});
  AddNative<FindAll>(program, patterns, {.spelling = "__re-find"});
  AddNative<Captures>(program, patterns, {.spelling = "__re-captures"});
  AddNative<Split>(program, patterns, {.spelling = "__re-split"});
  AddNative<Replace<false>>(program, patterns, {.spelling = "__re-replace"});
  AddNative<Replace<true>>(program, patterns, {.spelling = "__re-replace-all"});
  AddNative<Escape>(program, {.spelling = "__re-escape"});
}

}  // namespace mj
