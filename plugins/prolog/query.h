// A call of a predicate, whose solutions are asked for one at a time.
#pragma once

#include <initializer_list>

#include "terms.h"

namespace plugin::prolog {

class Query {
 public:
  Query() = default;
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() { Close(); }

  // `fill` is given the first of `arity` unbound variables, which are the arguments.
  template <class Fill>
  void Open(Visit& visit, predicate_t predicate, int arity, Fill fill) {
    const fid_t frame = Begin(arity);
    try {
      fill(arguments_);
      Start(visit, frame, predicate);
    } catch (...) {
      PL_discard_foreign_frame(frame);
      throw;
    }
  }
  // False if there is no further solution. A Prolog exception is raised in the engine, and thrown.
  // Newer queries of the lane are closed first.
  bool Next(Visit& visit, bool may_run);
  void Close();

  term_t argument(int index) const { return arguments_ + index; }
  // Null unless it is open.
  Lane* lane() const { return lane_; }
  bool is_last() const { return last_; }
  void NoteClosed() { lane_ = nullptr; }

 private:
  fid_t Begin(int arity);
  void Start(Visit& visit, fid_t frame, predicate_t predicate);

  Lane* lane_ = nullptr;
  size_t index_ = 0;
  term_t arguments_ = 0;
  bool last_ = false;
};

// The first solution of a predicate of the plugin's own, on MeTTa terms. It cannot run MeTTa code
// unless `may_run`. With an `output` it has one more argument, and otherwise answers `true`.
enum class Output : uint8_t { kNone, kLast };
mj_term Ask(Session& session, mj_engine* e, const char* name, std::initializer_list<mj_term> inputs,
            Output output = Output::kNone, bool may_run = false);

// Runs a predicate in the middle of a conversion.
bool Succeeds(Visit& visit, predicate_t predicate, std::initializer_list<term_t> arguments);

// Runs a query once, for a caller that has no way to fail. False also after an exception.
template <class Fill, class Read>
bool TryOnce(Session* session, const char* name, int arity, Fill fill, Read read) {
  try {
    Visit visit(session, nullptr);
    Query query;
    query.Open(visit, Own(name, arity), arity, fill);
    return query.Next(visit, /*may_run=*/false) && (read(query), true);
  } catch (const Failure&) {
    return false;
  }
}
inline bool TryOnce(Session* session, const char* name) {
  return TryOnce(session, name, 0, [](term_t) {}, [](Query&) {});
}

// A stream whose state is a T, with `mj_term Next(mj_engine*, const mj_term* args)`. It takes it
// over.
template <class T>
mj_stream StreamOver(T* state) {
  return {.state = state,
          .next =
              [](mj_engine* e, void* own, const mj_term* args) {
                return Guard(e, MJ_ERROR, [&] { return static_cast<T*>(own)->Next(e, args); });
              },
          .close = [](void* own) { delete static_cast<T*>(own); }};
}

}  // namespace plugin::prolog
