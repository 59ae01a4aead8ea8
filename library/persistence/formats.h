// A list of atoms as bytes: MeTTa text, or a binary form that can hold any symbol.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/machine/machine.h"

namespace mj {

// What is wrong, as the end of a sentence about the file.
using FormatFault = std::optional<std::string>;

Outcome RaiseFileFault(Machine& m, const std::string& path, const std::string& fault);

constexpr std::string_view kSnapshotSignature = "\x89MeTTa space\n";

// A number, a string, a symbol or (), as the binary form has it. False for any other term.
bool PutLeaf(Machine& m, Term leaf, std::string& bytes);
// kFail unless the bytes are one such.
Outcome ReadLeaf(Machine& m, std::string_view bytes);

FormatFault WriteText(Machine& m, Term atoms, std::string& bytes);
FormatFault WriteBinary(Machine& m, Term atoms, std::string& bytes);
// Reads either, and gives no atoms unless it can give them all.
FormatFault ReadAtoms(Machine& m, std::string_view bytes, Term& atoms);

}  // namespace mj
