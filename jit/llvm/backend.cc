// Compiles plans for the processor that it runs on.
#include "jit/backend/backend.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <mutex>

#include "jit/llvm/loader.h"
#include "jit/llvm/pipeline.h"

namespace mj::jit {
namespace {

// A short program waits for LLVM, and these find next to nothing in the code that we generate.
// The options are global, but to this module's own copy of LLVM.
void SkipPassesThatDoNotPay() {
  const std::array options{"metta-jit",
                           "-enable-misched=false",
                           "-disable-machine-sink",
                           "-disable-machine-cse",
                           "-disable-constant-hoisting",
                           "-disable-copyprop",
                           "-disable-ssc",
                           "-disable-lsr",
                           "-disable-early-ifcvt",
                           "-disable-postra-machine-licm",
                           "-disable-postra-machine-sink",
                           "-disable-mergeicmps",
                           "-disable-partial-libcall-inlining",
                           "-disable-select-optimize"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
}

std::unique_ptr<llvm::TargetMachine> HostMachine(const llvm::Target& target,
                                                 llvm::CodeGenOptLevel level,
                                                 bool selects_quickly) {
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  llvm::TargetOptions options;
  options.EnableFastISel = selects_quickly;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target.createTargetMachine(
      llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName(), features.getString(), options,
      llvm::Reloc::PIC_, llvm::CodeModel::Small, level, /*JIT=*/true));
}

class LlvmBackend final : public Backend {
 public:
  LlvmBackend(const BackendOptions& options, const llvm::Target& target)
      : options_(options),
        machine_(HostMachine(target, llvm::CodeGenOptLevel::Less, /*selects_quickly=*/false)),
        quick_machine_(HostMachine(target, llvm::CodeGenOptLevel::Less, /*selects_quickly=*/true)),
        hasty_machine_(HostMachine(target, llvm::CodeGenOptLevel::None, /*selects_quickly=*/true)),
        loader_(std::make_shared<Loader>(options.perf)) {}

  std::vector<Compiled> Compile(std::span<const Plan> plans) override {
    std::vector<Compiled> all(plans.size());
    llvm::LLVMContext context;
    llvm::Module module(plans[0].name, context);
    std::string fault;
    if (llvm::TargetMachine* machine = Build(module, plans, all, fault)) {
      const std::string object = Emit(module, *machine, llvm::CodeGenFileType::ObjectFile);
      if (llvm::Error error = loader_->Load(object, all)) fault = llvm::toString(std::move(error));
    }
    for (Compiled& compiled : all) compiled.fault = fault;
    return all;
  }

  std::string Assembly(const Plan& plan) override {
    Compiled compiled;
    llvm::LLVMContext context;
    llvm::Module module(plan.name, context);
    llvm::TargetMachine* machine = Build(module, {&plan, 1}, {&compiled, 1}, compiled.fault);
    return machine != nullptr ? Emit(module, *machine, llvm::CodeGenFileType::AssemblyFile)
                              : compiled.fault;
  }

  std::unique_ptr<ObjectWriter> NewObject(const std::string& cpu, bool tunes_for_host) override {
    return NewObjectWriter(options_, *machine_, cpu, tunes_for_host);
  }

 private:
  // Fills the module, and returns the machine that is to compile it, or null after a fault.
  llvm::TargetMachine* Build(llvm::Module& module, std::span<const Plan> plans,
                             std::span<Compiled> all, std::string& fault) const {
    Prepare(module, *machine_);
    llvm::DIBuilder debug(module);
    std::vector<llvm::Function*> functions;
    for (const Plan& plan : plans) functions.push_back(&Generate(module, debug, plan, options_));
    if (!module.debug_compile_units().empty()) debug.finalize();
    llvm::raw_string_ostream faults(fault);
    if (options_.verifies && llvm::verifyModule(module, &faults)) return nullptr;
    const bool hasty = !llvm::all_of(llvm::make_pointee_range(functions), IsWorthOptimizing);
    for (size_t i = 0; i < plans.size(); ++i) {
      if (!hasty) Optimize(*functions[i], *machine_);
      if (options_.lists) llvm::raw_string_ostream(all[i].listing) << *functions[i] << "\n";
      all[i].symbol = functions[i]->getName();
    }
    if (options_.verifies && llvm::verifyModule(module, &faults)) return nullptr;
    if (hasty) return hasty_machine_.get();
    // Selecting instructions quickly saves a third of the time, and costs a tight loop about 4%.
    constexpr unsigned kMostSelectedWithCare = 400;
    const bool is_small =
        plans.size() == 1 && functions[0]->getInstructionCount() <= kMostSelectedWithCare;
    return is_small ? machine_.get() : quick_machine_.get();
  }

  BackendOptions options_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::unique_ptr<llvm::TargetMachine> quick_machine_;
  std::unique_ptr<llvm::TargetMachine> hasty_machine_;
  std::shared_ptr<Loader> loader_;
};

}  // namespace
}  // namespace mj::jit

extern "C" [[gnu::visibility("default")]] mj::jit::Backend* mj_create_backend(
    const mj::jit::BackendOptions* options, std::string* fault) {
  static std::once_flag started;
  std::call_once(started, [] {
    mj::jit::SkipPassesThatDoNotPay();
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), *fault);
  return target != nullptr ? new mj::jit::LlvmBackend(*options, *target) : nullptr;
}
