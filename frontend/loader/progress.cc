#include "frontend/loader/progress.h"

namespace mj {
namespace {

constexpr size_t kLeastBytes = size_t{4} << 20;

}  // namespace

Progress::Progress(Runtime& runtime, std::string name, size_t size)
    : runtime_(runtime), name_(std::move(name)), size_(size) {
  if (!runtime.options.progress || size < kLeastBytes) return;
  // A `!` form may print.
  handler_ = runtime.hooks.form_run.Add([this](bool) { Erase(); });
}

Progress::~Progress() {
  if (handler_ == 0) return;
  Erase();
  runtime_.hooks.form_run.Remove(handler_);
}

void Progress::Begin(const char* activity) {
  activity_ = activity;
  if (handler_ != 0) next_ = 0;
}

void Progress::Draw(size_t offset) {
  next_ = offset + size_ / 100;
  // Wrapping is off meanwhile, so that a long name cannot leave lines behind.
  std::fprintf(runtime_.options.diagnostics, "\r\033[K\033[?7l%3zu%% %s %s\033[?7h",
               offset * 100 / size_, activity_, name_.c_str());
  drawn_ = true;
}

void Progress::Erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", runtime_.options.diagnostics);
}

}  // namespace mj
