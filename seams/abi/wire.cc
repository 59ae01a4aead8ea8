// The lasting form of an atom. Databases hold it, so it must never change.
//
// It reads like MeTTa, but does not depend on the reader or its token classes. Variables are $0,
// $1 in order of appearance; a symbol that could be taken for anything else stands between bars;
// a float that is not finite is # and its bits; and ` . ` comes before an unknown tail.
#include <charconv>
#include <cmath>

#include "runtime/builtins/bounded_text.h"
#include "runtime/machine/arithmetic.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool StartsNumber(std::string_view t) {
  return IsDigit(t[0]) || (t[0] == '-' && t.size() > 1 && IsDigit(t[1]));
}
bool IsDelimiter(char c) {
  return static_cast<unsigned char>(c) <= ' ' || c == '(' || c == ')' || c == '"' || c == '|';
}
bool IsBare(std::string_view name) {
  return !name.empty() && !StartsNumber(name) && name[0] != '$' && name[0] != '#' && name != "." &&
         std::ranges::none_of(name, IsDelimiter);
}

void Quote(std::string_view text, char quote, std::string& out) {
  out += quote;
  for (const char c : text) {
    if (c == quote || c == '\\' || c == '\0') out += '\\';
    out += c == '\0' ? '0' : c;
  }
  out += quote;
}

// False for what exists only in this process.
bool EncodeLeaf(Machine& m, Term t, VariableNumbers& variables, std::string& out) {
  if (t == kNil) {
    out += "()";
  } else if (IsVariable(t)) {
    absl::StrAppend(&out, "$", variables.NumberOf(t));
  } else if (IsFloat(t) && !std::isfinite(FloatValue(t))) {
    absl::StrAppend(&out, "#", std::bit_cast<uint64_t>(FloatValue(t)));
  } else if (IsNumber(t)) {
    out += PrintNumber(t);
  } else if (IsString(t)) {
    Quote(StringValue(t), '"', out);
  } else if (!IsSymbol(t) || m.runtime.symbols.IsPrivate(t)) {
    return false;
  } else if (IsBare(WordOf(m, t))) {
    out += WordOf(m, t);
  } else {
    Quote(WordOf(m, t), '|', out);
  }
  return true;
}

// Takes one leaf off the front of the text. A status if there is none.
Outcome DecodeLeaf(Machine& m, std::string_view& text,
                   absl::flat_hash_map<uint64_t, Term>& variables) {
  if (const char quote = text[0]; quote == '"' || quote == '|') {
    std::string content;
    size_t at = 1;
    for (; at < text.size() && text[at] != quote; ++at) {
      const bool escaped = text[at] == '\\' && at + 1 < text.size();
      if (escaped) ++at;
      content += escaped && text[at] == '0' ? '\0' : text[at];
    }
    if (at == text.size()) return kFail;
    text.remove_prefix(at + 1);
    return quote == '"' ? m.String(content) : TransientWord(m, content);
  }
  const std::string_view token(text.begin(), std::ranges::find_if(text, IsDelimiter));
  text.remove_prefix(token.size());
  if (token.empty()) return kFail;
  if (StartsNumber(token)) return ParseNumber(m, token);
  if (token[0] != '$' && token[0] != '#') return TransientWord(m, token);
  uint64_t number = 0;
  const auto [end, fault] = std::from_chars(token.begin() + 1, token.end(), number);
  if (fault != std::errc() || end != token.end()) return kFail;
  if (token[0] == '#') return m.Float(std::bit_cast<double>(number));
  const auto [entry, added] = variables.try_emplace(number, kNone);
  return added ? entry->second = m.NewVariable() : entry->second;
}

}  // namespace

bool Encode(Machine& m, Term term, std::string& out) {
  if (IsCyclic(m, term)) {
    RaiseCyclic(m);
    return false;
  }
  if (!CheckSpellable(m, term)) return false;
  VariableNumbers variables;
  Terms rests;
  for (Term t = Deref(term);;) {
    for (; IsCons(t); t = Deref(Head(t))) {
      out += '(';
      rests.push_back(Deref(Tail(t)));
    }
    if (!EncodeLeaf(m, t, variables, out)) {
      m.Raise(Formal(m, "representation_error", {t}),
              "cannot store " + Quoted(m, t) + ", which exists only in this process");
      return false;
    }
    for (; !rests.empty() && rests.back() == kNil; rests.pop_back()) out += ')';
    if (rests.empty()) return true;
    const Term rest = rests.back();
    out += IsCons(rest) ? " " : " . ";
    t = IsCons(rest) ? Deref(Head(rest)) : rest;
    rests.back() = IsCons(rest) ? Deref(Tail(rest)) : kNil;
  }
}

Outcome Decode(Machine& m, std::string_view text) {
  const std::string_view whole = text;
  absl::flat_hash_map<uint64_t, Term> variables;
  Terms items;
  absl::InlinedVector<size_t, 8> starts;
  while (!text.empty()) {
    if (text[0] == ' ' || text[0] == '(') {
      if (text[0] == '(') starts.push_back(items.size());
      text.remove_prefix(1);
      continue;
    }
    Term item = kNone;  // Stands for the dot.
    if (text[0] == ')') {
      if (starts.empty()) break;
      std::span<const Term> parts = std::span(items).subspan(starts.back());
      const bool dotted = parts.size() > 2 && parts[parts.size() - 2] == kNone;
      const Term tail = dotted ? parts.back() : kNil;
      if (dotted) parts = parts.first(parts.size() - 2);
      if (tail == kNone || std::ranges::count(parts, kNone) != 0) break;
      item = m.List(parts, tail);
      items.resize(starts.back());
      starts.pop_back();
      text.remove_prefix(1);
    } else if (text.starts_with(". ")) {
      text.remove_prefix(1);
    } else {
      const Outcome leaf = DecodeLeaf(m, text, variables);
      if (IsStatus(leaf)) break;
      item = *leaf;
    }
    items.push_back(item);
    if (starts.empty() && text.empty() && items.size() == 1) return item;
  }
  const Term shown = m.String(whole);
  return m.Raise(Formal(m, "syntax_error", {shown}), "has a damaged atom: " + Quoted(m, shown));
}

}  // namespace mj::abi
