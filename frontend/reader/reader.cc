#include "frontend/reader/reader.h"

#include <absl/strings/str_format.h>
#include <utf8cpp/utf8/core.h>
#include <utf8cpp/utf8/unchecked.h>

#include <array>
#include <charconv>

#include "frontend/reader/saved_text.h"
#include "frontend/reader/tokens.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

enum class Class : uint8_t { kToken, kMayBeInvisible, kBlank, kDelimiter };

constexpr std::array<Class, 256> kClasses = [] {
  std::array<Class, 256> classes{};
  for (const char c : std::string_view(" \t\r\n\f\v")) classes[c] = Class::kBlank;
  for (const char c : {'(', ')', ';', '\0'}) classes[c] = Class::kDelimiter;
  // The first bytes of those in kInvisible.
  for (const int byte : {0xC2, 0xE1, 0xE2, 0xE3, 0xEF}) classes[byte] = Class::kMayBeInvisible;
  return classes;
}();

Class ClassOf(char c) { return kClasses[static_cast<unsigned char>(c)]; }

// Unicode's other spaces, and its marks that show as nothing. The joiners are not among them, since
// some scripts and emoji are spelled with those.
constexpr std::pair<char32_t, char32_t> kInvisible[] = {
    {0x85, 0x85},     {0xA0, 0xA0},     {0xAD, 0xAD},     {0x1680, 0x1680}, {0x2000, 0x200B},
    {0x200E, 0x200F}, {0x2028, 0x202F}, {0x205F, 0x2069}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};

// The first character of the text, if it is one of those.
std::optional<char32_t> InvisibleAtStart(std::string_view text) {
  const std::string_view bytes = text.substr(0, text[0] == '\xC2' ? 2 : 3);
  if (!utf8::is_valid(bytes.begin(), bytes.end())) return std::nullopt;
  const char32_t code = utf8::unchecked::peek_next(bytes.begin());
  for (const auto& [first, last] : kInvisible) {
    if (code >= first && code <= last) return code;
  }
  return std::nullopt;
}

bool IsHighSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool IsLowSurrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

bool MayBeNumber(std::string_view token) {
  return (token[0] >= '0' && token[0] <= '9') || token[0] == '-' || token[0] == '+';
}

// It is true of every float that is too large.
bool MayBeOutOfRange(std::string_view token) {
  // Only an exponent, or hundreds of digits, can put a float out of range.
  constexpr size_t kSafeLength = 300;
  const auto is_exponent = [](char c) { return (c | 0x20) == 'e'; };
  if (token.size() <= kSafeLength && std::ranges::none_of(token, is_exponent)) return false;
  double number = 0;
  return std::from_chars(token.begin() + (token[0] == '+' ? 1 : 0), token.end(), number).ec ==
         std::errc::result_out_of_range;
}

char Unescape(char c) {
  switch (c) {
    case 'n':
      return '\n';
    case 't':
      return '\t';
    case 'r':
      return '\r';
    case 'b':
      return '\b';
    case 'f':
      return '\f';
    default:
      return c;
  }
}

}  // namespace

void Reader::StartFile() {
  if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
  if (IsSavedText(text_.substr(at_))) {
    heading_ = at_;
    AllowInvisibleCharacters();
  }
  if (text_.substr(at_).starts_with("#!"))
    at_ = std::min(text_.find_first_of("\r\n"), text_.size());
}

bool Reader::HasTokenClasses() const { return tokens_ != nullptr && !tokens_->empty(); }

Reader Reader::Aside(size_t begin, size_t end, Outline* outline) const {
  Reader aside(m_, text_.substr(0, end));
  aside.at_ = aside.checked_ = begin;
  aside.allows_invisible_ = allows_invisible_;
  aside.is_aside_ = true;
  aside.outline_ = outline;
  return aside;
}

Outcome Reader::Refuse(size_t offset, std::string message) {
  if (!error_) error_ = {offset, std::move(message)};
  return kFail;
}

bool Reader::CheckEncoding(size_t begin, size_t end) {
  const std::string_view part = text_.substr(begin, end - begin);
  unsigned char all_bits = 0;
  for (const char c : part) all_bits |= c;
  if (all_bits < 0x80) return true;
  const char* invalid = utf8::find_invalid(part.begin(), part.end());
  if (invalid == part.end()) return true;
  error_ = {static_cast<size_t>(invalid - text_.begin()),
            "this is not UTF-8; save the file as UTF-8"};
  return false;
}

