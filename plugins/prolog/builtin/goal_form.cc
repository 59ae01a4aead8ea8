#include "plugins/prolog/builtin/install.h"

namespace mj {
namespace {

// (translatePredicate (NAME ARGUMENT...)) evaluates the arguments, and leaves the name as it is.
Node* PrologGoal(Translator& t, Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty() || IsCons(parts[0])) {
    t.Refuse("syntax_error",
             "`translatePredicate` needs a written goal, such as (translatePredicate (succ 1 $x))");
  }
  const Term name = Word(t.m, "prolog-goal");
  t.Autoload(name);
  t.Assume(name);
  if (Node* missing = t.RaiseIfMissing(name)) return missing;
  if (!t.program.IsFunction(t.scope, name)) {
    t.Refuse("metta_extension_required", "`translatePredicate` needs the extension `prolog`");
  }
  Node* arguments = t.arena.List(t.Expressions(Arguments(parts).subspan(1)));
  return CallByName(t, name, std::array{t.AsWritten(parts[0]), arguments});
}

}  // namespace

void InstallPrologForm(Seams& seams) {
  seams.forms.Add({.name = "translatePredicate",
                   .arguments = 1,
                   .translate = PrologGoal,
                   .is_protected = true});
}

}  // namespace mj
