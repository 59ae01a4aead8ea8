#include "frontend/translate/forms.h"

#include "runtime/program/runtime.h"

namespace mj {

void Forms::Add(Form form) {
  if (form.is_value) runtime_.program.AddForm(form.name, form.arguments);
  forms_[runtime_.symbols.Intern(form.name)].push_back(std::move(form));
}

const Form* Forms::Find(Term name) const {
  const auto found = forms_.find(name);
  return found != forms_.end() ? &found->second.front() : nullptr;
}

Node* Forms::Translate(Translator& t, Term name, Arguments arguments) const {
  const auto found = forms_.find(name);
  if (found == forms_.end()) return nullptr;
  for (auto form = found->second.rbegin(); form != found->second.rend(); ++form) {
    if (!form->Takes(arguments.size())) continue;
    if (Node* result = form->translate(t, arguments)) return result;
  }
  return nullptr;
}

}  // namespace mj
