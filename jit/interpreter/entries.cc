// The ways into the interpreter: at the start of a body, and at a resume point.
#include "jit/interpreter/interpreter.h"
#include "jit/interpreter/step.h"
#include "runtime/machine/profiler.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

constexpr size_t kRegisterStackWords = size_t{1} << 15;

// The stack is grown only when it is empty, so registers never move under a running body.
bool HasRoom(Machine& m, uint32_t frame_size) {
  const size_t needed = frame_size + kRegisterArguments;
  if (m.register_top + needed <= m.register_limit) return true;
  if (m.register_stack != nullptr && m.register_top != m.register_stack.get()) return false;
  const size_t words = std::max(kRegisterStackWords, 2 * needed);
  m.register_stack = std::make_unique_for_overwrite<Term[]>(words);
  m.register_top = m.register_stack.get();
  m.register_limit = m.register_top + words;
  return true;
}

// The version's next call optimises it. What is running goes on as it is.
void NoteWarm(Machine& m, Entry& entry) {
  Code& code = CodeOf(entry);
  if (code.stage == Code::Stage::kCold && code.version->body == &code) {
    code.stage = Code::Stage::kWarm;
    code.version->code = code.version->relink;
  }
  if (entry.is_resume_point && m.runtime.jit != nullptr) m.runtime.jit->Watch(entry);
}

// True if the entry has been given other code there and then.
bool CountEntry(Machine& m, Entry& entry) {
  const uint32_t heat = entry.heat + 1;
  entry.heat = heat;
  if (heat != entry.hot_at) [[likely]] {
    return false;
  }
  m.Lock();
  const EntryCode before = entry.code;
  if (entry.hot_at != heat) return false;
  if (std::exchange(entry.awaits_warmth, false)) {
    NoteWarm(m, entry);
  } else if (m.runtime.jit != nullptr) {
    m.runtime.jit->NoteHot(entry);
  }
  return entry.code != before;
}

Entry* AsEntry(Instruction* instruction) { return reinterpret_cast<Entry*>(instruction); }

[[gnu::always_inline]] MJ_ENTRY inline Outcome Start(Machine& m, Entry* entry, Term a0, Term a1,
                                                     Term a2, Term a3, Term a4, Term a5) {
  Instruction* first = CodeOf(*entry).instructions.data();
  Term* r = m.register_top;
  r[0] = a0, r[1] = a1, r[2] = a2, r[3] = a3, r[4] = a4, r[5] = a5;
  if (first->frame_size > kRegisterArguments) {
    const uint32_t parameters = static_cast<Version*>(entry)->Parameters();
#pragma clang loop vectorize(disable) unroll(disable)
    for (uint32_t i = kRegisterArguments; i < parameters; ++i) r[i] = m.args[i];
  }
  [[clang::musttail]] return first->run(m, AsEntry(first), std::bit_cast<Term>(r), m.choice,
                                        Unused(), Unused(), Unused(), Unused());
}

[[gnu::noinline]] MJ_ENTRY Outcome EnterSlowly(Machine& m, Entry* entry, Term a0, Term a1, Term a2,
                                               Term a3, Term a4, Term a5) {
  if (CountEntry(m, *entry)) [[clang::musttail]]
    return entry->code(m, entry, a0, a1, a2, a3, a4, a5);
  if (StackPointer() >= m.stack_limit.load(std::memory_order_relaxed) &&
      HasRoom(m, CodeOf(*entry).types.size())) {
    [[clang::musttail]] return Start(m, entry, a0, a1, a2, a3, a4, a5);
  }
  m.PassArguments(a0, a1, a2, a3, a4, a5);
  return m.UnwindToCall(static_cast<Version*>(entry));
}

// Puts a frame back as it was, for the query to resume once the stack is empty.
Outcome Postpone(Machine& m, const ResumePoint& point, Term frame, Term value, Term base) {
  if (point.FirstValue() == frame::kSaved) {
    m.choice = frame;
    m.UnwindToBacktrack();
  } else {
    m.UnwindWithAnswer(value);
    std::copy_n(Words(frame) + frame::kValues, point.live.size(),
                m.SaveFrame(&point) + frame::kValues);
  }
  m.ReleaseChoices(base);
  return kUnwind;
}

