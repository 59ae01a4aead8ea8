#include "ir/analysis/facts.h"

#include <absl/container/flat_hash_map.h>

#include <set>

#include "runtime/runtime.h"

namespace mj::ir {
namespace {

constexpr std::array<std::string_view, 5> kEffectNames{
    "pureStructural", "readOnlyLookup", "nondeterministicReadOnly", "writesState", "oracleIO"};

// How a call may end.
struct Outcome {
  bool operator==(const Outcome&) const = default;

  bool many = false;
  bool fails = false;
  bool opens = false;  // It may make variables.
};
constexpr Outcome kAnyOutcome{true, true, true};

// What is known on reaching an instruction. Choice points are named by their instructions.
struct Flow {
  void Join(const Flow& other) {
    if (!std::exchange(reached, true)) return void(*this = other);
    open |= other.open;
    possible.insert(other.possible.begin(), other.possible.end());
    std::erase_if(certain, [&](uint32_t choice) { return !other.certain.contains(choice); });
  }

  bool reached = false;
  bool open = false;  // Some value may hold a variable.
  std::set<uint32_t> possible;
  std::set<uint32_t> certain;
};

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
          const Outcome now = body.code != nullptr ? Count(*body.code, open) : kAnyOutcome;
          changed |= std::exchange(body.outcomes[open ? 1 : 0], now) != now;
        }
      }
    }
    const Body& body = bodies_.at(&root);
    const Outcome outcome = body.outcomes[0];
    facts_.answers = outcome.many    ? Answers::kMany
                     : outcome.fails ? Answers::kAtMostOne
                                     : Answers::kOne;
    if (body.code != nullptr) facts_.self_calls = SelfCalls(*body.code, root.function->Source());
    return std::move(facts_);
  }

 private:
  struct Body {
    Code* code = nullptr;
    std::array<Outcome, 2> outcomes;  // With ground arguments, and with any.
  };

  void Reach(Version& version) {
    if (bodies_.try_emplace(&version).second) order_.push_back(&version);
  }

  void Note(Effect effect, Term culprit, bool is_known = true) {
    if (is_known) facts_.known_effect = std::max(facts_.known_effect, effect);
    facts_.calls_unknown |= !is_known;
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
    const std::string_view name = runtime_.symbols.Name(function.name);
    return function.hidden && name.starts_with("__check") &&
           runtime_.program.Find({}, sym::kGetType, 1)->space == nullptr;
  }

  void Visit(Version& version) {
    const Function& function = version.function->Source();
    NoteDeclared(function);
    Code* code = bodies_.at(&version).code = source_(version);
    if (code == nullptr) {
      facts_.assumptions.AssumeEquations(function);
      return Note(Effect::kIo, function.name, /*is_known=*/false);
    }
    facts_.assumptions.Include(code->assumptions);
    for (const Instruction& at : code->instructions) {
      facts_.commits |= at.op == Op::kCut;
      if (at.op == Op::kDispatch) {
        Note(Effect::kIo, runtime_.symbols.Intern(at.dispatcher->spelling), /*is_known=*/false);
      } else if (at.op == Op::kCall && IsTypeCheck(*at.callee->function)) {
        facts_.reflects = true;
        facts_.assumptions.AssumeName(runtime_.program, sym::kGetType);
      } else if (at.op == Op::kCall) {
        Reach(*at.callee);
      } else if (RunsBuiltin(at.op)) {
        VisitBuiltin(at);
      }
    }
  }

  void VisitBuiltin(const Instruction& at) {
    const Builtin& builtin = *at.builtin;
    Note(builtin.effect, builtin.name);
    const Function* named = runtime_.program.Find({}, builtin.name, builtin.Written());
    const Effect declared = named != nullptr ? NoteDeclared(*named) : Effect::kPure;
    facts_.reads_outside |=
        builtin.is_foreign && std::max(builtin.effect, declared) != Effect::kPure;
    facts_.reflects |= builtin.spelling == "get-metatype" || builtin.spelling == "parse" ||
                       builtin.spelling.starts_with("__check");
    if (builtin.effect == Effect::kPure || builtin.effect > Effect::kNondeterministic) return;
    const bool reads_space =
        at.op == Op::kOpen || builtin.spelling == "get-atoms" || builtin.spelling == "__match-atom";
    if (!reads_space || !IsSymbol(at.operands()[0])) {
      facts_.reads_elsewhere = true;
      return;
    }
    const bool has_head = at.op == Op::kOpen && IsSymbol(at.b);
    const Facts::Read read{at.a, has_head ? at.b : kNone};
    if (std::ranges::count(facts_.reads, read) == 0) facts_.reads.push_back(read);
  }

  Outcome OutcomeOf(const Instruction& at, bool open) const {
    switch (at.op) {
      case Op::kCall: {
        const auto callee = bodies_.find(at.callee);
        return callee != bodies_.end() ? callee->second.outcomes[open ? 1 : 0] : kAnyOutcome;
      }
      case Op::kDispatch:
        return kAnyOutcome;
      case Op::kNext:
        return {.many = true, .fails = true};
      case Op::kNewVariable:
        return {.opens = true};
      case Op::kUnify:
      case Op::kFail:
        return {.fails = true};
      case Op::kAcyclic:
        return {.fails = open};
      default:
        if (!RunsBuiltin(at.op)) return {};
        const bool from_outside =
            at.builtin->effect != Effect::kPure || at.builtin->spelling == "parse";
        return {.fails = at.builtin->answers != Answers::kOne,
                .opens = from_outside && !Excludes(at.builtin->result, Type::kExpression)};
    }
  }

  // Follows the choice points that may still stand when the body returns.
  Outcome Count(const Code& code, bool open) const {
    Outcome outcome;
    std::vector<Flow> flows(code.instructions.size() + 1);
    flows[0] = {.reached = true, .open = open};
    absl::flat_hash_map<Term, uint32_t> made_at;  // Of each barrier and choice point register.
    for (uint32_t i = 0; i < code.instructions.size(); ++i) {
      const Instruction& at = code.instructions[i];
      Flow flow = std::move(flows[i]);
      if (!flow.reached) continue;
      if (at.otherwise != 0) flows[i + at.otherwise].Join(flow);
      // A builtin may also give up on ground arguments, such as a `member` that is found twice.
      if (at.unbound != 0 && (flow.open || RunsBuiltin(at.op))) flows[i + at.unbound].Join(flow);

      const Outcome step = OutcomeOf(at, flow.open);
      outcome.fails |= step.fails && flow.certain.empty();
      flow.open |= step.opens;
      if (step.many || at.op == Op::kTry) flow.possible.insert(i);
      if (at.op == Op::kTry) flow.certain.insert(i);
      if ((at.op == Op::kTry || at.op == Op::kMark) && at.results != 0) made_at[Slot(at.dst)] = i;
      if (at.op == Op::kCut || at.op == Op::kDrop || at.op == Op::kEndCatch) {
        const auto made = made_at.find(at.operands()[0]);
        const auto goes = [&](uint32_t choice) {
          return at.op == Op::kCut ? choice > made->second : choice == made->second;
        };
        if (made == made_at.end()) {
          flow.certain.clear();
        } else {
          std::erase_if(flow.possible, goes);
          std::erase_if(flow.certain, goes);
        }
      }
      // The other branch of a catch is taken only after an error.
      if (at.op == Op::kTry && at.operand_count != 0) flow.certain.erase(i);
      if (at.op == Op::kReturn) {
        outcome.many |= !flow.possible.empty();
        outcome.opens |= flow.open;
      }
      if (!EndsPath(at.op)) flows[i + at.next].Join(flow);
    }
    return outcome;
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
