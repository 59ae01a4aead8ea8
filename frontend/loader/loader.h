// Running a source, form by form. The command, the C interface and `import!` all come through here.
#pragma once

#include <absl/functional/function_ref.h>

#include "frontend/loader/loaded.h"
#include "frontend/reader/sources.h"
#include "frontend/reader/tokens.h"
#include "runtime/program/runtime.h"

namespace mj {

class ReadAhead;

// How a source is to be run.
struct Load {
  Scope scope;
  // Receives the answers of each `!` form, as text, when the form finishes or raises.
  std::function<void(std::span<const std::string>)> on_answers;
  // If set, it runs each `!` form, and returns false after an error.
  std::function<bool(Term form, Function&)> run_form;
  // If set, it is given each of the source's atoms once that is added, and returns the same.
  std::function<bool(Term atom)> on_added;
};

// The function that a `!` form is run as.
Function& FormFunction(Runtime& runtime, Scope scope, Term term, Location where);
// What most callers do with a form's answers.
void PrintAnswers(const Runtime& runtime, std::span<const std::string> answers);

class Loader {
 public:
  Loader(Runtime& runtime, Sources& sources, const TokenClasses& tokens)
      : runtime_(runtime), sources_(sources), tokens_(tokens) {}

  // Each checks the source's syntax, then adds its atoms and runs its `!` forms in order, with the
  // grants of its space. The machine is at a safepoint. They return false after an error.
  bool RunFile(const Load& load, const std::string& path);
  bool RunText(const Load& load, std::string text, std::string name);
  bool Run(const Load& load, uint32_t source);

  // The sources that are being loaded, the entry file first.
  const std::vector<uint32_t>& loading() const { return loading_; }
  uint64_t forms_loaded() const { return forms_loaded_; }
  void Trace(Marker& marker) const;

  LoadedFiles loaded;
  // Decides whether a `!` form runs, for tools that only read a program.
  std::function<bool(Scope, Term form, Location)> admits_form;
  // Each answers the form to load in the place of the one that was read, or kUnwind.
  Handlers<Outcome(Machine&, Term form, bool runs)> rewriters;
  // For RunFile() on a file that is not text. Each answers kTrue, kUnwind, or kNone to decline.
  Handlers<Outcome(Machine&, const Load&, const std::string& path)> other_formats;

 private:
  bool AddAtom(const Load& load, Term term, Location where);
  bool RunForm(const Load& load, Term term, Location where);

  Runtime& runtime_;
  Sources& sources_;
  const TokenClasses& tokens_;
  std::vector<uint32_t> loading_;
  std::vector<const Space*> loading_into_;
  std::vector<const ReadAhead*> reading_;
  uint64_t forms_loaded_ = 0;
};

}  // namespace mj
