// The steps from a plan to machine code, which the JIT and the object writer share.
#pragma once

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "jit/backend/backend.h"

namespace mj::jit {

void Prepare(llvm::Module& module, const llvm::TargetMachine& machine);
// The function has line tables if the plan names a file.
llvm::Function& Generate(llvm::Module& module, llvm::DIBuilder& debug, const Plan& plan,
                         const BackendOptions& options);
// Optimising takes more than linear time, and would never pay on very much code.
bool IsWorthOptimizing(const llvm::Function& function);
void Optimize(llvm::Function& function, llvm::TargetMachine& machine);
// Empty if the target cannot write that type of file.
std::string Emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

// See Backend::NewObject. All but the processor is as in `host`.
std::unique_ptr<ObjectWriter> NewObjectWriter(const BackendOptions& options,
                                              const llvm::TargetMachine& host,
                                              const std::string& cpu, bool tunes_for_host);

}  // namespace mj::jit
