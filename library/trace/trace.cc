#include "library/trace/trace.h"

#include "library/trace/install.h"

namespace mj {
namespace {

// The expected result still flows into the call, answers stay lazy, and a call that leaves no
// choice leaves none when traced. So the program does what it would have done.
constexpr std::string_view kBody = R"(
    (let $record (__trace-call SUBJECT ARGUMENTS)
         (superpose
           ((let* (($before (__trace-choice)) ($answer (__proceed)))
                  (progn (if (__trace-answer $record SUBJECT ARGUMENTS $answer $before)
                             (cut)
                             (superpose (True (__trace-resume $record))))
                         $answer))
            (progn (__trace-end $record SUBJECT ARGUMENTS) (empty))))))";

struct Record {
  explicit Record(const Terms& parts)
      : depth(IntValue(parts[0])), serial(IntValue(parts[1])), answered(parts[2]) {}
  size_t depth;
  int64_t serial;
  Term answered;
};

}  // namespace

Tracer::Tracer(Runtime& runtime) : runtime_(runtime) {
  // A trace is no effect of the program. Each of these may fail, so no call of it is left out.
  Program& program = runtime.program;
  program.AddBuiltin({.spelling = "__trace-call",
                      .arity = 2,
                      .run = Method<&Tracer::Call>(*this),
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__trace-choice",
                      .run = Method<&Tracer::NewestChoice>(*this),
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__trace-answer",
                      .arity = 5,
                      .run = Method<&Tracer::Answer>(*this),
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__trace-resume",
                      .arity = 1,
                      .run = Method<&Tracer::Resume>(*this),
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__trace-end",
                      .arity = 3,
                      .run = Method<&Tracer::End>(*this),
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "start-recording-calls!",
                      .arity = 2,
                      .run = Method<&Tracer::StartRecording>(*this),
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "stop-recording-calls!",
                      .run = Method<&Tracer::StopRecording>(*this),
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  runtime.hooks.intercept.Add(std::bind_front(&Tracer::Intercept, this));
  runtime.hooks.unwound.Add([this](int64_t serial) {
    if (running_.empty()) return;
    std::vector<int64_t>& calls = running_[runtime_.running];
    while (!calls.empty() && calls.back() >= serial) calls.pop_back();
  });
}

bool Tracer::Toggle(const std::string& name) {
  const bool starts = std::ranges::count(runtime_.options.traced, name) == 0;
  Set(name, starts);
  return starts;
}

void Tracer::Set(const std::string& name, bool on) {
  std::erase(runtime_.options.traced, name);
  if (on) runtime_.options.traced.push_back(name);
  runtime_.program.Touch(runtime_.symbols.Intern(name));
}

std::vector<std::string> Tracer::NotCalled() const {
  std::vector<std::string> names = runtime_.options.traced;
  std::erase_if(names, [this](const std::string& name) {
    return called_.contains(runtime_.symbols.Intern(name));
  });
  return names;
}

Term Tracer::Intercept(Machine& m, const Interception& call) {
  const Function& function = call.function;
  const bool is_recorded = recording_ && function.space != nullptr && !function.anonymous &&
                           !function.equations.empty() && !function.equations.front().library;
  if (!is_recorded && !Shows(m, function.name)) return kNone;
  return InterceptingBody(m, call.function, function.name, kBody);
}

bool Tracer::Shows(Machine& m, Term name) const {
  return std::ranges::count(runtime_.options.traced, WordOf(m, name)) > 0;
}

// (NAMES MOST)
Outcome Tracer::StartRecording(Machine& m, const Term* args) {
  if (!IsInt(args[1]) || IntValue(args[1]) < 0) return RaiseBadArgument(m, 2, "Number", args[1]);
  if (recording_)
    return Refuse(m, "permission_error", {}, "cannot start while calls are being recorded");
  recording_ = {runtime_.store.Intern(args[0]), static_cast<size_t>(IntValue(args[1]))};
  runtime_.program.TouchAll();
  return kTrue;
}

// Answers a list of (DEPTH KIND CALL ANSWER).
Outcome Tracer::StopRecording(Machine& m, const Term*) {
  Terms events = recording_ ? std::move(recording_->events) : Terms();
  recording_.reset();
  runtime_.program.TouchAll();
  for (Term& event : events) event = Instantiate(m, event);
  return m.List(events);
}

void Tracer::Note(Machine& m, size_t depth, std::string_view kind, Term call, Term answer) {
  if (!recording_ || recording_->events.size() >= recording_->most) return;
  if (IsList(recording_->names) && std::ranges::count(PartsOf(recording_->names), Head(call)) == 0)
    return;
  const Term event = m.List({Int(static_cast<int64_t>(depth)), Word(m, kind), call, answer});
  // A term that contains itself cannot be stored.
  if (!IsCyclic(m, event)) recording_->events.push_back(runtime_.store.Intern(event));
}

// (NAME ARGUMENTS)
Outcome Tracer::Call(Machine& m, const Term* args) {
  called_.insert(args[0]);
  std::vector<int64_t>& calls = running_[&m];
  const Term call = m.Cons(args[0], args[1]);
  Note(m, calls.size(), "call", call);
  if (Shows(m, args[0])) Write(calls.size(), Print(runtime_.symbols, call));
  const Term record = m.List({Int(std::ssize(calls)), m.serial, m.NewCell(kFalse)});
  calls.push_back(IntValue(m.serial));
  // So that a catch inside the call is newer than the call.
  m.NewVariable();
  return record;
}

Outcome Tracer::NewestChoice(Machine& m, const Term*) { return m.NewCell(m.choice); }

// (RECORD NAME ARGUMENTS ANSWER NEWEST-CHOICE) says whether this is the last answer.
Outcome Tracer::Answer(Machine& m, const Term* args) {
  const Record record(PartsOf(args[0]));
  running_[&m].resize(record.depth);
  m.SetCell(record.answered, kTrue);
  const Term call = m.Cons(args[1], args[2]);
  Note(m, record.depth, "exit", call, args[3]);
  if (Shows(m, args[1])) {
    // As one term, so that a variable has one name on both sides.
    const std::string line = Print(runtime_.symbols, m.List({call, Word(m, "=>"), args[3]}));
    Write(record.depth, std::string_view(line).substr(1, line.size() - 2));
  }
  return Bool(CellContent(args[4]) == m.choice);
}

// (RECORD), on the way back into a call for another answer.
Outcome Tracer::Resume(Machine& m, const Term* args) {
  const Record record(PartsOf(args[0]));
  running_[&m].resize(record.depth + 1, record.serial);
  return kFail;
}

// (RECORD NAME ARGUMENTS)
Outcome Tracer::End(Machine& m, const Term* args) {
  const Record record(PartsOf(args[0]));
  running_[&m].resize(record.depth);
  const Term call = m.Cons(args[1], args[2]);
  const bool answered = CellContent(record.answered) == kTrue;
  if (!answered) Note(m, record.depth, "fail", call);
  if (Shows(m, args[1])) {
    Write(record.depth,
          Print(runtime_.symbols, call) + (answered ? " has no more answers" : " has no answer"));
  }
  return kTrue;
}

void Tracer::Write(size_t depth, std::string_view text) const {
  constexpr size_t kMostBars = 24;
  std::string line;
  for (size_t i = 0; i < std::min(depth, kMostBars); ++i) line += "| ";
  if (depth > kMostBars) absl::StrAppend(&line, "[", depth, "] ");
  line.append(text).push_back('\n');
  std::fflush(runtime_.options.output);
  std::fwrite(line.data(), 1, line.size(), runtime_.options.diagnostics);
}

Tracer& InstallTracing(Seams& seams) {
  auto& tracer = seams.runtime.Add<Tracer>(seams.runtime);
  seams.host.features.trace = std::bind_front(&Tracer::Set, &tracer);
  return tracer;
}

}  // namespace mj
