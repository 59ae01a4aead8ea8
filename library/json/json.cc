// lib_json. An object is a space of (KEY VALUE) atoms, and an array is an expression.
#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_set.h>

#include <clocale>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "library/json/install.h"
#include "runtime/base/locale.h"
#include "runtime/base/native_stack.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/natives.h"
#include "runtime/builtins/reach.h"
#include "runtime/machine/arithmetic.h"

namespace mj {
namespace {

// Numbers are made from their text, but the library refuses one that overflows its own float type.
using Json =
    nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t, long double>;

Outcome SpaceOfPairs(Machine& m, std::span<const Term> pairs, std::string_view operation) {
  Space* space = FreshSpace(m, operation);
  if (space == nullptr) return kUnwind;
  for (const Term pair : pairs) space->Add(pair);
  return space->name();
}

Outcome RaiseSyntaxError(Machine& m, const std::string& message) {
  return m.Raise(Formal(m, "syntax_error", {m.String(message)}),
                 "cannot read its text: " + message);
}

// In the words of the library's own errors. `read` is the text up to and with the culprit.
Outcome RaiseSyntaxError(Machine& m, std::string_view read, const std::string& cause) {
  return RaiseSyntaxError(
      m, absl::StrCat("parse error at line ", 1 + std::ranges::count(read, '\n'), ", column ",
                      read.size() - (read.rfind('\n') + 1), ": ", cause));
}

// The first pass, so that a faulty text makes no spaces.
class Checker {
 public:
  Checker(Machine& m, std::string_view text) : m_(m), text_(text), input_(std::string(text)) {}

  // Returns false after raising.
  bool Run() {
    // The library would take it for the end.
    const size_t nul = text_.find('\0');
    if (nul == std::string_view::npos) return Json::sax_parse(input_, this);
    RaiseSyntaxError(m_, text_.substr(0, nul + 1), "a NUL character must be written \\u0000");
    return false;
  }

  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(int64_t) { return true; }
  static bool number_unsigned(uint64_t) { return true; }
  bool number_float(long double, const std::string& text) {
    return ParseNumber(m_, text) != kFail || Refuse("this number is too large for a float");
  }
  static bool string(std::string&) { return true; }
  static bool binary(Json::binary_t&) { return false; }
  static bool start_array(size_t) { return true; }
  static bool end_array() { return true; }
  bool start_object(size_t) {
    keys_.emplace_back();
    return true;
  }
  bool key(std::string& name) {
    return keys_.back().insert(name).second ||
           Refuse("this object has the key " + Quoted(m_, m_.String(name)) + " twice");
  }
  bool end_object() {
    keys_.pop_back();
    return true;
  }
  bool parse_error(size_t, const std::string&, const Json::exception& error) {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow) return Refuse("this number is too large");
    // The library's text starts with its own error number, and may end with part of a character.
    std::string message = error.what();
    message = message.substr(message.find(' ') + 1);
    RaiseSyntaxError(m_, message.substr(0, message.find("; last read")));
    return false;
  }

 private:
  bool Refuse(const std::string& cause) {
    const std::streamoff read = input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    RaiseSyntaxError(m_, text_.substr(0, read), cause);
    return false;
  }

  Machine& m_;
  std::string_view text_;
  std::istringstream input_;  // A stream can say how far the parser has come.
  std::vector<absl::flat_hash_set<std::string>> keys_;  // Of each open object.
};

// Builds atoms as the parser reads a text that has been checked.
class Decoder {
 public:
  explicit Decoder(Machine& m) : m_(m) {}

  Outcome Run(std::string_view text) {
    return Json::sax_parse(text, this) ? values_.back() : kUnwind;
  }

  bool null() { return Push(Word(m_, "Null")); }
  bool boolean(bool value) { return Push(Bool(value)); }
  bool number_integer(int64_t value) { return Push(ParseNumber(m_, absl::StrCat(value))); }
  bool number_unsigned(uint64_t value) { return Push(ParseNumber(m_, absl::StrCat(value))); }
  bool number_float(long double, const std::string& text) { return Push(ParseNumber(m_, text)); }
  bool string(std::string& text) { return Push(m_.String(text)); }
  bool key(std::string& name) { return Push(InternWithinLimit(m_, name)); }
  static bool binary(Json::binary_t&) { return false; }
  bool start_array(size_t) { return Open(); }
  bool start_object(size_t) { return Open(); }
  bool end_array() { return Close(m_.List(Members())); }
  bool end_object() {
    std::vector<Term> pairs;
    const std::span<const Term> members = Members();
    for (size_t i = 0; i < members.size(); i += 2) pairs.push_back(m_.List(members.subspan(i, 2)));
    return Close(SpaceOfPairs(m_, pairs, "json-decode"));
  }
  static bool parse_error(size_t, const std::string&, const Json::exception&) { return false; }

 private:
  bool Push(Outcome value) {
    if (value == kUnwind) return false;
    values_.push_back(*value);
    if (!CheckListSize(m_, ++made_)) return false;
    // No collection checks the limit while the spaces of its objects are made.
    if (m_.runtime.SharedBytes() <= shared_at_start_ + MostTextBytes(m_)) return true;
    RaiseOverLimit(m_, "the objects of this text");
    return false;
  }
  bool Open() {
    starts_.push_back(values_.size());
    return true;
  }
  std::span<const Term> Members() const { return std::span(values_).subspan(starts_.back()); }
  bool Close(Outcome value) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return Push(value);
  }

