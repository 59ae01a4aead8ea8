// What a function costs before it runs at full speed: start-up, lowering and LLVM.
#include <absl/strings/str_replace.h>
#include <benchmark/benchmark.h>

#include "engine/engine.h"

namespace mj {
namespace {

void StartEngine(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(Engine());
}
BENCHMARK(StartEngine)->Unit(benchmark::kMicrosecond);

// Defines a new function of a typical size, and walks a list with it.
void DefineAndCall(benchmark::State& state, const Options& options) {
  constexpr char kProgram[] = R"(
    (= (NAME $key $table)
       (if (== $table ())
           missing
           (let* ((($name $value) (car-atom $table)) ($rest (cdr-atom $table)))
                 (if (== $name $key) (Found (+ $value 1)) (NAME $key $rest)))))
    !(if (== (NAME e ((a 1) (b 2) (c 3) (d 4) (e 5))) (Found 6)) (empty) (assert False)))";
  Engine engine(options);
  int64_t count = 0;
  const auto run = [&] {
    const std::string name = "find-" + std::to_string(count++);
    const Engine::Failure failure = engine.RunText(absl::StrReplaceAll(kProgram, {{"NAME", name}}));
    if (failure) state.SkipWithError(failure->c_str());
  };
  run();  // Loads LLVM.
  for (auto _ : state) run();
}

void Lower(benchmark::State& state) { DefineAndCall(state, {.jit = JitMode::kOff}); }
BENCHMARK(Lower)->Unit(benchmark::kMicrosecond);

// A chosen threshold makes the program wait for the compile thread.
void LowerAndCompile(benchmark::State& state) { DefineAndCall(state, {.jit_threshold = 4}); }
BENCHMARK(LowerAndCompile)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace mj
