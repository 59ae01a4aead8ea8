// The names that a space can call, and who provides which spaces.
#include "library/reflection/install.h"
#include "runtime/builtins/natives.h"
#include "runtime/builtins/reach.h"
#include "runtime/machine/cursor.h"

namespace mj {
namespace {

// Answers them in alphabetical order, each once, and without the hidden ones.
Outcome EachName(Machine& m, std::vector<Term> names) {
  const auto spelling = [&m](Term name) { return WordOf(m, name); };
  std::erase_if(names, [&](Term name) { return spelling(name).starts_with("__"); });
  std::ranges::sort(names, {}, spelling);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return EachOf(m, m.List(names));
}

Scope ScopeOf(Machine& m, Term space) { return {m.runtime.program.FindSpace(space)}; }

bool IsBuiltin(const Function& function) { return function.space == nullptr; }
bool IsAny(const Function&) { return true; }
bool IsProgramsOwn(const Function& function) {
  return function.space != nullptr &&
         std::ranges::any_of(function.equations, [](const Equation& one) { return !one.library; });
}

template <bool (*kWanted)(const Function&)>
Outcome FunctionNames(Machine& m, Term space) {
  const Program& program = m.runtime.program;
  std::vector<Term> names;
  for (const Function* function : program.Functions()) {
    const Function* seen = program.Find(ScopeOf(m, space), function->name, function->arity);
    if (seen == function && kWanted(*function)) names.push_back(function->name);
  }
  return EachName(m, std::move(names));
}

Outcome FormNames(Forms& forms, Machine& m) {
  const auto names = forms.names();
  return EachName(m, {names.begin(), names.end()});
}

Outcome Arities(Machine& m, Term space, Term name) {
  std::vector<Term> arities;
  for (const uint32_t arity : m.runtime.program.Arities(ScopeOf(m, space), name)) {
    arities.push_back(Int(arity));
  }
  return EachOf(m, m.List(arities));
}

Term Knows(Forms& forms, Machine& m, Term space, Term name) {
  return Bool(m.runtime.program.IsFunction(ScopeOf(m, space), name) || forms.Has(name));
}

// The space's own atoms that unify with the pattern, as they are and not as it would bind them.
Outcome AtomsLike(Router& router, Machine& m, Term name, Term pattern) {
  Space* space = SpaceArgument(m, name);
  return space != nullptr ? router.reader.Stored(m, *space, pattern) : kUnwind;
}

Outcome SpaceClaims(Router& router, Machine& m, const Term*) {
  Terms rows;
  for (const Claim& claim : router.claims.all()) {
    const Term name = Word(m, claim.names.name);
    rows.push_back(
        m.List({claim.names.prefix ? Formal(m, "prefix", {name}) : name, Word(m, claim.owner)}));
  }
  return EachOf(m, m.List(rows));
}

// (KIND SPACE QUERY)
Outcome ShapeRoute(Catalog& catalog, Machine& m, const Term* args) {
  if (!IsSymbol(args[0])) return RaiseBadArgument(m, 1, "Symbol", args[0]);
  const Space* space = SpaceArgument(m, args[1]);
  if (space == nullptr || !PermitsReading(m, space, "shape-route")) return kUnwind;
  const Outcome row = catalog.Route(m, WordOf(m, args[0]), *space, args[2]);
  return row == kNone ? kFail : row == kUnwind ? kUnwind : Instantiate(m, *row);
}

}  // namespace

void InstallReflection(Seams& seams) {
  Program& program = seams.program;
  // No space's clock tells when these answers change, so they count as input and are never cached.
  const auto many = [](std::string_view spelling) {
    return Builtin{.spelling = spelling, .effect = Effect::kIo, .answers = Answers::kMany};
  };
  AddNative<FunctionNames<IsBuiltin>>(program, many("__builtins"));
  AddNative<FunctionNames<IsAny>>(program, many("__functions"));
  AddNative<FunctionNames<IsProgramsOwn>>(program, many("__user-functions"));
  AddNative<FormNames>(program, seams.forms, many("__special-forms"));
  AddNative<Arities>(program, many("__arity-of"));
  AddNative<AtomsLike>(program, seams.router, {.spelling = "__atoms-like", .effect = Effect::kIo});
  AddNative<Knows>(program, seams.forms, {.spelling = "__knows?", .effect = Effect::kIo});

  program.AddBuiltin({.spelling = "__space-claims",
                      .shown = "space-claims",
                      .run = Method<SpaceClaims>(seams.router),
                      .effect = Effect::kReads,
                      .answers = Answers::kMany});
  program.AddBuiltin({.spelling = "__shape-route",
                      .shown = "shape-route",
                      .arity = 3,
                      .run = Method<ShapeRoute>(seams.catalog),
                      .effect = Effect::kReads,
                      .answers = Answers::kAtMostOne});
}

}  // namespace mj
