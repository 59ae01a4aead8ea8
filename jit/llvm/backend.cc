// The one class that owns ORC.
#include "jit/backend.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Object/SymbolSize.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "jit/llvm/pipeline.h"

namespace mj::jit {
namespace {

namespace orc = llvm::orc;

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

class OrcBackend final : public Backend {
 public:
  explicit OrcBackend(const BackendOptions& options) : options_(options) {}

  llvm::Error Start() {
    auto target = orc::JITTargetMachineBuilder::detectHost();
    if (!target) return target.takeError();
    target->setCodeModel(llvm::CodeModel::Small);
    target->setRelocationModel(llvm::Reloc::PIC_);
    target->setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
    target->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    if (llvm::Error error = target->createTargetMachine().moveInto(machine_)) return error;
    target->setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
    if (llvm::Error error = target->createTargetMachine().moveInto(hasty_machine_)) return error;

    const auto make_linker = [this](orc::ExecutionSession& session, const llvm::Triple&) {
      auto linker = std::make_unique<orc::RTDyldObjectLinkingLayer>(
          session, [] { return std::make_unique<llvm::SectionMemoryManager>(); });
      linker->registerJITEventListener(*llvm::JITEventListener::createGDBRegistrationListener());
      if (options_.perf)
        linker->registerJITEventListener(*llvm::JITEventListener::createPerfJITEventListener());
      return linker;
    };
    auto jit = orc::LLJITBuilder()
                   .setJITTargetMachineBuilder(*target)
                   .setDataLayout(machine_->createDataLayout())
                   .setObjectLinkingLayerCreator(make_linker)
                   .setPlatformSetUp(orc::setUpInactivePlatform)
                   .setLinkProcessSymbolsByDefault(false)
                   .create();
    if (!jit) return jit.takeError();
    jit_ = std::move(*jit);
    return llvm::Error::success();
  }

  Compiled Compile(const Plan& plan) override {
    Compiled compiled;
    llvm::LLVMContext context;
    llvm::Module module(plan.name, context);
    llvm::TargetMachine* machine = Build(module, plan, compiled);
    if (machine == nullptr) return compiled;
    if (llvm::Error error = Link(*machine, module, plan.name, compiled))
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

  // Each entry has a library of its own, so that its name needs no suffix and it can be freed.
  llvm::Error Link(llvm::TargetMachine& machine, llvm::Module& module, const std::string& name,
                   Compiled& compiled) {
    auto object = orc::SimpleCompiler(machine)(module);
    if (!object) return object.takeError();
    auto file = llvm::object::ObjectFile::createObjectFile(**object);
    if (!file) return file.takeError();
    for (const auto& [symbol, size] : llvm::object::computeSymbolSizes(**file)) {
      compiled.bytes = std::max(compiled.bytes, size);
    }
    orc::JITDylib& library =
        jit_->getExecutionSession().createBareJITDylib(std::to_string(++libraries_));
    compiled.memory = std::shared_ptr<void>(&library, [jit = jit_](orc::JITDylib* unused) {
      llvm::consumeError(jit->getExecutionSession().removeJITDylib(*unused));
    });
    if (llvm::Error error = jit_->addObjectFile(library, std::move(*object))) return error;
    auto address = jit_->lookup(library, name);
    if (!address) return address.takeError();
    compiled.code = reinterpret_cast<EntryCode>(address->toPtr<void*>());
    return llvm::Error::success();
  }

  BackendOptions options_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::unique_ptr<llvm::TargetMachine> hasty_machine_;
  std::shared_ptr<orc::LLJIT> jit_;
  uint64_t libraries_ = 0;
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
  auto backend = std::make_unique<mj::jit::OrcBackend>(*options);
  if (llvm::Error error = backend->Start()) {
    *fault = llvm::toString(std::move(error));
    return nullptr;
  }
  return backend.release();
}
