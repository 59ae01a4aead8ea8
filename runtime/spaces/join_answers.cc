#include "runtime/spaces/join_answers.h"

#include <numeric>

namespace mj {

// They are dealt into buckets by their first rows, and only each bucket is sorted by comparing.
void JoinAnswers::Sort() {
  passed_ = 0;
  const size_t width = patterns_.size();
  const size_t count = size();
  const auto answer = [&](size_t i) { return std::span(&rows_[i * width], width); };
  uint32_t least = kNoRow;
  uint32_t most = 0;
  for (size_t i = 0; i < count; ++i) {
    least = std::min(least, answer(i)[0]);
    most = std::max(most, answer(i)[0]);
  }
  const int shift = std::max<int>(0, std::bit_width(most - least) - std::bit_width(2 * count));
  const auto bucket_of = [&](size_t i) { return size_t{answer(i)[0] - least} >> shift; };
  std::vector<uint32_t> ends(count == 0 ? 0 : ((most - least) >> shift) + size_t{2});
  for (size_t i = 0; i < count; ++i) ++ends[bucket_of(i) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<uint32_t> order(count);
  for (size_t i = 0; i < count; ++i) order[ends[bucket_of(i)]++] = i;
  const auto comes_before = [&](uint32_t a, uint32_t b) {
    return std::ranges::lexicographical_compare(answer(a), answer(b));
  };
  for (uint32_t begin = 0; const uint32_t end : ends) {
    if (end - begin > 1) std::sort(order.data() + begin, order.data() + end, comes_before);
    begin = end;
  }
  std::vector<uint32_t> sorted(rows_.size());
  for (uint32_t* out = sorted.data(); const uint32_t i : order) {
#pragma clang loop vectorize(disable)
    for (const uint32_t row : answer(i)) *out++ = row;
  }
  rows_ = std::move(sorted);
}

uint32_t JoinAnswers::NextAfter(std::span<const uint32_t> rows) {
  constexpr size_t kAhead = 8;  // The loops are about to read the rows of so many answers.
  const size_t width = patterns_.size();
  const size_t last = rows.size() - 1;
  for (; passed_ < rows_.size(); passed_ += width) {
    const uint32_t* answer = &rows_[passed_];
    size_t level = 0;
    while (level < last && answer[level] == rows[level]) ++level;
    if (answer[level] >= rows[level]) return level == last ? answer[last] : kNoRow;
    if (passed_ + (kAhead * width) >= rows_.size()) continue;
    for (size_t i = 0; i < width; ++i) {
      __builtin_prefetch(patterns_[i].table->Columns(answer[(kAhead * width) + i]));
    }
  }
  return kNoRow;
}

}  // namespace mj
