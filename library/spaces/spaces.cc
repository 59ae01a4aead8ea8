// Making, counting, clearing and dropping spaces.
#include "library/spaces/install.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/builtins/reach.h"
#include "seams/contract/description.h"

namespace mj {
namespace {

// What `new-space` is asked to build on: a parent, grants, or neither.
struct Base {
  Term parent = kNone;
  std::optional<uint8_t> grants;
};

Outcome Unmade(Machine& m, std::string_view why, Term name, const std::string& words) {
  return Refuse(m, "metta_space_refused", {name, Word(m, why)},
                "cannot make the space " + Quoted(m, name) + ": " + words);
}

bool IsSpaceName(Machine& m, Term name) {
  if (IsSymbol(name)) return WordOf(m, name).starts_with('&');
  return IsCons(name) && !IsCyclic(m, name) && IsGround(m, name) && IsList(name) &&
         IsSymbol(Deref(Head(name)));
}

std::optional<Base> ReadBase(Machine& m, Term written) {
  const Terms parts = PartsOf(written);
  const std::string_view word = parts.empty() ? "" : WordOf(m, parts[0]);
  if (word == "inherits" && parts.size() == 2) {
    const bool named = m.runtime.program.FindSpace(parts[1]) != nullptr ||
                       (IsSymbol(parts[1]) && IsSpaceName(m, parts[1]));
    return named ? std::optional(Base{parts[1]}) : std::nullopt;
  }
  if (word != "restricted" || parts.size() > 2) return std::nullopt;
  Base base{.grants = 0};
  if (parts.size() == 1) return base;
  const Terms grants = PartsOf(parts[1]);
  if (grants.empty() || WordOf(m, grants[0]) != "grants") return std::nullopt;
  for (const Term grant : std::span<const Term>(grants).subspan(1)) {
    const std::optional<Capability> capability = CapabilityNamed(WordOf(m, grant));
    if (!capability) return std::nullopt;
    *base.grants |= GrantBit(*capability);
  }
  return base;
}

// Writes or withdraws the rows of &metta that describe a space.
void ReflectSpace(Router& router, Machine& m, const Space& space, bool present) {
  if (IsAnonymous(m, space)) return;
  for (const Term row : RowsDescribing(m, space)) router.policies.Reflect(m, row, present);
}

const Space* ChildOf(const Program& program, const Space& parent) {
  if (!parent.has_had_children) return nullptr;
  for (const Space& space : program.spaces()) {
    if (space.parent == &parent) return &space;
  }
  return nullptr;
}

// kNone if the space can be given this base, its name if it has it, and else kUnwind.
Outcome CheckBase(Machine& m, Term name, const Base& base) {
  Program& program = m.runtime.program;
  const Space* space = program.SpaceToRead(name);
  const Space* parent = base.parent != kNone ? program.FindSpace(base.parent) : nullptr;
  if (space != nullptr && (space->parent != nullptr || space->restricted)) {
    const bool same = space->restricted ? base.grants == space->grants : parent == space->parent;
    if (same) return space->name();
    return Unmade(m, "other-base", name,
                  space->restricted
                      ? "it is restricted already, and its grants are fixed"
                      : "it inherits from " + Quoted(m, space->parent->name()) + " already");
  }
  bool cycle = base.parent != kNone && Identical(m, name, base.parent);
  for (const Space* link = parent; link != nullptr; link = link->parent) cycle |= link == space;
  if (cycle) return Unmade(m, "cycle", name, "it would inherit from itself");
  if (parent != nullptr && parent->restricted) {
    return Unmade(m, "restricted-parent", name,
                  Quoted(m, base.parent) + " is restricted, so nothing can inherit from it");
  }
  if (space == nullptr) return kNone;
  const bool used = space->clock() != 0 || space->foreign || space == &program.self() ||
                    (base.grants && ChildOf(program, *space) != nullptr);
  return used ? Unmade(m, "in-use", name, "it is in use, and a base must be named first") : kNone;
}

template <bool kHasBase>
Outcome NewSpace(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Program& program = m.runtime.program;
  const Term name = Deref(args[0]);
  if (!IsSpaceName(m, name)) {
    return Unmade(m, "bad-name", name,
                  "a name is a symbol that starts with `&`, or a ground expression that starts "
                  "with a symbol");
  }
  const std::optional<Base> base = kHasBase ? ReadBase(m, args[1]) : Base{};
  if (!base) {
    return Unmade(m, "bad-base", name,
                  Quoted(m, args[1]) +
                      " is not (inherits SPACE), (restricted) or (restricted "
                      "(grants ...)) with any of file, process and network");
  }
  if (const Outcome verdict = kHasBase ? CheckBase(m, name, *base) : kNone; verdict != kNone) {
    return verdict;
  }
  const bool existed = program.FindSpace(name) != nullptr;
  Space& space = program.SpaceNamed(name);
  router.policies.Reopen(space);
  if (kHasBase) {
    if (base->parent != kNone) {
      space.parent = &program.SpaceNamed(base->parent);
      space.parent->has_had_children = true;
    }
    space.restricted = base->grants.has_value();
    space.grants = base->grants.value_or(0);
    router.policies.Refresh(space);
    // Something may have been evaluated in it.
    if (existed) program.TouchAll();
  }
  if (IsCons(name) && !existed) program.Touch(Head(space.name()));
  ReflectSpace(router, m, space, /*present=*/true);
  return space.name();
}

Outcome CountAtoms(Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  const Space* space = m.runtime.program.SpaceToRead(name);
  if (!PermitsReading(m, space, "space-atom-count")) return kUnwind;
  if (space == nullptr && !CheckNotFreed(m, name)) return kUnwind;
  if (space == nullptr) return IsName(name) ? Int(0) : RaiseTypeError(m, "space", name);
  if (!space->foreign) return Int(static_cast<int64_t>(space->size()));
  return m.Raise(Formal(m, "permission_error", {Word(m, "count"), Word(m, "foreign_space"), name}),
                 "counts native spaces only, and a provider has " + Quoted(m, name));
}

Outcome ClearSpace(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? router.writer.Clear(m, *space) : kUnwind;
}

Outcome DropSpace(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Program& program = m.runtime.program;
  Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kUnwind;
  const Term name = space->name();
  const auto refuse = [&](std::string_view why, const std::string& words) {
    return Refuse(m, "metta_space_refused", {name, Word(m, why)},
                  "cannot drop " + Quoted(m, name) + ": " + words);
  };
  if (name == sym::kSelf || name == sym::kMetta) return refuse("permanent", "it is the engine's");
  if (space->foreign) return refuse("foreign", "a provider has it");
  if (program.routes_all_writes != 0) {
    return refuse("in-use", "a transaction or a restricted space is running");
  }
  if (const Space* child = ChildOf(program, *space)) {
    return refuse("has-child", Quoted(m, child->name()) + " inherits from it");
  }
  router.policies.Reopen(*space);
  if (router.writer.Clear(m, *space) == kUnwind) return kUnwind;
  ReflectSpace(router, m, *space, /*present=*/false);
  space->parent = nullptr;
  router.policies.Refresh(*space);
  program.Unbind(*space);
  if (IsCons(name)) program.Touch(Head(name));
  return kTrue;
}

// Its name and its base are taken as they are written.
Node* NewSpaceForm(Function* make, Translator& t, Arguments a) {
  ir::Nodes arguments;
  for (const Term argument : a) arguments.push_back(t.AsWritten(argument));
  return Call(t, *make, arguments);
}

// Binds nothing.
Node* HasAnswer(Translator& t, Term code) {
  const Term found = Written(t, "collapse", {Written(t, "once", {code})});
  return Call(t, t.core.equal, {Call(t, t.core.length, {t.Expression(found)}), t.Value(Int(1))});
}

Node* SpaceContains(Translator& t, Arguments a) {
  return HasAnswer(t, Written(t, "match", {a[0], a[1], kTrue}));
}

Node* HasDeclaredType(Translator& t, Arguments a) {
  const Term type = Written(t, "get-type", {Written(t, "quote", {a[0]})});
  return HasAnswer(t, Written(t, "let", {Written(t, "quote", {a[1]}), type, kTrue}));
}

}  // namespace

void InstallSpaces(Seams& seams) {
  Program& program = seams.program;
  Router& router = seams.router;
  Function* named = &program.AddBuiltin({.spelling = "__new-space",
                                         .shown = "new-space",
                                         .arity = 1,
                                         .run = Method<NewSpace<false>>(router),
                                         .effect = Effect::kWrites,
                                         .needs = Capability::kProcess});
  Function* with_base = &program.AddBuiltin({.spelling = "__new-space",
                                             .shown = "new-space",
                                             .arity = 2,
                                             .run = Method<NewSpace<true>>(router),
                                             .effect = Effect::kWrites,
                                             .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "drop-space!",
                      .arity = 1,
                      .run = Method<DropSpace>(router),
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "clear-space!",
                      .arity = 1,
                      .run = Method<ClearSpace>(router),
                      .result = Type::kBool,
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "space-atom-count",
                      .arity = 1,
                      .run = CountAtoms,
                      .result = Type::kInt,
                      .effect = Effect::kReads});
  seams.forms.Add({.name = "space-contains", .arguments = 2, .translate = SpaceContains});
  seams.forms.Add({.name = "has-declared-type", .arguments = 2, .translate = HasDeclaredType});
  seams.forms.Add(
      {.name = "new-space", .arguments = 1, .translate = std::bind_front(NewSpaceForm, named)});
  seams.forms.Add(
      {.name = "new-space", .arguments = 2, .translate = std::bind_front(NewSpaceForm, with_base)});
}

}  // namespace mj
