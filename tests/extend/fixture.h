// A test with one engine, and its insides at hand.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "frontend/reader/reader.h"
#include "runtime/execution/nested_query.h"
#include "tests/captured.h"

namespace mj {

class ExtensionTest : public testing::Test {
 protected:
  explicit ExtensionTest(Options options = {.jit = JitMode::kOff}) : captured(std::move(options)) {}

  // What a program prints and then its error, on one line.
  std::string Run(const std::string& text) {
    std::string printed = captured.Run(text);
    std::ranges::replace(printed, '\n', ' ');
    if (printed.ends_with(' ')) printed.pop_back();
    return printed;
  }

  std::string Show(Term term) const { return Print(runtime.symbols, term); }

  Captured captured;
  Engine& engine = captured.engine();
  Runtime& runtime = engine.runtime();
  Machine& m = runtime.machine;
};

}  // namespace mj
