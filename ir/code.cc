#include "ir/code.h"

#include "ir/interpreter/interpreter.h"

namespace mj::ir {

Liveness::Liveness(const Code& code)
    : stride_(code.types.size() / 64 + 1), bits_(stride_ * code.instructions.size()) {
  for (size_t i = code.instructions.size(); i-- > 0;) {
    const Instruction& instruction = code.instructions[i];
    uint64_t* live = &bits_[i * stride_];
    const auto include = [&](uint32_t distance) {
      for (size_t w = 0; distance != 0 && w < stride_; ++w) live[w] |= live[distance * stride_ + w];
    };
    if (!EndsPath(instruction.op)) include(instruction.next);
    for (uint32_t reg = instruction.dst; reg < instruction.dst + instruction.results; ++reg) {
      live[reg / 64] &= ~(uint64_t{1} << (reg % 64));
    }
    include(instruction.otherwise);
    include(instruction.unbound);
    for (const Term operand : instruction.operands()) {
      if (IsSlot(operand))
        live[SlotNumber(operand) / 64] |= uint64_t{1} << (SlotNumber(operand) % 64);
    }
  }
}

std::vector<uint32_t> Liveness::LiveAt(uint32_t instruction) const {
  std::vector<uint32_t> live;
  for (uint32_t w = 0; w < stride_; ++w) {
    for (uint64_t bits = bits_[instruction * stride_ + w]; bits != 0; bits &= bits - 1) {
      live.push_back(w * 64 + std::countr_zero(bits));
    }
  }
  return live;
}

const Liveness& Code::liveness() {
  if (liveness_ == nullptr) liveness_ = std::make_unique<Liveness>(*this);
  return *liveness_;
}

Site& Code::NewSite(Site::Kind kind, uint32_t instruction, std::vector<uint32_t> live) {
  Site& site = *sites_.emplace_back(std::make_unique<Site>());
  site.is_site = true;
  site.kind = kind;
  site.body = this;
  site.instruction = instruction;
  site.words = EvenWords(site.FirstValue() + live.size());
  site.live = std::move(live);
  site.origin = origins[instruction];
  site.function = version->function->name;
  PrepareSite(site);
  return site;
}

Site& Code::MakeSite(Instruction& instruction) {
  const uint32_t index = IndexOf(instruction);
  if (instruction.op == Op::kNext) {
    instruction.site = &NewSite(Site::Kind::kRetry, index, liveness().LiveAt(index));
  } else if (instruction.op == Op::kTry) {
    std::vector<uint32_t> live = liveness().LiveAt(index + instruction.otherwise);
    const bool catches = instruction.operand_count != 0;
    if (catches) live.insert(live.begin(), SlotNumber(instruction.a));
    instruction.site =
        &NewSite(catches ? Site::Kind::kCatch : Site::Kind::kAlternative, index, std::move(live));
    instruction.site->role = instruction.role;
  } else {
    // Only an error leaves from a primitive, and nothing resumes it.
    std::vector<uint32_t> live;
    if (!IsPrimitive(instruction.op)) live = liveness().LiveAt(index + instruction.next);
    std::erase(live, instruction.dst);
    instruction.site = &NewSite(Site::Kind::kAfter, index, std::move(live));
    // A loop has no frame to show in an error, so no tier shows one.
    if (BuildsList(instruction)) instruction.site->origin = {};
    if (instruction.op != Op::kCall && instruction.op != Op::kDispatch) {
      instruction.site->builtin = instruction.builtin;
    }
  }
  return *instruction.site;
}

Site& Code::SiteBefore(uint32_t instruction) {
  sites_before_.resize(instructions.size());
  Site*& site = sites_before_[instruction];
  if (site == nullptr) {
    site = &NewSite(Site::Kind::kBefore, instruction, liveness().LiveAt(instruction));
  }
  return *site;
}

void Code::Trace(Marker& marker) const {
  marker.Mark(version->function);
  assumptions.Trace(marker);
  for (const Term operand : operands) marker.Mark(operand);
  for (const Origin& origin : origins) origin.Trace(marker);
  for (const Instruction& instruction : instructions) {
    if (instruction.op == Op::kCall) marker.Mark(instruction.callee->function);
    if (RunsBuiltin(instruction.op)) marker.Mark(instruction.builtin->keeper);
  }
  for (const std::unique_ptr<Dispatcher>& dispatcher : dispatchers) {
    marker.Mark(dispatcher->context);
    marker.Mark(dispatcher->scope.space);
    marker.Mark(dispatcher->name);
    dispatcher->origin.Trace(marker);
  }
  for (const std::unique_ptr<Site>& site : sites_) marker.Mark(site->native);
}

size_t Code::Bytes() const {
  return sizeof(Code) + instructions.size() * (sizeof(Instruction) + sizeof(Origin)) +
         operands.size() * sizeof(Term) + sites_.size() * sizeof(Site);
}

}  // namespace mj::ir
