#include "library/tabling/answer_table.h"

namespace mj {

bool AnswerTable::Insert(Machine& m, AnswerRows::Row answer) {
  if (!answers.Insert(m, answer)) return false;
  for (const auto [reader, read] : readers) reader->reads.Flag(read);
  return true;
}

void AnswerTable::KeepOnlyAnswers() {
  answers.DropIndex();
  reads = {};
  readers.clear();
}

void AnswerTable::Reset() {
  owner->answers -= answers.size();
  answers = {};
  estimates = nullptr;
  must_repeat = true;
}

AnswerTable::Estimates& AnswerTable::NeedEstimates() {
  if (estimates == nullptr) estimates = std::make_unique<Estimates>();
  return *estimates;
}

void AnswerTable::Trace(Marker& marker) const {
  marker.Mark(arguments);
  answers.Trace(marker);
  if (estimates == nullptr) return;
  estimates->other.Trace(marker);
  marker.Mark(estimates->cycle);
}

}  // namespace mj
