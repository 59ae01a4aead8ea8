// Type checks that have at most one answer, which is nearly all of them.
//
// The prelude defines `get-type`. This follows that definition step by step, and gives up at the
// first step that could go two ways.
#include <absl/container/flat_hash_set.h>

#include "runtime/builtins/builtins.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

enum class Verdict : uint8_t { kNo, kOnce, kUnknown };

Verdict OnceIf(bool holds) { return holds ? Verdict::kOnce : Verdict::kNo; }

bool HasOwnTypes(Term t) { return IsHandle(t) && !Handle::Of(t).HasOneType(); }

// As for `is-space`, the spelling decides.
bool IsUndeclaredSpaceName(Machine& m, Term t) {
  if (!IsSymbol(t) || !m.runtime.symbols.Name(t).starts_with('&')) return false;
  m.LockToRead();
  return m.runtime.program.declared_types().Of(t).empty();
}

Term LiteralTypeOf(Machine& m, Term t) {
  if (IsNumber(t)) return sym::kNumber;
  if (IsString(t)) return sym::kString;
  if (IsHandle(t)) return HasOwnTypes(t) ? kNil : Handle::Of(t).type;
  if (IsBool(t)) return sym::kBool;
  return IsUndeclaredSpaceName(m, t) ? m.runtime.symbols.Intern("SpaceType") : kNil;
}

// A builtin with no declared type has its own arrow, where an arrow is asked for. Leaves no binding
// if it returns false.
bool FitsBuiltinArrow(Machine& m, Term atom, Term type) {
  if (!IsSymbol(atom) || !IsCons(type) || Deref(Head(type)) != sym::kArrow) return false;
  m.LockToRead();
  if (!m.runtime.program.declared_types().Of(atom).empty()) return false;
  m.Lock();
  const Term arrow = m.runtime.compiler->ArrowOfBuiltin(m, atom);
  return arrow != kNone && TryUnify(m, type, Instantiate(m, arrow));
}

// Only kOnce leaves bindings. A type of kNone is a variable that nothing else mentions.
//
// What it finds for a ground expression is remembered, so a recursion over data checks each part
// once. That also lets it go to any depth: a part that lies too deep is settled first, on its own.
class Checker {
 public:
  explicit Checker(Machine& m) : m_(m), declared_(m.runtime.program.declared_types()) {
    const uint64_t now = m.runtime.program.changes();
    if (std::exchange(m.memos.types_as_of, now) != now) m.memos.types.Forget(/*all=*/true);
  }

  Verdict Run(Term atom, Term type) {
    const uint64_t height = m_.trail_height;
    for (std::vector<Question> first;;) {
      const Verdict verdict = first.empty()
                                  ? HasType(atom, type)
                                  : HasType(first.back().atom, TypeFrom(first.back().type));
      if (verdict == Verdict::kOnce && first.empty()) return verdict;
      m_.Undo(height);
      if (too_deep_) {
        first.push_back(*std::exchange(too_deep_, std::nullopt));
      } else if (first.empty()) {
        return verdict;
      } else {
        first.pop_back();
      }
    }
  }

 private:
  struct Question {
    Term atom;
    Term type;  // A template.
  };
  static constexpr int kMostDepth = 500;

  // Its parts in prefix order. False if they are many, or some leaf is on the heap.
  static bool Spell(Term type, VariableNumbers& variables, Terms& parts) {
    constexpr size_t kMostParts = 256;
    for (type = Deref(type); IsCons(type) && IsOnHeap(type); type = Deref(Tail(type))) {
      parts.push_back(kNone);
      if (parts.size() > kMostParts || !Spell(Head(type), variables, parts)) return false;
    }
    parts.push_back(IsVariable(type) ? Slot(variables.NumberOf(type)) : type);
    return IsVariable(type) || IsCanonical(type);
  }

  // A question is known again by its template, and the store makes a new one each time for a type
  // with variables. kUndecided if it is too large to be looked up here.
  Outcome TemplateOf(Term type) {
    type = Deref(type);
    if (IsVariable(type)) return Slot(0);
    if (type == kNone || IsCanonical(type)) return type;
    VariableNumbers variables;
    Terms parts;
    if (!Spell(type, variables, parts))
      return IsGround(m_, type) ? Outcome(Intern(type)) : kUndecided;
    const auto [known, added] = m_.memos.type_templates.try_emplace(std::move(parts));
    return added ? known->second = Intern(type) : known->second;
  }
  Term Intern(Term type) {
    m_.Lock();
    return m_.runtime.store.Intern(type);
  }
  Term TypeFrom(Term stored) { return stored == kNone ? kNone : Instantiate(m_, stored); }

