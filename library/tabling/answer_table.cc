#include "library/tabling/answer_table.h"

namespace mj {

void AnswerTable::Append(Term answer) {
  answers.push_back(answer);
  for (const auto [reader, read] : readers) reader->reads.Flag(read);
}

void AnswerTable::KeepOnlyAnswers() {
  keys = {};
  reads = {};
  readers.clear();
}

void AnswerTable::Reset() {
  owner->answers -= answers.size();
  answers.clear();
  keys.clear();
  estimates = nullptr;
  must_repeat = true;
}

AnswerTable::Estimates& AnswerTable::NeedEstimates() {
  if (estimates == nullptr) estimates = std::make_unique<Estimates>();
  return *estimates;
}

void AnswerTable::Trace(Marker& marker) const {
  marker.Mark(arguments);
  for (const Term answer : answers) marker.Mark(answer);
  for (const Term key : keys) marker.Mark(key);
  for (const Term answer : OtherAnswers()) marker.Mark(answer);
  if (estimates != nullptr) marker.Mark(estimates->cycle);
}

}  // namespace mj
