#include "jit/llvm/loader.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Object/SymbolSize.h>
#include <llvm/Support/Memory.h>
#include <unistd.h>

namespace mj::jit {
namespace {

using llvm::JITEventListener;
using llvm::sys::Memory;

// The mapping of one object. LLVM's SectionMemoryManager would map each kind of section apart.
class CodeMemory final : public llvm::RTDyldMemoryManager {
 public:
  explicit CodeMemory(llvm::sys::MemoryBlock block) : block_(block) {}
  ~CodeMemory() override {
    JITEventListener::createGDBRegistrationListener()->notifyFreeingObject(Key());
    RTDyldMemoryManager::deregisterEHFrames();
  }

  JITEventListener::ObjectKey Key() const { return reinterpret_cast<uintptr_t>(this); }
  std::error_code MakeExecutable() {
    return Memory::protectMappedMemory(block_.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
  }

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned,
                               llvm::StringRef) override {
    return Allocate(size, alignment);
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned, llvm::StringRef,
                               bool) override {
    return Allocate(size, alignment);
  }
  bool finalizeMemory(std::string*) override { return false; }
  // So a symbol that the object lacks is an error.
  uint64_t getSymbolAddress(const std::string&) override { return 0; }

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

llvm::Error Load(llvm::MemoryBufferRef object, bool perf, Compiled& compiled) {
  // The file holds every section and more, so its size is enough for the mapping.
  const size_t size = object.getBufferSize();
  if (size > INT32_MAX) return llvm::createStringError("its code is too large for 32-bit offsets");
  auto file = llvm::object::ObjectFile::createObjectFile(object);
  if (!file) return file.takeError();
  std::error_code failure;
  const auto memory = std::make_shared<CodeMemory>(
      Memory::allocateMappedMemory(size, nullptr, Memory::MF_READ | Memory::MF_WRITE, failure));
  if (failure) return llvm::errorCodeToError(failure);

  llvm::RuntimeDyld linker(*memory, *memory);
  const auto loaded = linker.loadObject(**file);
  if (!linker.hasError()) linker.finalizeWithMemoryManagerLocking();
  if (linker.hasError()) return llvm::createStringError(linker.getErrorString());
  failure = memory->MakeExecutable();
  if (failure) return llvm::errorCodeToError(failure);

  JITEventListener::createGDBRegistrationListener()->notifyObjectLoaded(memory->Key(), **file,
                                                                        *loaded);
  if (perf && OwnsJitdump()) {
    JITEventListener::createPerfJITEventListener()->notifyObjectLoaded(memory->Key(), **file,
                                                                       *loaded);
  }
  for (const auto& [symbol, bytes] : llvm::object::computeSymbolSizes(**file)) {
    if (llvm::cantFail(symbol.getType()) != llvm::object::SymbolRef::ST_Function) continue;
    void* address = linker.getSymbolLocalAddress(llvm::cantFail(symbol.getName()));
    compiled.code = reinterpret_cast<EntryCode>(address);
    compiled.bytes = bytes;
  }
  compiled.memory = memory;
  return llvm::Error::success();
}

}  // namespace mj::jit
