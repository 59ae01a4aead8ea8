// The process's signals stay the host's, and yet Prolog survives an overflow of the C stack.
//
// SWI-Prolog reads, writes and compiles terms by recursion. Its handler of SIGSEGV turns an
// overflow there into a resource error, but it installs that handler only along with all its
// others. So it starts with them, the host's are put back at once, and a handler in front of the
// host's passes on to Prolog's just the faults at the end of a stack that Prolog is running on.
#pragma once

#include <csignal>
#include <memory>

namespace plugin::prolog {

// Surround PL_initialise().
void SaveHostSignals();
void RestoreHostSignals();

// The stack on which this thread handles an overflow of its own. It is the host's if that has one.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

  // Each new Prolog engine installs a stack of its own, which would be freed with it.
  void Reinstall() const { sigaltstack(&stack_, nullptr); }

 private:
  stack_t stack_{};
  std::unique_ptr<char[]> own_;
};

}  // namespace plugin::prolog