MJ_ENTRY Outcome Resume(Machine& m, Entry* entry, Term frame, Term value, Term base, Term, Term,
                        Term) {
  const auto& point = static_cast<ResumePoint&>(*entry);
  if (point.kind != ResumePoint::Kind::kBefore && CountEntry(m, *entry)) {
    [[clang::musttail]] return entry->code(m, entry, frame, value, base, Unused(), Unused(),
                                           Unused());
  }
  Instruction* at = &CodeOf(point).instructions[point.instruction];
  if (!HasRoom(m, at->frame_size)) return Postpone(m, point, frame, value, base);
  Term* r = m.register_top;
  const Term* saved = Words(frame) + point.FirstValue();
  for (const uint32_t reg : point.live) r[reg] = *saved++;

  if (point.kind == ResumePoint::Kind::kAfter) {
    r[at->dst] = value;
    ++at;
  } else if (at->op == Op::kTry && point.kind != ResumePoint::Kind::kBefore) {
    if (Words(frame)[frame::kParent] == kNil) Step{m, *at, r}.Record(profile::kFailed);
    at += at->otherwise;
  }
  EntryCode run = at->run;
  if (point.kind == ResumePoint::Kind::kRetry) {
    m.value = frame;
    run = HandleRetry;
  }
  [[clang::musttail]] return run(m, AsEntry(at), std::bit_cast<Term>(r), base, Unused(), Unused(),
                                 Unused(), Unused());
}

std::string WhyResumed(Machine& m, const ResumePoint& point) {
  const Instruction& at = CodeOf(point).instructions[point.instruction];
  const size_t line = m.runtime.compiler->LineOf(point.origin).number;
  const std::string place = line != 0 ? " at line " + std::to_string(line) : "";
  if (point.kind == ResumePoint::Kind::kRetry) return "a generator has many answers" + place;
  if (point.kind != ResumePoint::Kind::kAfter)
    return "it backtracks to another equation or branch" + place;
  const std::string callee = at.op == Op::kCall ? NameOf(m.runtime.symbols, *at.callee) : "a call";
  return callee + place + " leaves choices behind, or recurses deeply";
}

MJ_ENTRY Outcome ResumeCounting(Machine& m, Entry* entry, Term frame, Term value, Term base, Term,
                                Term, Term) {
  auto& point = static_cast<ResumePoint&>(*entry);
  m.Lock();
  if (point.row == nullptr) {
    point.row = &ProfileRowOf(m, CodeOf(point));
    point.resumptions = &point.row->resumptions[WhyResumed(m, point)];
  }
  ++*point.resumptions;
  point.row->redos += point.kind != ResumePoint::Kind::kAfter ? 1 : 0;
  m.profiler->Enter(*point.row);
  const EntryCode code = point.native != nullptr ? point.native->code : Resume;
  [[clang::musttail]] return code(m, entry, frame, value, base, Unused(), Unused(), Unused());
}

MJ_ENTRY Outcome RelinkResumePoint(Machine& m, Entry* entry, Term frame, Term value, Term base,
                                   Term, Term, Term) {
  m.Lock();
  Activate(m, *entry);
  [[clang::musttail]] return entry->code(m, entry, frame, value, base, Unused(), Unused(),
                                         Unused());
}

}  // namespace

MJ_ENTRY Outcome Interpret(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                           Term a5) {
  if (!TryStart(m, *entry, CodeOf(*entry).instructions[0], m.register_top)) [[unlikely]] {
    [[clang::musttail]] return EnterSlowly(m, entry, a0, a1, a2, a3, a4, a5);
  }

  [[clang::musttail]] return Start(m, entry, a0, a1, a2, a3, a4, a5);
}

void PrepareResumePoint(ResumePoint& point) {
  point.relink = RelinkResumePoint;
  point.code = point.kind == ResumePoint::Kind::kBefore ? Resume : RelinkResumePoint;
}

void Activate(Machine& m, Entry& entry) {
  Runtime& runtime = m.runtime;
  if (entry.code == entry.relink) runtime.program.NoteLinked(entry);
  if (entry.native != nullptr && !entry.native->Holds(runtime.program)) entry.native = nullptr;
  entry.code = entry.native != nullptr ? entry.native->code
               : entry.is_resume_point ? Resume
                                       : Interpret;
  if (entry.is_resume_point && m.profiler != nullptr) entry.code = ResumeCounting;
  if (entry.native != nullptr) return;
  const Code& code = CodeOf(entry);
  if (code.stage == Code::Stage::kCold && entry.hot_at == 0) {
    // Each change to a function doubles the wait.
    constexpr uint32_t kMostDoublings = 10;
    const uint32_t doublings = std::min(code.version->function->relowerings, kMostDoublings);
    entry.hot_at = entry.heat + (code.warm_at << doublings);
    entry.awaits_warmth = true;
  } else if (!entry.awaits_warmth && runtime.jit != nullptr) {
    runtime.jit->Watch(entry);
  }
}

}  // namespace mj::ir
