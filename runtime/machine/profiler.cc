#include "runtime/machine/profiler.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <vector>

#include "runtime/machine/machine.h"

namespace mj {
namespace {

Outcome Mark(Machine& m, const Term* args) {
  auto& row = *Address<Profiler::Row>(args[0]);
  row.calls += args[1] == kTrue ? 1 : 0;
  m.profiler->Enter(row);
  return kTrue;
}

// Collections and deep recursion resume any function now and then, which does not make it search.
std::string Convention(const Profiler::Row& row) {
  const auto most =
      std::ranges::max_element(row.resumptions, {}, [](const auto& r) { return r.second; });
  if (most == row.resumptions.end() || most->second * 20 < row.calls) return "direct";
  return "search: " + most->first;
}

}  // namespace

Profiler::Profiler() : sampler_([this] { Sample(); }) {}

Profiler::~Profiler() {
  stopping_ = true;
  sampler_.join();
}

const Builtin& Profiler::Marker() {
  static constexpr Builtin kMarker{
      .spelling = "profile", .arity = 2, .run = Mark, .result = Type::kBool};
  return kMarker;
}

void Profiler::Sample() {
  using namespace std::chrono_literals;
  for (auto last = std::chrono::steady_clock::now(); !stopping_;) {
    std::this_thread::sleep_for(250us);
    const auto now = std::chrono::steady_clock::now();
    if (Row* row = running_.load(std::memory_order_acquire))
      row->microseconds += (now - last) / 1us;
    last = now;
  }
}

std::string Profiler::Report() const {
  std::vector<std::pair<uint64_t, const std::pair<const std::string, Row>*>> sorted;
  uint64_t total = 1;
  for (const auto& named : rows_) {
    if (named.second.calls != 0)
      total += sorted.emplace_back(named.second.microseconds, &named).first;
  }
  std::ranges::stable_sort(sorted, std::greater<>(), [](const auto& entry) { return entry.first; });
  std::string report = absl::StrFormat("%9s %6s %12s %12s  %-11s  %-28s  %s\n", "ms", "%", "calls",
                                       "redos", "tier", "function", "convention");
  for (const auto& [microseconds, named] : sorted) {
    const Row& row = named->second;
    const auto time = static_cast<double>(microseconds);
    absl::StrAppendFormat(&report, "%9.1f %6.1f %12d %12d  %-11s  %-28s  %s\n", time / 1000,
                          100 * time / static_cast<double>(total), row.calls, row.redos,
                          row.native ? "native" : "interpreted", named->first, Convention(row));
  }
  return report;
}

}  // namespace mj
