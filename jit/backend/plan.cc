#include "jit/backend/plan.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <filesystem>

#include "runtime/base/assert.h"

namespace mj::jit {
namespace {

using ir::Op;

constexpr uint32_t kMostCalleeWeight = 48;
constexpr size_t kMostBodies = 16;
// A function that has changed this often is left behind its entry cell.
constexpr uint32_t kMostRelowerings = 3;

// Which instructions the profile leads to, from `start`.
std::vector<bool> Reached(const ir::Code& code, uint32_t start) {
  std::vector<bool> reached(code.instructions.size());
  reached[start] = true;
  for (uint32_t i = start; i < reached.size(); ++i) {
    const ir::Instruction& at = code.instructions[i];
    if (!reached[i] || ir::EndsPath(at.op)) continue;
    const bool sure = at.op == Op::kTry || at.profile == 0;
    const bool branches = at.otherwise != 0 && !sure;
    if (!branches || (at.profile & ir::profile::kNext) != 0) reached[i + at.next] = true;
    if (sure || (at.profile & ir::profile::kOtherwise) != 0) reached[i + at.otherwise] = true;
    if ((at.profile & ir::profile::kUnbound) != 0) reached[i + at.unbound] = true;
    if (at.op != Op::kSwitch) continue;
    for (const auto [key, distance] : *at.table) {
      if ((&at)[distance].profile != 0) reached[i + distance] = true;
    }
  }
  return reached;
}

bool Searches(const ir::Code& code) {
  return code.searches != 0 && uint64_t{code.searches} * 3 >= code.version->heat;
}

bool Unwinds(const ir::Instruction& call, const Version* callee) {
  if (callee != nullptr && callee->body != nullptr && Searches(ir::CodeOf(*callee))) return true;
  return (call.profile & ir::profile::kUnwound) != 0 &&
         (call.resume_point->native != nullptr ||
          uint64_t{call.resume_point->heat} * 8 >= call.code->version->heat);
}

class Planner {
 public:
  Planner(Runtime& runtime, Native& native, Plan& plan)
      : runtime_(runtime), native_(native), plan_(plan) {}

  Body& Snapshot(ir::Code& code, int depth) {
    MJ_ASSERT(&code == native_.body || std::ranges::count(native_.called, &code) != 0,
              "whatever the compile thread reads is kept alive by the Native");
    Body& body = *plan_.bodies.emplace_back(std::make_unique<Body>());
    body.version = code.version;
    body.parameters = code.version->Parameters();
    body.registers = code.types.size();
    body.liveness = &code.liveness();
    body.types = code.types;
    body.details.resize(code.instructions.size());
    const std::vector<bool> reached = Reached(code, 0);
    body.weight = std::ranges::count(reached, true);
    body.generates = body.searches = Searches(code);
    if (code.version->body == &code) known_[code.version] = &body;
    bool has_guard = false;
    for (ir::Instruction& at : code.instructions) {
      const uint32_t index = code.IndexOf(at);
      Body::Details& details = body.details[index];
      if (at.MayUnwind() || at.op == Op::kTry || at.op == Op::kNext) code.ResumePointFor(at);
      if (plan_.speculates) details.before = &code.ResumePointBefore(index);
      if (at.op == Op::kCall) details.callee = at.callee;
      has_guard |= at.op == Op::kIsCurrent;
      if (at.op == Op::kDispatch && plan_.speculates) Guess(*at.dispatcher, details);
      if (at.op == Op::kCall || at.op == Op::kDispatch)
        details.unwinds = Unwinds(at, details.callee);
      body.generates |= reached[index] && (at.op == Op::kTry || at.op == Op::kNext);
      if (details.callee != nullptr && at.profile != 0)
        details.inlined = Inlined(*details.callee, depth + 1);
      if (runtime_.options.perf && depth == 0) NoteLine(code.origins[index], details);
    }
    // A resume point's body may be out of date already, or become so while it waits.
    if (has_guard && depth == 0 && plan_.resume_point != nullptr) {
      body.is_current = code.Holds(runtime_.program);
      if (body.is_current) native_.assumptions.Include(code.assumptions);
    }
    body.instructions = code.instructions;
    return body;
  }

