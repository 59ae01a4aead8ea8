#include "runtime/runtime.h"

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"

namespace mj {

Runtime::Runtime(Options chosen) : options(std::move(chosen)), machine(*this), program(*this) {
  constexpr size_t kStressBytes = 256;
  if (options.gc_stress) machine.heap.young_budget = kStressBytes;
  if (options.limits.memory_bytes == 0) options.limits.memory_bytes = DefaultMemoryLimit();
  AddLogicBuiltins(program);
  AddMathBuiltins(program);
  AddRelationBuiltins(program);
  AddListBuiltins(program);
  AddSetBuiltins(program);
  AddCountdownBuiltins(*this);
  for (const Function* function : program.Functions()) {
    function->builtin->needs_lock = function->builtin->effect != Effect::kPure;
  }
  AddTypeBuiltins(program);
  AddSpaceBuiltins(program);
  AddTextBuiltins(program);
  AddSystemBuiltins(program);
  AddAssertionBuiltins(program);
  AddCapabilityBuiltins(*this);
}

void Runtime::Sweep(Marker& marker) {
  MJ_ASSERT(IsAtSafepoint(), "a full collection needs every machine at rest");
  program.UnlinkAll();
  symbols.Trace(marker);
  states.TraceNames(marker);
  program.Trace(marker);
  marker.Mark(confined_to);
  for (const Space* space : confined_within) marker.Mark(space);
  if (compiler != nullptr) compiler->Trace(marker);
  if (jit != nullptr) jit->Trace(marker);
  for (const auto& [key, extension] : extensions_) extension->Trace(marker);
  marker.Finish([&](Term symbol) { program.TraceMeaning(marker, symbol); });

  for (const auto& [key, extension] : extensions_) extension->ForgetUnmarked(marker);
  if (compiler != nullptr) compiler->ForgetUnmarked(marker);
  program.ForgetUnmarked(marker);
  // Before the store, since a handle may make symbols as it is destroyed.
  symbols.Sweep(marker, /*reuse=*/!options.gc_stress);
  store.Sweep();
  managed_bytes_ = 0;
  std::erase_if(managed_, [this](const std::unique_ptr<Managed>& object) {
    if (!std::exchange(object->marked, false)) return true;
    managed_bytes_ += object->Bytes();
    return false;
  });
}

void Runtime::WriteLine(std::string_view text) const {
  std::fwrite(text.data(), 1, text.size(), options.output);
  std::fputc('\n', options.output);
}

std::mt19937_64& Runtime::Random() {
  if (random_ == nullptr) random_ = std::make_unique<std::mt19937_64>(std::random_device{}());
  return *random_;
}

}  // namespace mj
