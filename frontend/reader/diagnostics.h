// Errors as a person reads them.
#pragma once

#include <string>

#include "frontend/reader/sources.h"

namespace mj {

struct Extent {
  size_t begin;
  size_t length;
};
// Reads the top-level form again to find where one of its parts was written.
Extent ExtentOf(Machine& m, Source& source, Origin origin);

// FILE:LINE:COL: error: MESSAGE, the source line with a caret, and the calls that led there.
std::string Describe(Machine& m, Sources& sources, const Error& error);
// One such report, with `severity` in place of "error".
std::string Describe(Machine& m, Sources& sources, Origin origin, std::string_view severity,
                     std::string_view message);

}  // namespace mj
