// Makes a function runnable at its first call, and at the first after the program has changed.
#pragma once

#include "frontend/translate/context.h"

namespace mj::ir {

class Interpreter final : public Linker {
 public:
  Interpreter(Runtime& runtime, TranslationContext& context)
      : runtime_(runtime), context_(context) {
    runtime.linker = this;
  }

  // Lowers the version, unless the IR that it has still holds, and optimises a warm one.
  bool Link(Machine& m, Version& version) override;

 private:
  bool Renew(Machine& m, Version& version, const Version& called);
  Code* BodyFor(Machine& m, Version& version, bool keeps_meaning);
  void NoteCompiled(Version& version, Assuming* before);

  Runtime& runtime_;
  TranslationContext& context_;
};

}  // namespace mj::ir
