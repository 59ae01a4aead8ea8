#include "runtime/terms/variable_numbers.h"

#include <algorithm>

namespace mj {

uint32_t VariableNumbers::NumberOf(Term variable) {
  constexpr size_t kMostToScan = 16;
  const size_t scanned = std::min(variables_.size(), kMostToScan);
  for (uint32_t i = 0; i < scanned; ++i) {
    if (variables_[i] == variable) return i;
  }
  if (scanned == kMostToScan) {
    const auto [entry, added] = numbers_.try_emplace(variable, size());
    if (!added) return entry->second;
  }
  variables_.push_back(variable);
  return size() - 1;
}

}  // namespace mj
