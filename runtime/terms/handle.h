// A value that belongs to an extension: a matrix, a connection, an object of another language.
//
// Its term is a box in the Store that holds one pointer, so passing it costs the same whatever its
// size, and it is equal only to itself. The full collection that finds it unused destroys it.
#pragma once

#include <string>

#include "runtime/terms/term.h"

namespace mj {

class Machine;

class Handle {
 public:
  // `type` is the symbol that `get-type` answers, and `bytes` paces the collector.
  Handle(Term type_name, size_t size) : type(type_name), bytes(size) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  static Handle& Of(Term t) { return *std::bit_cast<Handle*>(Words(t)[1]); }

  virtual std::string Print() const = 0;
  // The expression that the list builtins see in its place: kNone if it has none, or kLeave.
  virtual Term Elements(Machine& m) const = 0;

  const Term type;
  const size_t bytes;
  uint64_t serial = 0;  // Orders handles by age.
};

inline bool IsHandle(Term t) { return Is(Box::kHandle, t); }

}  // namespace mj
