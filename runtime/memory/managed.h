// C++ objects whose life the collector decides: code and tables that a frame may still use
// after the program has replaced them.
#pragma once

#include <vector>

#include "runtime/terms/term.h"

namespace mj {

class Marker;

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

// The marking half of a full collection.
class Marker {
 public:
  // A marker that is not `enabled` marks nothing, for a collection that will not sweep.
  explicit Marker(bool enabled) : enabled_(enabled) {}

  bool enabled() const { return enabled_; }
  void Mark(Term term) {
    if (enabled_ && IsStored(term)) MarkStored(term);
  }
  void Mark(const Managed* object) {
    if (!enabled_ || object == nullptr || object->marked) return;
    object->marked = true;
    objects_.push_back(object);
  }
  // Marks all that the marked objects reach.
  void Finish() {
    while (!objects_.empty()) {
      const Managed* object = objects_.back();
      objects_.pop_back();
      object->Trace(*this);
    }
  }

 private:
  void MarkStored(Term term);

  bool enabled_;
  std::vector<Term> terms_;
  std::vector<const Managed*> objects_;
};

}  // namespace mj
