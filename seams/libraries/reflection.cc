// lib_reflect: the names that a space can call.
#include "frontend/frontend.h"
#include "frontend/translate/translator.h"
#include "runtime/spaces/cursor.h"
#include "seams/libraries/natives.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

// In alphabetical order, each once, and without the hidden ones.
Term NameList(Machine& m, std::vector<Term> names) {
  const auto spelling = [&m](Term name) { return WordOf(m, name); };
  std::erase_if(names, [&](Term name) { return spelling(name).starts_with("__"); });
  std::ranges::sort(names, {}, spelling);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return m.List(names);
}

Scope ScopeOf(Machine& m, Term space) { return {m.runtime.program.FindSpace(space)}; }

bool IsBuiltin(const Function& function) { return function.space == nullptr; }
bool IsAny(const Function&) { return true; }
bool IsProgramsOwn(const Function& function) {
  return function.space != nullptr &&
         std::ranges::any_of(function.equations, [](const Equation& one) { return !one.library; });
}

template <bool (*kWanted)(const Function&)>
Term FunctionNames(Machine& m, Term space) {
  const Program& program = m.runtime.program;
  std::vector<Term> names;
  for (const Function* function : program.Functions()) {
    const Function* seen = program.Find(ScopeOf(m, space), function->name, function->arity);
    if (seen == function && kWanted(*function)) names.push_back(function->name);
  }
  return NameList(m, std::move(names));
}

Term FormNames(Machine& m) {
  std::vector<Term> names;
  for (const auto& [name, form] : Frontend::Of(m).vocabulary->forms) names.push_back(name);
  return NameList(m, std::move(names));
}

Term Arities(Machine& m, Term space, Term name) {
  std::vector<Term> arities;
  for (const uint32_t arity : m.runtime.program.Arities(ScopeOf(m, space), name)) {
    arities.push_back(Int(arity));
  }
  return m.List(arities);
}

Term Knows(Machine& m, Term space, Term name) {
  return Bool(m.runtime.program.IsFunction(ScopeOf(m, space), name) ||
              Frontend::Of(m).vocabulary->forms.contains(name));
}

// The space's own atoms that unify with the pattern, as they are and not as it would bind them.
Term AtomsLike(Machine& m, Term name, Term pattern) {
  Space* space = SpaceArgument(m, name);
  return space != nullptr ? m.runtime.Get<Spaces>().Stored(m, *space, pattern) : kLeave;
}

// The list that `kList` answers, one element at a time.
template <auto kList>
void AddEach(Runtime& runtime, std::string_view spelling) {
  const BuiltinCode each = [](Machine& m, const Term* args) {
    return OpenList(m, Native<kList>::Run(m, args), {&kNone, 1}, /*whole=*/true);
  };
  AddNative(runtime,
            {spelling, Native<kList>::kArity, each, Type::kAny, Effect::kIo, Answers::kMany});
}

}  // namespace

// No space's clock tells when these answers change, so they count as input and are never cached.
void AddReflectionNatives(Runtime& runtime) {
  AddEach<FunctionNames<IsBuiltin>>(runtime, "__builtins");
  AddEach<FunctionNames<IsAny>>(runtime, "__functions");
  AddEach<FunctionNames<IsProgramsOwn>>(runtime, "__user-functions");
  AddEach<FormNames>(runtime, "__special-forms");
  AddEach<Arities>(runtime, "__arity-of");
  AddNative<AtomsLike>(runtime, "__atoms-like", Effect::kIo);
  AddNative<Knows>(runtime, "__knows?", Effect::kIo);
}

}  // namespace mj