// Returns false at the end of the text.
bool Reader::SkipBlanks() {
  for (; at_ < text_.size(); ++at_) {
    if (text_[at_] == ';') {
      while (at_ + 1 < text_.size() && text_[at_ + 1] != '\n' && text_[at_ + 1] != '\r') ++at_;
    } else if (ClassOf(text_[at_]) != Class::kBlank) {
      return true;
    }
  }
  return false;
}

Term Reader::Variable(std::string_view name) {
  if (name == "$_") return m_.NewVariable();
  const auto [entry, added] = variables_.try_emplace(name);
  if (added) entry->second = m_.NewVariable();
  return entry->second;
}

// Takes \uXXXX, if that is next.
std::optional<char32_t> Reader::ReadCodeUnit() {
  constexpr size_t kLength = 6;
  const std::string_view escape = text_.substr(at_, kLength);
  uint32_t unit = 0;
  if (escape.size() != kLength || !escape.starts_with("\\u") ||
      std::from_chars(escape.begin() + 2, escape.end(), unit, 16).ptr != escape.end()) {
    return std::nullopt;
  }
  at_ += kLength;
  return unit;
}

// Takes \uXXXX, or two that are a surrogate pair. Returns false after an error.
bool Reader::ReadUnicodeEscape(std::string& content) {
  const size_t begin = at_;
  std::optional<char32_t> code = ReadCodeUnit();
  if (!code) {
    Refuse(begin, R"(`\u` needs four hexadecimal digits; write `\\` for a backslash)");
    return false;
  }
  if (IsHighSurrogate(*code) || IsLowSurrogate(*code)) {
    const char32_t low = ReadCodeUnit().value_or(0);
    if (!IsHighSurrogate(*code) || !IsLowSurrogate(low)) {
      Refuse(begin, R"(this is half of a character: `\uD800` to `\uDBFF` must have one of )"
                    R"(`\uDC00` to `\uDFFF` after it)");
      return false;
    }
    code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
  }
  utf8::unchecked::append(*code, std::back_inserter(content));
  return true;
}

template <bool kBuild>
Outcome Reader::ReadString() {
  const size_t begin = at_++;
  std::string content;
  while (at_ < text_.size() && text_[at_] != '"') {
    const bool escaped = text_[at_] == '\\' && at_ + 1 < text_.size();
    if (escaped && text_[at_ + 1] == 'u') {
      if (!ReadUnicodeEscape(content)) return kFail;
      continue;
    }
    at_ += escaped ? 1 : 0;
    // A line break in a string is the same however the file was saved.
    if (text_.substr(at_, 2) == "\r\n") ++at_;
    if constexpr (kBuild) content += escaped ? Unescape(text_[at_]) : text_[at_];
    ++at_;
  }
  if (at_ == text_.size()) return Refuse(begin, "this string is never closed");
  ++at_;
  if constexpr (!kBuild) return kNil;
  const Outcome custom =
      tokens_ != nullptr ? tokens_->Read(m_, text_.substr(begin, at_ - begin)) : kNone;
  if (custom == kUnwind) return Refuse(begin, m_.error.message);
  return custom != kNone ? custom : m_.String(content);
}

// Returns false after an error.
bool Reader::SkipToken() {
  for (;; ++at_) {
    at_ = std::find_if(text_.begin() + at_, text_.end(),
                       [](char c) { return ClassOf(c) != Class::kToken; }) -
          text_.begin();
    if (at_ == text_.size() || ClassOf(text_[at_]) != Class::kMayBeInvisible) return true;
    const std::optional<char32_t> code = InvisibleAtStart(text_.substr(at_));
    if (code && !allows_invisible_) {
      Refuse(at_, absl::StrFormat("this is the invisible character U+%04X, which does not separate "
                                  "atoms; put an ordinary space in its place, or delete it",
                                  uint32_t{*code}));
      return false;
    }
  }
}

// Returns kUndecided for a symbol.
template <bool kBuild>
Outcome Reader::ReadToken() {
  const size_t begin = at_;
  if (!SkipToken()) return kFail;
  const std::string_view token = text_.substr(begin, at_ - begin);
  if (token.empty()) return Refuse(at_, "this is a NUL byte, not text; save the file as UTF-8");
  if constexpr (kBuild) {
    if (token[0] == '$' && token.size() > 1) return Variable(token);
    const Outcome custom = tokens_ != nullptr ? tokens_->Read(m_, token) : kNone;
    if (custom == kUnwind) return Refuse(begin, m_.error.message);
    if (custom != kNone) return custom;
  }
  if (MayBeNumber(token) && (kBuild || MayBeOutOfRange(token))) {
    const Outcome number = is_aside_ ? kFail : ParseNumber(m_, token);
    if (number == kFail) return Refuse(begin, "this number is too large for a float");
    if (number != kNone) return number;
  }
  if (!kBuild && outline_ == nullptr) return kNil;
  if (token == "True" || token == "False") return Bool(token == "True");
  return kBuild || !MayBeNumber(token) ? kUndecided : kNil;
}

