// A term is one tagged word.
//
// The low three bits say what it is. Bit 0 doubles as the "open" bit: when it is clear the term
// is known to hold no variable, so copying, cycle checks and collapse skip it whole. A set bit
// only means "unknown". On pointers, bit 3 says that the target lives in the Store, where ground
// terms are interned and never move.
//
//   ...000  integer (61 bits)        ..0100  symbol           ..1100  ()
//   ...01o  cons cell                ...11o  box              ..0001  variable
//   ..0101  slot, or a box's header  ..1101  status, or a forwarding address in the collector
//
// A slot is a numbered variable of a stored template, or a register in the IR. Neither slots nor
// statuses ever appear inside a term on the heap. Everything is aligned to 16 bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/assert.h"

namespace mj {

enum class Term : uint64_t {};

constexpr uint64_t Bits(Term t) { return static_cast<uint64_t>(t); }

namespace tag {
constexpr uint64_t kOpen = 1;
constexpr uint64_t kVariable = 1;
constexpr uint64_t kCons = 2;
constexpr uint64_t kSymbol = 4;
constexpr uint64_t kSlot = 5;
constexpr uint64_t kBox = 6;
constexpr uint64_t kStored = 8;
constexpr uint64_t kStatus = 13;
constexpr uint64_t kMask = 15;
constexpr int kIntShift = 3;
}  // namespace tag

constexpr Term kNil{12};

constexpr Term kFail{0x0D};       // No answer.
constexpr Term kLeave{0x1D};      // The native stack is being moved to the heap; see Machine.
constexpr Term kUndecided{0x2D};  // A builtin needs its relational definition.
constexpr Term kNone{0x3D};       // No term here.
// What the collector writes over freed memory, in test builds and under --gc-stress.
constexpr Term kPoison{0xB2};

constexpr bool IsStatus(Term t) { return (Bits(t) & tag::kMask) == tag::kStatus; }
constexpr bool IsOpen(Term t) { return (Bits(t) & tag::kOpen) != 0; }
constexpr bool IsInt(Term t) { return (Bits(t) & 7) == 0; }
constexpr bool IsVariable(Term t) { return (Bits(t) & 7) == tag::kVariable; }
constexpr bool IsCons(Term t) { return (Bits(t) & 6) == tag::kCons; }
constexpr bool IsBox(Term t) { return (Bits(t) & 6) == tag::kBox; }
constexpr bool IsSymbol(Term t) { return (Bits(t) & tag::kMask) == tag::kSymbol; }
constexpr bool IsSlot(Term t) { return (Bits(t) & tag::kMask) == tag::kSlot; }
constexpr bool IsImmediate(Term t) { return (Bits(t) & 3) == 0; }
constexpr bool IsStored(Term t) { return (Bits(t) & 10) == 10; }
constexpr bool IsStoredBox(Term t) { return (Bits(t) & tag::kMask) == (tag::kBox | tag::kStored); }
constexpr bool IsOnHeap(Term t) { return ((0xCEU >> (Bits(t) & tag::kMask)) & 1) != 0; }
// Two canonical terms are equal only if they are the same word.
constexpr bool IsCanonical(Term t) { return ((0x5511U >> (Bits(t) & tag::kMask)) & 1) != 0; }

constexpr int64_t kMaxInt = (int64_t{1} << 60) - 1;
constexpr int64_t kMinInt = -kMaxInt - 1;
constexpr bool FitsInt(int64_t n) { return n >= kMinInt && n <= kMaxInt; }
constexpr Term Int(int64_t n) { return Term{static_cast<uint64_t>(n) << tag::kIntShift}; }
constexpr int64_t IntValue(Term t) {
  MJ_ASSERT(IsInt(t), "IntValue needs a small integer");
  return static_cast<int64_t>(t) >> tag::kIntShift;
}

constexpr Term Symbol(uint32_t id) { return Term{(uint64_t{id} << 4) | tag::kSymbol}; }
constexpr uint32_t SymbolId(Term t) {
  MJ_ASSERT(IsSymbol(t), "SymbolId needs a symbol");
  return static_cast<uint32_t>(Bits(t) >> 4);
}
constexpr Term kFalse = Symbol(0);
constexpr Term kTrue = Symbol(1);
constexpr Term Bool(bool b) { return b ? kTrue : kFalse; }
constexpr bool IsBool(Term t) { return (Bits(t) | 16) == Bits(kTrue); }

constexpr Term Slot(uint32_t n) { return Term{(uint64_t{n} << 4) | tag::kSlot}; }
constexpr uint32_t SlotNumber(Term t) {
  MJ_ASSERT(IsSlot(t), "SlotNumber needs a slot");
  return static_cast<uint32_t>(Bits(t) >> 4);
}

inline Term* AddressIn(Term word) { return std::bit_cast<Term*>(Bits(word) & ~tag::kMask); }
inline Term* Words(Term t) {
  MJ_ASSERT(IsOnHeap(t) || IsStored(t), "only a cell, a box or a variable has words");
  MJ_ASSERT(*AddressIn(t) != kPoison, "a term that is held across a collection must be rooted");
  return AddressIn(t);
}
inline Term Tagged(const Term* at, uint64_t tags) {
  return Term{std::bit_cast<uint64_t>(at) | tags};
}

// These also read the two words of a box.
inline Term Head(Term cons) {
  MJ_ASSERT(IsCons(cons) || IsBox(cons), "Head needs a cell or a box");
  return Words(cons)[0];
}
inline Term Tail(Term cons) {
  MJ_ASSERT(IsCons(cons) || IsBox(cons), "Tail needs a cell or a box");
  return Words(cons)[1];
}

// A variable is {value, serial number}. An unbound one holds itself.
inline Term Deref(Term t) {
  while (IsVariable(t)) {
    const Term value = Words(t)[0];
    if (value == t) break;
    t = value;
  }
  return t;
}
inline int64_t VariableSerial(Term variable) {
  MJ_ASSERT(IsVariable(variable), "VariableSerial needs a variable");
  return static_cast<int64_t>(Words(variable)[1]) >> tag::kIntShift;
}
// A variable on which integer relations wait has this bit below its serial number, and two more
// words: a cell with those relations, and (). See constraints.h.
constexpr uint64_t kConstrainedBit = 4;
inline bool IsConstrained(Term variable) {
  return (Bits(Words(variable)[1]) & kConstrainedBit) != 0;
}
inline Term& RelationsOf(Term constrained) { return Words(constrained)[2]; }

// A box starts with a header that holds its kind and a payload.
enum class Box : uint8_t {
  kFloat,    // One double.
  kBigInt,   // Payload: limb count << 1 | sign. Then the limbs.
  kString,   // Payload: byte count. Then UTF-8.
  kPartial,  // Payload: the function's symbol id. Then the list of arguments so far.
  kFrame,    // Payload: its Site. A continuation or a choice point.
  kCell,     // One mutable term that survives backtracking.
  kCursor,   // Payload: column count. The state of a generator.
  kHandle,   // One pointer to a Handle. It is always stored.
};

constexpr Term Header(Box kind, uint64_t payload) {
  return Term{(payload << 8) | (static_cast<uint64_t>(kind) << 4) | tag::kSlot};
}
constexpr uint64_t kStandInFlag = 128;  // In a header, above the kind.
constexpr Box HeaderKind(Term header) { return static_cast<Box>((Bits(header) >> 4) & 7); }
inline Box BoxKind(Term box) {
  MJ_ASSERT(IsBox(box), "BoxKind needs a box");
  return HeaderKind(Words(box)[0]);
}
inline uint64_t Payload(Term box) { return Bits(Words(box)[0]) >> 8; }
inline bool Is(Box kind, Term t) { return IsBox(t) && BoxKind(t) == kind; }

inline bool IsFloat(Term t) { return Is(Box::kFloat, t); }
inline bool IsString(Term t) { return Is(Box::kString, t); }
inline bool IsPartial(Term t) { return Is(Box::kPartial, t); }
inline bool IsInteger(Term t) { return IsInt(t) || Is(Box::kBigInt, t); }
inline bool IsNumber(Term t) { return IsInt(t) || (IsBox(t) && BoxKind(t) <= Box::kBigInt); }
// Cons cells and partial applications are the only terms with terms inside.
inline bool IsCompound(Term t) { return IsCons(t) || IsPartial(t); }

inline double FloatValue(Term t) {
  MJ_ASSERT(IsFloat(t), "FloatValue needs a float");
  return std::bit_cast<double>(Words(t)[1]);
}
inline std::string_view StringValue(Term t) {
  MJ_ASSERT(IsString(t), "StringValue needs a string");
  return {reinterpret_cast<const char*>(Words(t) + 1), Payload(t)};
}
inline Term PartialName(Term t) {
  MJ_ASSERT(IsPartial(t), "PartialName needs a partial application");
  return Symbol(static_cast<uint32_t>(Payload(t)));
}
inline Term PartialArguments(Term t) {
  MJ_ASSERT(IsPartial(t), "PartialArguments needs a partial application");
  return Words(t)[1];
}

// What may name a space or a state cell without being declared.
constexpr bool IsName(Term t) { return IsSymbol(t) || t == kNil; }

// A stand-in is an extension's own number, such as a NumPy scalar, that is a plain number in all
// but arithmetic. It is a float or a big integer (of any size up to one limb) with two more words:
//
//   header | kStandInFlag    the double or the limb    the plain number    the handle
//
// So code that reads a number's value needs no change, and code that compares words or wants a
// small integer asks for Plain(). It lives only on the heap: the Store keeps the plain number.
constexpr size_t kStandInWords = 4;
constexpr bool IsHeapBox(Term t) { return (Bits(t) & tag::kMask) == tag::kBox; }
inline bool IsStandIn(Term t) { return IsHeapBox(t) && (Bits(Words(t)[0]) & kStandInFlag) != 0; }
inline bool IsPlainNumber(Term t) { return IsNumber(t) && !IsStandIn(t); }
inline Term Plain(Term t) { return IsStandIn(t) ? Words(t)[2] : t; }
// The handle behind a stand-in, and any other term as it is.
inline Term Original(Term t) { return IsStandIn(t) ? Words(t)[3] : t; }

// The bytes of a float, big integer, string or handle, header included.
inline std::string_view LeafBytes(Term t) {
  size_t size = sizeof(double);
  if (BoxKind(t) == Box::kBigInt) size = (Payload(t) >> 1) * sizeof(uint64_t);
  if (BoxKind(t) == Box::kString) size = Payload(t);
  return {reinterpret_cast<const char*>(Words(t)), sizeof(Term) + size};
}

constexpr size_t EvenWords(size_t words) { return (words + 1) & ~size_t{1}; }
constexpr size_t WordsForBytes(size_t bytes) { return EvenWords((bytes + 7) / 8); }

constexpr uint64_t Mix(uint64_t a, uint64_t b) {
  const __uint128_t product =
      static_cast<__uint128_t>(a ^ 0x9E3779B97F4A7C15ULL) * (b ^ 0xD1B54A32D192ED03ULL);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace mj
