#include "runtime/terms/symbols.h"

#include <algorithm>
#include <cstring>

namespace mj {

constexpr size_t kMostInKey = 11;

Symbols::Symbols() {
#define MJ_SYMBOL(name, text) Intern(text);
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
}

Symbols::Bucket Symbols::KeyOf(std::string_view name) {
  if (name.size() > kMostInKey) return {std::hash<std::string_view>{}(name), UINT32_MAX, 0};
  // Overlapping loads take any length with no loop.
  const size_t size = name.size();
  const auto word = [name](size_t at) {
    uint32_t bytes = 0;
    std::memcpy(&bytes, name.data() + at, sizeof(bytes));
    return uint64_t{bytes};
  };
  const auto byte = [name](size_t at) -> uint64_t { return static_cast<unsigned char>(name[at]); };
  const auto length = static_cast<uint32_t>((size + 1) << 24);
  if (size == 0) return {0, length, 0};
  if (size < 4) return {byte(0) | (byte(size / 2) << 8) | (byte(size - 1) << 16), length, 0};
  if (size <= 8) return {word(0) | (word(size - 4) << 32), length, 0};
  return {word(0) | (word(4) << 32), length | static_cast<uint32_t>(word(size - 4) >> 8), 0};
}

Term Symbols::Intern(std::string_view name) {
  const auto guard = Guard();
  Bucket key = KeyOf(name);
  size_t at = Home(key);
  for (; buckets_[at].rest != 0; at = (at + 1) & (buckets_.size() - 1)) {
    const Bucket& bucket = buckets_[at];
    if (bucket.start != key.start || bucket.rest != key.rest) continue;
    if (name.size() <= kMostInKey || names_[bucket.id] == name) return Symbol(bucket.id);
  }
  key.id = SymbolId(Append(name));
  buckets_[at] = key;
  if (names_.size() * 3 > buckets_.size() * 2) Grow();
  return Symbol(key.id);
}

void Symbols::Prefetch(std::string_view name) const {
  constexpr size_t kLeastBuckets = size_t{1} << 16;
  if (!shared_ && buckets_.size() >= kLeastBuckets)
    __builtin_prefetch(&buckets_[Home(KeyOf(name))]);
}

void Symbols::Grow() {
  for (const Bucket& moved : std::exchange(buckets_, FlatArray<Bucket>(buckets_.size() * 2))) {
    if (moved.rest == 0) continue;
    size_t at = Home(moved);
    while (buckets_[at].rest != 0) at = (at + 1) & (buckets_.size() - 1);
    buckets_[at] = moved;
  }
}

Term Symbols::Private(std::string_view name) {
  const auto guard = Guard();
  return Append(name);
}

Term Symbols::Append(std::string_view name) {
  constexpr size_t kBlockBytes = size_t{1} << 16;
  if (text_.empty() || text_.back().capacity() - text_.back().size() < name.size()) {
    text_.emplace_back().reserve(std::max(kBlockBytes, name.size()));
  }
  std::vector<char>& block = text_.back();
  block.insert(block.end(), name.begin(), name.end());
  if (shared_ && names_.size() == names_.capacity()) {
    const auto& old = outgrown_.emplace_back(std::exchange(names_, {}));
    names_.reserve(2 * old.size());
    names_.assign(old.begin(), old.end());
  }
  names_.emplace_back(block.data() + block.size() - name.size(), name.size());
  first_name_ = names_.data();
  return Symbol(static_cast<uint32_t>(names_.size() - 1));
}

}  // namespace mj
