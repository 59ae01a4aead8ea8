#include "frontend/reader/saved_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <zlib.h>

#include <algorithm>

namespace mj {
namespace {

constexpr std::string_view kOpening = "; metta-jit space, format ";
constexpr char kFormat = '2';
constexpr std::string_view kAdvice = "; remove this line if you edit the file";

// Line ends and blank lines at the end do not count, since editors and version control change them.
uint32_t Checksum(std::string_view body) {
  uint32_t checksum = 0;
  const auto add = [&checksum](std::string_view part) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  };
  body = body.substr(0, body.find_last_not_of(" \t\r\n") + 1);
  if (body.empty()) return checksum;
  while (!body.empty()) {
    const std::string_view part = body.substr(0, body.find('\r'));
    add(part);
    body.remove_prefix(std::min(part.size() + 1, body.size()));
  }
  add("\n");
  return checksum;
}

}  // namespace

std::string SavedTextHeading(size_t atoms, std::string_view body) {
  return absl::StrCat(std::string(kOpening) + kFormat, ", atoms: ", atoms,
                      ", crc32: ", absl::Hex(Checksum(body), absl::kZeroPad8),
                      std::string(kAdvice));
}

bool IsSavedText(std::string_view text) {
  constexpr size_t kLongestHeading = 128;
  const bool is_cut = text.starts_with("; m") && kOpening.starts_with(text);
  // Either end of the line tells it, even if the other is damaged.
  return is_cut || text.starts_with(kOpening) ||
         text.substr(0, kLongestHeading).find(kAdvice) != std::string_view::npos;
}

std::optional<std::string> SavedTextFault(std::string_view text, size_t atoms) {
  std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view body = text.substr(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line == SavedTextHeading(atoms, body)) return std::nullopt;
  const std::string_view format = line.starts_with(kOpening) ? line.substr(kOpening.size(), 2) : "";
  if (format.ends_with(',') && absl::ascii_isdigit(format[0]) && format[0] != kFormat) {
    return std::string("this saved space has format ") + format[0] +
           ", and this engine reads format " + kFormat + "; remove this line to load it unchecked";
  }
  return absl::StrCat("this saved space is cut short or changed: its ", atoms,
                      " atoms are not those that its first line vouches for; remove that line "
                      "from a file that you edit");
}

}  // namespace mj
