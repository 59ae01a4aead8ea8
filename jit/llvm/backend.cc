// The one class that owns ORC.
#include "jit/backend.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Object/SymbolSize.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/JumpThreading.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>

#include <mutex>

#include "jit/llvm/codegen.h"

namespace mj::jit {
namespace {

namespace orc = llvm::orc;

template <class... Analyses>
void Register(llvm::FunctionAnalysisManager& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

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
    context.setDiscardValueNames(true);
    llvm::Module module(plan.name, context);
    module.setDataLayout(machine_->createDataLayout());
    module.setTargetTriple(machine_->getTargetTriple().str());
    llvm::Function& function = Generate(module, plan);
    llvm::raw_string_ostream fault(compiled.fault);
    if (llvm::verifyModule(module, &fault)) return compiled;
    // Optimising takes more than linear time, and would never pay on so much code.
    constexpr unsigned kMostOptimized = 5000;
    const bool hasty = function.getInstructionCount() > kMostOptimized;
    if (!hasty) Optimize(function);
    if (options_.verifies && llvm::verifyModule(module, &fault)) return compiled;
    if (options_.lists) llvm::raw_string_ostream(compiled.listing) << function << "\n";
    if (llvm::Error error = Link(hasty ? *hasty_machine_ : *machine_, module, plan.name, compiled))
      fault << llvm::toString(std::move(error));
    return compiled;
  }

 private:
  llvm::Function& Generate(llvm::Module& module, const Plan& plan) const {
    Codegen codegen(module, plan, *options_.helpers);
    llvm::DIBuilder debug(module);
    if (!plan.file.empty()) {
      llvm::SmallString<256> path(plan.file);
      llvm::sys::fs::make_absolute(path);
      llvm::DIFile* file = debug.createFile(path, "");
      debug.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "metta-jit", true, "", 0, "",
                              llvm::DICompileUnit::LineTablesOnly);
      const uint32_t line = plan.bodies[0]->notes[0].line;
      codegen.scope =
          debug.createFunction(file, plan.name, "", file, line,
                               debug.createSubroutineType(debug.getOrCreateTypeArray({})), line,
                               llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
      module.addModuleFlag(llvm::Module::Warning, "Debug Info Version",
                           llvm::DEBUG_METADATA_VERSION);
    }
    llvm::Function& function = *codegen.Run(plan.name);
    if (options_.perf) function.addFnAttr("frame-pointer", "all");
    if (!plan.file.empty()) debug.finalize();
    return function;
  }

  // The code generator has done the inlining and the typing, so a few cheap passes are enough.
  void Optimize(llvm::Function& function) const {
    llvm::FunctionAnalysisManager functions;
    llvm::ModuleAnalysisManager modules;
    // PassBuilder would register these, but links every pass, which slows the module's loading.
    functions.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules); });
    functions.registerPass([&] { return machine_->getTargetIRAnalysis(); });
    functions.registerPass([] {
      llvm::AAManager aliases;
      aliases.registerFunctionAnalysis<llvm::BasicAA>();
      return aliases;
    });
    Register<llvm::PassInstrumentationAnalysis, llvm::TargetLibraryAnalysis,
             llvm::AssumptionAnalysis, llvm::BasicAA, llvm::DominatorTreeAnalysis,
             llvm::PostDominatorTreeAnalysis, llvm::LoopAnalysis, llvm::BranchProbabilityAnalysis,
             llvm::BlockFrequencyAnalysis, llvm::LazyValueAnalysis,
             llvm::OptimizationRemarkEmitterAnalysis>(functions);
    llvm::FunctionPassManager passes;
    passes.addPass(llvm::PromotePass());
    passes.addPass(llvm::SimplifyCFGPass());
    passes.addPass(llvm::EarlyCSEPass());
    passes.addPass(llvm::InstCombinePass(llvm::InstCombineOptions().setVerifyFixpoint(false)));
    passes.addPass(llvm::JumpThreadingPass());
    passes.addPass(llvm::SimplifyCFGPass());
    passes.run(function, functions);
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
