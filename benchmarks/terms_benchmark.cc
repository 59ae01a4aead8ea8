// Reading, unification and allocation, on a runtime with no front end.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include "frontend/reader/reader.h"
#include "runtime/execution/query.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

void ReadEquations(benchmark::State& state) {
  std::string text;
  for (int i = 0; i < 1000; ++i) {
    absl::StrAppend(&text, "(= (f", i, " $x $y) (if (< $x ", i, ".5) \"low\" (g $y $x))) ; note\n");
  }
  Runtime runtime({});
  for (auto _ : state) {
    Reader reader(runtime.machine, text);
    while (auto form = reader.NextForm()) benchmark::DoNotOptimize(form);
    if (reader.error()) state.SkipWithError(reader.error()->message.c_str());
    Poll(runtime.machine);
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}
BENCHMARK(ReadEquations);

// ((p $a) (p $b) ...) against ((p 0) (p 1) ...), and the undoing of it.
void UnifyLists(benchmark::State& state) {
  Runtime runtime({});
  Machine& m = runtime.machine;
  const Term p = runtime.symbols.Intern("p");
  Term pattern = kNil;
  Term value = kNil;
  for (int64_t i = 0; i < state.range(0); ++i) {
    pattern = m.Cons(m.List({p, m.NewVariable()}), pattern);
    value = m.Cons(m.List({p, Int(i)}), value);
  }
  for (auto _ : state) {
    if (!Unifiable(m, pattern, value)) state.SkipWithError("the lists do not unify");
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(UnifyLists)->Arg(4)->Arg(1000);

// Allocates cells, of which one in `range(0)` outlives a few collections.
void AllocateAndCollect(benchmark::State& state) {
  constexpr int64_t kCells = 1 << 20;
  constexpr int64_t kCellsPerSafepoint = 1024;
  Runtime runtime({});
  Machine& m = runtime.machine;
  for (auto _ : state) {
    const Root kept(m, kNil);
    for (int64_t i = 0; i < kCells; ++i) {
      const Term cell = m.Cons(Int(i), *kept);
      if ((i & (state.range(0) - 1)) == 0) *kept = cell;
      if (i % kCellsPerSafepoint == 0 && m.IsStopRequested()) Poll(m);
    }
  }
  state.SetItemsProcessed(state.iterations() * kCells);
}
BENCHMARK(AllocateAndCollect)->ArgName("one_kept_in")->Arg(1)->Arg(16)->Arg(1 << 16);

}  // namespace
}  // namespace mj
