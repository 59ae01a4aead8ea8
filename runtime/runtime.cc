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
  AddCapabilityBuiltins(*this);
}

void Runtime::Sweep(Marker& marker) {
  program.UnlinkAll();
  program.Trace(marker);
  if (compiler != nullptr) compiler->Trace(marker);
  if (jit != nullptr) jit->Trace(marker);
  for (const auto& [key, extension] : extensions_) extension->Trace(marker);
  marker.Finish();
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
