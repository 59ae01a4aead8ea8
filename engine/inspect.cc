#include "engine/inspect.h"

#include "frontend/reader/diagnostics.h"
#include "frontend/reader/reader.h"
#include "jit/backend/module.h"
#include "seams/seams.h"

namespace mj {
namespace {

bool IsCallable(Seams& seams, Term name) {
  return seams.program.IsFunction(seams.program.self_scope(), name) || seams.forms.Has(name);
}

std::vector<Function*> FunctionsCalled(Runtime& runtime, const std::string& wanted) {
  const Program& program = runtime.program;
  std::vector<Function*> found;
  for (Function* function : program.Functions()) {
    const std::string name(runtime.symbols.Name(function->name));
    if ((wanted == name || wanted == absl::StrCat(name, "/", function->arity)) &&
        program.Find(runtime.program.self_scope(), function->name, function->arity) == function) {
      found.push_back(function);
    }
  }
  return found;
}

}  // namespace

bool IsUnfinished(Engine& engine, std::string_view text) {
  Runtime& runtime = engine.runtime();
  Reader reader(runtime.machine, text);
  while (reader.SkipForm()) {
  }
  return reader.error() && reader.offset() == text.size();
}

bool LooksLikeCall(Engine& engine, std::string_view text) {
  Runtime& runtime = engine.runtime();
  const std::optional<Term> atom = Reader(runtime.machine, text).OnlyAtom();
  return atom && IsCons(*atom) && Head(*atom) != sym::kEquals &&
         IsCallable(engine.seams(), Head(*atom));
}

std::vector<std::string> NamesStartingWith(Engine& engine, std::string_view start) {
  Runtime& runtime = engine.runtime();
  Machine& m = runtime.machine;
  std::vector<std::string> names;
  const auto offer = [&](Term symbol) {
    const std::string_view name = WordOf(m, symbol);
    if (name.starts_with(start) && !name.starts_with("__")) names.emplace_back(name);
  };
  for (const Function* function : runtime.program.Functions()) {
    if (IsCallable(engine.seams(), function->name)) offer(function->name);
  }
  for (const Term name : engine.seams().forms.names()) offer(name);
  for (const Space& space : runtime.program.spaces()) {
    if (runtime.program.FindSpace(space.name()) == &space) offer(space.name());
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Engine::Failure List(Engine& engine, const std::string& name, Listing listing, std::string& text) {
  Runtime& runtime = engine.runtime();
  Machine& m = runtime.machine;

  const Runtime::Pin pin(runtime);
  const std::vector<Function*> functions = FunctionsCalled(runtime, name);
  if (functions.empty()) return "metta-jit: error: there is no function `" + name + "`\n";
  for (Function* function : functions) {
    Version& version = function->Plain();
    // Linking keeps the arguments of the call that it expects to follow.
    std::fill_n(m.args, version.Parameters(), kNil);
    if (!runtime.linker->Link(m, version))
      return Describe(m, engine.seams().frontend.sources, m.error);
    text += listing == Listing::kIr ? ir::Print(runtime.symbols, ir::CodeOf(version))
                                    : jit::Assembly(runtime, version);
  }
  return std::nullopt;
}

}  // namespace mj
