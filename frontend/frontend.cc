#include "frontend/frontend.h"

#include <absl/strings/str_cat.h>

#include "frontend/diagnostics.h"
#include "frontend/library.h"
#include "frontend/reader.h"
#include "frontend/translate/translator.h"
#include "ir/interpreter/interpreter.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/print.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

// So that nothing keeps what `parse` has answered.
void NoteSyntaxChanged(Machine& m) { m.runtime.program.Touch(m.runtime.symbols.Intern("parse")); }

Term RegisterToken(Machine& m, const Term* args) {
  const Term pattern = Deref(args[0]);
  const Term constructor = Deref(args[1]);
  if (!IsString(pattern)) return RaiseBadArgument(m, 1, "String", pattern);
  if (!IsSymbol(constructor)) return RaiseBadArgument(m, 2, "Symbol", constructor);
  if (!m.at_rest) return m.Defer();
  NoteSyntaxChanged(m);
  const std::string fault =
      Frontend::Of(m).tokens.Register(std::string(StringValue(pattern)), constructor);
  if (fault.empty()) return kTrue;
  return m.Raise(Formal(m, "syntax_error", {pattern}), "has a faulty regular expression: " + fault);
}

Term UnregisterToken(Machine& m, const Term* args) {
  const Term pattern = Deref(args[0]);
  if (!IsString(pattern)) return RaiseBadArgument(m, 1, "String", pattern);
  if (!m.at_rest) return m.Defer();
  NoteSyntaxChanged(m);
  Frontend::Of(m).tokens.Unregister(std::string(StringValue(pattern)));
  return kTrue;
}

absl::flat_hash_set<const Function*> CalleesOf(const Assuming* body) {
  absl::flat_hash_set<const Function*> callees;
  if (body == nullptr) return callees;
  for (const ir::Instruction& at : static_cast<const ir::Code*>(body)->instructions) {
    if (at.op == ir::Op::kCall) callees.insert(at.callee->function);
  }
  return callees;
}

std::string_view NameOfLoop(Function::Kind kind) {
  if (kind == Function::Kind::kMap) return "map-atom";
  return kind == Function::Kind::kFilter ? "filter-atom" : "foldl-atom";
}

}  // namespace

Frontend::Frontend(Runtime& owner) : runtime(owner) {
  runtime.compiler = this;
  Program& program = runtime.program;
  for (Builtin builtin : {Builtin{"register-token!", 2, RegisterToken},
                          Builtin{"unregister-token!", 1, UnregisterToken}}) {
    builtin.result = Type::kBool;
    builtin.effect = Effect::kWrites;
    builtin.needs = Capability::kProcess;
    program.AddBuiltin(builtin);
  }
  AddImportBuiltins(program);
  AddRuleBuiltins(program);
  ir::AssignPrimitives(program);
  AddModifierBuiltins(program);
  LoadBuiltins("prelude");
  vocabulary = std::make_unique<Vocabulary>(runtime);
}

Frontend::~Frontend() { runtime.compiler = nullptr; }

void Frontend::LoadBuiltins(std::string_view name) {
  if (std::ranges::count(builtin_files_, name) != 0) return;
  builtin_files_.emplace_back(name);
  Reader reader(*runtime.running, ShippedText(name).value_or(""));
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    Terms parts;
    Elements(runtime.store.Intern(form->term), parts);
    Terms parameters;
    Elements(Tail(parts[1]), parameters);
    runtime.program.AddEquation(nullptr, Head(parts[1]), parameters.size(),
                                {Tail(parts[1]), parts[2]});
  }
}

bool Frontend::Link(Machine& m, Version& version) {
  if (version.code != version.relink) return true;
  if (version.body == nullptr || !version.body->Holds(runtime.program)) {
    // Lowering looks types up and runs rules, and both use the arguments' place.
    const size_t first = m.roots.size();
    m.roots.insert(m.roots.end(), m.args, m.args + version.Parameters());
    ir::Code* code = Lower(*this, m, version);
    std::copy(m.roots.begin() + static_cast<ptrdiff_t>(first), m.roots.end(), m.args);
    m.roots.resize(first);
    if (code == nullptr) return false;
    if (version.body != nullptr) ++version.function->relowerings;
    const Assuming* before = std::exchange(version.body, code);
    version.native = nullptr;
    version.heat = version.hot_at = 0;
    NoteCompiled(version, before);
  }
  ir::Activate(m, version);
  return true;
}

