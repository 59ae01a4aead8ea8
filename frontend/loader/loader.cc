#include "frontend/loader/loader.h"

#include <absl/cleanup/cleanup.h>

#include "frontend/loader/progress.h"
#include "frontend/reader/read_ahead.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/execution/query.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/symbol_names.h"

namespace mj {

Function& FormFunction(Runtime& runtime, Scope scope, Term term, Location where) {
  auto* function = runtime.New<Function>(runtime.symbols.Intern("!"), 0, scope.space);
  function->anonymous = true;
  function->equations.push_back({kNil, runtime.store.Intern(term), where, scope.library});
  return *function;
}

void PrintAnswers(const Runtime& runtime, std::span<const std::string> answers) {
  for (const std::string& answer : answers) runtime.WriteLine(answer);
  std::fflush(runtime.options.output);
}

bool Loader::RunFile(const Load& load, const std::string& path) {
  Machine& m = *runtime_.running;
  if (const Outcome done = other_formats.Ask(kNone, m, load, path); done != kNone)
    return done == kTrue;
  const uint32_t source = sources_.Add(path);
  if (const std::error_code failure = sources_[source].Open()) {
    Refuse(m, "existence_error", {Word(m, "file"), m.String(path)},
           "cannot read `" + path + "`: " + failure.message());
    return false;
  }
  loaded.Note(*load.scope.space, path);
  return Run(load, source);
}

bool Loader::RunText(const Load& load, std::string text, std::string name) {
  const uint32_t source = sources_.Add(std::move(name));
  sources_[source].SetText(std::move(text));
  return Run(load, source);
}

void Loader::Trace(Marker& marker) const {
  for (const uint32_t source : loading_) marker.Mark(Location{source});
  for (const ReadAhead* ahead : reading_) ahead->Trace(marker);
  for (const Space* space : loading_into_) marker.Mark(space);
}

bool Loader::RunForm(const Load& load, Term term, Location where) {
  Machine& m = *runtime_.running;
  if (admits_form && !admits_form(load.scope, term, where)) return true;
  runtime_.hooks.form_run.Notify(true);
  const absl::Cleanup ended = [this] { runtime_.hooks.form_run.Notify(false); };
  if (load.run_form) return load.run_form(term, FormFunction(runtime_, load.scope, term, where));
  std::vector<std::string> answers;
  // Imports in two threads must not overlap.
  Query query(m, FormFunction(runtime_, load.scope, term, where).Plain(), {},
              m.is_thread ? Query::Sharing::kIfOutermost : Query::Sharing::kAllowed);
  Outcome answer = query.Next();
  for (size_t bytes = 0; !IsStatus(answer); answer = query.Next()) {
    if (!load.on_answers) continue;
    std::optional<std::string> text = PrintWithinLimit(m, *answer);
    if (!text || (bytes += sizeof(std::string) + text->size()) >= MostTextBytes(m)) {
      answer = RaiseOverLimit(m, "the text of this form's answers");
      break;
    }
    runtime_.symbols.KeepReferencesIn(*text);
    answers.push_back(std::move(*text));
  }
  if (load.on_answers) load.on_answers(answers);
  return answer == kFail;
}

bool Loader::AddAtom(const Load& load, Term term, Location where) {
  Machine& m = *runtime_.running;
  const Root atom(m, term);
  return runtime_.program.Add(m, *load.scope.space, term, where, load.scope.library) != kUnwind &&
         (!load.on_added || load.on_added(*atom));
}

bool Loader::Run(const Load& load, uint32_t number) {
  Machine& m = *runtime_.running;
  Source& source = sources_[number];
  const Confinement confinement(runtime_, *load.scope.space);
  loading_.push_back(number);
  loading_into_.push_back(load.scope.space);
  runtime_.NoteGrowth(source.KeptBytes());
  const absl::Cleanup done = [&] {
    loading_.pop_back();
    loading_into_.pop_back();
    source.Close();
  };
  const auto stop = [&](size_t offset) {
    if (m.error.origin.top.source == 0) m.error.origin = {{number, offset}};
    return false;
  };
  const auto refuse = [&](const SyntaxError& error) {
    m.Raise(Formal(m, "syntax_error", {m.String(error.message)}), error.message,
            Error::Kind::kBare);
    return stop(error.offset);
  };
  // Between forms nothing is held, so the collector may run.
  Progress progress(runtime_, source.name(), source.text().size());
  const auto rest = [&](size_t offset) {
    progress.Reach(offset);
    return !m.IsStopRequested() || Poll(m);
  };

  Reader checker(m, source.text());
  checker.StartFile();
  if (source.is_bundled) checker.AllowInvisibleCharacters();
  progress.Begin("checking");
  for (ReadAhead ahead(m, checker); ahead.SkipForms();) {
    if (!rest(checker.offset())) return stop(checker.offset());
  }
  if (const auto& error = checker.error()) return refuse(*error);

  Reader reader(m, source.text(), &tokens_);
  reader.StartFile();
  if (source.is_bundled) reader.AllowInvisibleCharacters();
  progress.Begin("loading");
  ReadAhead ahead(m, reader, load.scope.space);
  reading_.push_back(&ahead);
  const absl::Cleanup read = [this] { reading_.pop_back(); };
  while (std::optional<Reader::Form> form = ahead.NextForm()) {
    const auto rewrite = [&](const auto& rewriter) {
      const Outcome rewritten = rewriter.run(m, form->term, form->runs);
      if (rewritten != kUnwind) form->term = *rewritten;
      return rewritten == kUnwind;
    };
    if (!load.scope.library && !rewriters.empty() && rewriters.Any(rewrite))
      return stop(form->offset);
    const Location where{number, form->offset};
    const bool fine =
        form->runs ? RunForm(load, form->term, where) : AddAtom(load, form->term, where);
    if (!fine) return stop(form->offset);
    ++forms_loaded_;
    source.ReleaseBefore(form->offset);
    if (!rest(form->offset)) return stop(form->offset);
  }
  runtime_.hooks.source_ended.Notify();
  const auto& error = reader.error();
  return !error || refuse(*error);
}

}  // namespace mj
