#include "library/tabling/read_log.h"

#include "library/tabling/answer_table.h"

namespace mj {

bool ReadLog::Read::HasNews() const {
  return table != nullptr && has_ended && seen < table->answers.size();
}

void ReadLog::Begin(bool replays) {
  if (!replays || !keeps_places_) *this = {};
  keeps_places_ = replays;
  innermost_ = kTop;
  top_reads_ = unfinished_ = 0;
  std::vector<ReadId> with_due;
  for (const ReadId id : flagged_) {
    if (!reads_[id].HasNews()) continue;
    for (const Read* inner = &reads_[id]; inner->outer != kTop; inner = &reads_[inner->outer]) {
      std::vector<uint32_t>& due = reads_[inner->outer].due;
      due.push_back(inner->outer_answer);
      if (due.size() > 1) break;
      with_due.push_back(inner->outer);
    }
  }
  ClearFlags();
  for (const ReadId id : with_due) {
    std::vector<uint32_t>& due = reads_[id].due;
    std::ranges::sort(due, std::greater());
    due.erase(std::unique(due.begin(), due.end()), due.end());
  }
}

void ReadLog::Flag(ReadId id) {
  // A table may still name a read of a log that has since started afresh.
  if (id < reads_.size() && !std::exchange(reads_[id].is_flagged, true)) flagged_.push_back(id);
}

void ReadLog::ClearFlags() {
  for (const ReadId id : flagged_) reads_[id].is_flagged = false;
  flagged_.clear();
}

ReadLog::ReadId ReadLog::Open(AnswerTable& table, bool must_finish) {
  auto id = static_cast<ReadId>(reads_.size());
  // Once a read may be cut, it is no longer known which one is open.
  keeps_places_ &= must_finish;
  const bool is_inner = keeps_places_ && innermost_ != kTop;
  const uint32_t outer_answer = is_inner ? reads_[innermost_].answer : 0;
  if (keeps_places_) {
    uint32_t& earlier = is_inner ? reads_[innermost_].inner_reads : top_reads_;
    id = places_.try_emplace({innermost_, outer_answer, earlier++}, id).first->second;
  }
  if (id == reads_.size()) {
    reads_.push_back({&table, is_inner ? innermost_ : kTop, outer_answer, must_finish});
  }
  MJ_ASSERT(reads_[id].table == &table, "a body that is replayed must make the same reads");
  unfinished_ += must_finish ? 1 : 0;
  return innermost_ = id;
}

std::optional<uint32_t> ReadLog::Next(ReadId id) {
  Read& read = reads_[id];
  read.inner_reads = 0;
  if (!read.due.empty()) {
    read.answer = read.due.back();
    read.due.pop_back();
    return read.answer;
  }
  if (read.table != nullptr && read.seen < read.table->answers.size()) {
    return read.answer = read.seen++;
  }
  read.has_ended = true;
  unfinished_ -= read.must_finish ? 1 : 0;
  innermost_ = read.outer;
  return std::nullopt;
}

bool ReadLog::IsStale() const {
  if (!keeps_places_) return std::ranges::any_of(reads_, &Read::HasNews);
  return std::ranges::any_of(flagged_, [this](ReadId id) { return reads_[id].HasNews(); });
}

void ReadLog::Forget(absl::FunctionRef<bool(const AnswerTable&)> is_lost) {
  keeps_places_ = false;
  for (Read& read : reads_) {
    if (read.table != nullptr && is_lost(*read.table)) {
      read.table = nullptr;
      read.due.clear();
    }
  }
}

}  // namespace mj
