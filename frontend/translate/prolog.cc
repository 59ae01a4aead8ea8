// The one form of the Prolog extension that a function cannot be.
#include "frontend/translate/translator.h"

namespace mj {

// (translatePredicate (NAME ARGUMENT...)) evaluates the arguments, and leaves the name as it is.
ir::Node* Translator::PrologGoal(Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty() || IsCons(parts[0])) {
    Refuse("syntax_error",
           "`translatePredicate` needs a written goal, such as (translatePredicate (succ 1 $x))");
  }
  const Term name = m_.runtime.symbols.Intern("prolog-goal");
  Summon(name);
  Assume(name);
  if (Node* absent = Absent(name)) return absent;
  if (!program_.IsFunction(scope_, name)) {
    Refuse("metta_extension_required", "`translatePredicate` needs the extension `prolog`");
  }
  Node* arguments = arena_.List(Expressions(Arguments(parts).subspan(1)));
  return CallByName(name, std::array{AsWritten(parts[0]), arguments});
}

}  // namespace mj
