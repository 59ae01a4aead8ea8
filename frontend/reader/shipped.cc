#include "frontend/reader/shipped.h"

#include "frontend/reader/reader.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"

namespace mj {

std::optional<std::string_view> ShippedFiles::TextOf(std::string_view name) const {
  const auto found = std::ranges::find(files_, name, &File::name);
  return found != files_.end() ? std::optional(found->text) : std::nullopt;
}

void ShippedFiles::LoadBuiltins(std::string_view name) {
  if (std::ranges::count(loaded_, name) != 0) return;
  loaded_.emplace_back(name);
  Reader reader(*runtime_.running, TextOf(name).value());
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    Terms parts;
    Elements(runtime_.store.Intern(form->term), parts);
    Terms parameters;
    Elements(Tail(parts[1]), parameters);
    runtime_.program.AddEquation(nullptr, Head(parts[1]), parameters.size(),
                                 {Tail(parts[1]), parts[2]});
  }
}

}  // namespace mj
