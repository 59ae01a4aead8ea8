#include "seams/extension/ending.h"

#include "frontend/reader/diagnostics.h"
#include "runtime/execution/nested_query.h"

namespace mj {

std::optional<int> ExitStatusIn(Machine& m, Term error) {
  const Terms parts = PartsOf(error);
  const Terms formal = parts.size() == 3 ? PartsOf(parts[1]) : Terms();
  if (formal.size() != 3 || WordOf(m, formal[0]) != "metta_control_signal" ||
      WordOf(m, formal[1]) != "exit" || !IsInt(formal[2])) {
    return std::nullopt;
  }
  // As with exit(), only the low byte reaches the parent.
  return static_cast<uint8_t>(IntValue(formal[2]));
}

void Ending::ReportError(Machine& m) { reports_ += Describe(m, sources_, m.error); }

}  // namespace mj