 private:
  void NoteLine(Origin origin, Body::Details& details) {
    const Compiler::Line line = runtime_.compiler->LineOf(origin);
    details.line = line.number;
    std::error_code ignored;
    if (plan_.file.empty()) plan_.file = std::filesystem::absolute(line.file, ignored);
  }

  // The resume point's last callee may have been collected, so it is found again by its name.
  void Guess(const Dispatcher& point, Body::Details& details) {
    if (point.resolve != ResolveApply || point.varies || point.version == nullptr) return;
    const Function* function =
        runtime_.program.Find(point.scope, point.name, point.captured + point.count - 1);
    const auto is_last = [&point](const std::unique_ptr<Version>& version) {
      return version.get() == point.version && version->mode == Mode{.expecting = point.expecting};
    };
    if (function == nullptr || std::ranges::none_of(function->versions, is_last)) return;
    native_.assumptions.AssumeName(runtime_.program, point.name);
    native_.guessed.push_back(function);
    details.callee = point.version;
    details.name = point.name;
    details.captured = point.captured;
    details.from_partial = point.from_partial;
  }

  const Body* Inlined(Version& callee, int depth) {
    if (!plan_.speculates || depth > kMostInlineDepth || callee.body == nullptr ||
        callee.function->relowerings > kMostRelowerings || !callee.body->Holds(runtime_.program)) {
      return nullptr;
    }
    ir::Code& code = ir::CodeOf(callee);
    const std::vector<bool> reached = Reached(code, 0);
    if (std::ranges::count(reached, true) > kMostCalleeWeight) return nullptr;
    const bool chooses = std::ranges::any_of(code.instructions, [&](const ir::Instruction& at) {
      return reached[code.IndexOf(at)] && (at.op == Op::kTry || at.op == Op::kNext);
    });
    if (chooses && (depth > 1 || !Searches(code))) return nullptr;
    const auto found = known_.find(&callee);
    if (found == known_.end() && plan_.bodies.size() == kMostBodies) return nullptr;
    if (std::ranges::count(native_.called, &code) == 0) native_.called.push_back(&code);
    return found != known_.end() ? found->second : &Snapshot(code, depth);
  }

  Runtime& runtime_;
  Native& native_;
  Plan& plan_;
  absl::flat_hash_map<const Version*, const Body*> known_;
};

}  // namespace

bool Native::Holds(const Program& program) const {
  return assumptions.Hold(program) && std::ranges::all_of(called, [&](const ir::Code* callee) {
           return callee->version->body == callee && callee->Holds(program);
         });
}

void Native::Trace(Marker& marker) const {
  marker.Mark(body);
  assumptions.Trace(marker);
  for (const ir::Code* callee : called) marker.Mark(callee);
  for (const Function* function : guessed) marker.Mark(function);
}

void Native::NoteDeoptimisation(Machine& m) {
  MJ_ASSERT(m.locked, "deoptimisations are counted under the engine lock");
  // By now the interpreter has noted what this code was not compiled for.
  if (++deoptimisations == kMostDeoptimisations && entry.native == this)
    m.runtime.jit->NoteHot(entry);
}

std::string NameOf(const Symbols& symbols, const Entry& entry) {
  const std::string name = ir::NameOf(symbols, *ir::CodeOf(entry).version);
  return entry.is_resume_point
             ? absl::StrCat(name, "@", static_cast<const ResumePoint&>(entry).instruction)
             : name;
}

Plan MakePlan(Runtime& runtime, Native& native) {
  constexpr int kMostGuesses = 3;
  constexpr int kMostSpeculations = 6;
  Entry& entry = native.entry;
  MJ_ASSERT(entry.body != nullptr && entry.body == native.body, "a plan is of the present body");
  Plan plan;
  plan.name = NameOf(runtime.symbols, entry);
  plan.resume_point = entry.is_resume_point ? static_cast<const ResumePoint*>(&entry) : nullptr;
  plan.native = &native;
  plan.speculates = entry.attempts < kMostSpeculations;
  plan.guesses_parameters = entry.attempts < kMostGuesses;
  if (!entry.is_resume_point) native.called.push_back(&ir::CodeOf(entry));
  Planner(runtime, native, plan).Snapshot(ir::CodeOf(entry), 0);
  return plan;
}

}  // namespace mj::jit
