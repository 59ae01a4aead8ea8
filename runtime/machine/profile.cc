#include "runtime/machine/profile.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <vector>

#include "runtime/machine/machine.h"

namespace mj {
namespace {

Term Mark(Machine& m, const Term* args) {
  auto& row = *std::bit_cast<Profile::Row*>(IntValue(args[0]));
  row.calls += args[1] == kTrue ? 1 : 0;
  m.profile->Enter(row);
  return kTrue;
}

// Collections and deep recursion resume any function now and then, which does not make it search.
std::string Convention(const Profile::Row& row) {
  const auto most =
      std::ranges::max_element(row.resumptions, {}, [](const auto& r) { return r.second; });
  if (most == row.resumptions.end() || most->second * 20 < row.calls) return "direct";
  return "search: " + most->first;
}

}  // namespace

Profile::Profile() : sampler_([this] { Sample(); }) {}

Profile::~Profile() {
  stopping_ = true;
  sampler_.join();
}

const Builtin& Profile::Marker() {
  static constexpr Builtin kMarker{"profile", 2, Mark, Type::kBool};
  return kMarker;
}

void Profile::Sample() {
  using namespace std::chrono_literals;
  for (auto last = std::chrono::steady_clock::now(); !stopping_;) {
    std::this_thread::sleep_for(250us);
    const auto now = std::chrono::steady_clock::now();
    if (Row* row = running_.load(std::memory_order_acquire))
      row->microseconds += (now - last) / 1us;
    last = now;
  }
}

std::string Profile::Report() const {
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