template <bool kBuild>
Outcome Reader::ReadAtom() {
  items_.resize(0);
  open_.erase(open_.begin(), open_.end());
  if (!variables_.empty()) variables_.clear();
  // Symbols are looked up together, when their list closes, so that the cache misses overlap.
  absl::InlinedVector<std::pair<size_t, std::string_view>, 8> symbols;
  while (true) {
    if (!SkipBlanks()) {
      return open_.empty() ? Refuse(at_, "an atom is missing here")
                           : Refuse(open_.front().offset, "this parenthesis is never closed");
    }
    if (text_[at_] == '(') {
      open_.push_back({items_.size(), at_++});
      if (!kBuild && outline_ != nullptr) outline_->Open();
      continue;
    }
    Outcome atom = kNil;
    if (text_[at_] == ')') {
      if (open_.empty()) return Refuse(at_, "this parenthesis closes nothing");
      ++at_;
      if constexpr (kBuild) {
        for (const auto& [item, name] : symbols)
          items_[item] = m_.runtime.symbols.InternTransient(name);
        symbols.erase(symbols.begin(), symbols.end());
        atom = m_.List(std::span<const Term>(items_).subspan(open_.back().first_item));
        items_.resize(open_.back().first_item);
        if (spans_ != nullptr) spans_->push_back({*atom, open_.back().offset, at_});
      } else if (outline_ != nullptr) {
        outline_->Close(text_.substr(open_.back().offset, at_ - open_.back().offset));
      }
      open_.pop_back();
    } else {
      const size_t begin = at_;
      atom = text_[at_] == '"' ? ReadString<kBuild>() : ReadToken<kBuild>();
      if (!kBuild && outline_ != nullptr && atom != kFail) {
        outline_->AddLeaf(text_.substr(begin, at_ - begin), /*is_symbol=*/atom == kUndecided);
        atom = kNil;
      } else if (atom == kUndecided) {
        const std::string_view name = text_.substr(begin, at_ - begin);
        if (open_.empty()) return m_.runtime.symbols.InternTransient(name);
        symbols.emplace_back(items_.size(), name);
        m_.runtime.symbols.Prefetch(name);
        atom = kNone;
      } else if (kBuild && atom != kFail && IsFloat(*atom) && m_.locked) {
        m_.runtime.store.PrefetchFloat(*atom);
      }
    }
    if (atom == kFail || open_.empty()) return atom;
    if constexpr (kBuild) items_.push_back(*atom);
  }
}

template <bool kBuild>
std::optional<Reader::Form> Reader::ReadForm() {
  if (error_ || !SkipBlanks()) return std::nullopt;
  const size_t offset = at_;
  const bool runs = text_[at_] == '!';
  at_ += runs ? 1 : 0;
  if (runs && !SkipBlanks()) Refuse(offset, "this `!` has nothing to run");
  if (outline_ != nullptr) outline_->BeginForm(runs);
  const Outcome term = ReadAtom<kBuild>();
  if (term == kFail) return std::nullopt;
  if (outline_ != nullptr) outline_->EndForm(offset, at_);
  return Form{*term, runs, offset};
}

std::optional<Reader::Form> Reader::NextForm() { return ReadForm<true>(); }

bool Reader::SkipForm() {
  const bool found = ReadForm<false>().has_value();
  skipped_forms_ += found ? 1 : 0;
  if (!found && !error_ && heading_) {
    auto fault = SavedTextFault(text_.substr(*heading_), skipped_forms_);
    if (fault) Refuse(*heading_, std::move(*fault));
  }
  // Bytes that are not text explain whatever else went wrong.
  const size_t end = error_ ? text_.size() : at_;
  return CheckEncoding(std::exchange(checked_, end), end) && found;
}

bool Reader::SkipChecked(size_t end, size_t forms) {
  skipped_forms_ += forms;
  // A comment may lie between its own last form and those.
  return CheckEncoding(std::exchange(checked_, end), std::exchange(at_, end));
}

std::optional<Term> Reader::OnlyAtom() {
  if (!CheckEncoding(0, text_.size())) return std::nullopt;
  const Outcome atom = ReadAtom<true>();
  if (atom != kFail && SkipBlanks()) Refuse(at_, "only one atom is expected, and more follows");
  return error_ || atom == kFail ? std::nullopt : std::optional(*atom);
}

}  // namespace mj
