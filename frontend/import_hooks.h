// Lets an extension watch imports, and supply files that are not on the disk.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/program/hooks.h"

namespace mj {

class Runtime;

// The first handler that does not answer kNone has given the builtin's answer.
struct ImportHooks final : Extension {
  struct Request {
    Space& space;
    uint32_t importer;  // The source that is being loaded, or zero.
    const std::string& name;
    const std::optional<std::filesystem::path>& found;
  };

  explicit ImportHooks(Runtime&) {}

  Term Import(Machine& m, const Request& request) const { return Ask(import, m, request); }
  Term Library(Machine& m, const std::string& name) const { return Ask(library, m, name); }

  Handlers<Term(Machine&, const Request&)> import;
  Handlers<Term(Machine&, const std::string& name)> library;  // Of one that is not shipped.

 private:
  static Term Ask(const auto& handlers, Machine& m, const auto& question) {
    Term answer = kNone;
    handlers.Any([&](const auto& handler) { return (answer = handler.run(m, question)) != kNone; });
    return answer;
  }
};

}  // namespace mj
