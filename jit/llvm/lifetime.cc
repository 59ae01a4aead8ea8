// A host may exit while the compile thread is at work, so LLVM's globals are never destroyed.
// The linker sends each registration of a destructor here.
namespace mj::jit {

int IgnoreDestructor(void (*)(void*), void*, void*) asm("__wrap___cxa_atexit");
int IgnoreDestructor(void (*)(void*), void*, void*) { return 0; }

}  // namespace mj::jit
