#include "tools/process.h"

#include <gmp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>

#include "runtime/base/pages.h"
#include "tools/report.h"

namespace mj::command {
namespace {

constexpr std::array kTerminatingSignals{SIGHUP, SIGINT, SIGTERM};

// Signal handlers have no other way to find these.
std::atomic<Engine*> running_engine = nullptr;
std::atomic<int> fatal_signal = 0;  // The one that the process is to end by.
sem_t terminating;
pid_t flusher_process = 0;  // A child of fork() has the handlers, but not the thread.

void EndBy(int signal) {
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
}

// Having a handler makes a broken pipe or socket a failed write, which Python and Prolog turn into
// their own exceptions. Unlike SIG_IGN, it is not passed on to other programs.
void OnBrokenPipe(int) {
  const int interrupted_errno = errno;
  pollfd output{.fd = STDOUT_FILENO};
  if (poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0) {
    fatal_signal = SIGPIPE;
    if (Engine* engine = running_engine.load()) engine->RequestExit(0);
  }
  errno = interrupted_errno;
}

void OnTermination(int signal) {
  if (getpid() != flusher_process) return EndBy(signal);
  // The signal comes again in a second, in case the output has no room and the flush never ends.
  std::signal(signal, SIG_DFL);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  timer_t timer{};
  const itimerspec delay{.it_value = {.tv_sec = 1}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) timer_settime(timer, 0, &delay, nullptr);
  fatal_signal = signal;
  sem_post(&terminating);
}

void* FlushPeriodically(void*) {
  constexpr long kPeriodNanoseconds = 40'000'000;
  constexpr long kSecond = 1'000'000'000;
  while (true) {
    timespec due{};
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += (due.tv_nsec + kPeriodNanoseconds) / kSecond;
    due.tv_nsec = (due.tv_nsec + kPeriodNanoseconds) % kSecond;
    const bool is_last = sem_clockwait(&terminating, CLOCK_MONOTONIC, &due) == 0;
    const int signal = fatal_signal;
    flockfile(stdout);
    std::fflush(stdout);
    if (is_last) EndBy(signal);
    funlockfile(stdout);
  }
}

bool StartFlusher() {
  constexpr size_t kStackBytes = size_t{128} << 10;
  sem_init(&terminating, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  // Signals are for the threads that run the program, but for the one that its own writes cause.
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGPIPE);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, FlushPeriodically, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

// Large operations ask for their memory beforehand. For the rest, GMP's own functions would abort.
void* Reallocate(void* at, size_t, size_t bytes) {
  void* moved = std::realloc(at, bytes);
  if (moved == nullptr) OutOfMemory();
  return moved;
}
void* Allocate(size_t bytes) { return Reallocate(nullptr, 0, bytes); }

// It runs after the exit handlers of plugins, which may print.
void FinishExit() {
  std::fflush(stdout);
  if (fatal_signal != 0) EndBy(fatal_signal);
}

}  // namespace

void SetUpProcess() {
  std::set_new_handler(OutOfMemory);
  mp_set_memory_functions(Allocate, Reallocate, nullptr);
  std::signal(SIGPIPE, OnBrokenPipe);
  // A file that reaches `ulimit -f` is then a failed write, as on a full disk.
  std::signal(SIGXFSZ, [](int) {});
  // A parent that ignores this one would hide the status of every program that we run.
  std::signal(SIGCHLD, SIG_DFL);
  std::at_quick_exit(FinishExit);
  if (!StartFlusher()) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    return;
  }
  flusher_process = getpid();
  for (const int signal : kTerminatingSignals) {
    // As under `nohup`.
    if (std::signal(signal, OnTermination) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

StopOnClosedOutput::StopOnClosedOutput(Engine& engine) { running_engine = &engine; }
StopOnClosedOutput::~StopOnClosedOutput() { running_engine = nullptr; }

void Exit(int status) {
  const bool lost_output = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
  if (lost_output && status == 0 && fatal_signal == 0) {
    Report("metta-jit: error: cannot write the output\n");
    status = kError;
  }
  // Freeing the heap and waiting for the compile thread would only keep the user waiting.
  std::quick_exit(status);
}

}  // namespace mj::command
