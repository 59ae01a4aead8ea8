#include <benchmark/benchmark.h>

#include "runtime/execution/query.h"
#include "runtime/machine/cursor.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

// A space of (edge I (I + 1)) for each I below a size.
struct Chain {
  explicit Chain(int64_t size) {
    for (int64_t i = 0; i < size; ++i) space.Add(Edge(i));
  }
  Term Edge(int64_t from) { return m.List({edge, Int(from), Int(from + 1)}); }
  void Rest() {
    if (m.IsStopRequested()) Poll(m);
  }

  Runtime runtime{Options{}};
  Machine& m = runtime.machine;
  Space& space = runtime.program.self();
  Term edge = runtime.symbols.Intern("edge");
};

void AddAtoms(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(Chain(state.range(0)).space.size());
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(AddAtoms)->Arg(100'000);

void MatchOneAtom(benchmark::State& state) {
  Chain chain(state.range(0));
  int64_t key = 0;
  for (auto _ : state) {
    key = (key + 7919) % state.range(0);
    const Outcome cursor = chain.space.Open(chain.m, std::array{chain.edge, Int(key), kNone});
    if (cursor == kFail || Advance(chain.m, *cursor) == Yield::kNoAnswer) {
      state.SkipWithError("an edge is missing");
    }
    chain.Rest();
  }
}
BENCHMARK(MatchOneAtom)->Arg(100)->Arg(300'000);

void ReplaceOldestAtom(benchmark::State& state) {
  Chain chain(state.range(0));
  int64_t oldest = 0;
  for (auto _ : state) {
    chain.space.Add(chain.Edge(oldest + state.range(0)));
    chain.space.Remove(chain.space.Find(chain.m, chain.Edge(oldest++)));
    chain.Rest();
  }
  if (std::cmp_not_equal(chain.space.size(), state.range(0))) state.SkipWithError("an edge stayed");
}
BENCHMARK(ReplaceOldestAtom)->Arg(10'000);

}  // namespace
}  // namespace mj
