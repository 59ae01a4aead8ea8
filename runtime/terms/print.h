// Terms as text.
#pragma once

#include <string>

#include "runtime/terms/symbols.h"

namespace mj {

enum class Notation : uint8_t { kMetta, kProlog };  // Prolog's is what `repra` answers.

// Variables are named $_0, $_1 in order of appearance, and a cyclic term prints
// `...` where it meets itself. With `most_bytes`, longer text is cut short with `...`.
std::string Print(const Symbols& symbols, Term term, size_t most_bytes = SIZE_MAX,
                  Notation notation = Notation::kMetta);

// For messages: short, and in backquotes.
std::string Quoted(const Symbols& symbols, Term term);

// The shortest digits that read back as the same float.
std::string PrintFloat(double number);

}  // namespace mj
