// An engine whose output a test can read.
#pragma once

#include <gmock/gmock.h>

#include <cstdio>
#include <string>

#include "frontend/reader.h"
#include "seams/engine.h"
#include "seams/support.h"

namespace mj {

class ExtensionTest : public testing::Test {
 protected:
  explicit ExtensionTest(Options options = {.jit = JitMode::kOff}) : engine(Captured(options)) {}
  ~ExtensionTest() override { std::fclose(output_); }

  // What a program prints, with spaces for line breaks, and then its error if it has one.
  std::string Run(const std::string& text) {
    const long start = std::ftell(output_);
    const Engine::Failure failure = engine.RunText(text);
    std::string printed(std::ftell(output_) - start, '\0');
    std::fseek(output_, start, SEEK_SET);
    printed.resize(std::fread(printed.data(), 1, printed.size(), output_));
    std::fseek(output_, 0, SEEK_END);
    std::ranges::replace(printed, '\n', ' ');
    if (printed.ends_with(' ')) printed.pop_back();
    return printed + failure.value_or("");
  }

  std::string Show(Term term) const { return Print(runtime.symbols, term); }

 private:
  Options Captured(Options options) {
    options.output = options.diagnostics = output_;
    return options;
  }

  std::FILE* output_ = std::tmpfile();

 protected:
  Engine engine;
  Runtime& runtime = engine.runtime();
  Machine& m = runtime.machine;
};

}  // namespace mj
