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
//
// A short expression on the heap may be flat: an array of its elements, last first, with no cells.
// Its word is that of a cons, with the index of its first element in the top byte:
//
//   (Node l x r)    index 3 | kFlat | address | kCons          r  x  l  Node
//
// Its tail is the same word with one less for the index, so Head() and Tail() take either form.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "runtime/base/assert.h"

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
constexpr uint64_t kNil = 12;
constexpr uint64_t kMask = 15;
constexpr uint64_t kPointerMask = 6;  // Tells a cons cell from a box, whatever its other bits.
constexpr uint64_t kWordMask = 7;     // Tells an integer or a variable, which use bit 3 themselves.
constexpr uint64_t kImmediateMask = 3;
constexpr uint64_t kFlat = uint64_t{1} << 56;
constexpr int kIndexShift = 57;
constexpr uint64_t kOneIndex = uint64_t{1} << kIndexShift;
constexpr uint64_t kAddressMask = (kFlat - 1) & ~kMask;
constexpr uint64_t kFlatMask = ~(kFlat - 1) | kPointerMask;  // Tells a flat cons, and its length.
constexpr int kIdShift = 4;       // Of a symbol's index, a slot's number or a header's kind.
constexpr int kPayloadShift = 8;  // In a header.

// A set of tags, with one bit for each, so that asking for any of them is one test.
constexpr uint32_t SetOf(std::initializer_list<uint64_t> tags) {
  uint32_t set = 0;
  for (const uint64_t one : tags) set |= 1U << one;
  return set;
}
constexpr uint32_t kOnHeapSet = SetOf({kVariable, kCons, kCons | kOpen, kBox, kBox | kOpen});
constexpr uint32_t kCanonicalSet =
    SetOf({0, kStored, kSymbol, kNil, kCons | kStored, kBox | kStored});
constexpr int kIntShift = 3;
}  // namespace tag

constexpr Term kNil{tag::kNil};

constexpr Term kNone{0x3D};  // No term here, as in an optional field.
// On the work stack of a walk, these say that the compound below has had its parts done. With the
// second, its result is also to be remembered, since the compound is shared.
constexpr Term kPartsDone{0x5D};
constexpr Term kSharedPartsDone{0x6D};

// What the collector writes over freed memory, in test builds and under --gc-stress.
constexpr Term kPoison{0xB2};

// What a computation ends with: an answer, or one of the statuses below. A term converts to an
// Outcome, and the way back is checked:
//
//   const Outcome number = NumberArgument(m, args[0], 1);
//   if (number == kUnwind) return kUnwind;
//   return m.Float(ToDouble(*number));
class Outcome {
 public:
  Outcome() = default;
  constexpr Outcome(Term answer) : word_(answer) {}  // NOLINT(google-explicit-constructor)

  constexpr Term operator*() const {
    MJ_ASSERT((Bits(word_) & tag::kMask) != tag::kStatus || word_ == kNone, "a status is no term");
    return word_;
  }
  // With no check, for the machine's registers, which may hold kFail.
  constexpr Term word() const { return word_; }
  friend constexpr bool operator==(Outcome, Outcome) = default;
  friend constexpr uint64_t Bits(Outcome outcome) { return Bits(outcome.word_); }

 private:
  Term word_;
};

// Is it kFail, kUnwind, kUndecided or kNone?
constexpr bool IsStatus(Outcome outcome) { return (Bits(outcome) & tag::kMask) == tag::kStatus; }

constexpr Outcome kFail{Term{0x0D}};  // No answer.
constexpr Outcome kUnwind{
    Term{0x1D}};  // The native stack is being moved to the heap; see control.h.
constexpr Outcome kUndecided{Term{0x2D}};  // A builtin needs its relational definition.

