// The first line of a space that was saved as text. It is a comment that vouches for the rest:
//
//   ; metta-jit space, format 2, atoms: 3, crc32: 1c291ca3; remove this line if you edit the file
//
// So a file that is cut short or changed is refused, whether it is loaded, imported or run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mj {

// The line for a body with that many atoms, without its line break.
std::string SavedTextHeading(size_t atoms, std::string_view body);
// Does the text start with such a line, whole or damaged?
bool IsSavedText(std::string_view text);
// Why a saved text, in which that many atoms were found, is not to be loaded.
std::optional<std::string> SavedTextFault(std::string_view text, size_t atoms);

}  // namespace mj
