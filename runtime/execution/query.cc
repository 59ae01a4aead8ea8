#include "runtime/execution/query.h"

#include <absl/strings/str_cat.h>

#include "runtime/base/native_stack.h"
#include "runtime/execution/collector.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/cursor.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/scheduler.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

// How much native stack a query uses before it moves frames to the heap.
constexpr size_t kLeastNativeBytes = size_t{16} << 10;
constexpr size_t kMostNativeBytes = size_t{256} << 10;
constexpr size_t kMostCallersReported = 12;

// Of the frame that is a query's first choice point and last continuation. It outlives every query,
// since a register may still lead the collector to the frames of one that has ended.
ResumePoint* const kFloorPoint = [] {
  auto* point = new ResumePoint;
  point->words = EvenWords(frame::kSaved);
  return point;
}();

uintptr_t StackLimit() {
  return StackPointer() - std::clamp(StackRoom() / 2, kLeastNativeBytes, kMostNativeBytes);
}

void ResetStackLimit(Machine& m) {
  if (m.stack_limit.exchange(StackLimit()) == Machine::kStopRequested) m.RequestStop();
}

// Every entry that a query runs is called from this one place, which Registers::bottom names.
[[gnu::noinline, clang::disable_tail_calls]] MJ_ENTRY Outcome
EnterAtBottom(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4, Term a5) {
  return entry->code(m, entry, a0, a1, a2, a3, a4, a5);
}

Outcome CallAtBottom(Machine& m, Entry* entry) {
  const Term* a = m.args;
  return EnterAtBottom(m, entry, a[0], a[1], a[2], a[3], a[4], a[5]);
}

MJ_ENTRY Outcome NoteBottom(Machine& m, Entry*, Term, Term, Term, Term, Term, Term) {
  m.bottom = __builtin_return_address(0);
  return kNil;
}

// A recursion's repeats would crowd out the calls that led to it.
void AddPlace(Error& error, Origin place) {
  const auto is_same = [&place](const Origin& known) {
    return known.form == place.form && known.top.source == place.top.source &&
           known.top.offset == place.top.offset;
  };
  if (place.top.source == 0 || error.callers.size() == kMostCallersReported) return;
  if (error.origin.top.source == 0) {
    error.origin = place;
  } else if (std::ranges::none_of(error.callers, is_same)) {
    error.callers.push_back(place);
  }
}

// Says where an error arose, from the frames that unwinding saved.
void Locate(Machine& m) {
  for (Term at = m.continuation; m.error.callers.size() < kMostCallersReported;
       at = Words(at)[frame::kParent]) {
    const ResumePoint& point = *ResumePointOf(at);
    if (point.code == nullptr) break;
    for (const Origin* place = &point.origin; place != nullptr; place = place->caller) {
      if (!place->is_tail_call || at == m.continuation)
        AddPlace(m.error, {place->top, place->form});
    }
  }
}

// Turns a formal into (Error FORMAL CONTEXT), unless a nested query has done so.
void Complete(Machine& m) {
  if (std::exchange(m.error.complete, true)) return;
  Term context = sym::kNoContext;
  const Builtin* operation = ResumePointOf(m.continuation)->builtin;
  if (m.error.kind == Error::Kind::kInOperation && operation != nullptr) {
    context = m.List({sym::kContext, operation->name});
    m.error.message = absl::StrCat("`", std::string(m.runtime.symbols.Name(operation->name)), "` ",
                                   m.error.message);
  }
  m.value = m.List({sym::kError, Copy(m, m.value), context});
}

// A machine that has only its own young terms to collect stops no other.
bool RunSafepointWork(Machine& m) {
  Runtime& runtime = m.runtime;
  m.stack_limit.exchange(StackLimit());
  if (m.asked && m.atomic == 0) {
    // Branches that a cut has abandoned must not run again.
    if (m.exclusive) m.AbandonIterations();
    runtime.scheduler->GiveWay(m);
  }
  if (m.safepoint_requested.exchange(false)) m.Exclude();
  if (!m.postponed_error.empty()) {
    m.Raise(runtime.symbols.Intern("metta_plugin_error"), std::exchange(m.postponed_error, {}),
            Error::Kind::kFatal);
    return false;
  }
  if (m.exclusive) {
    if (runtime.jit != nullptr) runtime.jit->Poll();
    if (runtime.hooks.safepoint.Any([&m](const auto& handler) { return !handler.run(m); })) {
      return false;
    }
  }
  return !m.heap.wants_collection || runtime.postpones_collection || Collect(m);
}

}  // namespace

bool Poll(Machine& m) {
  const bool fine = RunSafepointWork(m);
  m.Exclude();
  return fine;
}

Query::Query(Machine& m, Version& version, std::span<const Term> arguments, Sharing sharing)
    : m_(m),
      floor_(m, kNil),
      start_(&version),
      is_atomic_(m.queries++ != 0 && sharing == Sharing::kIfOutermost) {
  if (m.bottom == nullptr) {
    Entry probe{.code = NoteBottom};
    CallAtBottom(m, &probe);
  }
  std::copy(arguments.begin(), arguments.end(), m.args);
  // The floor keeps the outer continuation, and is this query's own last continuation.
  Term* floor = m.PushChoice(kFloorPoint, m.trail_height);
  floor[frame::kParent] = m.choice;
  floor[frame::kSaved] = m.continuation;
  *floor_ = m.continuation = m.choice;
}

