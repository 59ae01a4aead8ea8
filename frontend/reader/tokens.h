// Token classes that a program adds to the reader.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/machine/machine.h"

namespace re2 {
class RE2;
}

namespace mj {

class TokenClasses {
 public:
  // Makes a token's atom as it is read, or raises.
  using Builder = std::function<Outcome(Machine&, std::string_view token)>;

  // Returns what is wrong with the pattern, or nothing. The same pattern replaces its constructor.
  std::string Register(const std::string& pattern, Term constructor, Builder build = {});
  void Unregister(const std::string& pattern);

  // (CONSTRUCTOR "spelling") for the newest class that matches the whole token, or kNone.
  // A class with a builder gives what that returns.
  Outcome Read(Machine& m, std::string_view token) const {
    return classes_.empty() ? kNone : Match(m, token);
  }

  bool empty() const { return classes_.empty(); }

  void Trace(Marker& marker) const {
    for (const Class& one : classes_) marker.Mark(one.constructor);
  }

 private:
  struct Class {
    std::shared_ptr<re2::RE2> pattern;
    Term constructor;
    Builder build;
  };
  Outcome Match(Machine& m, std::string_view token) const;

  std::vector<Class> classes_;
};

// Must go with each change to the classes, since cached answers may rest on what `parse` gave.
void NoteSyntaxChanged(Machine& m);

void AddTokenBuiltins(Program& program, TokenClasses& tokens);

}  // namespace mj