constexpr bool IsOpen(Term t) { return (Bits(t) & tag::kOpen) != 0; }
constexpr bool IsInt(Term t) { return (Bits(t) & tag::kWordMask) == 0; }
constexpr bool IsVariable(Term t) { return (Bits(t) & tag::kWordMask) == tag::kVariable; }
constexpr bool IsCons(Term t) { return (Bits(t) & tag::kPointerMask) == tag::kCons; }
constexpr bool IsBox(Term t) { return (Bits(t) & tag::kPointerMask) == tag::kBox; }
constexpr bool IsSymbol(Term t) { return (Bits(t) & tag::kMask) == tag::kSymbol; }
constexpr bool IsSlot(Term t) { return (Bits(t) & tag::kMask) == tag::kSlot; }
constexpr bool IsImmediate(Term t) { return (Bits(t) & tag::kImmediateMask) == 0; }
constexpr bool IsStored(Term t) {
  constexpr uint64_t kStoredPointer = tag::kCons | tag::kStored;
  return (Bits(t) & kStoredPointer) == kStoredPointer;
}
constexpr bool IsStoredBox(Term t) { return (Bits(t) & tag::kMask) == (tag::kBox | tag::kStored); }
constexpr bool IsOnHeap(Term t) { return ((tag::kOnHeapSet >> (Bits(t) & tag::kMask)) & 1) != 0; }
// Two canonical terms are equal only if they are the same word.
constexpr bool IsCanonical(Term t) {
  return ((tag::kCanonicalSet >> (Bits(t) & tag::kMask)) & 1) != 0;
}

constexpr int64_t kMaxInt = (int64_t{1} << 60) - 1;
constexpr int64_t kMinInt = -kMaxInt - 1;
constexpr bool FitsInt(int64_t n) { return n >= kMinInt && n <= kMaxInt; }
constexpr Term Int(int64_t n) { return Term{static_cast<uint64_t>(n) << tag::kIntShift}; }
constexpr int64_t IntValue(Term t) {
  MJ_ASSERT(IsInt(t), "IntValue needs a small integer");
  return static_cast<int64_t>(t) >> tag::kIntShift;
}

constexpr Term Symbol(uint32_t id) { return Term{(uint64_t{id} << tag::kIdShift) | tag::kSymbol}; }
constexpr uint32_t SymbolId(Term t) {
  MJ_ASSERT(IsSymbol(t), "SymbolId needs a symbol");
  return static_cast<uint32_t>(Bits(t) >> tag::kIdShift);
}
constexpr Term kFalse = Symbol(0);
constexpr Term kTrue = Symbol(1);
constexpr Term Bool(bool b) { return b ? kTrue : kFalse; }
constexpr bool IsBool(Term t) { return t == kTrue || t == kFalse; }

constexpr Term Slot(uint32_t n) { return Term{(uint64_t{n} << tag::kIdShift) | tag::kSlot}; }
constexpr uint32_t SlotNumber(Term t) {
  MJ_ASSERT(IsSlot(t), "SlotNumber needs a slot");
  return static_cast<uint32_t>(Bits(t) >> tag::kIdShift);
}

inline Term* AddressIn(Term word) { return std::bit_cast<Term*>(Bits(word) & tag::kAddressMask); }
inline Term* Words(Term t) {
  MJ_ASSERT(IsOnHeap(t) || IsStored(t), "only a cell, a box or a variable has words");
  MJ_ASSERT(*AddressIn(t) != kPoison, "a term that is held across a collection must be rooted");
  return AddressIn(t);
}
inline Term Tagged(const Term* at, uint64_t tags) {
  return Term{std::bit_cast<uint64_t>(at) | tags};
}

// The collector copies a flat expression again if it meets a tail of it first, which this bounds.
constexpr size_t kMostFlat = 64;
constexpr bool MayBeFlat(size_t length) { return length >= 2 && length <= kMostFlat; }
constexpr uint64_t FlatTags(size_t length) {
  return ((length - 1) << tag::kIndexShift) | tag::kFlat | tag::kCons;
}
constexpr bool IsFlat(Term t) {
  return (Bits(t) & (tag::kFlat | tag::kPointerMask)) == (tag::kFlat | tag::kCons);
}
constexpr bool IsFlat(Term t, size_t length) {
  return (Bits(t) & tag::kFlatMask) == FlatTags(length);
}
// The elements, last first.
inline std::span<Term> FlatWords(Term flat) {
  MJ_ASSERT(IsFlat(flat), "FlatWords needs a flat expression");
  return {Words(flat), (Bits(flat) >> tag::kIndexShift) + 1};
}

