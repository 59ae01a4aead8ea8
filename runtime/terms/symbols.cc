#include "runtime/terms/symbols.h"

#include <algorithm>

namespace mj {

constexpr size_t kMostInKey = 11;

Symbols::Symbols() {
#define MJ_SYMBOL(name, text) Intern(text);
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
}

Symbols::Bucket Symbols::KeyOf(std::string_view name) {
  if (name.size() > kMostInKey) return {std::hash<std::string_view>{}(name), UINT32_MAX, 0};
  __uint128_t bytes = 0;
  for (const char c : name) bytes = (bytes << 8) | static_cast<unsigned char>(c);
  return {static_cast<uint64_t>(bytes),
          static_cast<uint32_t>((bytes >> 64) | ((name.size() + 1) << 24)), 0};
}

Term Symbols::Intern(std::string_view name) {
  Bucket key = KeyOf(name);
  size_t at = Home(key);
  for (; buckets_[at].rest != 0; at = (at + 1) & (buckets_.size() - 1)) {
    const Bucket& bucket = buckets_[at];
    if (bucket.start != key.start || bucket.rest != key.rest) continue;
    if (name.size() <= kMostInKey || names_[bucket.id] == name) return Symbol(bucket.id);
  }
  key.id = SymbolId(Private(name));
  buckets_[at] = key;
  if (names_.size() * 3 > buckets_.size() * 2) Grow();
  return Symbol(key.id);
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
  constexpr size_t kBlockBytes = size_t{1} << 16;
  if (text_.empty() || text_.back().capacity() - text_.back().size() < name.size()) {
    text_.emplace_back().reserve(std::max(kBlockBytes, name.size()));
  }
  std::vector<char>& block = text_.back();
  block.insert(block.end(), name.begin(), name.end());
  names_.emplace_back(block.data() + block.size() - name.size(), name.size());
  return Symbol(static_cast<uint32_t>(names_.size() - 1));
}

}  // namespace mj
