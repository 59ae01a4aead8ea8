#include "runtime/terms/symbols.h"

#include <algorithm>

namespace mj {

Symbols::Symbols() {
  ids_.reserve(512);
#define MJ_SYMBOL(name, text) Intern(text);
#include "runtime/terms/symbols.def"
#undef MJ_SYMBOL
}

Term Symbols::Intern(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end()) return Symbol(found->second);
  const Term symbol = Private(name);
  ids_.emplace(Name(symbol), SymbolId(symbol));
  return symbol;
}

Term Symbols::Private(std::string_view name) {
  constexpr size_t kBlockBytes = size_t{1} << 16;
  if (text_.empty() || text_.back().capacity() - text_.back().size() < name.size()) {
    text_.emplace_back().reserve(std::max(kBlockBytes, name.size()));
  }
  std::vector<char>& block = text_.back();
  block.insert(block.end(), name.begin(), name.end());
  names_.emplace_back(block.data() + block.size() - name.size(), name.size());
  return Symbol(static_cast<uint32_t>(names_.size() - 1));
}

}  // namespace mj
