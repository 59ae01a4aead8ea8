// The front end of one runtime: it loads files, and lowers a function when it is first reached.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <filesystem>
#include <functional>
#include <string>

#include "frontend/eval.h"
#include "frontend/loaded.h"
#include "frontend/modifiers.h"
#include "frontend/rules.h"
#include "frontend/sources.h"
#include "frontend/survey.h"
#include "frontend/tokens.h"
#include "runtime/runtime.h"

namespace mj {

class Guests;
struct Vocabulary;

// A source that is being loaded.
struct Load {
  uint32_t source = 0;
  Scope scope;
  // Receives the answers of each `!` form, as text, when the form finishes or raises.
  std::function<void(const std::vector<std::string>&)> on_answers;
  // If set, it runs each `!` form, and returns false after an error.
  std::function<bool(Term form, Function&)> run_form;
};

class Frontend final : public Compiler {
 public:
  explicit Frontend(Runtime& owner);
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  ~Frontend() override;

  static Frontend& Of(Machine& m) { return static_cast<Frontend&>(*m.runtime.compiler); }

  bool Link(Machine& m, Version& version) override;
  Term Parse(Machine& m, std::string_view text) override;
  Term ArrowOfBuiltin(Machine& m, Term name) override;
  Line LineOf(Origin origin) override;
  void Trace(Marker& marker) override;
  void ForgetUnmarked(const Marker& marker) override;

  // Checks a source's syntax, then adds its atoms and runs its `!` forms in order. The machine is
  // at rest. Returns false after an error.
  bool Run(const Load& load);
  // The builtin `import!`, at rest.
  Term Import(Machine& m, Space& space, const std::string& name);

  // The sources that are being loaded, the entry file first.
  const std::vector<uint32_t>& loading() const { return loading_; }

  // Adds the equations of a shipped file to the builtins, unless that has been done.
  void LoadBuiltins(std::string_view name);
  // The function that a `!` form is run as.
  Function& FormFunction(Scope scope, Term term, Location where);

  // The one function for a lambda or a loop, however often and wherever it is written.
  Function& Anonymous(Function::Kind kind, Scope scope, const Equation& equation, bool applies,
                      bool from_eval);
  std::vector<Function*> AnonymousFunctions() const;

  Runtime& runtime;
  Sources sources;
  LoadedFiles loaded;
  TokenClasses tokens;
  Rules rules;
  EvalCache evals;
  Survey survey;
  PatternModifiers modifiers;
  // The functions in which (accept), (drop) and (refuse ...) are verdicts, never calls.
  absl::flat_hash_set<Term> judges;
  // For `check`. One decides whether a `!` form runs, and one sees each call that is translated.
  std::function<bool(Scope, Term form, Location)> admits_form;
  std::function<void(Scope, Term name, std::span<const Term> arguments, Origin)> on_call;
  // Imports a shared object, and finds the shipped one of a name, or answers "".
  Term (*load_plugin)(Machine&, const std::string& path) = nullptr;
  std::string (*shipped_plugin)(const std::string& name) = nullptr;
  Guests* guests = nullptr;
  std::vector<std::pair<std::string, std::string>> library_aliases;  // Each with its folder.
  std::unique_ptr<Vocabulary> vocabulary;
  uint32_t depth = 0;  // Of the forms being translated, across nested lowerings.

 private:
  void NoteCompiled(Version& version, const Assuming* before);
  Term ImportFound(Machine& m, Space& space, const std::string& name,
                   std::optional<std::filesystem::path> path);
  bool RunForm(const Load& load, Term term, Location where);

  std::vector<uint32_t> loading_;
  std::vector<const Space*> loading_into_;
  std::vector<std::string> builtin_files_;
  absl::flat_hash_map<Term, Term> builtin_arrows_;  // Read at first need.
  uint64_t forms_loaded_ = 0;
  absl::flat_hash_map<uint64_t, absl::InlinedVector<Function*, 1>> anonymous_;
  uint64_t lambdas_ = 0;
};

void AddImportBuiltins(Program& program);

}  // namespace mj