  Verdict HasType(Term atom, Term type) {
    atom = Deref(atom);
    type = Deref(type);
    const bool is_plain = m_.constraints == kNil && (type == kNone || !IsCyclic(m_, type));
    // Where the head has no arrow, only a tuple's type needs a look at the parts.
    if (!IsCons(atom) || IsOpen(atom) || !is_plain ||
        (IsSymbol(type) && declared_.Of(Head(atom)).empty())) {
      return Derive(atom, type);
    }

    const Outcome asked = TemplateOf(type);
    if (asked == kUndecided) return Derive(atom, type);
    const Question question{atom, asked.word()};
    const Term* known = m_.memos.types.Find(atom, question.type);
    const Outcome answer = known != nullptr ? *known : Settle(question);
    if (answer == kFail) return Verdict::kNo;
    if (answer == kUndecided) return Verdict::kUnknown;
    return OnceIf(answer == question.type || Takes(type, TypeFrom(*answer)));
  }

  // The template of the type as the atom leaves it, or kFail, or kUndecided.
  Outcome Settle(Question question) {
    if (depth_ >= kMostDepth) {
      too_deep_ = question;
      return kUndecided;
    }
    const uint64_t height = m_.trail_height;
    const Term type = TypeFrom(question.type);
    const Verdict verdict = Derive(question.atom, type);
    const bool is_known = verdict == Verdict::kOnce && (type == kNone || !IsCyclic(m_, type));
    const Outcome answer = is_known                  ? TemplateOf(type)
                           : verdict == Verdict::kNo ? kFail
                                                     : kUndecided;
    m_.Undo(height);
    if (!too_deep_) m_.memos.types.Add(question.atom, question.type, answer.word());
    return answer;
  }

  Verdict Derive(Term atom, Term type) {
    if (depth_ > kMostDepth) return Verdict::kUnknown;
    ++depth_;
    const Verdict verdict = Candidate(atom, type);
    --depth_;
    return verdict != Verdict::kNo ? verdict : OnceIf(Takes(type, sym::kUndefined));
  }

  bool Takes(Term type, Term value) { return type == kNone || TryUnify(m_, type, value); }

  template <class Steps>
  Verdict Attempt(Steps steps) {
    const uint64_t height = m_.trail_height;
    const Verdict verdict = steps();
    if (verdict != Verdict::kOnce) m_.Undo(height);
    return verdict;
  }

  Verdict Candidate(Term atom, Term type) {
    if (IsVariable(atom)) return Verdict::kOnce;
    // So that nothing which holds one is proved.
    if (IsHandle(atom) && depth_ > 1 && m_.runtime.handles_have_elements) return Verdict::kUnknown;
    const Term literal = LiteralTypeOf(m_, atom);
    if (literal != kNil && Takes(type, literal)) return Verdict::kOnce;
    if (FitsBuiltinArrow(m_, atom, type)) return Verdict::kOnce;
    if (IsSymbol(atom)) return Declared(atom, type);
    if (!IsList(atom)) return HasOwnTypes(atom) ? Verdict::kUnknown : Verdict::kNo;
    const Verdict applied = Attempt([&] { return Applied(atom, type); });
    if (applied != Verdict::kNo) return applied;
    if (type != kNone && !IsVariable(type)) {
      if (!IsCons(type) && type != kNil) return Verdict::kNo;
      // An application of another type is still no tuple.
      const uint64_t height = m_.trail_height;
      const Verdict any = Applied(atom, kNone);
      m_.Undo(height);
      if (any != Verdict::kNo) return any == Verdict::kOnce ? Verdict::kNo : any;
    }
    return Attempt([&] { return Tuple(atom, type); });
  }

  Verdict Declared(Term symbol, Term type) {
    Term found = kNone;
    for (const Term declared : declared_.Of(symbol)) {
      const Term candidate = IsOpen(declared) ? Instantiate(m_, declared) : declared;
      if (type != kNone && !Unifiable(m_, type, candidate)) continue;
      if (std::exchange(found, candidate) != kNone) return Verdict::kUnknown;
    }
    if (found == kNone || !Takes(type, found)) return Verdict::kNo;
    return type != kNone && IsCyclic(m_, type) ? Verdict::kUnknown : Verdict::kOnce;
  }

