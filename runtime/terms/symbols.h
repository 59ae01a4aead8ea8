// The names of symbols. A symbol is its index here, and lives as long as its runtime.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/machine/shared.h"
#include "runtime/memory/pages.h"
#include "runtime/terms/term.h"

namespace mj {

namespace sym {
enum class Id : uint8_t {
#define MJ_SYMBOL(name, text) name,
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
};
#define MJ_SYMBOL(name, text) constexpr Term name = Symbol(static_cast<uint32_t>(Id::name));
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
}  // namespace sym

class Symbols {
 public:
  Symbols();

  // From now on any thread may use it at any time.
  void Share() { shared_ = true; }

  Term Intern(std::string_view name);
  // Starts the cache miss that interning it will have.
  void Prefetch(std::string_view name) const;

  // A symbol that prints as `name` but that no program can spell.
  Term Private(std::string_view name);
  std::string_view Name(Term symbol) const { return first_name_.get()[SymbolId(symbol)]; }

 private:
  // A short name is its own key, so finding it among millions misses the cache once.
  struct Bucket {
    uint64_t start;  // Eight of its bytes, or the hash of a long name.
    uint32_t rest;   // Three more, and the length plus one. Zero is an empty bucket.
    uint32_t id;
  };
  static Bucket KeyOf(std::string_view name);
  size_t Home(const Bucket& key) const { return Mix(key.start, key.rest) & (buckets_.size() - 1); }
  std::unique_lock<std::mutex> Guard() {
    return shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  Term Append(std::string_view name);
  void Grow();

  bool shared_ = false;
  std::mutex mutex_;
  std::vector<std::string_view> names_;
  Published<const std::string_view*> first_name_;
  std::vector<std::vector<std::string_view>> outgrown_;  // Another thread may still be reading one.
  FlatArray<Bucket> buckets_{1024};
  std::vector<std::vector<char>> text_;
};

}  // namespace mj
