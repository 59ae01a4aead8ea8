// The front end of one engine. It loads sources into the program, and has what is needed to
// translate a function when that is first called.
#pragma once

#include "frontend/loader/importer.h"
#include "frontend/translate/context.h"

namespace mj {

class Frontend final : public Compiler {
 public:
  // Adds the core builtins and forms, and the prelude.
  Frontend(Runtime& owner, std::span<const ShippedFiles::File> files);
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  ~Frontend() override;

  Outcome Parse(Machine& m, std::string_view text) override;
  Term ArrowOfBuiltin(Machine& m, Term name) override;
  Line LineOf(Origin origin) override;
  void Trace(Marker& marker) override;
  void ForgetUnmarked(const Marker& marker) override;

  Runtime& runtime;
  ShippedFiles shipped;
  Sources sources;
  TokenClasses tokens;
  Loader loader{runtime, sources, tokens};
  Importer importer{runtime, sources, loader, shipped};
  TranslationContext translation{runtime, shipped};

 private:
  absl::flat_hash_map<Term, Term> builtin_arrows_;  // Read at first need.
};

}  // namespace mj
