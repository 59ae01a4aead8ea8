#include "ir/passes/edit.h"

#include <numeric>

namespace mj::ir {

std::vector<uint32_t> CountReads(const Code& code) {
  std::vector<uint32_t> reads(code.types.size());
  for (const Instruction& at : code.instructions) {
    for (const Operand operand : at.operands()) {
      if (operand.IsRegister()) ++reads[operand.reg()];
    }
  }
  return reads;
}

std::vector<uint32_t> Repeat(Code& code, std::span<const uint8_t> copies) {
  std::vector<uint32_t> places(copies.size());
  std::exclusive_scan(copies.begin(), copies.end(), places.begin(), uint32_t{0});
  const std::vector<Instruction> before = std::exchange(code.instructions, {});
  const std::vector<Origin> origins = std::exchange(code.origins, {});
  code.instructions.reserve(places.back() + copies.back());
  for (size_t i = 0; i < before.size(); ++i) {
    for (uint32_t place = places[i]; place < places[i] + copies[i]; ++place) {
      Instruction& at = code.instructions.emplace_back(before[i]);
      code.origins.push_back(origins[i]);
      if (EndsPath(at.op)) continue;
      for (uint32_t* distance : {&at.next, &at.otherwise, &at.unbound}) {
        if (*distance != 0) *distance = places[i + *distance] - place;
      }
    }
  }
  return places;
}

}  // namespace mj::ir
