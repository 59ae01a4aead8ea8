// The numbers and strings that snapshots and compiled libraries are made of.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mj {

// Seven bits to a byte, the lowest first.
inline void PutNumber(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

inline void PutText(std::string& out, std::string_view text) {
  PutNumber(out, text.size());
  out.append(text);
}

// Past the end it gives zeros and empty strings, and remembers that it did.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : rest_(bytes) {}

  bool AtEnd() const { return rest_.empty(); }
  bool is_damaged() const { return is_damaged_; }

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !AtEnd(); shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    is_damaged_ = true;
    return 0;
  }
  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    is_damaged_ |= taken.size() != size;
    return taken;
  }
  std::string_view Text() { return Take(Number()); }

 private:
  std::string_view rest_;
  bool is_damaged_ = false;
};

}  // namespace mj
