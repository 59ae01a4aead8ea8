// The MeTTa files that are built into the engine: the prelude and the shipped libraries.
#pragma once

#include <optional>
#include <string_view>

namespace mj {

// The text of frontend/library/NAME.metta.
std::optional<std::string_view> ShippedText(std::string_view name);

}  // namespace mj