void Frontend::NoteCompiled(Version& version, const Assuming* before) {
  const Hooks& hooks = runtime.hooks;
  const Function& function = version.function->Source();
  if (function.anonymous || function.space == nullptr) return;
  if (!hooks.call_graph_changed.empty() && !version.intercepted &&
      CalleesOf(before) != CalleesOf(version.body)) {
    hooks.call_graph_changed.Notify(function);
  }
  if (depth == 0) hooks.compilation_settled.Notify(function);
}

Term Frontend::Parse(Machine& m, std::string_view text) {
  Reader reader(m, text, &tokens);
  if (const std::optional<Term> atom = reader.OnlyAtom()) return *atom;
  const SyntaxError error = reader.error().value_or(SyntaxError{});
  return m.Raise(
      Formal(m, "syntax_error", {m.String(error.message)}),
      absl::StrCat("cannot read its text at byte ", error.offset + 1, ": ", error.message));
}

Function& Frontend::Anonymous(Function::Kind kind, Scope scope, const Equation& equation,
                              bool applies, bool from_eval) {
  Machine& m = *runtime.running;
  auto& alike = anonymous_[absl::HashOf(scope.space, HashTerm(m, equation.parameters),
                                        HashTerm(m, equation.body))];
  for (Function* function : alike) {
    const Equation& known = function->equations[0];
    if (function->kind == kind && function->space == scope.space && function->applies == applies &&
        function->from_eval == from_eval && known.library == equation.library &&
        Identical(m, known.parameters, equation.parameters) &&
        Identical(m, known.body, equation.body)) {
      return *function;
    }
  }
  const bool lambda = kind == Function::Kind::kEquations;
  const Term name = lambda ? runtime.symbols.Private(absl::StrCat("lambda_", ++lambdas_))
                           : runtime.symbols.Intern(NameOfLoop(kind));
  Terms parameters;
  Elements(equation.parameters, parameters);
  Function& function =
      *alike.emplace_back(runtime.New<Function>(name, parameters.size(), scope.space));
  function.kind = kind;
  function.applies = applies;
  function.from_eval = from_eval;
  function.anonymous = true;
  function.equations.push_back(equation);
  if (lambda) runtime.program.Publish(function);
  return function;
}

std::vector<Function*> Frontend::AnonymousFunctions() const {
  std::vector<Function*> all;
  for (const auto& [hash, alike] : anonymous_) all.insert(all.end(), alike.begin(), alike.end());
  return all;
}

Term Frontend::ArrowOfBuiltin(Machine& m, Term name) {
  if (builtin_arrows_.empty()) {
    for (const char* file : {"lib_builtin_types", "builtin_arrows"}) {
      Reader reader(m, ShippedText(file).value_or(""));
      while (const std::optional<Reader::Form> form = reader.NextForm()) {
        Terms parts;
        Elements(runtime.store.Intern(form->term), parts);
        builtin_arrows_[parts[1]] = parts[2];
      }
    }
  }
  const auto found = builtin_arrows_.find(name);
  if (found == builtin_arrows_.end()) return kNone;
  Terms types;
  Elements(found->second, types);
  const Function* meant =
      runtime.program.Find(runtime.program.self_scope(), name, types.size() - 2);
  return meant != nullptr && meant->space == nullptr ? found->second : kNone;
}

Compiler::Line Frontend::LineOf(Origin origin) {
  if (origin.top.source == 0) return {};
  Source& source = sources[origin.top.source];
  return {source.name(), source.PositionOf(ExtentOf(*runtime.running, source, origin).begin).line};
}

void Frontend::Trace(Marker& marker) {
  evals.Trace(marker);
  rules.Trace(marker);
  tokens.Trace(marker);
  modifiers.Trace(marker);
  for (const Term judge : judges) marker.Mark(judge);
  for (const auto& [name, arrow] : builtin_arrows_) marker.Mark(arrow);
  for (const uint32_t source : loading_) marker.Mark(Location{source});
  for (const Space* space : loading_into_) marker.Mark(space);
}

void Frontend::ForgetUnmarked(const Marker& marker) {
  survey.Forget();
  evals.ForgetUnmarked();
  sources.ForgetUnmarked(marker);
  loaded.ForgetUnmarked();
  absl::erase_if(anonymous_, [](auto& entry) {
    auto& alike = entry.second;
    alike.erase(std::ranges::remove_if(alike, std::not_fn(&Function::marked)).begin(), alike.end());
    return alike.empty();
  });
}

}  // namespace mj