  Verdict Applied(Term call, Term type) {
    if (call == kNil || !IsSymbol(Deref(Head(call)))) return Verdict::kNo;
    Term arrow = kNone;
    for (const Term declared : declared_.Of(Deref(Head(call)))) {
      if (IsSlot(declared) || (IsCons(declared) && IsSlot(Head(declared))))
        return Verdict::kUnknown;
      if (!IsCons(declared) || Head(declared) != sym::kArrow) continue;
      if (std::exchange(arrow, declared) != kNone) return Verdict::kUnknown;
    }
    if (arrow == kNone) return Verdict::kNo;
    Term types = Instantiate(m_, Tail(arrow));
    Term result = types;
    for (Term at = Deref(Tail(call)); at != kNil && IsCons(result); at = Deref(Tail(at))) {
      result = Tail(result);
    }
    if (!IsList(types)) return Verdict::kUnknown;
    if (!IsCons(result) || Tail(result) != kNil || !Takes(type, Head(result))) return Verdict::kNo;
    for (Term at = Deref(Tail(call)); at != kNil; at = Deref(Tail(at)), types = Tail(types)) {
      const Verdict verdict = HasType(Head(at), Head(types));
      if (verdict != Verdict::kOnce) return verdict;
    }
    return Verdict::kOnce;
  }

  Verdict Tuple(Term list, Term type) {
    for (; list != kNil; list = Deref(Tail(list))) {
      if (type = Deref(type); IsVariable(type)) {
        const Term head = m_.NewVariable();
        const Term cell = m_.Cons(head, m_.NewVariable());
        m_.Bind(std::exchange(type, cell), cell);
      }
      if (type != kNone && !IsCons(type)) return Verdict::kNo;
      const Verdict verdict = HasType(Head(list), type == kNone ? type : Head(type));
      if (verdict != Verdict::kOnce) return verdict;
      if (type != kNone) type = Tail(type);
    }
    return OnceIf(Takes(type, kNil));
  }

  Machine& m_;
  const DeclaredTypes& declared_;
  int depth_ = 0;
  std::optional<Question> too_deep_;
};

Outcome Metatype(Machine& m, const Term* args) {
  const Term t = Deref(args[0]);
  Program& program = m.runtime.program;
  if (IsVariable(t)) return sym::kVariable;
  if (IsSymbol(t)) {
    m.LockToRead();
    return IsBool(t) || program.IsFunction(program.self_scope(), t) ? sym::kGrounded : sym::kSymbol;
  }
  if (MeasureList(m, t).end == kNil) return sym::kExpression;
  return IsCompound(t) ? kFail : sym::kGrounded;
}

// (ATOM TYPE)
Outcome HasTypeOnce(Machine& m, const Term* args) {
  m.LockToRead();
  const Program& program = m.runtime.program;
  if (!program.declared_types().IsComplete() || program.HasOwnTypeRules()) return kUndecided;
  const Verdict verdict = Checker(m).Run(args[0], args[1]);
  return verdict == Verdict::kOnce ? kTrue : verdict == Verdict::kNo ? kFail : kUndecided;
}

// What is found for a term with variables is not remembered, so the prelude would repeat it.
Outcome GroundHasType(Machine& m, const Term* args) {
  return IsOpen(Deref(args[0])) ? kUndecided : HasTypeOnce(m, args);
}

Outcome Check(Machine& m, const Term* args) {
  if (const Outcome typed = HasTypeOnce(m, args); typed != kFail) return typed;
  const Outcome metatype = Metatype(m, args);
  return metatype != kFail && Unify(m, args[1], *metatype) ? kTrue : kFail;
}

// See ir/lower/types.cc. A pattern can take a handle apart, and its type says nothing of the parts.
Outcome IsProved(Machine& m, const Term* args) {
  return Bool(!IsHandle(Deref(args[0])) && GroundHasType(m, args) == kTrue);
}

// The same term, as a word that is open.
Outcome Opened(Machine& m, const Term* args) {
  const Term variable = m.NewVariable();
  Words(variable)[0] = args[0];
  return variable;
}

// For a type variable that occurs once, only the number of answers matters.
Outcome CheckAny(Machine& m, const Term* args) {
  const std::array<Term, 2> pair{args[0], kNone};
  return Check(m, pair.data());
}

Outcome LiteralType(Machine& m, const Term* args) { return LiteralTypeOf(m, Deref(args[0])); }
Outcome TestOwnTypes(Machine&, const Term* args) { return Bool(HasOwnTypes(Deref(args[0]))); }
Outcome OwnTypes(Machine& m, const Term* args) { return Handle::Of(Deref(args[0])).Types(m); }
Outcome TestBuiltinArrow(Machine& m, const Term* args) {
  return Bool(FitsBuiltinArrow(m, Deref(args[0]), Deref(args[1])));
}
Outcome Declarations(Machine& m, const Term*) { return m.runtime.program.declarations().name(); }

// (SPACE ATOM), as is the next. The types of &self are all in Declarations().
Outcome DeclaredIn(Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  const Term atom = Deref(args[1]);
  if (name == sym::kSelf || !IsSymbol(atom)) return kNil;
  m.Lock();
  Program& program = m.runtime.program;
  std::vector<Term> types = program.OwnTypes(m, program.SpaceNamed(name), atom);
  for (Term& type : types) type = Instantiate(m, type);
  return m.List(types);
}

