// Many plans to one ELF object file.
#include <llvm/IR/Constants.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>

#include "jit/llvm/pipeline.h"

namespace mj::jit {
namespace {

class ElfWriter final : public ObjectWriter {
 public:
  ElfWriter(const BackendOptions& options, const llvm::TargetMachine& host, const std::string& cpu,
            bool tunes_for_host)
      : options_(options),
        tuning_(tunes_for_host ? host.getTargetCPU() : "generic"),
        machine_(host.getTarget().createTargetMachine(host.getTargetTriple().str(), cpu, "",
                                                      host.Options, llvm::Reloc::PIC_,
                                                      llvm::CodeModel::Small, host.getOptLevel())) {
    Prepare(module_, *machine_);
  }

  std::string Add(const Plan& plan) override {
    last_ = &Generate(module_, debug_, plan, options_);
    // A local symbol may have any name, and clashes with no other library's.
    last_->setLinkage(llvm::Function::InternalLinkage);
    last_->addFnAttr("tune-cpu", tuning_);
    std::string fault;
    llvm::raw_string_ostream out(fault);
    if (llvm::verifyFunction(*last_, &out)) return fault;
    if (IsWorthOptimizing(*last_)) {
      Optimize(*last_, *machine_);
    } else {
      last_->addFnAttr(llvm::Attribute::NoInline);
      last_->addFnAttr(llvm::Attribute::OptimizeNone);
    }
    if (options_.lists) llvm::errs() << *last_ << "\n";
    return {};
  }

  uint32_t Keep() override {
    entries_.push_back(last_);
    return entries_.size() - 1;
  }
  void Drop() override { last_->eraseFromParent(); }

  void AddData(const std::string& symbol, std::string_view bytes) override {
    Define(symbol, llvm::ConstantDataArray::getString(context_, bytes, /*AddNull=*/false));
  }

  void AddNote(const std::string& symbol, std::string_view bytes) override {
    llvm::GlobalVariable& note =
        Define(symbol, llvm::ConstantDataArray::getString(context_, bytes, /*AddNull=*/false));
    note.setSection(".note.metta-jit");
    note.setAlignment(llvm::Align(4));
  }

  std::string Finish(const std::string& symbol, std::string& object) override {
    auto* type = llvm::ArrayType::get(llvm::PointerType::get(context_, 0), entries_.size());
    Define(symbol, llvm::ConstantArray::get(type, entries_));
    if (!module_.debug_compile_units().empty()) debug_.finalize();
    object = Emit(module_, *machine_, llvm::CodeGenFileType::ObjectFile);
    return object.empty() ? "LLVM cannot write object files for this processor" : "";
  }

 private:
  llvm::GlobalVariable& Define(const std::string& symbol, llvm::Constant* value) {
    auto& global =
        *llvm::cast<llvm::GlobalVariable>(module_.getOrInsertGlobal(symbol, value->getType()));
    global.setConstant(true);
    global.setInitializer(value);
    return global;
  }

  BackendOptions options_;
  std::string tuning_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::LLVMContext context_;
  llvm::Module module_{"metta-jit", context_};
  llvm::DIBuilder debug_{module_};
  llvm::Function* last_ = nullptr;
  std::vector<llvm::Constant*> entries_;
};

}  // namespace

std::unique_ptr<ObjectWriter> NewObjectWriter(const BackendOptions& options,
                                              const llvm::TargetMachine& host,
                                              const std::string& cpu, bool tunes_for_host) {
  return std::make_unique<ElfWriter>(options, host, cpu, tunes_for_host);
}

}  // namespace mj::jit
