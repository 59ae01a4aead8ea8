#include "ir/analysis/facts.h"

#include <absl/container/flat_hash_map.h>

#include "ir/analysis/answers.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

constexpr std::array<std::string_view, 5> kEffectNames{
    "pureStructural", "readOnlyLookup", "nondeterministicReadOnly", "writesState", "oracleIO"};

bool IsMonotone(const Instruction& at) {
  if (at.op == Op::kTry) return at.role == ChoiceRole::kBranch && at.operand_count == 0;
  if (at.op == Op::kCut || at.op == Op::kDrop || IsIn(at.op, Family::kAggregate)) return false;
  return Opens(at.op) || !RunsBuiltin(at.op) || at.builtin->effect == Effect::kPure;
}

class Inference {
 public:
  Inference(Runtime& runtime, CodeSource source) : runtime_(runtime), source_(source) {}

  Facts Run(Version& root) {
    Reach(root);
    for (size_t i = 0; i < order_.size(); ++i) Visit(*order_[i]);
    // Callees come later in the order, so going backwards settles all but recursion at once.
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t i = order_.size(); i-- > 0;) {
        Body& body = bodies_.at(order_[i]);
        for (const bool open : {false, true}) {
          const AnswerCount now = body.code != nullptr ? Count(*body.code, open) : kAnyCount;
          changed |= std::exchange(body.counts[open ? 1 : 0], now) != now;
        }
      }
    }
    const Body& body = bodies_.at(&root);
    const AnswerCount count = body.counts[0];
    facts_.answers = count.many    ? Answers::kMany
                     : count.fails ? Answers::kAtMostOne
                                   : Answers::kOne;
    facts_.always_answers_once = !body.counts[1].many && !body.counts[1].fails;
    facts_.kinds = body.counts[1].kinds;
    if (body.code != nullptr) facts_.self_calls = SelfCalls(*body.code, root.function->Source());
    return std::move(facts_);
  }

 private:
  struct Body {
    Code* code = nullptr;
    std::array<AnswerCount, 2> counts;  // With ground arguments, and with any.
    bool is_declared_once = false;      // So a call that does anything else raises.
  };

  void Reach(Version& version) {
    if (bodies_.try_emplace(&version).second) order_.push_back(&version);
  }

  void NoteUnknown(Term culprit) {
    facts_.calls_unknown = true;
    facts_.is_monotone = false;
    Note(Effect::kIo, culprit);
  }

  void Note(Effect effect, Term culprit) {
    if (effect <= facts_.effect) return;
    facts_.effect = effect;
    facts_.culprit = culprit;
  }

  // Returns the strongest.
  Effect NoteDeclared(const Function& function) {
    Effect declared = Effect::kPure;
    runtime_.hooks.declared_effect.Any([&](const auto& handler) {
      declared = std::max(declared, handler.run(function));
      return false;
    });
    Note(declared, function.name);
    return declared;
  }

  // Checking a type reads the declarations, which Facts::reflects accounts for.
  bool IsTypeCheck(const Function& function) const {
    return function.checks_type && !runtime_.program.HasOwnTypeRules();
  }

  void Visit(Version& version) {
    Function& function = version.function->Source();
    facts_.functions.push_back(&function);
    NoteDeclared(function);
    Code* code = bodies_.at(&version).code = source_(version);
    if (code == nullptr) {
      facts_.assumptions.AssumeEquations(function);
      return NoteUnknown(function.name);
    }
    facts_.assumptions.Include(code->assumptions);
    bodies_.at(&version).is_declared_once = runtime_.hooks.declared_once.Any(
        [&](const auto& handler) { return handler.run(function); });
    facts_.is_monotone &= !bodies_.at(&version).is_declared_once;
    for (const Instruction& at : code->instructions) {
      facts_.commits |= at.op == Op::kCut;
      facts_.is_monotone &= IsMonotone(at);
      if (at.op == Op::kDispatch) {
        NoteUnknown(runtime_.symbols.Intern(at.dispatcher->spelling));
      } else if (at.op == Op::kCall && IsTypeCheck(*at.callee->function)) {
        facts_.reflects = true;
        facts_.assumptions.AssumeName(runtime_.program, sym::kGetType);
      } else if (at.op == Op::kCall) {
        if (!at.callee->function->reruns_callers_goals) Reach(*at.callee);
      } else if (RunsBuiltin(at.op)) {
        VisitBuiltin(at);
      }
    }
  }

  void VisitBuiltin(const Instruction& at) {
    const Builtin& builtin = *at.builtin;
    Note(builtin.effect, builtin.name);
    // A plugin's function may be given its caller's space and result too.
    const Function* named = runtime_.program.Find({}, builtin.name, builtin.Written());
    if (named == nullptr && builtin.is_foreign) {
      for (const uint32_t arity : runtime_.program.Arities({}, builtin.name))
        named = runtime_.program.Find({}, builtin.name, arity);
    }
    const Effect declared = named != nullptr ? NoteDeclared(*named) : Effect::kPure;
    facts_.known_effect = std::max({facts_.known_effect, builtin.effect, declared});
    facts_.reads_outside |=
        builtin.is_foreign && std::max(builtin.effect, declared) != Effect::kPure;
    facts_.reflects |= builtin.reads == Reads::kProgram;
    if (builtin.effect == Effect::kPure || builtin.effect > Effect::kNondeterministic) return;
    if (builtin.reads != Reads::kSpace || !at.a.Is(IsSymbol)) {
      facts_.reads_elsewhere = true;
      return;
    }
    const bool has_head = Opens(at.op) && at.b.Is(IsSymbol);
    const Facts::Read read{at.a.constant(), has_head ? at.b.constant() : kNone};
    if (std::ranges::count(facts_.reads, read) == 0) facts_.reads.push_back(read);
  }

  AnswerCount Count(const Code& code, bool open) const {
    const auto of_call = [this](const Instruction& at, bool open_arguments) {
      const auto callee = at.op == Op::kCall ? bodies_.find(at.callee) : bodies_.end();
      if (callee == bodies_.end()) return kAnyCount;
      AnswerCount count = callee->second.counts[open_arguments ? 1 : 0];
      if (callee->second.is_declared_once) {
        count.many = false;
        count.fails = !at.callee->mode.IsPlain();  // Its one answer may not be as expected.
      }
      return count;
    };
    // A builtin may also give up on ground arguments, such as a `member` that is found twice.
    const auto meets_unbound = [](const Instruction& at, bool open_values) {
      return open_values || RunsBuiltin(at.op);
    };
    return CountAnswers(code, open, of_call, meets_unbound);
  }

  static uint32_t SelfCalls(const Code& code, const Function& function) {
    std::vector<uint32_t> after(code.instructions.size() + 1);
    for (size_t i = code.instructions.size(); i-- > 0;) {
      const Instruction& at = code.instructions[i];
      if (EndsPath(at.op)) continue;
      after[i] = std::max({after[i + at.next], after[i + at.otherwise], after[i + at.unbound]});
      if (at.op == Op::kCall && at.callee->function == &function) ++after[i];
    }
    return after[0];
  }

  Runtime& runtime_;
  CodeSource source_;
  Facts facts_;
  absl::flat_hash_map<const Version*, Body> bodies_;
  std::vector<Version*> order_;
};

}  // namespace

void Facts::Trace(Marker& marker) const {
  marker.Mark(culprit);
  for (const Read& read : reads) {
    marker.Mark(read.space);
    marker.Mark(read.head);
  }
  assumptions.Trace(marker);
}

Facts InferFacts(Runtime& runtime, Version& version, CodeSource source) {
  const Runtime::Pin pin(runtime);
  return Inference(runtime, source).Run(version);
}

std::string_view NameOf(Effect effect) { return kEffectNames[static_cast<size_t>(effect)]; }

std::optional<Effect> EffectNamed(std::string_view name) {
  const auto* found = std::ranges::find(kEffectNames, name);
  if (found == kEffectNames.end()) return std::nullopt;
  return static_cast<Effect>(found - kEffectNames.begin());
}

std::string Describe(const Facts& facts) {
  constexpr std::array kCounts{"one answer", "at most one answer", "many answers"};
  return std::string(NameOf(facts.Class())) + ", " + kCounts[static_cast<size_t>(facts.answers)];
}

}  // namespace mj::ir
