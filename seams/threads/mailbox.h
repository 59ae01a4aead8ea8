// Terms on their way between threads: a channel, or the answers of a future or of `hyperpose`.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>

#include "runtime/terms/handle.h"
#include "seams/threads/waiting.h"

namespace mj {

class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  enum class Kind : uint8_t { kChannel, kFuture, kBranches };

  Mailbox(Runtime& runtime, Kind of, size_t most);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  // The handle by which a program knows it.
  Term NewHandle(Machine& m);
  static Mailbox& Behind(Term handle);
  // Null after raising, unless the term is such a handle.
  static std::shared_ptr<Mailbox> Of(Machine& m, Term handle, Kind kind);

  // Takes the error that has just ended a query, unless it has one already.
  void KeepError(Machine& m);
  Term RaiseError(Machine& m);
  bool has_error() const { return formal_ != kNone; }

  void Trace(Marker& marker) const;

  const Kind kind;
  const size_t capacity;
  std::deque<Term> terms;  // Stored, as are the jobs.
  std::vector<Term> jobs;
  size_t unfinished = 0;
  bool closed = false;  // Nothing more is to come, and its jobs are to stop.
  WaitList readers;
  WaitList writers;
  std::vector<Machine*> running;
  Machine* starter = nullptr;  // Of branches.

 private:
  friend class Mailboxes;
  using Set = absl::flat_hash_set<const Mailbox*>;

  std::shared_ptr<Set> all_;
  Term formal_ = kNone;
  Error error_;
};

}  // namespace mj
