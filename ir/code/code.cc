#include "ir/code/code.h"

namespace mj::ir {

Liveness::Liveness(const Code& code) : ends_(code.instructions.size() + 1) {
  std::vector<uint64_t> live(code.types.size() / 64 + 1);  // All zero between instructions.
  std::vector<uint32_t> touched;
  const auto add = [&](Word word) {
    if (live[word.index] == 0) touched.push_back(word.index);
    live[word.index] |= word.bits;
  };
  for (size_t i = code.instructions.size(); i-- > 0;) {
    const Instruction& instruction = code.instructions[i];
    const auto include = [&](uint32_t distance) {
      if (distance != 0) std::ranges::for_each(WordsAt(i + distance), add);
    };
    if (!EndsPath(instruction.op)) include(instruction.next);
    for (uint32_t reg = instruction.dst; reg < instruction.dst + instruction.results; ++reg) {
      live[reg / 64] &= ~(uint64_t{1} << (reg % 64));
    }
    include(instruction.otherwise);
    include(instruction.unbound);
    for (const Operand operand : instruction.operands()) {
      if (operand.IsRegister()) add({operand.reg() / 64, uint64_t{1} << (operand.reg() % 64)});
    }
    std::ranges::sort(touched);
    for (const uint32_t index : touched) {
      if (live[index] != 0) words_.push_back({index, std::exchange(live[index], 0)});
    }
    touched.clear();
    ends_[i] = words_.size();
  }
}

std::vector<uint32_t> Liveness::LiveAt(uint32_t instruction) const {
  std::vector<uint32_t> live;
  for (const Word word : WordsAt(instruction)) {
    for (uint64_t bits = word.bits; bits != 0; bits &= bits - 1) {
      live.push_back(word.index * 64 + std::countr_zero(bits));
    }
  }
  return live;
}

const Liveness& Code::liveness() {
  if (liveness_ == nullptr) liveness_ = std::make_unique<Liveness>(*this);
  return *liveness_;
}

ResumePoint& Code::NewResumePoint(ResumePoint::Kind kind, uint32_t instruction,
                                  std::vector<uint32_t> live) {
  ResumePoint& point = *resume_points_.emplace_back(std::make_unique<ResumePoint>());
  point.is_resume_point = true;
  point.kind = kind;
  point.body = this;
  point.instruction = instruction;
  point.words = EvenWords(point.FirstValue() + live.size());
  point.live = std::move(live);
  point.origin = origins[instruction];
  if (prepare_resume_point != nullptr) prepare_resume_point(point);
  return point;
}

ResumePoint& Code::MakeResumePoint(Instruction& instruction) {
  const uint32_t index = IndexOf(instruction);
  if (instruction.op == Op::kNext) {
    instruction.resume_point =
        &NewResumePoint(ResumePoint::Kind::kRetry, index, liveness().LiveAt(index));
  } else if (instruction.op == Op::kTry) {
    std::vector<uint32_t> live = liveness().LiveAt(index + instruction.otherwise);
    const bool catches = instruction.operand_count != 0;
    if (catches) live.insert(live.begin(), instruction.a.reg());
    instruction.resume_point =
        &NewResumePoint(catches ? ResumePoint::Kind::kCatch : ResumePoint::Kind::kAlternative,
                        index, std::move(live));
    instruction.resume_point->role = instruction.role;
  } else {
    // Only an error unwinds from a primitive, and nothing resumes it.
    std::vector<uint32_t> live;
    if (!IsPrimitive(instruction.op)) live = liveness().LiveAt(index + instruction.next);
    std::erase(live, instruction.dst);
    instruction.resume_point = &NewResumePoint(ResumePoint::Kind::kAfter, index, std::move(live));
    // A loop has no frame to show in an error, so no tier shows one.
    if (BuildsList(instruction)) instruction.resume_point->origin = {};
    if (instruction.op != Op::kCall && instruction.op != Op::kDispatch) {
      instruction.resume_point->builtin = instruction.builtin;
    }
  }
  return *instruction.resume_point;
}

ResumePoint& Code::ResumePointBefore(uint32_t instruction) {
  points_before_.resize(instructions.size());
  ResumePoint*& point = points_before_[instruction];
  if (point == nullptr) {
    point =
        &NewResumePoint(ResumePoint::Kind::kBefore, instruction, liveness().LiveAt(instruction));
  }
  return *point;
}

void Code::Trace(Marker& marker) const {
  marker.Mark(version->function);
  assumptions.Trace(marker);
  for (const Operand operand : operands) {
    if (!operand.IsRegister()) marker.Mark(operand.constant());
  }
  for (const Origin& origin : origins) origin.Trace(marker);
  for (const Origin& origin : inlined_calls) origin.Trace(marker);
  marker.Mark(unoptimised);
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
  for (const std::unique_ptr<ResumePoint>& point : resume_points_) marker.Mark(point->native);
}

size_t Code::Bytes() const {
  return sizeof(Code) + instructions.size() * (sizeof(Instruction) + sizeof(Origin)) +
         operands.size() * sizeof(Term) + resume_points_.size() * sizeof(ResumePoint);
}

}  // namespace mj::ir
