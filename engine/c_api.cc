#include "engine/c_api.h"

#include "engine/engine.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

mj_engine* Create(const mj_options* given, const mj_limits* limits) {
  Options options;
  if (given != nullptr) {
    options.jit = static_cast<JitMode>(std::min(given->jit, MJ_JIT_EAGER));
    options.gc_stress = given->gc_stress;
  }
  if (limits != nullptr) {
    options.limits.memory_bytes = limits->memory_bytes;
    if (limits->depth != 0) options.limits.frames = limits->depth;
    if (limits->threads != 0) options.limits.threads = limits->threads;
  }
  auto* engine = new Engine(std::move(options));
  Host::Of(engine->runtime().machine).engine = engine;
  return EngineOf(engine->runtime().machine);
}

void AddEngineCalls(mj_api& api) {
  api.create = [](const mj_options* options) { return Create(options, nullptr); };
  api.create_within = Create;
  api.destroy = [](mj_engine* e) {
    // A child leaves it as it is, since closing would reach the parent's files and connections.
    if (e == nullptr || Host::Of(MachineOf(e)).IsInherited()) return;
    EndCursors(MachineOf(e));
    delete Host::Of(MachineOf(e)).engine;
  };
  api.statistics = [](mj_engine* e) {
    Engine* engine = Host::Of(MachineOf(e)).engine;
    if (engine == nullptr || !IsOwnProcess(MachineOf(e))) return static_cast<const char*>(nullptr);
    return Lend(MachineOf(e), engine->Statistics());
  };
}

}  // namespace

const mj_api& Api() {
  static const mj_api kTable = [] {
    mj_api api = MakeApi();
    AddEngineCalls(api);
    return api;
  }();
  return kTable;
}

}  // namespace mj::abi

const mj_api* mj_get_api(uint32_t major, uint32_t minor) {
  using mj::abi::Api;
  if (major != MJ_ABI_MAJOR || minor > MJ_ABI_MINOR) return nullptr;
  if (minor >= mj::abi::kFirstMinorThatFreesSymbols) return &Api();
  static const mj_api kKeepingSymbols = [] {
    mj_api api = Api();
    api.create = [](const mj_options* options) {
      mj_engine* engine = Api().create(options);
      mj::abi::MachineOf(engine).runtime.symbols.KeepAll();
      return engine;
    };
    return api;
  }();
  return &kKeepingSymbols;
}
