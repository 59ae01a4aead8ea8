#include "frontend/library.h"

#include <utility>

namespace mj {

std::optional<std::string_view> ShippedText(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
#include "frontend/library.inc"
  };
  for (const auto& [file, text] : kFiles) {
    if (file == name) return text;
  }
  return std::nullopt;
}

}  // namespace mj
