// A value that belongs to an extension: a matrix, a connection, an object of another language.
//
// Its term is a box in the Store that holds one pointer, so passing it costs the same whatever its
// size, and it is equal only to itself. The full collection that finds it unused destroys it.
//
// The builtins ask a handle only where they would otherwise give up, so programs without handles
// pay nothing. A method that returns a Term returns kNone to decline, or kUnwind after raising.
#pragma once

#include <span>
#include <string>

#include "runtime/terms/term.h"

namespace mj {

class Machine;
class Managed;

class Handle {
 public:
  // `type` is the symbol that `get-type` answers, and `bytes` paces the collector.
  Handle(Term type_name, size_t size) : type(type_name), bytes(size) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  static Handle& Of(Term t) {
    MJ_ASSERT(Is(Box::kHandle, t), "Handle::Of needs a handle");
    return *std::bit_cast<Handle*>(Words(t)[1]);
  }

  virtual std::string Print() const = 0;
  // The expression that the list builtins see in its place.
  virtual Outcome Elements(Machine&) const { return kNone; }
  // The size of that expression, or a negative number if it must be made to tell.
  virtual int64_t Length() const { return -1; }
  // Is `type` all that there is to say? If not, Types() is a list of them.
  virtual bool HasOneType() const { return true; }
  virtual Outcome Types(Machine&) const { return kNone; }
  // The function that a call with the handle as its head goes to, with the list of arguments.
  virtual Outcome Applier(Machine&) const { return kNone; }
  virtual bool IsNumber() const { return false; }
  // Does the work of an arithmetic builtin that has it among its arguments.
  virtual Outcome Operate(Machine&, std::string_view /*operation*/, std::span<const Term>) const {
    return kNone;
  }

  const Term type;
  const size_t bytes;
  uint64_t serial = 0;             // Orders handles by age.
  const Managed* state = nullptr;  // It lives for as long as the handle does.
};

inline bool IsHandle(Term t) { return Is(Box::kHandle, t); }

// The term, dereferenced, or the expression that it reads as if it is such a handle, or kUnwind.
inline Outcome Viewed(Machine& m, Term t) {
  t = Deref(t);
  if (!IsHandle(t)) [[likely]] {
    return t;
  }
  const Outcome view = Handle::Of(t).Elements(m);
  return view == kNone ? t : view;
}

}  // namespace mj