Query::~Query() {
  Term* floor = Words(*floor_);
  m_.Undo(IntValue(floor[frame::kTrail]));
  m_.choice = floor[frame::kPrevious];
  m_.continuation = floor[frame::kSaved];
  --m_.queries;
  if (m_.queries == 0) m_.constraints = m_.annotations = kNil;
}

Outcome Query::Next() {
  MJ_ASSERT(m_.at_safepoint, "a query runs only when no body is on the native stack");
  const RunningOnThisThread running(m_.access());
  ResetStackLimit(m_);
  m_.at_safepoint = false;
  if (is_atomic_) m_.BeginAtomic();
  const Outcome result = Run(Begin());
  if (is_atomic_) m_.EndAtomic();
  m_.at_safepoint = true;
  if (m_.exclusive) return result;
  const OutcomeRoot held(m_, result);
  m_.Exclude();
  return held.get();
}

Outcome Query::Begin() {
  if (std::exchange(is_suspended_, false)) {
    m_.live_args = 0;
    return m_.Defer();
  }
  Version* start = std::exchange(start_, nullptr);
  if (start == nullptr) return kFail;
  if (StackRoom() >= kLeastNativeBytes) return m_.UnwindToCall(start);
  return RaiseStackExhausted(m_);
}

Outcome Query::Run(Outcome result) {
  Machine& m = m_;
  while (true) {
    if (result == kUnwind) {
      m.LinkTo(m.continuation);
      m.continuation = m.saved;
      if (m.pending == Machine::Pending::kAnswer && !m.IsStopRequested()) [[likely]] {
        result = m.value;
      } else if (std::exchange(m.seeks_bottom, false) && !m.IsStopRequested()) {
        result = CallAtBottom(m, m.pending_version);
        continue;
      } else if (m.pending == Machine::Pending::kError) {
        if (!FindCatch()) return kUnwind;
        result = kFail;
      } else {
        result = RunPending();
        if (is_suspended_) return kSuspended;
        continue;
      }
    } else if (m.IsStopRequested()) [[unlikely]] {
      result = m.UnwindWithAnswer(result);
      continue;
    }

    const Term frame = result == kFail ? m.choice : m.continuation;
    ResumePoint* point = ResumePointOf(frame);
    if (point == kFloorPoint) return result;
    m.continuation = Words(frame)[frame::kParent];
    if (result == kFail) {
      m.Undo(IntValue(Words(frame)[frame::kTrail]));
      m.choice = Words(frame)[frame::kPrevious];
    }
    result = EnterAtBottom(m, point, frame, result.word(), m.choice, Unused(), Unused(), Unused());
  }
}

Outcome Query::RunPending() {
  Machine& m = m_;
  const Machine::Pending pending = m.pending;
  Version* version = m.pending_version;
  const Builtin* builtin = ResumePointOf(m.continuation)->builtin;
  Iterator* awaited = std::exchange(m.awaited_iterator, nullptr);
  m.at_safepoint = true;
  const auto needs_safepoint = [&] {
    return awaited != nullptr || pending == Machine::Pending::kBuiltin ||
           (pending == Machine::Pending::kCall && version->code == version->relink);
  };
  if (m.IsStopRequested() || !m.exclusive) {
    m.live_args = pending == Machine::Pending::kCall      ? version->Parameters()
                  : pending == Machine::Pending::kBuiltin ? builtin->arity
                                                          : 0;
    if (pending != Machine::Pending::kAnswer) m.value = kNil;
    if (pending != Machine::Pending::kCall) m.pending_version = nullptr;
    bool fine = true;
    // A branch may be cancelled while it waits for its turn.
    do {
      if (m.IsStopRequested()) fine = RunSafepointWork(m);
      if (fine && needs_safepoint()) m.Exclude();
    } while (fine && m.safepoint_requested && m.is_thread);
    m.live_args = 0;
    if (!fine) return kUnwind;
  }
  Outcome result = m.value;
  if (awaited != nullptr && !FetchItem(m, *awaited)) return kUnwind;
  if (pending == Machine::Pending::kBuiltin) {
    // It may run queries, and still hold the symbols and spaces that its arguments name.
    const Root arguments(m, m.List({m.args, builtin->arity}));
    result = builtin->Run(m, m.args);
    is_suspended_ = result == kSuspended;
    if (is_suspended_) m.live_args = builtin->arity;
  }
  if (pending == Machine::Pending::kCall && needs_safepoint() &&
      !m.runtime.linker->Link(m, *version))
    return kUnwind;
  // A nested query has moved the limit.
  ResetStackLimit(m);
  m.at_safepoint = false;
  return pending == Machine::Pending::kCall ? CallAtBottom(m, version) : result;
}

bool Query::FindCatch() {
  Machine& m = m_;
  m.at_safepoint = false;
  m.Lock();
  Complete(m);
  for (Term at = m.choice; at != *floor_ && m.error.kind != Error::Kind::kFatal;
       at = Words(at)[frame::kPrevious]) {
    // A catch binds its first saved value while its body is not running.
    if (ResumePointOf(at)->kind == ResumePoint::Kind::kCatch &&
        IsVariable(Deref(Words(at)[frame::kSaved]))) {
      m.choice = at;
      m.caught = m.value;
      m.runtime.hooks.unwound.Notify(IntValue(Words(at)[frame::kSerial]));
      return true;
    }
  }
  Locate(m);
  m.choice = *floor_;
  m.runtime.hooks.unwound.Notify(IntValue(Words(m.choice)[frame::kSerial]));
  return false;
}

}  // namespace mj