Outcome MentionsDeclared(Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  if (name == sym::kSelf) return kFalse;
  absl::flat_hash_set<Term> seen;
  for (Terms work{args[1]}; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (!(IsCons(t) || IsSymbol(t)) || !seen.insert(t).second) continue;
    if (IsCons(t)) work.insert(work.end(), {Tail(t), Head(t)});
    if (DeclaredIn(m, std::array{name, t}.data()) != kNil) return kTrue;
  }
  return kFalse;
}

}  // namespace

std::optional<Terms> FieldTypes(Machine& m, Term constructor, Term type) {
  const Program& program = m.runtime.program;
  const std::span<const Term> declared = program.declared_types().Of(constructor);
  // Otherwise an expression could have the type in some other way, or as a tuple.
  const Term name = IsCons(type) ? Head(type) : type;
  if (!program.declared_types().IsComplete() || program.HasOwnTypeRules() || declared.size() != 1 ||
      !IsCons(declared[0]) || Head(declared[0]) != sym::kArrow || !IsSymbol(name) ||
      name == sym::kUndefined || name == sym::kArrow) {
    return std::nullopt;
  }
  const uint64_t height = m.trail_height;
  Terms fields = PartsOf(Instantiate(m, Tail(declared[0])));
  if (fields.empty() || !TryUnify(m, fields.back(), type)) return std::nullopt;
  fields.pop_back();
  for (Term& field : fields) field = m.runtime.store.Intern(field);
  m.Undo(height);
  return std::ranges::any_of(fields, IsOpen) ? std::nullopt : std::optional(fields);
}

void AddTypeBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  program.AddBuiltin({.spelling = "get-metatype",
                      .arity = 1,
                      .run = Metatype,
                      .result = Type::kSymbol,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .reads = Reads::kProgram});
  core.check = &program.AddBuiltin({.spelling = "__check",
                                    .arity = 2,
                                    .run = Check,
                                    .result = Type::kBool,
                                    .answers = Answers::kAtMostOne,
                                    .needs_lock = false,
                                    .relation = "__check-each-way",
                                    .reads = Reads::kProgram});
  program.AddBuiltin({.spelling = "__has-type",
                      .arity = 2,
                      .run = GroundHasType,
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__has-type-each-way",
                      .reads = Reads::kProgram});
  core.is_proved = &program.AddBuiltin({.spelling = "__is-proved",
                                        .arity = 2,
                                        .run = IsProved,
                                        .result = Type::kBool,
                                        .needs_lock = false,
                                        .reads = Reads::kProgram});
  program.AddBuiltin({.spelling = "__opened", .arity = 1, .run = Opened, .needs_lock = false});
  core.check_any = &program.AddBuiltin({.spelling = "__check-any",
                                        .arity = 1,
                                        .run = CheckAny,
                                        .result = Type::kBool,
                                        .answers = Answers::kAtMostOne,
                                        .needs_lock = false,
                                        .relation = "__check-any-way",
                                        .reads = Reads::kProgram});
  program.AddBuiltin({.spelling = "__literal-type",
                      .arity = 1,
                      .run = LiteralType,
                      .result = Type::kSymbol | Type::kExpression,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "__has-own-types",
                      .arity = 1,
                      .run = TestOwnTypes,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "__own-types",
                      .shown = "get-type",
                      .arity = 1,
                      .run = OwnTypes,
                      .result = Type::kExpression});
  program.AddBuiltin({.spelling = "__fits-builtin-arrow",
                      .arity = 2,
                      .run = TestBuiltinArrow,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "__declarations",
                      .arity = 0,
                      .run = Declarations,
                      .result = Type::kSymbol,
                      .needs_lock = false});
  program.AddBuiltin(
      {.spelling = "__declared-in", .arity = 2, .run = DeclaredIn, .result = Type::kExpression});
  program.AddBuiltin({.spelling = "__mentions-declared",
                      .arity = 2,
                      .run = MentionsDeclared,
                      .result = Type::kBool});
  core.type_of = &program.Declare("__type-of", 2);
  core.type_in = &program.Declare("__type-in", 2);
  core.check_in = &program.Declare("__check-in", 3);
  core.checked = &program.Declare("__checked", 2);
  core.checked_open = &program.Declare("__checked-open", 2);
  for (Function* check : {core.check_in, core.checked, core.checked_open,
                          core.check->builtin->fallback, core.check_any->builtin->fallback}) {
    check->checks_type = true;
  }
}

}  // namespace mj
