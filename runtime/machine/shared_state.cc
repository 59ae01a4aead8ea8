#include "runtime/machine/shared_state.h"

namespace mj {

SharedState::SharedState(Options chosen, Runtime& runtime)
    : options(std::move(chosen)), machine(*this, runtime) {
  constexpr size_t kStressBytes = 256;
  if (options.gc_stress) machine.heap.young_budget = kStressBytes;
  if (options.limits.memory_bytes == 0) options.limits.memory_bytes = DefaultMemoryLimit();
}

void SharedState::FreeUnmarked(const Marker& marker) {
  // Before the store, since a handle may make symbols as it is destroyed.
  symbols.Sweep(marker.symbols(), /*reuse=*/!options.gc_stress);
  store.Sweep();
  managed_bytes_ = 0;
  std::erase_if(managed_, [this](const std::unique_ptr<Managed>& object) {
    if (!std::exchange(object->marked, false)) return true;
    managed_bytes_ += object->Bytes();
    return false;
  });
}

}  // namespace mj
