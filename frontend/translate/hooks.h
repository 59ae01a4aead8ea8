// Where extensions take part in translation, other than by adding forms. Program::TouchAll() must
// follow a change to a field here.
#pragma once

#include <functional>

#include "runtime/program/hooks.h"

namespace mj {

// Loads an extension when code first mentions one of its names.
class Autoloader {
 public:
  enum class State : uint8_t {
    kOrdinary,
    kNotTried,  // An extension that has not been tried lists the name.
    kMissing,   // That extension could not be loaded.
  };

  virtual ~Autoloader() = default;
  virtual State StateOf(Machine& m, Term name) = 0;
  // Tries to load the name's extension. The machine is at a safepoint.
  virtual void Load(Machine& m, Term name) = 0;

  Function* raise_missing = nullptr;  // It is given the name.
};

struct TranslationHooks {
  Autoloader* autoloader = nullptr;
  // Holds the equations of plugins' translator rules, which a program's own functions hide.
  Space* expanders = nullptr;
  // Code calls it before each call, so that a budget can count them.
  Function* call_counter = nullptr;
  // Code calls it with the name and the Effect of each builtin that is about to write or to do
  // input or output. It may raise.
  Function* effect_guard = nullptr;
  // The function of (SPACE VALUE TYPE) that makes a scope's type checks, or null for the usual
  // ones.
  std::function<Function*(Scope)> checker_for;
  // Is (NAME ...) data inside the function `caller`, although NAME has equations?
  Handlers<bool(Term caller, Term name)> is_data;
  // Sees each call that is translated.
  std::function<void(Scope, Term name, std::span<const Term> arguments, Origin)> on_call;
};

}  // namespace mj
