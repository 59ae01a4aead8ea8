// Snapshot format 3, an image: a large space in a form that can be asked without reading it all.
//
// It is the signature and the version, the size in bytes of each section as 64 bits, the sections,
// and the XXH3 of all that. Every distinct part of the plain atoms is a numbered node. The other
// atoms are a snapshot of format 1 or 2 inside it. Numbers are little-endian.
#pragma once

#include <array>
#include <bit>

#include "library/persistence/formats.h"
#include "runtime/spaces/space.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mj::image {

static_assert(std::endian::native == std::endian::little);

constexpr char kVersion = 3;

// All but the last two are arrays of 32-bit numbers.
enum Section : uint8_t {
  kAtomStarts,   // Where each atom's columns start, and where the last one's end.
  kColumns,      // Nodes: its elements, or a layout with kIsLayout and its row. None if not plain.
  kNodes,        // Each comes after its parts.
  kSlots,        // A hash table of the nodes' numbers plus one, with linear probing.
  kUseStarts,    // Where each node's uses start, and where the last one's end.
  kUses,         // The atoms that have the node as a column. After all those come the layouts.
  kOtherPlaces,  // Of the atoms that are not plain, among all.
  kLeaves,       // As PutLeaf() writes them.
  kOthers,
  kSectionCount,
};
using Sizes = std::array<uint64_t, kSectionCount>;

constexpr uint32_t kIsLayout = 1U << 31;

// A cell with the numbers of its head and its tail, or a leaf with its offset and its length.
struct Node {
  static constexpr uint32_t kLeaf = 1U << 31;
  bool operator==(const Node&) const = default;
  bool is_leaf() const { return (second & kLeaf) != 0; }
  uint32_t length() const { return second & ~kLeaf; }

  uint32_t first;
  uint32_t second;
};

inline uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
inline uint64_t Hash(Node cell) { return XXH3_64bits(&cell, sizeof(cell)); }

// Returns false, having done nothing, if the space is too large for 32-bit numbers.
bool Save(Machine& m, const Space& space, const std::string& path, FormatFault& fault);

}  // namespace mj::image
