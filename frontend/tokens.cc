#include "frontend/tokens.h"

#include <re2/re2.h>

namespace mj {

std::string TokenClasses::Register(const std::string& pattern, Term constructor, Builder build) {
  auto compiled = std::make_shared<RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) return compiled->error();
  Unregister(pattern);
  classes_.insert(classes_.begin(), {std::move(compiled), constructor, std::move(build)});
  return {};
}

void TokenClasses::Unregister(const std::string& pattern) {
  std::erase_if(classes_, [&](const Class& known) { return known.pattern->pattern() == pattern; });
}

Term TokenClasses::Match(Machine& m, std::string_view token) const {
  for (const Class& known : classes_) {
    if (RE2::FullMatch({token.data(), token.size()}, *known.pattern)) {
      if (known.build) return known.build(m, token);
      return m.List({known.constructor, m.String(token)});
    }
  }
  return kNone;
}

}  // namespace mj
