#include "runtime/terms/print.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/terms/handle.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/variable_numbers.h"

namespace mj {
namespace {

struct Punctuation {
  std::string_view variable, open, separator, close;
  std::string_view cons_open, cons_separator, partial_open;
  bool prolog;
};
constexpr Punctuation kMetta{"$_", "(", " ", ")", "(cons ", " ", "(partial ", false};
constexpr Punctuation kProlog{"_", "[", ",", "]", "[", "|", "partial(", true};

bool IsBareInProlog(std::string_view name) {
  if (name.empty()) return false;
  const auto is_letter = [](char c) { return absl::ascii_islower(c) || (c & 0x80) != 0; };
  const auto is_word = [&](char c) { return is_letter(c) || absl::ascii_isalnum(c) || c == '_'; };
  return (is_letter(name[0]) && std::ranges::all_of(name, is_word)) ||
         (name.find_first_not_of("+-*/\\^<>=~:.?@#&$") == std::string_view::npos && name != ".") ||
         name == "!" || name == ";" || name == "{}";
}

class Printer {
 public:
  Printer(const Symbols& symbols, const Punctuation& marks) : symbols_(symbols), marks_(marks) {}

  std::string Run(Term term, size_t most_bytes) {
    Visit(Deref(term));
    while (!open_.empty() && out_.size() <= most_bytes) Step();
    if (out_.size() > most_bytes) {
      while ((out_[most_bytes] & 0xC0) == 0x80) --most_bytes;
      out_.replace(most_bytes, std::string::npos, "...");
    }
    return std::move(out_);
  }

 private:
  // A compound whose opening has been written. `rest` is what remains, or kNone for nothing.
  struct Open {
    Term whole;
    Term rest;
    bool proper;
    bool started;
  };

  void Step() {
    Open& top = open_.back();
    const Term rest = top.rest;
    if (rest == kNone || (top.proper && rest == kNil)) {
      out_ += IsPartial(top.whole) ? ")" : marks_.close;
      if (IsOpen(top.whole)) inside_.erase(top.whole);
      open_.pop_back();
    } else if (std::exchange(top.started, true) && !top.proper) {
      out_ += IsPartial(top.whole) ? marks_.separator : marks_.cons_separator;
      top.rest = kNone;
      Visit(rest, /*known_improper=*/IsCons(top.whole));
    } else {
      if (rest != top.whole) out_ += marks_.separator;
      top.rest = Deref(Tail(rest));
      Visit(Deref(Head(rest)));
    }
  }

  void Visit(Term t, bool known_improper = false) {
    if (!IsCompound(t)) return Leaf(t);
    if (IsOpen(t) && !inside_.insert(t).second) {
      out_ += "...";
    } else if (IsPartial(t)) {
      out_ += marks_.partial_open;
      Leaf(PartialName(t));
      open_.push_back({t, Deref(PartialArguments(t)), false, true});
    } else {
      const bool proper = !known_improper && IsList(t);
      out_ += proper ? marks_.open : marks_.cons_open;
      open_.push_back({t, t, proper, false});
    }
  }

  void Leaf(Term t) {
    if (IsSymbol(t)) {
      const std::string_view name = symbols_.Name(t);
      if (marks_.prolog && !IsBareInProlog(name)) return Quote(name, '\'');
      out_ += name;
    } else if (t == kNil) {
      out_.append(marks_.open).append(marks_.close);
    } else if (IsVariable(t) || IsSlot(t)) {
      out_ += marks_.variable;
      absl::StrAppend(&out_, variables_.NumberOf(t));
    } else if (IsString(t)) {
      Quote(StringValue(t), '"');
    } else if (IsHandle(t)) {
      out_ += Handle::Of(t).Print();
    } else {
      out_ += PrintNumber(t);
    }
  }

  void Quote(std::string_view text, char quote) {
    out_ += quote;
    for (size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      // Written raw, CR LF would read back as one line break.
      if (!marks_.prolog && c == '\r' && text.substr(i + 1).starts_with('\n')) {
        out_ += "\\r";
        continue;
      }
      if (marks_.prolog && (c == '\n' || c == '\t')) {
        out_ += c == '\n' ? "\\n" : "\\t";
        continue;
      }
      if (c == quote || c == '\\') out_ += '\\';
      out_ += c;
    }
    out_ += quote;
  }

  const Symbols& symbols_;
  const Punctuation& marks_;
  std::string out_;
  absl::InlinedVector<Open, 8> open_;
  absl::flat_hash_set<Term> inside_;
  VariableNumbers variables_;
};

}  // namespace

std::string Print(const Symbols& symbols, Term term, size_t most_bytes, Notation notation) {
  return Printer(symbols, notation == Notation::kProlog ? kProlog : kMetta).Run(term, most_bytes);
}

std::string Quoted(const Symbols& symbols, Term term) {
  return "`" + Print(symbols, term, 100) + "`";
}

std::string PrintFloat(double number) {
  if (std::isnan(number)) return "1.5NaN";
  if (std::isinf(number)) return number < 0 ? "-1.0Inf" : "1.0Inf";
  std::array<char, 64> buffer{};
  const auto format = [&](std::chars_format how) {
    return std::string(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, how).ptr);
  };
  std::string text = format(std::chars_format::scientific);
  const size_t e = text.find('e');
  const int exponent = std::stoi(text.substr(e + 1));
  const bool fixed = exponent >= -4 && exponent < 15;
  text = fixed ? format(std::chars_format::fixed) : text.substr(0, e);
  if (text.find('.') == std::string::npos) text += ".0";
  return fixed ? text : absl::StrCat(text, exponent < 0 ? "e" : "e+", exponent);
}

}  // namespace mj
