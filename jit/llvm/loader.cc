#include "jit/llvm/loader.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Object/SymbolSize.h>
#include <unistd.h>

namespace mj::jit {
namespace {

namespace orc = llvm::orc;
using llvm::JITEventListener;
using llvm::sys::Memory;

// The mapping of one object. LLVM's SectionMemoryManager would map each kind of section apart.
class CodeMemory final : public llvm::RTDyldMemoryManager {
 public:
  explicit CodeMemory(llvm::sys::OwningMemoryBlock block) : block_(std::move(block)) {}

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned,
                               llvm::StringRef) override {
    return Allocate(size, alignment);
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned, llvm::StringRef,
                               bool) override {
    return Allocate(size, alignment);
  }
  // Returns true if it has failed.
  bool finalizeMemory(std::string* fault) override {
    const std::error_code failure =
        Memory::protectMappedMemory(block_.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
    if (failure && fault != nullptr) *fault = failure.message();
    return static_cast<bool>(failure);
  }

 private:
  uint8_t* Allocate(size_t size, unsigned alignment) {
    const size_t start = llvm::alignTo(used_, std::max(alignment, 1U));
    used_ = start + size;
    return used_ <= block_.allocatedSize() ? static_cast<uint8_t*>(block_.base()) + start : nullptr;
  }

  llvm::sys::OwningMemoryBlock block_;
  size_t used_ = 0;
};

// LLVM opens one jitdump file for good, so a forked child would write to its parent's.
bool OwnsJitdump() {
  static const pid_t kOwner = getpid();
  return kOwner == getpid();
}

}  // namespace

Loader::Loader(bool perf)
    : session_(std::make_unique<orc::UnsupportedExecutorProcessControl>()),
      linker_(session_, [this] { return std::make_unique<CodeMemory>(std::move(next_mapping_)); }) {
  linker_.registerJITEventListener(*JITEventListener::createGDBRegistrationListener());
  if (perf && OwnsJitdump()) {
    linker_.registerJITEventListener(*JITEventListener::createPerfJITEventListener());
  }
}

Loader::~Loader() { llvm::consumeError(session_.endSession()); }

llvm::Error Loader::Load(const std::string& object, std::span<Compiled> all) {
  if (object.size() > INT32_MAX) {
    return llvm::createStringError("its code is too large for 32-bit offsets");
  }
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(object);
  auto file = llvm::object::ObjectFile::createObjectFile(*buffer);
  if (!file) return file.takeError();
  for (const auto& [symbol, bytes] : llvm::object::computeSymbolSizes(**file)) {
    const auto named =
        std::ranges::find(all, llvm::cantFail(symbol.getName()).str(), &Compiled::symbol);
    if (named != all.end() &&
        llvm::cantFail(symbol.getType()) == llvm::object::SymbolRef::ST_Function) {
      named->bytes = bytes;
    }
  }

  // The file holds every section and more, so its size is enough. The linker aborts if it is
  // refused memory, so that is asked for here.
  std::error_code failure;
  next_mapping_ = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      object.size(), nullptr, Memory::MF_READ | Memory::MF_WRITE, failure));
  if (failure) return llvm::errorCodeToError(failure);

  // Each object has a library of its own, so that names need not differ and it can be freed.
  session_.getSymbolStringPool()->clearDeadEntries();
  orc::JITDylib& library = session_.createBareJITDylib(std::to_string(++loaded_));
  const std::shared_ptr<void> memory(&library, [self = shared_from_this()](orc::JITDylib* unused) {
    llvm::consumeError(self->session_.removeJITDylib(*unused));
  });
  if (llvm::Error error = linker_.add(library, std::move(buffer))) return error;
  for (Compiled& compiled : all) {
    auto function = session_.lookup({&library}, compiled.symbol);
    if (!function) return function.takeError();
    compiled.code = reinterpret_cast<EntryCode>(function->getAddress().toPtr<void*>());
    compiled.memory = memory;
  }
  return llvm::Error::success();
}

}  // namespace mj::jit
