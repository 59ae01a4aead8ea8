// C++ objects whose life the collector decides: functions, code, spaces and tables, which a frame
// may still use after the program has replaced or dropped them.
#pragma once

#include <functional>
#include <vector>

#include "runtime/terms/term.h"

namespace mj {

class Marker;
class Symbols;

class Managed {
 public:
  Managed() = default;
  Managed(const Managed&) = delete;
  Managed& operator=(const Managed&) = delete;
  virtual ~Managed() = default;

  // Marks the stored terms and the managed objects that this one needs.
  virtual void Trace(Marker& marker) const = 0;
  // Roughly what it occupies. This paces full collections.
  virtual size_t Bytes() const = 0;

  mutable bool marked = false;
};

// Where a form was written.
struct Location {
  uint32_t source = 0;  // 0 is nowhere: a builtin, or a term made at run time.
  uint64_t offset = 0;
};

// The marking half of a full collection. Whatever keeps a stored term, a symbol, a Location or a
// managed object from one collection to the next must mark it, or forget it once it is unmarked.
class Marker {
 public:
  // Marks nothing, for a collection that will not sweep.
  Marker() = default;
  explicit Marker(const Symbols& names);

  bool enabled() const { return enabled_; }
  void Mark(Term term) {
    if (!enabled_) return;
    if (IsStored(term)) MarkStored(term);
    if (IsSymbol(term)) MarkSymbol(term);
  }
  void Mark(const Managed* object) {
    if (!enabled_ || object == nullptr || object->marked) return;
    object->marked = true;
    objects_.push_back(object);
  }
  void Mark(Location where);
  // Marks the references that a live text spells; see Symbols.
  void MarkSpelled(std::string_view text);
  // Runs `mark` if `owner` turns out to be marked, so that a cache does not keep its owner alive.
  void MarkWith(const Managed& owner, std::function<void()> mark) {
    dependents_.emplace_back(&owner, std::move(mark));
  }

  // Marks all that the marked things reach. `mark_meaning` is given each marked symbol once.
  void Finish(const std::function<void(Term symbol)>& mark_meaning);

  const std::vector<bool>& symbols() const { return symbols_; }
  bool HasSymbol(uint32_t id) const { return symbols_[id]; }
  bool HasSource(uint32_t number) const { return number < sources_.size() && sources_[number]; }

 private:
  void MarkStored(Term term);
  void MarkSymbol(Term symbol) {
    if (symbols_[SymbolId(symbol)]) return;
    symbols_[SymbolId(symbol)] = true;
    new_symbols_.push_back(symbol);
  }
  bool MarkDependents();

  const Symbols* names_ = nullptr;
  bool enabled_ = false;
  std::vector<bool> symbols_;
  std::vector<bool> sources_;
  // What is marked, and has not been looked into yet.
  std::vector<Term> terms_;
  std::vector<Term> new_symbols_;
  std::vector<const Managed*> objects_;
  std::vector<std::pair<const Managed*, std::function<void()>>> dependents_;
};

}  // namespace mj
