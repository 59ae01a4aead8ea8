// A step takes the first `exec` atom out of the space, and matches its patterns against the space
// as it was. Then it makes all the additions of its templates, and after them all the removals.
#include <map>

#include "frontend/translate/match.h"
#include "library/mork/install.h"
#include "runtime/builtins/natives.h"
#include "runtime/builtins/reach.h"

namespace mj {
namespace {

// No program can spell it, so it reserves no name.
constexpr std::string_view kQueryForm = "__mm2 query";

// Bytes that sort as MORK's paths do: an expression by its length, then a variable that has been
// seen, a new one, and any other atom by the length of its text.
std::string OrderKey(Machine& m, Term atom) {
  std::string key;
  const auto append = [&key](char kind, size_t number) {
    key += kind;
    for (int shift = 24; shift >= 0; shift -= 8) key += static_cast<char>(number >> shift);
  };
  VariableNumbers variables;
  for (Terms work{atom}; !work.empty();) {
    const Term part = Deref(work.back());
    work.pop_back();
    if (IsList(part)) {
      const Terms elements = PartsOf(part);
      append(0, elements.size());
      work.insert(work.end(), elements.rbegin(), elements.rend());
    } else if (IsVariable(part)) {
      const size_t seen = variables.size();
      const uint32_t number = variables.NumberOf(part);
      number < seen ? append(1, number) : append(2, 0);
    } else {
      const std::string text = Print(m.runtime.symbols, part);
      append(2, text.size());
      key += text;
    }
  }
  return key;
}

Outcome RefuseRule(Machine& m, Term part, const std::string& what) {
  return RaiseDomainError(m, "mm2_rule", part, "cannot run " + Quoted(m, part) + ": " + what);
}

class Calculus final : public Extension {
 public:
  explicit Calculus(Seams& seams) : seams_(seams), run_(seams.program.Declare("__mm2-run", 1)) {}

  // (SPACE STEPS)
  Outcome Run(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    int64_t steps = 0;
    Space* space = SpaceArgument(m, args[0]);
    if (space == nullptr || !ReadArgument(m, args[1], 2, steps)) return kUnwind;
    if (!space->is_set) return RaiseBadArgument(m, 1, "MorkSpace", args[0]);
    if (!PermitsReading(m, space, "mm2-exec")) return kUnwind;
    seams_.frontend.shipped.LoadBuiltins("mork");
    const Atomic alone(m);
    Frame& frame = frames_.emplace_back(Frame{space});
    NoteRules(m, frame, space->Find(m, RulePattern(m)));
    Outcome outcome = kTrue;
    while (steps > 0 && outcome == kTrue && !frame.rules.empty()) {
      const Term rule = Instantiate(m, frame.rules.extract(frame.rules.begin()).mapped());
      if (!space->Has(m, rule)) continue;
      --steps;
      const uint64_t before = space->clock();
      outcome = Step(m, frame, rule);
      NoteRules(m, frame, space->RowsSince(before));
    }
    frames_.pop_back();
    return outcome;
  }

  // (ADDS ATOM)
  Outcome Sink(Machine& m, const Term* args) {
    if (frames_.empty()) return kFail;
    const Frame& frame = frames_.back();
    const Term atom = args[1];
    const bool adds = args[0] == kTrue;
    // The running rule is still in the space, and is about to leave it.
    const bool may_be_rule = IsCons(atom) && Deref(Head(atom)) == exec_;
    if (adds && !may_be_rule && frame.space->Has(m, atom)) return kTrue;
    Space& pending = adds ? *frame.additions : *frame.removals;
    if (!pending.Has(m, atom)) pending.Add(atom);
    return kTrue;
  }

  void Trace(Marker& marker) const override {
    for (const Frame& frame : frames_) {
      for (const Space* space : {frame.space, frame.additions, frame.removals}) marker.Mark(space);
      for (const auto& [key, rule] : frame.rules) marker.Mark(rule);
    }
  }

 private:
  // One call of `mm2-exec`. A hook of the space may make another.
  struct Frame {
    Space* space;
    Space* additions = nullptr;
    Space* removals = nullptr;
    std::map<std::string, Term> rules;  // By OrderKey(). Some may have been removed since.
  };

  Term RulePattern(Machine& m) const {
    return m.List({exec_, m.NewVariable(), m.NewVariable(), m.NewVariable()});
  }

  void NoteRules(Machine& m, Frame& frame, const Space::Rows& rows) const {
    for (const Space::Row row : rows) {
      if (!frame.space->IsExpression(row, 4) || row.head() != exec_) continue;
      const Term rule = frame.space->AtomAt(m, row);
      frame.rules.emplace(OrderKey(m, rule), m.runtime.store.Intern(rule));
    }
  }

