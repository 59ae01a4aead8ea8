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
                                                 llvm::CodeGenOptLevel level) {
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target.createTargetMachine(
      llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName(), features.getString(), options,
      llvm::Reloc::PIC_, llvm::CodeModel::Small, level, /*JIT=*/true));
}

class LlvmBackend final : public Backend {
 public:
  LlvmBackend(const BackendOptions& options, const llvm::Target& target)
      : options_(options),
        machine_(HostMachine(target, llvm::CodeGenOptLevel::Less)),
        hasty_machine_(HostMachine(target, llvm::CodeGenOptLevel::None)),
        loader_(std::make_shared<Loader>(options.perf)) {}

  Compiled Compile(const Plan& plan) override {
    Compiled compiled;
    llvm::LLVMContext context;
    llvm::Module module(plan.name, context);
    llvm::TargetMachine* machine = Build(module, plan, compiled);
    if (machine == nullptr) return compiled;
    const std::string object = Emit(module, *machine, llvm::CodeGenFileType::ObjectFile);
    if (llvm::Error error = loader_->Load(object, compiled))
      compiled.fault = llvm::toString(std::move(error));
    return compiled;
  }

  std::string Assembly(const Plan& plan) override {
    Compiled compiled;
    llvm::LLVMContext context;
    llvm::Module module(plan.name, context);
    llvm::TargetMachine* machine = Build(module, plan, compiled);
    return machine != nullptr ? Emit(module, *machine, llvm::CodeGenFileType::AssemblyFile)
                              : compiled.fault;
  }

  std::unique_ptr<ObjectWriter> NewObject(const std::string& cpu, bool tunes_for_host) override {
    return NewObjectWriter(options_, *machine_, cpu, tunes_for_host);
  }

 private:
  // Fills the module, and returns the machine that is to compile it, or null after a fault.
  llvm::TargetMachine* Build(llvm::Module& module, const Plan& plan, Compiled& compiled) const {
    Prepare(module, *machine_);
    llvm::DIBuilder debug(module);
    llvm::Function& function = Generate(module, debug, plan, options_);
    if (!plan.file.empty()) debug.finalize();
    llvm::raw_string_ostream fault(compiled.fault);
    if (options_.verifies && llvm::verifyModule(module, &fault)) return nullptr;
    const bool hasty = !IsWorthOptimizing(function);
    if (!hasty) Optimize(function, *machine_);
    if (options_.verifies && llvm::verifyModule(module, &fault)) return nullptr;
    if (options_.lists) llvm::raw_string_ostream(compiled.listing) << function << "\n";
    return hasty ? hasty_machine_.get() : machine_.get();
  }

  BackendOptions options_;
  std::unique_ptr<llvm::TargetMachine> machine_;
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
