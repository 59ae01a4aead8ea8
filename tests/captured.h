// An engine whose output a test can read back.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "engine/engine.h"

namespace mj {

class Captured {
 public:
  explicit Captured(Options options) : engine_(WithOutput(std::move(options))) {}

  // What the text prints, and then its error.
  std::string Run(std::string text) {
    const long start = std::ftell(file_.get());
    const Engine::Failure failure = engine_.RunText(std::move(text));
    std::string printed(std::ftell(file_.get()) - start, '\0');
    std::fseek(file_.get(), start, SEEK_SET);
    printed.resize(std::fread(printed.data(), 1, printed.size(), file_.get()));
    std::fseek(file_.get(), 0, SEEK_END);
    return printed + failure.value_or("");
  }

  Engine& engine() { return engine_; }

 private:
  Options WithOutput(Options options) {
    options.output = options.diagnostics = file_.get();
    return options;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
  Engine engine_;
};

}  // namespace mj
