// Running a source, form by form.
#include <absl/cleanup/cleanup.h>

#include "frontend/frontend.h"
#include "frontend/guests.h"
#include "frontend/progress.h"
#include "frontend/reader.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/query.h"
#include "runtime/terms/print.h"

namespace mj {

Function& Frontend::FormFunction(Scope scope, Term term, Location where) {
  auto* function = runtime.New<Function>(runtime.symbols.Intern("!"), 0, scope.space);
  function->anonymous = true;
  function->equations.push_back({kNil, runtime.store.Intern(term), where, scope.library});
  return *function;
}

bool Frontend::RunForm(const Load& load, Term term, Location where) {
  Machine& m = *runtime.running;
  if (admits_form && !admits_form(load.scope, term, where)) return true;
  runtime.hooks.form_run.Notify(true);
  const absl::Cleanup ended = [this] { runtime.hooks.form_run.Notify(false); };
  if (load.run_form) return load.run_form(term, FormFunction(load.scope, term, where));
  std::vector<std::string> answers;
  // Imports in two threads must not overlap.
  Query query(m, FormFunction(load.scope, term, where).Plain(), {},
              m.is_thread ? Query::Sharing::kIfOutermost : Query::Sharing::kAllowed);
  Term answer = query.Next();
  for (size_t bytes = 0; !IsStatus(answer); answer = query.Next()) {
    if (!load.on_answers) continue;
    NoteSpelled(m, answer);
    std::optional<std::string> text = PrintWithinLimit(m, answer);
    if (!text || (bytes += sizeof(std::string) + text->size()) >= MostTextBytes(m)) {
      answer = RaiseOverLimit(m, "the text of this form's answers");
      break;
    }
    answers.push_back(std::move(*text));
  }
  if (load.on_answers) load.on_answers(answers);
  return answer == kFail;
}

bool Frontend::Run(const Load& load) {
  Machine& m = *runtime.running;
  Source& source = sources[load.source];
  loading_.push_back(load.source);
  loading_into_.push_back(load.scope.space);
  runtime.NoteGrowth(source.KeptBytes());
  const absl::Cleanup done = [&] {
    loading_.pop_back();
    loading_into_.pop_back();
    source.Close();
  };
  const auto stop = [&](size_t offset) {
    if (m.error.origin.top.source == 0) m.error.origin = {{load.source, offset}};
    return false;
  };
  const auto refuse = [&](const SyntaxError& error) {
    m.Raise(Formal(m, "syntax_error", {m.String(error.message)}), error.message,
            Error::Kind::kBare);
    return stop(error.offset);
  };
  // Between forms nothing is held, so the collector may run.
  Progress progress(runtime, source);
  const auto rest = [&](size_t offset) {
    progress.Reach(offset);
    return !m.NeedsAttention() || Poll(m);
  };

  Reader checker(m, source.text());
  checker.StartFile();
  if (source.is_bundled) checker.AllowInvisibleCharacters();
  progress.Begin("checking");
  while (checker.SkipForm()) {
    if (!rest(checker.offset())) return stop(checker.offset());
  }
  if (const auto& error = checker.error()) return refuse(*error);

  Reader reader(m, source.text(), &tokens);
  reader.StartFile();
  if (source.is_bundled) reader.AllowInvisibleCharacters();
  progress.Begin("loading");
  while (std::optional<Reader::Form> form = reader.NextForm()) {
    if (guests != nullptr && !load.scope.library) {
      form->term = guests->Rewritten(m, form->term, form->runs);
      if (form->term == kLeave) return stop(form->offset);
    }
    const Location where{load.source, form->offset};
    const bool fine = form->runs ? RunForm(load, form->term, where)
                                 : runtime.program.Add(m, *load.scope.space, form->term, where,
                                                       load.scope.library) != kLeave;
    if (!fine) return stop(form->offset);
    ++forms_loaded_;
    source.ReleaseBefore(form->offset);
    if (!rest(form->offset)) return stop(form->offset);
  }
  runtime.hooks.source_ended.Notify();
  const auto& error = reader.error();
  return !error || refuse(*error);
}

}  // namespace mj
