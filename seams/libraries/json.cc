// lib_json. An object is a space of (KEY VALUE) atoms, and an array is an expression.
#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/reach.h"
#include "runtime/terms/numbers.h"
#include "seams/libraries/natives.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

using Json = nlohmann::json;

Term SpaceOfPairs(Machine& m, std::span<const Term> pairs, std::string_view operation) {
  Space* space = FreshSpace(m, operation);
  if (space == nullptr) return kLeave;
  for (const Term pair : pairs) space->Add(pair);
  return space->name();
}

// Builds atoms as the parser reads, or only checks the text, so that a faulty one makes no spaces.
class Decoder final : public Json::json_sax_t {
 public:
  Decoder(Machine& m, bool builds) : m_(m), builds_(builds) {}

  Term result() const { return values_.back(); }

  bool null() override { return Push(Word(m_, "Null")); }
  bool boolean(bool value) override { return Push(Bool(value)); }
  bool number_integer(int64_t value) override { return Exact(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return Exact(std::to_string(value)); }
  bool number_float(double value, const std::string& text) override {
    return text.find_first_of(".eE") == std::string::npos ? Exact(text) : Push(m_.Float(value));
  }
  bool string(std::string& text) override { return !builds_ || Push(m_.String(text)); }
  bool key(std::string& name) override { return !builds_ || Push(InternWithinLimit(m_, name)); }
  bool binary(binary_t&) override { return false; }
  bool start_array(size_t) override { return Open(); }
  bool start_object(size_t) override { return Open(); }
  bool end_array() override { return !builds_ || Close(m_.List(Members())); }
  bool end_object() override {
    if (!builds_) return true;
    std::vector<Term> pairs;
    const std::span<const Term> members = Members();
    for (size_t i = 0; i < members.size(); i += 2) pairs.push_back(m_.List(members.subspan(i, 2)));
    return Close(SpaceOfPairs(m_, pairs, "json-decode"));
  }
  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    // The library's text starts with its own error number, and may end with part of a character.
    std::string message = error.what();
    message = message.substr(message.find(' ') + 1);
    message = message.substr(0, message.find("; last read"));
    m_.Raise(Formal(m_, "syntax_error", {m_.String(message)}), "cannot read its text: " + message);
    return false;
  }

 private:
  bool Push(Term value) {
    if (builds_) values_.push_back(value);
    return value != kLeave;
  }
  bool Exact(const std::string& digits) { return !builds_ || Push(ParseNumber(m_, digits)); }
  bool Open() {
    if (builds_) starts_.push_back(values_.size());
    return true;
  }
  std::span<const Term> Members() const { return std::span(values_).subspan(starts_.back()); }
  bool Close(Term value) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return Push(value);
  }

  Machine& m_;
  const bool builds_;
  std::vector<Term> values_;
  std::vector<size_t> starts_;  // Of the members of each open array or object.
};

Term Decode(Machine& m, std::string_view text) {
  Decoder checker(m, /*builds=*/false);
  Decoder decoder(m, /*builds=*/true);
  return Json::sax_parse(text, &checker) && Json::sax_parse(text, &decoder) ? decoder.result()
                                                                            : kLeave;
}

// The library's own writer would round big integers and merge repeated keys. Each method returns
// false after raising.
class Encoder {
 public:
  explicit Encoder(Machine& m) : m_(m) {}

  const std::string& text() const { return text_; }

  bool Write(Term value, int depth) {
    constexpr int kMostDepth = 1000;
    if (depth > kMostDepth) {
      m_.Raise(Formal(m_, "resource_error", {Word(m_, "nesting")}),
               absl::StrCat("cannot write what contains itself or nests more than ", kMostDepth,
                            " deep"));
      return false;
    }
    if (!CheckTextSize(m_, static_cast<double>(text_.size()))) return false;
    if (Space* space = m_.runtime.program.SpaceToRead(value)) return WriteObject(*space, depth);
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
    return RaiseTypeError(m_, expected, culprit) != kLeave;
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
    const Term pairs = m_.runtime.Get<Spaces>().Stored(m_, space, m_.NewVariable());
    return pairs != kLeave && WriteEach('{', pairs, '}', [&](Term pair) {
             const Terms parts = PartsOf(pair);
             if (parts.size() != 2) return Refuses("pair", pair);
             if (!WriteString(parts[0])) return false;
             text_ += ':';
             return Write(parts[1], depth + 1);
           });
  }

  Machine& m_;
  std::string text_;
};

Term Encode(Machine& m, Term value) {
  Encoder encoder(m);
  return encoder.Write(value, 0) ? m.String(encoder.text()) : kLeave;
}

Term Dictionary(Machine& m, const std::vector<Term>& pairs) {
  for (const Term pair : pairs) {
    if (IsCyclic(m, pair)) return RaiseCyclic(m);
    if (PartsOf(pair).size() != 2) return RaiseTypeError(m, "pair", pair);
  }
  return SpaceOfPairs(m, pairs, "dict-space");
}

// A key may be asked for as a string, which is the only way to write some of them.
Term KeyAsSymbol(Machine& m, Term key) {
  return IsString(key) ? InternWithinLimit(m, StringValue(key)) : key;
}

}  // namespace

void AddJsonNatives(Runtime& runtime) {
  AddNative<Decode>(runtime, "__json-decode", Effect::kWrites);
  AddNative<Encode>(runtime, "__json-encode", Effect::kIo);
  AddNative<Dictionary>(runtime, "__dict-space", Effect::kWrites);
  AddNative<KeyAsSymbol>(runtime, "__json-key");
}

}  // namespace mj
