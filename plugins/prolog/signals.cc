#include "signals.h"

#include <pthread.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "lanes.h"

namespace plugin::prolog {
namespace {

constexpr size_t kSignalStackBytes = size_t{128} << 10;
constexpr intptr_t kLargestFrameBytes = intptr_t{1} << 20;

// Prolog leaves the real-time signals alone.
constexpr int kClassicSignals = 32;
std::array<struct sigaction, kClassicSignals> host_actions;
sigset_t host_mask;
stack_t host_stack;
bool is_lent_to_prolog = false;
void (*prolog_fault_handler)(int) = nullptr;

// The lowest address of this thread's stack, if it has called Prolog.
thread_local intptr_t stack_end = 0;

bool IsOverflowInProlog(const siginfo_t& fault) {
  if (stack_end == 0) return PL_thread_self() > 0;  // A thread that Prolog has started.
  const intptr_t distance = reinterpret_cast<intptr_t>(fault.si_addr) - stack_end;
  return Visit::Current() != nullptr && std::abs(distance) < kLargestFrameBytes;
}

void HandleFault(int number, siginfo_t* fault, void* context) {
  const struct sigaction& host = host_actions[SIGSEGV];
  if (IsOverflowInProlog(*fault)) {
    prolog_fault_handler(number);
  } else if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
    sigaction(number, &host, nullptr);
    std::raise(number);
  } else if ((host.sa_flags & SA_SIGINFO) != 0) {
    host.sa_sigaction(number, fault, context);
  } else {
    host.sa_handler(number);
  }
}

}  // namespace

void SaveHostSignals() {
  for (int number = 1; number < kClassicSignals; ++number) {
    sigaction(number, nullptr, &host_actions[number]);
  }
  sigaltstack(nullptr, &host_stack);
  is_lent_to_prolog = true;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &host_mask);
  // This runs right after Prolog has installed its handlers, long before it has started.
  PL_initialise_hook([](int, char**) { RestoreHostSignals(); });
}

void RestoreHostSignals() {
  if (!std::exchange(is_lent_to_prolog, false)) return;
  struct sigaction action{};
  sigaction(SIGSEGV, nullptr, &action);
  prolog_fault_handler = action.sa_handler;
  for (int number = 1; number < kClassicSignals; ++number) {
    sigaction(number, &host_actions[number], nullptr);
  }
  sigaltstack(&host_stack, nullptr);
  action.sa_sigaction = HandleFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  pthread_sigmask(SIG_SETMASK, &host_mask, nullptr);
}

SignalStack::SignalStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    stack_end = reinterpret_cast<intptr_t>(lowest);
  }
  sigaltstack(nullptr, &stack_);
  if ((stack_.ss_flags & SS_DISABLE) == 0) return;
  own_ = std::make_unique_for_overwrite<char[]>(kSignalStackBytes);
  stack_ = {.ss_sp = own_.get(), .ss_flags = 0, .ss_size = kSignalStackBytes};
  Reinstall();
}

SignalStack::~SignalStack() {
  if (own_ == nullptr) return;
  stack_.ss_flags = SS_DISABLE;
  Reinstall();
}

}  // namespace plugin::prolog