inline Term Head(Term cons) {
  MJ_ASSERT(IsCons(cons), "Head needs a cons cell");
  return Words(cons)[Bits(cons) >> tag::kIndexShift];
}
inline Term Tail(Term cons) {
  MJ_ASSERT(IsCons(cons), "Tail needs a cons cell");
  if ((Bits(cons) & tag::kFlat) == 0) return Words(cons)[1];
  return Bits(cons) < tag::kOneIndex ? kNil : Term{Bits(cons) - tag::kOneIndex};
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
// Serial numbers are even. That of a variable on which integer relations wait is stored with one
// added, and two more words follow: cells with those relations, and with its domain. See
// constraints.h.
constexpr int64_t kSerialStep = 2;
constexpr uint64_t kConstrainedBit = Bits(Int(1));
inline int64_t VariableSerial(Term variable) {
  MJ_ASSERT(IsVariable(variable), "VariableSerial needs a variable");
  return IntValue(Term{Bits(Words(variable)[1]) & ~kConstrainedBit});
}
inline bool IsConstrained(Term variable) {
  return (Bits(Words(variable)[1]) & kConstrainedBit) != 0;
}
inline Term& RelationsOf(Term constrained) { return Words(constrained)[2]; }
inline Term DomainsOf(Term constrained) { return Words(constrained)[3]; }

// A box starts with a header that holds its kind and a payload.
enum class Box : uint8_t {
  kFloat,    // One double.
  kBigInt,   // Payload: limb count << 1 | sign. Then the limbs.
  kString,   // Payload: byte count. Then UTF-8.
  kPartial,  // Payload: the function's symbol id. Then the list of arguments so far.
  kFrame,    // Payload: its ResumePoint. A continuation or a choice point.
  kCell,     // One mutable term that survives backtracking.
  kCursor,   // Payload: column count. The state of a generator.
  kHandle,   // One pointer to a Handle. It is always stored.
};

constexpr Term Header(Box kind, uint64_t payload) {
  return Term{(payload << tag::kPayloadShift) | (static_cast<uint64_t>(kind) << tag::kIdShift) |
              tag::kSlot};
}
constexpr uint64_t kStandInFlag = 128;  // In a header, above the kind.
constexpr Box HeaderKind(Term header) {
  return static_cast<Box>((Bits(header) >> tag::kIdShift) & 7);
}
inline Box BoxKind(Term box) {
  MJ_ASSERT(IsBox(box), "BoxKind needs a box");
  return HeaderKind(Words(box)[0]);
}
inline uint64_t Payload(Term box) { return Bits(Words(box)[0]) >> tag::kPayloadShift; }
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

inline Term CellContent(Term cell) {
  MJ_ASSERT(Is(Box::kCell, cell), "CellContent needs a cell");
  return Words(cell)[1];
}
inline Term HeaderOf(Term box) {
  MJ_ASSERT(IsBox(box), "HeaderOf needs a box");
  return Words(box)[0];
}

// The two parts of a compound, for walks that treat both kinds alike. A partial application is its
// name, followed by its arguments.
inline Term FirstPart(Term compound) {
  return IsCons(compound) ? Head(compound) : PartialName(compound);
}
inline Term SecondPart(Term compound) {
  MJ_ASSERT(IsCompound(compound), "SecondPart needs a cons cell or a partial application");
  return IsCons(compound) ? Tail(compound) : PartialArguments(compound);
}

// The address of a C++ object, as an integer that code can hold and pass to a builtin.
template <class T>
class Address {
 public:
  explicit Address(T& object) : object_(&object) {}
  explicit Address(Term term) : object_(std::bit_cast<T*>(IntValue(Deref(term)))) {}
  Term term() const { return Int(std::bit_cast<int64_t>(object_)); }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  T* object_;
};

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
