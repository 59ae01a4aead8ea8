// Reads a large text on all cores, and gives just what its Reader alone would.
//
// The text is cut into segments where a line starts with `(`. That is only a guess at the start of
// a form, so a segment is used only if it has no error and the reader arrives exactly there. All
// the rest, and so every error, is left to the reader.
#pragma once

#include <memory>

#include "frontend/reader/reader.h"

namespace mj {

class Space;

class ReadAhead {
 public:
  // From where the reader stands. Use only one of SkipForms() and NextForm().
  // Nested expressions come stored, unless the space that takes the forms has no use for that.
  ReadAhead(Machine& m, Reader& reader, const Space* taker = nullptr);
  ~ReadAhead();

  // As Reader::SkipForm(), for one form or many.
  bool SkipForms();
  std::optional<Reader::Form> NextForm();
  void Trace(Marker& marker) const;

 private:
  struct Segment;
  class Batch;

  // The one that starts where the reader stands, or null.
  Segment* TakeSegment(bool outlines);
  std::unique_ptr<Batch> NewBatch(bool outlines);
  void Intern(const Outline& outline);
  void InternLists(const Outline& outline, std::span<const Outline::List> lists);
  bool AreListsWanted();
  Term ListOf(Outline::Elements elements);

  Machine& m_;
  Reader& reader_;
  const Space* taker_;
  uint64_t expressions_stored_ = 0;  // By that, before the segment that is being given.
  size_t uncut_;                     // Where the next batch will start.
  std::unique_ptr<Batch> ready_;
  std::unique_ptr<Batch> coming_;
  size_t segments_passed_ = 0;

  const Outline* outline_ = nullptr;  // Of the segment that is being given.
  size_t forms_given_ = 0;
  std::vector<Term> terms_;                 // Its parts, stored.
  std::vector<Outline::Elements> unbuilt_;  // Of each part that is a list and is not stored.
};

}  // namespace mj
