// The names of symbols. A symbol is its index here, and lives as long as its runtime.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string_view>
#include <vector>

#include "runtime/terms/term.h"

namespace mj {

namespace sym {
enum class Id : uint8_t {
#define MJ_SYMBOL(name, text) name,
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
};
#define MJ_SYMBOL(name, text) constexpr Term name = Symbol(static_cast<uint32_t>(Id::name));
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
}  // namespace sym

class Symbols {
 public:
  Symbols();

  Term Intern(std::string_view name);
  // A symbol that prints as `name` but that no program can spell.
  Term Private(std::string_view name);
  std::string_view Name(Term symbol) const { return names_[SymbolId(symbol)]; }

 private:
  struct NameHash {
    size_t operator()(std::string_view name) const { return std::hash<std::string_view>{}(name); }
  };

  std::vector<std::string_view> names_;
  absl::flat_hash_map<std::string_view, uint32_t, NameHash> ids_;
  std::vector<std::vector<char>> text_;
};

}  // namespace mj
