// Lazy answers, as C sees them.
//
// A cursor is a paused machine, so any number can be open and step in any order. Terms cross
// between its machine and its caller's through the store.
#include "runtime/execution/query.h"
#include "runtime/machine/scheduler.h"
#include "seams/abi/host.h"

struct mj_cursor {
  mj::Runtime& runtime;
  uint64_t term;  // Kept.
  mj::abi::Run run;
  mj::Machine* machine = nullptr;  // From its first step to its end.
  std::optional<mj::Query> query;
  mj::Terms row;  // The latest answer, if it crosses as its elements.
  bool stepping = false;
  bool ended = false;
};

namespace mj::abi {
namespace {

// While one exists, a cursor's machine runs in the place of its caller's.
class Delegation {
 public:
  Delegation(Machine& caller, Machine& delegate) : caller_(caller), delegate_(delegate) {
    caller.runtime.scheduler->HandOver(caller, delegate);
    caller.delegate = &delegate;
    if (caller.safepoint_requested) delegate.RequestSafepoint();
  }
  Delegation(const Delegation&) = delete;
  Delegation& operator=(const Delegation&) = delete;
  ~Delegation() {
    caller_.delegate = nullptr;
    caller_.runtime.scheduler->HandOver(delegate_, caller_);
  }

 private:
  Machine& caller_;
  Machine& delegate_;
};

void End(Machine& m, mj_cursor& cursor) {
  if (std::exchange(cursor.ended, true)) return;
  Host& host = Host::Of(m);
  std::erase(host.cursors, &cursor);
  host.kept.erase(cursor.term);
  if (cursor.machine == nullptr) return;
  {
    const Delegation delegation(m, *cursor.machine);
    cursor.query.reset();
    cursor.machine->AbandonIterations();
  }
  m.runtime.scheduler->EndSharing();
  m.runtime.scheduler->ReturnMachine(*cursor.machine);
}

void EndClosed(Machine& m) {
  std::vector<mj_cursor*>& closed = Host::Of(m).closed_cursors;
  for (mj_cursor* cursor : std::exchange(closed, {})) {
    if (cursor->stepping) {
      closed.push_back(cursor);
    } else {
      End(m, *cursor);
      delete cursor;
    }
  }
}

mj_cursor* Open(mj_engine* engine, const mj_run* how, mj_term term) {
  Machine& m = MachineOf(engine);
  const std::optional<Run> run = MayRun(m, "query") ? Run::Of(m, how) : std::nullopt;
  const uint64_t key = run ? Host::Of(m).api.keep(engine, term) : 0;
  if (key == 0) return nullptr;
  EndClosed(m);
  return Host::Of(m).cursors.emplace_back(
      new mj_cursor{.runtime = m.runtime, .term = key, .run = *run});
}

// Returns false after raising.
bool Begin(Machine& m, mj_cursor& cursor) {
  Scheduler& scheduler = Scheduler::Of(m.runtime);
  if (!scheduler.BeginSharing(m)) return false;
  cursor.machine = &scheduler.TakeMachine();
  return true;
}

// Stores the elements of a short list without variables, whose cells would cost more to store than
// to find. `row` stays empty for any other term.
void StoreAsRow(Machine& own, Term term, Terms& row) {
  constexpr size_t kLongestRow = 32;
  for (term = Deref(term); IsCons(term) && row.size() < kLongestRow; term = Deref(Tail(term))) {
    row.push_back(own.runtime.store.Intern(Head(term)));
    if (IsOpen(row.back())) break;
  }
  if (term != kNil) row.clear();
}

// The next answer, stored, or a status. It is () for one that is in the cursor's `row`.
Outcome Step(Machine& own, mj_cursor& cursor) {
  return cursor.run.Step(own, [&own, &cursor]() -> Outcome {
    if (!cursor.query) {
      Terms arguments;
      const Term term = Instantiate(own, Host::Of(own).kept.at(cursor.term));
      Function& function = cursor.run.Prepare(own, term, arguments);
      cursor.query.emplace(own, function.Plain(), arguments);
    }
    const Outcome answer = cursor.query->Next();
    if (IsStatus(answer)) return answer;
    if (IsCyclic(own, *answer)) return RaiseCyclic(own);
    cursor.row.clear();
    StoreAsRow(own, *answer, cursor.row);
    return cursor.row.empty() ? own.runtime.store.Intern(*answer) : kNil;
  });
}

mj_term Next(mj_cursor* cursor) {
  if (cursor->ended) return MJ_NO_ANSWER;
  Machine& m = *cursor->runtime.running;
  // The step collects only on the cursor's own machine, and the answers are made on this one.
  if (!MayRun(m, "next") || !Host::Of(m).api.collect(EngineOf(m))) return MJ_ERROR;
  if (cursor->stepping) {
    return Bits(Refuse(m, "metta_plugin_error", {}, "a cursor cannot step inside its own step"));
  }
  if (cursor->machine == nullptr && !Begin(m, *cursor)) return MJ_ERROR;
  Machine& own = *cursor->machine;
  Outcome answer = kFail;
  {
    const Delegation delegation(m, own);
    cursor->stepping = true;
    answer = Step(own, *cursor);
    cursor->stepping = false;
    if (answer == kUnwind)
      own.value = IsCyclic(own, own.value) ? kNil : own.runtime.store.Intern(own.value);
  }
  if (!IsStatus(answer))
    return Bits(cursor->row.empty() ? Instantiate(m, *answer) : m.List(cursor->row));
  const Term formal = answer == kUnwind ? Instantiate(m, own.value) : kNil;
  const Error error = std::exchange(own.error, {});
  End(m, *cursor);
  if (answer == kFail) return MJ_NO_ANSWER;
  m.value = formal;
  m.error = error;
  return Bits(m.RaiseAgain());
}

void Close(mj_cursor* cursor) {
  if (cursor == nullptr) return;
  if (cursor->ended) return delete cursor;
  Machine& m = *cursor->runtime.running;
  if (Host::Of(m).IsInherited()) return;
  Host::Of(m).closed_cursors.push_back(cursor);
  if (m.at_safepoint && Callback::MayRunIn(Host::Of(m))) EndClosed(m);
}

}  // namespace

void EndCursors(Machine& m) {
  EndClosed(m);
  for (Host& host = Host::Of(m); !host.cursors.empty();) End(m, *host.cursors.back());
}

void AddCursorCalls(mj_api& api) {
  api.query_in = Open;
  api.query = [](mj_engine* e, mj_term term, int64_t budget) {
    const mj_run how{.size = sizeof(mj_run), .inferences = budget};
    return Open(e, &how, term);
  };
  api.next = Next;
  api.close = Close;
}

}  // namespace mj::abi
