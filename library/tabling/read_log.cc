#include "library/tabling/read_log.h"

#include "library/tabling/table_evaluation.h"

namespace mj {

bool ReadLog::Read::HasNews() const {
  return table != nullptr && has_ended && seen < table->answers.size();
}

void ReadLog::Begin(bool replays) {
  if (!replays || !keeps_places_) {
    reads_.clear();
    places_.clear();
  }
  keeps_places_ = replays;
  innermost_ = kTop;
  top_reads_ = unfinished_ = 0;
  for (size_t id = reads_.size(); id-- > 0;) {
    Read& read = reads_[id];
    std::ranges::sort(read.due, std::greater());
    read.due.erase(std::unique(read.due.begin(), read.due.end()), read.due.end());
    if (read.outer != kTop && (read.HasNews() || !read.due.empty())) {
      reads_[read.outer].due.push_back(read.outer_answer);
    }
  }
}

ReadLog::ReadId ReadLog::Open(const AnswerTable& table, bool must_finish) {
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

bool ReadLog::IsStale() const { return std::ranges::any_of(reads_, &Read::HasNews); }

void ReadLog::ForgetUnevaluated() {
  keeps_places_ = false;
  for (Read& read : reads_) {
    if (read.table != nullptr && read.table->state == AnswerTable::State::kUnevaluated) {
      read.table = nullptr;
      read.due.clear();
    }
  }
}

}  // namespace mj
