// Terms on their way between threads: a channel, or the answers of a future or of `hyperpose`.
//
// A mailbox lives for as long as its handle can be reached, or it has a job that has not ended.
#pragma once

#include <deque>

#include "library/threads/waiting.h"

namespace mj {

class Mailbox final : public Managed {
 public:
  enum class Kind : uint8_t { kChannel, kFuture, kBranches };

  Mailbox(Kind of, size_t most) : kind(of), capacity(most) {}

  // The handle prints with that number.
  Term NewHandle(Machine& m, uint64_t number);
  static Mailbox& Behind(Term handle);
  // Null after raising, unless the term is such a handle.
  static Mailbox* Of(Machine& m, Term handle, Kind kind);

  // Takes the error that has just ended a query, unless it has one already.
  void KeepError(Machine& m);
  Outcome RaiseError(Machine& m) const;
  bool has_error() const { return formal_ != kNone; }

  Term ListOfTerms(Machine& m) const;
  bool IsSettled() const { return unfinished == 0 || closed; }

  void Trace(Marker& marker) const override;
  size_t Bytes() const override;

  const Kind kind;
  const size_t capacity;
  std::deque<Term> terms;  // Stored, as are the jobs.
  bool closed = false;     // Nothing more is to come, and its jobs are to stop.
  WaitList readers;
  WaitList writers;

  std::vector<Term> jobs;
  size_t started = 0;
  size_t unfinished = 0;
  std::vector<Machine*> running;
  std::list<Mailbox*>::iterator place;  // In the queue of Workers, until all its jobs have started.
  bool is_unawaited_failure = false;

 private:
  Term formal_ = kNone;
  Error error_;
};

}  // namespace mj
