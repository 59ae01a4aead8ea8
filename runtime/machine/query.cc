#include "runtime/machine/query.h"

#include <absl/strings/str_cat.h>

#include "runtime/machine/errors.h"
#include "runtime/machine/native_stack.h"
#include "runtime/machine/scheduler.h"
#include "runtime/memory/collector.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"

namespace mj {
namespace {

// How much native stack a query uses before it moves frames to the heap.
constexpr size_t kLeastNativeBytes = size_t{16} << 10;
constexpr size_t kMostNativeBytes = size_t{256} << 10;
constexpr size_t kMostCallersReported = 12;

// Of the frame that is a query's first choice point and last continuation. It outlives every query,
// since a register may still lead the collector to the frames of one that has ended.
Site* const kFloorSite = [] {
  auto* site = new Site;
  site->words = EvenWords(frame::kSaved);
  return site;
}();

uintptr_t StackLimit() {
  return StackPointer() - std::clamp(StackRoom() / 2, kLeastNativeBytes, kMostNativeBytes);
}

void ResetStackLimit(Machine& m) {
  if (m.stack_limit.exchange(StackLimit()) == Machine::kAttention) m.Pause();
}

// Every entry that a query runs is called from this one place, which Registers::bottom names.
[[gnu::noinline, clang::disable_tail_calls]] MJ_ENTRY Term EnterAtBottom(Machine& m, Entry* entry,
                                                                         Term a0, Term a1, Term a2,
                                                                         Term a3, Term a4,
                                                                         Term a5) {
  return entry->code(m, entry, a0, a1, a2, a3, a4, a5);
}

Term CallAtBottom(Machine& m, Entry* entry) {
  const Term* a = m.args;
  return EnterAtBottom(m, entry, a[0], a[1], a[2], a[3], a[4], a[5]);
}

MJ_ENTRY Term NoteBottom(Machine& m, Entry*, Term, Term, Term, Term, Term, Term) {
  m.bottom = __builtin_return_address(0);
  return kNil;
}

// Says where an error arose, from the frames that its leave saved. A recursion's repeats would
// crowd out the calls that led to it.
void Locate(Machine& m) {
  Error& error = m.error;
  for (Term at = m.continuation; error.callers.size() < kMostCallersReported;
       at = Words(at)[frame::kParent]) {
    const Site& site = *SiteOf(at);
    if (site.code == nullptr) break;
    if (site.origin.top.source == 0) continue;
    if (error.origin.top.source == 0) {
      error.origin = site.origin;
    } else if (std::ranges::none_of(error.callers, [&site](const Error::Caller& known) {
                 return known.origin.form == site.origin.form &&
                        known.origin.top.source == site.origin.top.source &&
                        known.origin.top.offset == site.origin.top.offset;
               })) {
      error.callers.push_back({site.function, site.origin});
    }
  }
}

// Turns a formal into (Error FORMAL CONTEXT), unless a nested query has done so.
void Complete(Machine& m) {
  if (std::exchange(m.error.complete, true)) return;
  Term context = sym::kNoContext;
  const Builtin* operation = SiteOf(m.continuation)->builtin;
  if (m.error.kind == Error::Kind::kInOperation && operation != nullptr) {
    context = m.List({sym::kContext, operation->name});
    m.error.message = absl::StrCat("`", std::string(m.runtime.symbols.Name(operation->name)), "` ",
                                   m.error.message);
  }
  m.value = m.List({sym::kError, Copy(m, m.value), context});
}

// A machine that has only its own young terms to collect stops no other.
bool Serve(Machine& m) {
  Runtime& runtime = m.runtime;
  m.stack_limit.exchange(StackLimit());
  if (m.asked && m.atomic == 0) {
    // Branches that a cut has abandoned must not run again.
    if (m.exclusive) m.AbandonIterations();
    runtime.scheduler->GiveWay(m);
  }
  if (m.summoned.exchange(false)) m.Exclude();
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
  return !m.heap.wants_collection || Collect(m);
}

}  // namespace

bool Poll(Machine& m) {
  const bool fine = Serve(m);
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
  Term* floor = m.PushChoice(kFloorSite, m.trail_height);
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

Term Query::Next() {
  MJ_ASSERT(m_.at_rest, "a query runs only when no body is on the native stack");
  const RunningOnThisThread running(m_);
  ResetStackLimit(m_);
  m_.at_rest = false;
  if (is_atomic_) m_.BeginAtomic();
  const Term result = Run(Begin());
  if (is_atomic_) m_.EndAtomic();
  m_.at_rest = true;
  if (m_.exclusive) return result;
  const Root held(m_, result);
  m_.Exclude();
  return *held;
}

Term Query::Begin() {
  if (std::exchange(is_suspended_, false)) {
    m_.live_args = 0;
    return m_.Defer();
  }
  Version* start = std::exchange(start_, nullptr);
  if (start == nullptr) return kFail;
  if (StackRoom() >= kLeastNativeBytes) return m_.LeaveToCall(start);
  return m_.Raise(Formal(m_, "resource_error", {m_.runtime.symbols.Intern("stack")}),
                  std::string(StackExhausted::kMessage), Error::Kind::kBare);
}

Term Query::Run(Term result) {
  Machine& m = m_;
  while (true) {
    if (result == kLeave) {
      m.LinkTo(m.continuation);
      m.continuation = m.saved;
      if (m.pending == Machine::Pending::kAnswer && !m.NeedsAttention()) [[likely]] {
        result = m.value;
      } else if (std::exchange(m.seeks_bottom, false) && !m.NeedsAttention()) {
        result = CallAtBottom(m, m.pending_version);
        continue;
      } else if (m.pending == Machine::Pending::kError) {
        if (!Unwind()) return kLeave;
        result = kFail;
      } else {
        result = RunPending();
        if (is_suspended_) return kSuspended;
        continue;
      }
    } else if (m.NeedsAttention()) [[unlikely]] {
      result = m.LeaveWithAnswer(result);
      continue;
    }

    const Term frame = result == kFail ? m.choice : m.continuation;
    Site* site = SiteOf(frame);
    if (site == kFloorSite) return result;
    m.continuation = Words(frame)[frame::kParent];
    if (result == kFail) {
      m.Undo(IntValue(Words(frame)[frame::kTrail]));
      m.choice = Words(frame)[frame::kPrevious];
    }
    result = EnterAtBottom(m, site, frame, result, m.choice, Unused(), Unused(), Unused());
  }
}

Term Query::RunPending() {
  Machine& m = m_;
  const Machine::Pending pending = m.pending;
  Version* version = m.pending_version;
  const Builtin* builtin = SiteOf(m.continuation)->builtin;
  m.at_rest = true;
  const auto needs_rest = [&] {
    return pending == Machine::Pending::kBuiltin ||
           (pending == Machine::Pending::kCall && version->code == version->relink);
  };
  if (m.NeedsAttention() || !m.exclusive) {
    m.live_args = pending == Machine::Pending::kCall      ? version->Parameters()
                  : pending == Machine::Pending::kBuiltin ? builtin->arity
                                                          : 0;
    if (pending != Machine::Pending::kAnswer) m.value = kNil;
    if (pending != Machine::Pending::kCall) m.pending_version = nullptr;
    bool fine = true;
    // A branch may be cancelled while it waits for its turn.
    do {
      if (m.NeedsAttention()) fine = Serve(m);
      if (fine && needs_rest()) m.Exclude();
    } while (fine && m.summoned && m.is_thread);
    m.live_args = 0;
    if (!fine) return kLeave;
  }
  Term result = m.value;
  if (pending == Machine::Pending::kBuiltin) {
    // It may run queries, and still hold the symbols and spaces that its arguments name.
    const Root arguments(m, m.List({m.args, builtin->arity}));
    result = builtin->run(m, m.args);
    is_suspended_ = result == kSuspended;
    if (is_suspended_) m.live_args = builtin->arity;
  }
  if (pending == Machine::Pending::kCall && needs_rest() && !m.runtime.compiler->Link(m, *version))
    return kLeave;
  // A nested query has moved the limit.
  ResetStackLimit(m);
  m.at_rest = false;
  return pending == Machine::Pending::kCall ? CallAtBottom(m, version) : result;
}

bool Query::Unwind() {
  Machine& m = m_;
  m.at_rest = false;
  m.Lock();
  Complete(m);
  for (Term at = m.choice; at != *floor_ && m.error.kind != Error::Kind::kFatal;
       at = Words(at)[frame::kPrevious]) {
    // A catch binds its first saved value while its body is not running.
    if (SiteOf(at)->kind == Site::Kind::kCatch && IsVariable(Deref(Words(at)[frame::kSaved]))) {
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
