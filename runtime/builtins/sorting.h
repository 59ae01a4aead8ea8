// A stable merge sort that gains from order that is already there. Programs keep a queue by sorting
// it again after each change, and then only the new elements need be compared.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/terms/lists.h"

namespace mj {

// Merges the sorted items before `middle` with the sorted ones from there on.
template <class Less>
void Merge(std::span<Term> items, size_t middle, const Less& less, Terms& buffer) {
  auto right = items.begin() + static_cast<ptrdiff_t>(middle);
  if (middle == 0 || right == items.end() || !less(*right, right[-1])) return;
  // Only the part of the left run that overlaps the right one moves.
  auto out = std::upper_bound(items.begin(), right, *right, less);
  buffer.assign(out, right);
  // Where one run is far the shorter, its elements find their places by halving.
  constexpr size_t kFarShorter = 8;
  const size_t rights = items.size() - middle;
  auto* left = buffer.begin();
  while (left != buffer.end() && right != items.end()) {
    if (buffer.size() * kFarShorter < rights) {
      const auto stop = std::lower_bound(right, items.end(), *left, less);
      out = std::copy(std::exchange(right, stop), stop, out);
      *out++ = *left++;
    } else if (rights * kFarShorter < buffer.size()) {
      auto* stop = std::upper_bound(left, buffer.end(), *right, less);
      out = std::copy(std::exchange(left, stop), stop, out);
      *out++ = *right++;
    } else {
      *out++ = less(*right, *left) ? *right++ : *left++;
    }
  }
  std::copy(left, buffer.end(), out);
}

template <class Less>
void MergeSort(std::span<Term> items, const Less& less, Terms& buffer) {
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
  MergeSort(items.first(half), less, buffer);
  MergeSort(items.subspan(half), less, buffer);
  Merge(items, half, less, buffer);
}

// `known` is in order already. Where the items repeat its end, they are not compared again.
template <class Less>
void StableSort(std::span<Term> items, const Less& less, std::span<const Term> known = {}) {
  const auto last =
      known.empty() ? items.rend() : std::find(items.rbegin(), items.rend(), known.back());
  const size_t end = items.rend() - last;
  const size_t begin =
      items.rend() - std::mismatch(last, items.rend(), known.rbegin(), known.rend()).first;
  Terms buffer;
  MergeSort(items.first(begin), less, buffer);
  MergeSort(items.subspan(end), less, buffer);
  Merge(items.first(end), begin, less, buffer);
  Merge(items, end, less, buffer);
}

}  // namespace mj