  // (QUERY-FORM SPACE (PATTERN...) ((ADDS ATOM)...))
  static Outcome QueryOf(Machine& m, const Space& space, Term rule) {
    const Terms parts = PartsOf(rule);
    const Terms sources = PartsOf(parts[2]);
    Terms sinks = PartsOf(parts[3]);
    if (sources.empty() || sources[0] != sym::kComma)
      return RefuseRule(m, parts[2], "the only source is (, PATTERN...)");
    const bool only_adds = !sinks.empty() && sinks[0] == sym::kComma;
    if (!only_adds && (sinks.empty() || WordOf(m, sinks[0]) != "O")) {
      return RefuseRule(m, parts[3], "templates are (, ATOM...) or (O SINK...)");
    }
    sinks.erase(sinks.begin());
    for (Term& sink : sinks) {
      const Terms pair = only_adds ? Terms{Word(m, "+"), sink} : PartsOf(sink);
      const std::string_view sign = pair.size() == 2 ? WordOf(m, pair[0]) : "";
      if (sign != "+" && sign != "-")
        return RefuseRule(m, sink, "the only sinks are (+ ATOM) and (- ATOM)");
      sink = m.List({Bool(sign == "+"), pair[1]});
    }
    return Formal(m, kQueryForm,
                  {space.name(), m.List(std::span<const Term>(sources).subspan(1)), m.List(sinks)});
  }

  Outcome Step(Machine& m, Frame& frame, Term given) {
    const Root rule(m, given);
    const Outcome query = QueryOf(m, *frame.space, *rule);
    if (query == kUnwind) return kUnwind;
    for (Space** pending : {&frame.additions, &frame.removals})
      *pending = m.runtime.New<Space>(m.runtime, kNil, 0);
    SpaceWriter& writer = seams_.router.writer;
    if (FirstAnswer(m, run_, std::array{*query}) == kUnwind ||
        writer.RemoveOne(m, *frame.space, *rule) == kUnwind) {
      return kUnwind;
    }
    for (const Space::Row row : frame.additions->AllRows()) {
      if (m.runtime.program.Add(m, *frame.space, frame.additions->AtomAt(m, row)) == kUnwind)
        return kUnwind;
    }
    for (const Space::Row row : frame.removals->AllRows()) {
      if (writer.RemoveOne(m, *frame.space, frame.removals->AtomAt(m, row)) == kUnwind)
        return kUnwind;
    }
    return kTrue;
  }

  Seams& seams_;
  Function& run_;
  const Term exec_ = seams_.runtime.symbols.Intern("exec");
  std::deque<Frame> frames_;
};

// MM2 has no pattern modifiers, and drops a match that contains itself.
Node* QueryForm(Function* sink, Translator& t, Arguments a) {
  t.Exhaust([&] {
    for (const Term pattern : PartsOf(a[1])) MatchLiterally(t, t.AsWritten(a[0]), pattern);
    for (const Term variable : SlotsIn(a[1])) MatchResult(t, variable);
    for (const Term one : PartsOf(a[2]))
      Call(t, sink, {t.Value(Head(one)), t.AsWritten(Head(Tail(one)))});
  });
  return t.Value(kTrue);
}

Outcome Flush(Machine& m, const Term* args) {
  return SpaceArgument(m, args[0]) != nullptr ? kTrue : kUnwind;
}

}  // namespace

void InstallMork(Seams& seams) {
  Program& program = seams.program;
  seams.runtime.hooks.space_created.Add([&symbols = seams.runtime.symbols](Space& space) {
    const std::string_view name = IsSymbol(space.name()) ? symbols.Name(space.name()) : "";
    space.is_set = name == "&mork" || name.starts_with("&mork:");
  });
  seams.host.features.built_in.emplace_back("mork");
  auto& calculus = seams.runtime.Add<Calculus>(seams);
  program.AddBuiltin({.spelling = "mm2-exec",
                      .arity = 2,
                      .run = Method<&Calculus::Run>(calculus),
                      .result = Type::kBool,
                      .effect = Effect::kIo});
  // Each write is made at once, so there is nothing left to do.
  program.AddBuiltin({.spelling = "mork-flush",
                      .arity = 1,
                      .run = Flush,
                      .result = Type::kBool,
                      .effect = Effect::kWrites});
  Function* sink = &program.AddBuiltin({.spelling = "__mm2-sink",
                                        .arity = 2,
                                        .run = Method<&Calculus::Sink>(calculus),
                                        .result = Type::kBool,
                                        .effect = Effect::kWrites});
  seams.forms.Add(
      {.name = kQueryForm, .arguments = 3, .translate = std::bind_front(QueryForm, sink)});
  seams.forms.Add(
      {.name = "mork-add-atoms", .arguments = 2, .translate = [](Translator& t, Arguments a) {
         return t.context.forms.Translate(t, Word(t.m, "add-atoms"), a);
       }});
}

}  // namespace mj
