// What the front end asks of extensions: those that load on first use, and those that take imports
// or rewrite forms. It names none of them; seams/abi/autoload.cc answers.
#pragma once

#include <string>

#include "runtime/runtime.h"

namespace mj {

class Guests {
 public:
  enum class Standing : uint8_t {
    kOrdinary,
    kAwaited,  // An extension that has not been tried lists the name.
    kAbsent,   // That extension could not be loaded.
  };

  virtual ~Guests() = default;

  virtual Standing StandingOf(Machine& m, Term name) = 0;
  // Tries to load the extension of an awaited name. The machine is at rest.
  virtual void Summon(Machine& m, Term name) = 0;
  // What `import!` answers, or kNone if no extension takes this file. The machine is at rest.
  virtual Term Import(Machine& m, Space& space, const std::string& path) = 0;

  // Holds the equations of plugins' translator rules, which a program's own functions hide.
  Space* expanders = nullptr;

  // Each answers the form to load in the place of the one that was read, or kLeave.
  Handlers<Term(Machine&, Term form, bool runs)> rewriters;
  Term Rewritten(Machine& m, Term form, bool runs) const {
    if (rewriters.empty()) return form;
    rewriters.Any([&](const auto& one) { return (form = one.run(m, form, runs)) == kLeave; });
    return form;
  }
};

}  // namespace mj
