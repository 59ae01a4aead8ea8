// A list of atoms as bytes: MeTTa text, or a binary form that can hold any symbol.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/machine/machine.h"

namespace mj {

// What is wrong, as the end of a sentence about the file.
using FormatFault = std::optional<std::string>;

FormatFault WriteText(Machine& m, Term atoms, std::string& bytes);
FormatFault WriteBinary(Machine& m, Term atoms, std::string& bytes);
// Reads either, and gives no atoms unless it can give them all.
FormatFault ReadAtoms(Machine& m, std::string_view bytes, Term& atoms);

}  // namespace mj