  Machine& m_;
  const size_t shared_at_start_ = m_.runtime.SharedBytes();
  size_t made_ = 0;
  std::vector<Term> values_;
  std::vector<size_t> starts_;  // Of the members of each open array or object.
};

Outcome Decode(Machine& m, std::string_view text) {
  const absl::Cleanup restore = [before = uselocale(PlainLocale())] { uselocale(before); };
  return Checker(m, text).Run() ? Decoder(m).Run(text) : kUnwind;
}

// Returns false after raising, unless each is (KEY VALUE) and no two keys have the same text.
bool CheckPairs(Machine& m, std::span<const Term> pairs) {
  absl::flat_hash_set<std::string> keys;
  for (const Term pair : pairs) {
    const Terms parts = PartsOf(pair);
    if (parts.size() != 2) {
      RaiseTypeError(m, "pair", pair);
      return false;
    }
    const std::optional<std::string> key = TextOf(m.runtime.symbols, parts[0]);
    if (key && !keys.insert(*key).second) {
      RaiseDomainError(m, "unique_keys", parts[0],
                       "finds the key " + Quoted(m, parts[0]) + " twice");
      return false;
    }
  }
  return true;
}

// The library's own writer would round big integers. Each method returns false after raising.
class Encoder {
 public:
  Encoder(Machine& m, SpaceReader& reader) : m_(m), reader_(reader) {}

  const std::string& text() const { return text_; }

  bool Write(Term value, int depth) {
    if (StackRoom() == 0) {
      RaiseStackExhausted(m_);
      return false;
    }
    constexpr int kMostDepth = 1000;
    if (depth > kMostDepth) {
      m_.Raise(Formal(m_, "resource_error", {Word(m_, "nesting")}),
               absl::StrCat("cannot write what contains itself or nests more than ", kMostDepth,
                            " deep"));
      return false;
    }
    if (!CheckTextSize(m_, static_cast<double>(text_.size()))) return false;
    // A program may use () as the name of a space.
    Space* space = value != kNil ? m_.runtime.program.SpaceToRead(value) : nullptr;
    if (space != nullptr) return WriteObject(*space, depth);
    if (!CheckNotFreed(m_, value)) return false;
    if (IsList(value)) {
      return WriteEach('[', value, ']', [&](Term element) { return Write(element, depth + 1); });
    }
    if (IsBool(value) || IsInteger(value) || (IsFloat(value) && std::isfinite(FloatValue(value)))) {
      text_ += Print(m_.runtime.symbols, value);
    } else if (WordOf(m_, value) == "Null") {
      text_ += "null";
    } else if (IsString(value) || IsSymbol(value)) {
      return WriteString(value);
    } else {
      return Refuses("JSON value", value);
    }
    return true;
  }

 private:
  bool Refuses(std::string_view expected, Term culprit) {
    return RaiseTypeError(m_, expected, culprit) != kUnwind;
  }

  bool WriteString(Term value) {
    const std::optional<std::string> text = TextOf(m_.runtime.symbols, value);
    if (!text) return Refuses("key", value);
    text_ += Json(*text).dump(-1, ' ', false, Json::error_handler_t::replace);
    return true;
  }

  template <class WriteOne>
  bool WriteEach(char open, Term list, char close, WriteOne write) {
    text_ += open;
    for (Term rest = list; rest != kNil; rest = Deref(Tail(rest))) {
      if (rest != list) text_ += ',';
      if (!write(Deref(Head(rest)))) return false;
    }
    text_ += close;
    return true;
  }

  bool WriteObject(Space& space, int depth) {
    if (!PermitsReading(m_, &space, "json-encode")) return false;
    const Outcome pairs = reader_.Stored(m_, space, m_.NewVariable());
    if (pairs == kUnwind || !CheckPairs(m_, PartsOf(*pairs))) return false;
    return WriteEach('{', *pairs, '}', [&](Term pair) {
      const Terms parts = PartsOf(pair);
      if (!WriteString(parts[0])) return false;
      text_ += ':';
      return Write(parts[1], depth + 1);
    });
  }

  Machine& m_;
  SpaceReader& reader_;
  std::string text_;
};

Outcome Encode(SpaceReader& reader, Machine& m, Term value) {
  if (!CheckSpellable(m, value)) return kUnwind;
  Encoder encoder(m, reader);
  return encoder.Write(value, 0) ? m.String(encoder.text()) : kUnwind;
}

Outcome Dictionary(Machine& m, const std::vector<Term>& pairs) {
  for (const Term pair : pairs) {
    if (IsCyclic(m, pair)) return RaiseCyclic(m);
  }
  return CheckPairs(m, pairs) ? SpaceOfPairs(m, pairs, "dict-space") : kUnwind;
}

// A key may be asked for as a string, which is the only way to write some of them.
Outcome KeyAsSymbol(Machine& m, Term key) {
  return IsString(key) ? InternWithinLimit(m, StringValue(key)) : key;
}

}  // namespace

void InstallJson(Seams& seams) {
  Program& program = seams.program;

  AddNative<Decode>(program, {.spelling = "__json-decode", .effect = Effect::kWrites});
  AddNative<Encode>(program, seams.router.reader,
                    {.spelling = "__json-encode", .effect = Effect::kIo});
  AddNative<Dictionary>(program, {.spelling = "__dict-space", .effect = Effect::kWrites});
  AddNative<KeyAsSymbol>(program, {.spelling = "__json-key"});
}

}  // namespace mj
