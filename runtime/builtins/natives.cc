#include "runtime/builtins/natives.h"

#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/machine/arithmetic.h"

namespace mj {

bool ReadArgument(Machine&, Term given, int, Term& out) {
  out = given;
  return true;
}

bool ReadArgument(Machine& m, Term given, int position, std::string_view& out) {
  if (IsNumber(given)) given = m.String(PrintNumber(given));
  if (!IsString(given) && !IsSymbol(given)) {
    RaiseBadArgument(m, position, "String", given);
    return false;
  }
  out = IsString(given) ? StringValue(given) : m.runtime.symbols.Name(given);
  return true;
}

bool ReadArgument(Machine& m, Term given, int position, SystemText& out) {
  std::string_view text;
  if (!ReadArgument(m, given, position, text)) return false;
  out.text = text;
  if (text.find('\0') == std::string_view::npos) return true;
  RaiseDomainError(m, "path", given, absl::StrCat("has a NUL character in argument ", position));
  return false;
}

bool ReadArgument(Machine& m, Term given, int position, int64_t& out) {
  if (!IsInteger(given)) {
    RaiseBadArgument(m, position, "Integer", given);
    return false;
  }
  // As a position or a count, a big integer is past every end and every limit.
  given = Plain(given);
  out = IsInt(given) ? IntValue(given) : ToDouble(given) < 0 ? kMinInt : kMaxInt;
  return true;
}

bool ReadArgument(Machine& m, Term given, int position, double& out) {
  const Outcome number = NumberArgument(m, given, position);
  if (number != kUnwind) out = ToDouble(*number);
  return number != kUnwind;
}

Outcome RaiseDomainError(Machine& m, std::string_view expected, Term culprit, std::string message) {
  return m.Raise(Formal(m, "domain_error", {Word(m, expected), culprit}), std::move(message));
}

bool CheckTextSize(Machine& m, double bytes) {
  if (bytes <= static_cast<double>(MostTextBytes(m))) return true;
  RaiseOverLimit(m, "its text");
  return false;
}

bool CheckListSize(Machine& m, size_t elements) {
  constexpr size_t kElementBytes = 32;  // A cell and a short string.
  if (elements <= MostTextBytes(m) / kElementBytes) return true;
  RaiseOverLimit(m, "the list of this text's parts");
  return false;
}

Space* FreshSpace(Machine& m, std::string_view operation) {
  Program& program = m.runtime.program;
  return Permits(m, Capability::kProcess, operation) ? &program.NewSpace() : nullptr;
}

}  // namespace mj
