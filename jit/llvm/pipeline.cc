#include "jit/llvm/pipeline.h"

#include <llvm/ADT/SmallString.h>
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
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/JumpThreading.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>

#include "jit/llvm/codegen.h"

namespace mj::jit {
namespace {

template <class... Analyses>
void Register(llvm::FunctionAnalysisManager& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

llvm::DISubprogram* Describe(llvm::Module& module, llvm::DIBuilder& debug, const Plan& plan) {
  llvm::DIFile* file = debug.createFile(plan.file, "");
  if (module.debug_compile_units().empty()) {
    debug.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "metta-jit", true, "", 0, "",
                            llvm::DICompileUnit::FullDebug);
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  }
  const uint32_t line = plan.bodies[0]->details[0].line;
  return debug.createFunction(file, plan.name, "", file, line,
                              debug.createSubroutineType(debug.getOrCreateTypeArray({})), line,
                              llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
}

// LLVM would take some names for its intrinsics or its local labels, and ends a name at a zero.
std::string SymbolFor(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '_');
  return name.starts_with("llvm.") || name.starts_with(".L") ? "_" + name : name;
}

}  // namespace

void Prepare(llvm::Module& module, const llvm::TargetMachine& machine) {
  module.getContext().setDiscardValueNames(true);
  module.setDataLayout(machine.createDataLayout());
  module.setTargetTriple(machine.getTargetTriple().str());
}

llvm::Function& Generate(llvm::Module& module, llvm::DIBuilder& debug, const Plan& plan,
                         const BackendOptions& options) {
  Codegen codegen(module, plan, *options.helpers);
  if (!plan.file.empty()) codegen.scope = Describe(module, debug, plan);
  llvm::Function& function = *codegen.Run(SymbolFor(plan.name));
  if (options.perf) function.addFnAttr("frame-pointer", "all");
  if (codegen.scope != nullptr) debug.finalizeSubprogram(codegen.scope);
  return function;
}

bool IsWorthOptimizing(const llvm::Function& function) {
  constexpr unsigned kMostOptimized = 5000;
  return function.getInstructionCount() <= kMostOptimized;
}

// The code generator has done the inlining and the typing, so a few cheap passes are enough.
void Optimize(llvm::Function& function, llvm::TargetMachine& machine) {
  llvm::FunctionAnalysisManager functions;
  llvm::ModuleAnalysisManager modules;
  // PassBuilder would register these, but links every pass, which slows the module's loading.
  functions.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules); });
  functions.registerPass([&] { return machine.getTargetIRAnalysis(); });
  functions.registerPass([] {
    llvm::AAManager aliases;
    aliases.registerFunctionAnalysis<llvm::BasicAA>();
    return aliases;
  });
  Register<llvm::PassInstrumentationAnalysis, llvm::TargetLibraryAnalysis, llvm::AssumptionAnalysis,
           llvm::BasicAA, llvm::DominatorTreeAnalysis, llvm::PostDominatorTreeAnalysis,
           llvm::LoopAnalysis, llvm::BranchProbabilityAnalysis, llvm::BlockFrequencyAnalysis,
           llvm::LazyValueAnalysis, llvm::OptimizationRemarkEmitterAnalysis>(functions);
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::PromotePass());
  passes.addPass(llvm::SimplifyCFGPass());
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::InstCombinePass(llvm::InstCombineOptions().setVerifyFixpoint(false)));
  passes.addPass(llvm::JumpThreadingPass());
  passes.addPass(llvm::SimplifyCFGPass());
  passes.run(function, functions);
}

std::string Emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream out(bytes);
  llvm::legacy::PassManager passes;
  if (!machine.addPassesToEmitFile(passes, out, nullptr, type)) passes.run(module);
  return std::string(bytes);
}

}  // namespace mj::jit
