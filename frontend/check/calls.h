// Finds the calls that cannot work, without running the program.
//
// Between Start() and Finish(), loading a file runs only the `!` forms that declare something:
// imports, rules, tokens and spaces. The translator then says which expressions are calls, so data,
// patterns and quotations are never mistaken for them.
#pragma once

#include "frontend/driver/frontend.h"

namespace mj {

class CallChecker final : public Extension {
 public:
  struct Finding {
    Location where;
    bool is_error;
    std::string text;
  };

  explicit CallChecker(Frontend& frontend);
  void Start();
  // Translates all that has been loaded. The findings are in the order of the source.
  std::vector<Finding> Finish();
  void Trace(Marker& marker) const override;

 private:
  struct Call {
    Scope scope;
    Term name;
    Terms arguments;
    Origin origin;
  };

  bool Admits(Scope scope, Term form, Location where);
  void Translate(Function& function);
  void CheckCount(const Call& call);
  void CheckTypes(const Call& call);
  // Why an argument can never have a type, or nothing.
  std::string Mismatch(Scope scope, Term argument, Term type);
  void CheckComplete(Scope scope, Term argument, Origin origin);
  void Note(Origin origin, bool is_error, const std::string& message);

  Frontend& frontend_;
  Machine& m_;
  Program& program_;
  std::vector<Function*> forms_;  // Those that were not run.
  std::vector<Finding> findings_;
};

}  // namespace mj
