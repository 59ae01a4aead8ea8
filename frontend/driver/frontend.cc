#include "frontend/driver/frontend.h"

#include "frontend/forms/core_forms.h"
#include "frontend/reader/diagnostics.h"
#include "frontend/reader/reader.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/lists.h"

namespace mj {

Frontend::Frontend(Runtime& owner, std::span<const ShippedFiles::File> files)
    : runtime(owner), shipped(owner, files) {
  runtime.compiler = this;
  AddCoreBuiltins(runtime);
  AddTokenBuiltins(runtime.program, tokens);
  shipped.LoadBuiltins("prelude");
  for (const auto add : {AddBindingForms, AddAnswerForms, AddEvaluationForms, AddSpaceForms})
    add(translation.forms);
}

Frontend::~Frontend() { runtime.compiler = nullptr; }

Outcome Frontend::Parse(Machine& m, std::string_view text) {
  m.LockToRead();
  Reader reader(m, text, &tokens);
  if (const std::optional<Term> atom = reader.OnlyAtom()) return *atom;
  const SyntaxError error = reader.error().value_or(SyntaxError{});
  return m.Raise(
      Formal(m, "syntax_error", {m.String(error.message)}),
      absl::StrCat("cannot read its text at byte ", error.offset + 1, ": ", error.message));
}

Term Frontend::ArrowOfBuiltin(Machine& m, Term name) {
  if (builtin_arrows_.empty()) {
    for (const char* file : {"lib_builtin_types", "builtin_arrows"}) {
      Reader reader(m, shipped.TextOf(file).value_or(""));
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
  translation.Trace(marker);
  tokens.Trace(marker);
  loader.Trace(marker);
  for (const auto& [name, arrow] : builtin_arrows_) marker.Mark(arrow);
}

void Frontend::ForgetUnmarked(const Marker& marker) {
  translation.ForgetUnmarked();
  sources.ForgetUnmarked(marker);
  loader.loaded.ForgetUnmarked();
}

}  // namespace mj
