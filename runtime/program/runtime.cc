#include "runtime/program/runtime.h"

namespace mj {
namespace {

uint32_t WarmAt(const Options& options) {
  // By then, the passes would have saved about as much time as they take.
  constexpr uint32_t kUsual = 1024;
  if (options.jit == JitMode::kEager || !options.dump_ir_after.empty()) return 0;
  return options.jit_threshold != 0 ? std::min(kUsual, options.jit_threshold / 8) : kUsual;
}

}  // namespace

Runtime::Runtime(Options chosen)
    : SharedState(std::move(chosen), *this), warm_at(WarmAt(options)), program(*this) {}

void Runtime::Sweep(Marker& marker) {
  MJ_ASSERT(IsAtSafepoint(), "a full collection needs every machine at a safepoint");
  program.UnlinkAll();
  symbols.ForEachPermanent([&marker](Term symbol) { marker.Mark(symbol); });
  states.TraceNames(marker);
  program.Trace(marker);
  marker.Mark(confined_to);
  for (const Space* space : confined_within) marker.Mark(space);
  if (compiler != nullptr) compiler->Trace(marker);
  if (jit != nullptr) jit->Trace(marker);
  for (const auto& extension : extensions_) extension->Trace(marker);
  marker.Finish([&](Term symbol) { program.TraceMeaning(marker, symbol); });

  for (const auto& extension : extensions_) extension->ForgetUnmarked(marker);
  if (compiler != nullptr) compiler->ForgetUnmarked(marker);
  program.ForgetUnmarked(marker);
  FreeUnmarked(marker);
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
