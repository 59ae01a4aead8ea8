#include "runtime/terms/symbols.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace mj {

constexpr size_t kMostInKey = 11;
constexpr std::string_view kReferencePrefix = "&space-";
constexpr size_t kTableBytesPerSymbol = 48;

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

// The name's bucket, or the empty one where it belongs.
size_t Symbols::Probe(const Bucket& key, std::string_view name) const {
  size_t at = Home(key);
  for (; buckets_[at].rest != 0; at = (at + 1) & (buckets_.size() - 1)) {
    const Bucket& bucket = buckets_[at];
    if (bucket.start != key.start || bucket.rest != key.rest) continue;
    if (name.size() <= kMostInKey || names_[bucket.id] == name) break;
  }
  return at;
}

Term Symbols::FindOrAdd(std::string_view name) {
  Bucket key = KeyOf(name);
  const size_t at = Probe(key, name);
  if (buckets_[at].rest != 0) return Symbol(buckets_[at].id);
  key.id = SymbolId(Add(name));
  buckets_[at] = key;
  if (live_ * 3 > buckets_.size() * 2) Rehash(buckets_.size() * 2);
  return Symbol(key.id);
}

Term Symbols::Intern(std::string_view name) {
  const auto guard = Guard();
  const Term symbol = FindOrAdd(name);
  flags_[SymbolId(symbol)] |= kPermanent;
  return symbol;
}

Term Symbols::InternTransient(std::string_view name) {
  const auto guard = Guard();
  return FindOrAdd(name);
}

void Symbols::Prefetch(std::string_view name) const {
  constexpr size_t kLeastBuckets = size_t{1} << 16;
  if (!shared_ && buckets_.size() >= kLeastBuckets)
    __builtin_prefetch(&buckets_[Home(KeyOf(name))]);
}

void Symbols::Rehash(size_t capacity) {
  const bool has_freed = capacity <= buckets_.size();
  for (const Bucket& moved : std::exchange(buckets_, FlatArray<Bucket>(capacity))) {
    if (moved.rest == 0 || (has_freed && flags_[moved.id] == kFree)) continue;
    size_t at = Home(moved);
    while (buckets_[at].rest != 0) at = (at + 1) & (buckets_.size() - 1);
    buckets_[at] = moved;
  }
}

Term Symbols::Private(std::string_view name) {
  const auto guard = Guard();
  const Term symbol = Add(name);
  flags_[SymbolId(symbol)] = kPrivate;
  return symbol;
}

Term Symbols::Add(std::string_view name) {
  if (free_.empty()) {
    if (shared_ && names_.size() == names_.capacity()) {
      const auto& old = outgrown_.emplace_back(std::exchange(names_, {}));
      names_.reserve(2 * old.size());
      names_.assign(old.begin(), old.end());
    }
    free_.push_back(names_.size());
    names_.emplace_back();
    flags_.emplace_back();
    first_name_ = names_.data();
  }
  const uint32_t id = free_.back();
  free_.pop_back();
  auto* text = static_cast<char*>(text_.allocate(name.size(), 1));
  std::ranges::copy(name, text);
  names_[id] = {text, name.size()};
  flags_[id] = 0;
  ++live_;
  bytes_ = bytes_ + name.size() + kTableBytesPerSymbol;
  return Symbol(id);
}

Term Symbols::NewReference() {
  const auto guard = Guard();
  while (true) {
    last_reference_ = last_reference_ + 1;
    const size_t before = live_;
    const Term symbol = FindOrAdd(absl::StrCat(std::string(kReferencePrefix), last_reference_ + 1));
    // The program may be using this name for something of its own.
    flags_[SymbolId(symbol)] |= live_ == before ? kPermanent : kReference;
    if (live_ != before) return symbol;
  }
}

void Symbols::NoteHeld(Term symbol, bool held) {
  if (!IsReference(symbol)) return;
  const auto guard = Guard();
  if (held) {
    ++holds_[symbol];
  } else if (--holds_[symbol] == 0) {
    holds_.erase(symbol);
  }
}

void Symbols::ForEachReferenceIn(std::string_view text, absl::FunctionRef<void(Term)> visit) const {
  if (last_reference_ == 0) return;
  for (size_t at = 0; (at = text.find(kReferencePrefix, at)) != std::string_view::npos; ++at) {
    const size_t end = text.find_first_not_of("0123456789", at + kReferencePrefix.size());
    const std::string_view name = text.substr(at, end - at);
    const auto guard = Guard();
    const Bucket& bucket = buckets_[Probe(KeyOf(name), name)];
    if (bucket.rest != 0 && (flags_[bucket.id] & kReference) != 0) visit(Symbol(bucket.id));
  }
}

void Symbols::KeepReferencesIn(std::string_view text) {
  constexpr size_t kMostLent = 1000;
  ForEachReferenceIn(text, [this](Term reference) {
    uint8_t& flags = flags_[SymbolId(reference)];
    if ((flags & kLent) != 0 || holds_.contains(reference)) return;
    flags |= kLent;
    lent_.push_back(reference);
    if (lent_.size() <= kMostLent) return;
    flags_[SymbolId(lent_.front())] &= ~kLent;
    lent_.pop_front();
  });
}

bool Symbols::NamesFreedReference(Term symbol) const {
  const std::string_view name = Name(symbol);
  if (!name.starts_with(kReferencePrefix)) return false;
  uint64_t number = 0;
  return std::from_chars(name.begin() + kReferencePrefix.size(), name.end(), number).ptr ==
             name.end() &&
         number > 1 && number <= last_reference_ + 1 && !Has(symbol, kReference) &&
         !Has(symbol, kPermanent);
}

void Symbols::ForEachPermanent(absl::FunctionRef<void(Term)> visit) const {
  for (uint32_t id = 0; id < flags_.size(); ++id) {
    const bool kept = keeps_all_ ? flags_[id] != kFree : (flags_[id] & (kPermanent | kLent)) != 0;
    if (kept) visit(Symbol(id));
  }
}

void Symbols::Sweep(const std::vector<bool>& marked, bool reuse) {
  outgrown_.clear();
  const size_t before = live_;
  // Backwards, so that the lowest indexes are used again first.
  for (uint32_t id = names_.size(); id-- > 0;) {
    MJ_ASSERT(flags_[id] != kFree || !marked[id], "a freed symbol is still in use");
    if (marked[id] || flags_[id] == kFree) continue;
    const std::string_view name = std::exchange(names_[id], "<freed symbol>");
    text_.deallocate(const_cast<char*>(name.data()), name.size(), 1);
    bytes_ = bytes_ - name.size() - kTableBytesPerSymbol;
    --live_;
    flags_[id] = kFree;
    if (reuse) free_.push_back(id);
  }
  if (live_ != before) Rehash(buckets_.size());
}

}  // namespace mj
