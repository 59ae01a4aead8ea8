#include "jit/aot/builder.h"

#include <absl/container/flat_hash_set.h>

#include "jit/aot/catalogue.h"
#include "jit/aot/references.h"
#include "runtime/base/bytes.h"

namespace mj::aot {
namespace {

ir::Code& CodeOf(const jit::Body& body) { return *body.instructions[0].code; }

}  // namespace

// The slots of one entry's table.
class Builder::Table final : public jit::Relocator {
 public:
  uint32_t SlotOf(uint64_t word) override { return Number(words, word); }
  uint32_t SlotOfGuard(const jit::Body& callee) override { return Number(guards, &callee); }

  absl::flat_hash_map<uint64_t, uint32_t> words;
  absl::flat_hash_map<const jit::Body*, uint32_t> guards;
  uint32_t size = 0;

 private:
  template <class Map, class Key>
  uint32_t Number(Map& map, Key key) {
    const auto [slot, added] = map.try_emplace(key, size);
    size += added ? 1 : 0;
    return slot->second;
  }
};

uint32_t Builder::NumberOf(const ir::Code& code) {
  std::string shape;
  TakeShape(runtime_.symbols, code, shape);
  const auto [known, added] = numbers_.try_emplace(shape, shapes_.size());
  if (added) shapes_.push_back({std::move(shape)});
  return known->second;
}

// Empty if the code mentions a word that is no reference.
std::string Builder::Recipe(const jit::Plan& plan, Table& table) {
  std::string parts;
  absl::flat_hash_set<uint64_t> explained;
  for (const std::unique_ptr<jit::Body>& body : plan.bodies) {
    const auto guard = table.guards.find(body.get());
    const uint32_t guard_slot = guard != table.guards.end() ? guard->second + 1 : 0;
    const bool own = body == plan.bodies[0];
    if (!own && guard_slot == 0) continue;
    ir::Code& code = CodeOf(*body);
    std::vector<Reference> references = ReferencesOf(code);
    if (own) std::ranges::copy(ReferencesOfEngine(), std::back_inserter(references));
    std::string uses;
    for (const Reference reference : references) {
      const uint64_t word = WordFor(reference, code, *plan.native);
      if (reference.kind > Reference::Kind::kCallee && !table.words.contains(word)) continue;
      explained.insert(word);
      for (const uint32_t number :
           {static_cast<uint32_t>(reference.kind), reference.index, table.SlotOf(word)}) {
        PutNumber(uses, number);
      }
    }
    const uint32_t version = table.SlotOf(reinterpret_cast<uintptr_t>(code.version));
    for (const uint32_t number : {NumberOf(code), version, guard_slot}) PutNumber(parts, number);
    PutText(parts, uses);
  }
  if (explained.size() != table.words.size()) return {};
  std::string recipe;
  PutNumber(recipe, table.size);
  return recipe + parts;
}

std::string Builder::Add(Entry& entry, const Lines& lines) {
  const uint32_t shape = NumberOf(ir::CodeOf(entry));
  if (std::ranges::count(shapes_[shape].places, PlaceOf(entry)) != 0) return {};
  shapes_[shape].places.push_back(PlaceOf(entry));

  jit::Native native(entry);
  Table table;
  jit::Plan plan = jit::MakePlan(runtime_, native);
  plan.relocator = &table;
  plan.file = lines.file;
  for (size_t i = 0; i < lines.numbers.size(); ++i)
    plan.bodies[0]->details[i].line = lines.numbers[i];
  std::string fault = object_.Add(plan);
  const std::string recipe = fault.empty() ? Recipe(plan, table) : "";
  if (recipe.empty()) {
    object_.Drop();
    return !fault.empty() ? fault : "its code has an address that another process cannot find";
  }
  std::string& entries = shapes_[shape].entries;
  PutNumber(entries, PlaceOf(entry));
  PutNumber(entries, object_.Keep());
  PutText(entries, recipe);
  return {};
}

std::string Builder::Catalogue() const {
  std::string catalogue;
  for (const Shape& shape : shapes_) {
    PutText(catalogue, shape.bytes);
    PutText(catalogue, shape.entries);
  }
  return catalogue;
}

}  // namespace mj::aot
