// Writing the body that Hooks::intercept puts in the place of a function.
#pragma once

#include <string_view>

#include "runtime/program/function.h"

namespace mj {

// A body for Hooks::intercept, in which ARGUMENTS is the list of them and SUBJECT is that constant.
Term InterceptingBody(Machine& m, const Function& function, Term subject, std::string_view text);

}  // namespace mj
