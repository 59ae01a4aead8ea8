#include "jit/worker.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace mj::jit {
namespace {

using Clock = std::chrono::steady_clock;

// The module lies beside whichever file holds this code: the command, or a library.
std::filesystem::path ModulePath() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&ModulePath), &info, &map, RTLD_DL_LINKMAP);
  const char* library = static_cast<link_map*>(map)->l_name;
  std::error_code ignored;
  return std::filesystem::canonical(*library != '\0' ? library : "/proc/self/exe", ignored)
      .replace_filename("libmetta-jit-llvm.so");
}

}  // namespace

Worker::Worker(BackendOptions options, std::function<void()> on_idle)
    : options_(options), on_idle_(std::move(on_idle)), thread_([this] { Work(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::Load() {
  const auto start = Clock::now();
  void* module = dlopen(ModulePath().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* factory = module != nullptr ? dlsym(module, kBackendFactory) : nullptr;
  if (factory == nullptr) {
    fault_ = dlerror();
    return;
  }
  backend_.reset(reinterpret_cast<BackendFactory>(factory)(&options_, &fault_));
  load_time_ = Clock::now() - start;
}

void Worker::Work() {
  Load();
  while (true) {
    std::unique_lock lock(mutex_);
    busy_ = false;
    changed_.notify_all();
    on_idle_();
    changed_.wait(lock, [this] { return busy_ || stopping_; });
    if (stopping_) return;
    lock.unlock();
    const auto start = Clock::now();
    Compiled compiled = backend_->Compile(plan_);
    result_ = {std::move(compiled), Clock::now() - start};
  }
}

bool Worker::IsIdle() {
  const std::lock_guard lock(mutex_);
  return !busy_;
}

void Worker::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !busy_; });
}

void Worker::Submit(Plan plan) {
  const std::lock_guard lock(mutex_);
  plan_ = std::move(plan);
  busy_ = true;
  changed_.notify_all();
}

}  // namespace mj::jit
