#include "seams/extension/interception.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "frontend/reader/reader.h"
#include "runtime/program/runtime.h"

namespace mj {

Term InterceptingBody(Machine& m, const Function& function, Term subject, std::string_view text) {
  std::string parameters;
  for (uint32_t i = 0; i < function.arity; ++i) absl::StrAppend(&parameters, " $_", i);
  const std::string arguments = "(quote (" + parameters + "))";
  const std::string whole = absl::StrCat(
      "($_subject (", parameters, ") ",
      absl::StrReplaceAll(std::string(text), {{"ARGUMENTS", arguments}, {"SUBJECT", "$_subject"}}),
      ")");
  const Term read = Reader(m, whole).OnlyAtom().value();
  m.Bind(Head(read), subject);
  return Head(Tail(m.runtime.store.Intern(Tail(read))));
}

}  // namespace mj
