// Named pools, each of which lets so many of its futures run at once.
#include "library/threads/threads.h"
#include "runtime/builtins/natives.h"

namespace mj {
namespace {

struct BoundedPool {
  int64_t size = 0;
  int64_t running = 0;
  WaitList waiters;
};

struct BoundedPools final : Extension {
  explicit BoundedPools(Lazy<Waiting>& lazy) : waiting(lazy) {}

  // Null after raising.
  std::shared_ptr<BoundedPool> Find(Machine& m, std::string_view name) const {
    if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
    m.Raise(Formal(m, "existence_error", {Word(m, "pool"), Word(m, name)}),
            "finds no pool named `" + std::string(name) + "`");
    return nullptr;
  }

  Lazy<Waiting>& waiting;
  std::map<std::string, std::shared_ptr<BoundedPool>, std::less<>> by_name;
};

Outcome MakePool(BoundedPools& pools, Machine& m, std::string_view name, int64_t size) {
  if (size < 1)
    return RaiseDomainError(m, "pool_size", Deref(m.args[1]), "needs a size of at least 1");
  std::shared_ptr<BoundedPool>& pool = pools.by_name[std::string(name)];
  if (pool == nullptr) pool = std::make_shared<BoundedPool>();
  pool->size = size;
  if (!pool->waiters.empty()) pools.waiting->WakeAll(pool->waiters);
  return kTrue;
}

Outcome PoolStats(BoundedPools& pools, Machine& m, std::string_view name) {
  const std::shared_ptr<BoundedPool> pool = pools.Find(m, name);
  if (pool == nullptr) return kUnwind;
  return m.List({Formal(m, "size", {Int(pool->size)}), Formal(m, "running", {Int(pool->running)}),
                 Formal(m, "backlog", {Int(std::ssize(pool->waiters))}),
                 Formal(m, "free", {Int(std::max<int64_t>(0, pool->size - pool->running))})});
}

// Those that have not begun then raise.
Outcome DestroyPool(BoundedPools& pools, Machine& m, std::string_view name) {
  const std::shared_ptr<BoundedPool> pool = pools.Find(m, name);
  if (pool == nullptr) return kUnwind;
  pools.by_name.erase(std::string(name));
  if (!pool->waiters.empty()) pools.waiting->WakeAll(pool->waiters);
  return kTrue;
}

Outcome RunInPool(BoundedPools& pools, Machine& m, std::string_view name, Term body) {
  if (!m.at_safepoint) return m.Defer();
  const std::shared_ptr<BoundedPool> pool = pools.Find(m, name);
  if (pool == nullptr) return kUnwind;
  if (pool->running >= pool->size) return pools.waiting->Wait(m, pool->waiters);
  const Root thunk(m, body);
  ++pool->running;
  const Outcome answers = AllAnswersOf(m, *thunk, Query::Sharing::kAllowed);
  --pool->running;
  if (!pool->waiters.empty()) pools.waiting->WakeOne(pool->waiters);
  return Replay(m, answers, CapturedBy(*thunk));
}

}  // namespace

void InstallBoundedPools(Seams& seams, Threads& threads) {
  Program& program = seams.program;
  auto& pools = seams.runtime.Add<BoundedPools>(threads.waiting);
  AddNative<MakePool>(program, pools, {.spelling = "__pool", .effect = Effect::kIo});
  AddNative<PoolStats>(program, pools, {.spelling = "__pool-stats", .effect = Effect::kIo});
  AddNative<DestroyPool>(program, pools, {.spelling = "__pool-destroy", .effect = Effect::kIo});
  AddNative<RunInPool>(program, pools,
                       {.spelling = "__submit", .effect = Effect::kIo, .answers = Answers::kMany});
}

}  // namespace mj
