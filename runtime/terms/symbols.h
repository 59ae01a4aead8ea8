// The names of symbols. A symbol is its index here.
//
// The names that the engine itself spells are permanent, so C++ code may keep them anywhere. Those
// that come from a program or its data are transient: a full collection frees the unmarked ones,
// and their indexes are used again.
//
// A reference is a transient symbol that stands for an object, such as `&space-7`. Text can be read
// back, so a string or a symbol that spells a reference keeps it too. The collector cannot see text
// that a host has. Of the references that are given out so, while no host holds the symbol itself,
// the latest are kept. The name of one that has been freed stays recognisable.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <deque>
#include <memory_resource>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/base/pages.h"
#include "runtime/base/shared.h"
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
  Term InternTransient(std::string_view name);
  // Starts the cache miss that interning it will have.
  void Prefetch(std::string_view name) const;

  // A transient symbol that prints as `name` but that no program can spell.
  Term Private(std::string_view name);
  bool IsPrivate(Term symbol) const { return Has(symbol, kPrivate); }
  std::string_view Name(Term symbol) const {
    MJ_ASSERT(!Has(symbol, kFree), "a symbol that is held across a collection must be marked");
    return first_name_.get()[SymbolId(symbol)];
  }

  // A reference with a number not used before.
  Term NewReference();
  bool IsReference(Term symbol) const { return Has(symbol, kReference); }
  // `visit` must not use the symbols.
  void ForEachReferenceIn(std::string_view text, absl::FunctionRef<void(Term)> visit) const;
  // A host has started or stopped holding this very symbol.
  void NoteHeld(Term symbol, bool held);
  // The text is going where the collector cannot follow it.
  void KeepReferencesIn(std::string_view text);
  // Is it spelled like a reference that there once was?
  bool NamesFreedReference(Term symbol) const;

  // From now on, frees nothing.
  void KeepAll() { keeps_all_ = true; }
  size_t count() const { return names_.size(); }
  size_t bytes() const { return bytes_; }
  // These two are for a full collection. Without `reuse`, a stale symbol stays recognisable.
  void ForEachPermanent(absl::FunctionRef<void(Term)> visit) const;
  void Sweep(const std::vector<bool>& marked, bool reuse);

 private:
  enum Flag : uint8_t { kPermanent = 1, kPrivate = 2, kReference = 4, kLent = 8, kFree = 16 };

  // A short name is its own key, so finding it among millions misses the cache once.
  struct Bucket {
    uint64_t start;  // Eight of its bytes, or the hash of a long name.
    uint32_t rest;   // Three more, and the length plus one. Zero is an empty bucket.
    uint32_t id;
  };
  static Bucket KeyOf(std::string_view name);
  size_t Home(const Bucket& key) const { return Mix(key.start, key.rest) & (buckets_.size() - 1); }
  std::unique_lock<std::mutex> Guard() const {
    return shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  bool Has(Term symbol, Flag flag) const {
    const auto guard = Guard();
    return (flags_[SymbolId(symbol)] & flag) != 0;
  }
  // The callers of these hold the guard.
  size_t Probe(const Bucket& key, std::string_view name) const;
  Term FindOrAdd(std::string_view name);
  Term Add(std::string_view name);
  void Rehash(size_t capacity);

  bool shared_ = false;
  bool keeps_all_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string_view> names_;
  Published<const std::string_view*> first_name_;
  std::vector<std::vector<std::string_view>> outgrown_;  // Another thread may still be reading one.
  std::vector<uint8_t> flags_;
  std::vector<uint32_t> free_;
  FlatArray<Bucket> buckets_{1024};
  size_t live_ = 0;
  std::pmr::unsynchronized_pool_resource text_;
  absl::flat_hash_map<Term, size_t> holds_;  // Of references.
  std::deque<Term> lent_;                    // Oldest first.
  Shared<uint64_t> last_reference_;
  Shared<size_t> bytes_;
};

}  // namespace mj
