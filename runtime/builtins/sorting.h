// A stable merge sort that gains from order that is already there. Programs keep a queue by sorting
// it again after each change, and that takes one comparison an element.
#pragma once

#include <algorithm>
#include <span>

#include "runtime/terms/lists.h"

namespace mj {

template <class Less>
void StableSort(std::span<Term> items, const Less& less, Terms& buffer) {
  constexpr size_t kMostToInsert = 8;
  if (items.size() <= kMostToInsert) {
    for (size_t next = 1; next < items.size(); ++next) {
      for (size_t i = next; i > 0 && less(items[i], items[i - 1]); --i) {
        std::swap(items[i], items[i - 1]);
      }
    }
    return;
  }
  const size_t half = items.size() / 2;
  StableSort(items.first(half), less, buffer);
  StableSort(items.subspan(half), less, buffer);

  auto right = items.begin() + static_cast<ptrdiff_t>(half);
  if (!less(*right, right[-1])) return;
  // Only the part of the left half that overlaps the right one moves.
  auto out = std::upper_bound(items.begin(), right, *right, less);
  buffer.assign(out, right);
  for (const Term left : buffer) {
    while (right != items.end() && less(*right, left)) *out++ = *right++;
    *out++ = left;
  }
}

template <class Less>
void StableSort(std::span<Term> items, const Less& less) {
  Terms buffer;
  StableSort(items, less, buffer);
}

}  // namespace mj
