// What is known of an error beyond its term: the message, the place and the calls that led there.
#pragma once

#include <string>
#include <vector>

#include "runtime/machine/entry.h"

namespace mj {

// An error on its way to a catch, or to the host. Its formal term travels in Registers::value.
struct Error {
  enum class Kind : uint8_t {
    kInOperation,  // Its context names the operation that raised it.
    kBare,         // Its context is `none`.
    kFatal,        // No catch takes it.
  };

  void Trace(Marker& marker) const {
    origin.Trace(marker);
    for (const Origin& caller : callers) caller.Trace(marker);
  }

  Kind kind = Kind::kInOperation;
  // A fatal error of the code's own making, such as a failed assertion. Restricted code cannot end
  // the run with one: it becomes an ordinary error as it leaves the restricted space.
  bool is_self_inflicted = false;
  std::string message;
  Origin origin;
  std::vector<Origin> callers;  // Innermost first.
  bool complete = false;        // Registers::value is now the whole (Error FORMAL CONTEXT).
};

}  // namespace mj
