#include "frontend/translate/lower.h"

#include <absl/strings/str_cat.h>

#include "frontend/translate/clauses.h"
#include "frontend/translate/partition.h"
#include "ir/lower/lower.h"
#include "ir/passes/pipeline.h"
#include "runtime/base/native_stack.h"
#include "runtime/machine/errors.h"

namespace mj {
namespace {

// Thrown after raising the verifier's complaint.
struct Faulty {};

// It runs once.
bool IsTopLevelForm(const Function& function) {
  return function.anonymous && !function.published && !function.evaluated &&
         function.kind == Function::Kind::kEquations;
}

// One translation of a version, and the IR that is made from it. Each step may throw what a
// Translator does.
class Lowering {
 public:
  Lowering(TranslationContext& context, Machine& m, Version& version, Purpose purpose)
      : context_(context),
        m_(m),
        runtime_(m.runtime),
        pin_(runtime_),
        code_(*runtime_.New<ir::Code>()),
        arena_(std::make_unique_for_overwrite<ir::Arena>()) {
    code_.version = &version;
    code_.assumptions.AssumeSettings(runtime_.program);
    Translator translator(context, m, *arena_, code_, purpose);
    clauses_ = TranslateFunction(translator);
    // One such check can take longer than optimising does.
    constexpr uint32_t kWarmWithChecks = 4;
    code_.warm_at = std::clamp(runtime_.warm_at, 1U,
                               translator.checks_declared_types ? kWarmWithChecks : UINT32_MAX);
    ran_rules_ = !translator.rules_run.empty();
  }

  ir::Code& Build() {
    ir::Build(runtime_, *arena_, clauses_, code_);
    return code_;
  }

  // The code that a call is to run first.
  ir::Code& BuildToRun() {
    Build();
    ++runtime_.stats.lowered;
    if (runtime_.options.dump_ir) Dump(code_, ir::Describe(context_.effects.Of(m_, code_)));
    if (Verifies()) Verify(code_, "lowering");
    const Version& version = *code_.version;
    if (version.intercepted || code_.is_partition || IsTopLevelForm(*version.function) ||
        !ir::HasPassesOn(runtime_.options)) {
      return code_;
    }
    // Translating again would run the rules again, and only optimised code calls a typed version.
    const bool is_due = ran_rules_ || runtime_.warm_at == 0 || version.mode.IsTyped();
    if (is_due && !version.function->evaluated) return Optimise(code_);
    if (!ran_rules_) code_.stage = ir::Code::Stage::kCold;
    return code_;
  }

  ir::Code& Optimise(ir::Code& unoptimised) {
    ir::Code& code = *runtime_.New<ir::Code>();
    code.version = code_.version;
    code.assumptions = code_.assumptions;
    // Only that one has asked the extensions whether they take over the function.
    if (&unoptimised != &code_) code.assumptions.Include(unoptimised.assumptions);
    code.unoptimised = &unoptimised;
    const auto translate = std::bind_front(&Lowering::TranslateCallee, this);
    const auto is_pure = [&](Function& callee) { return IsPure(callee, code.assumptions); };
    const auto kinds_of = [&](Function& callee) { return KindsOf(callee, code.assumptions); };
    ir::Unit unit{runtime_, *arena_, clauses_, code, translate, is_pure, kinds_of};
    const std::string& shown = runtime_.options.dump_ir_after;
    ir::Optimise(
        unit, [&](std::string_view pass) { return kAssertionsOn || pass == shown; },
        [&](std::string_view pass, const ir::Code& so_far) {
          if (pass == shown) Dump(so_far, "after " + shown);
          Verify(so_far, "the pass " + std::string(pass));
        });
    if (runtime_.options.dump_ir) Dump(code, "optimised");
    if (Verifies()) Verify(code, "optimising");
    return code;
  }

 private:
  std::span<ir::Clause> TranslateCallee(Function& callee, Assumptions& assumptions) {
    if (IsIntercepted(m_, callee, assumptions)) return {};
    ir::Code code;
    code.version = &callee.Plain();
    try {
      Translator translator(context_, m_, *arena_, code, Purpose::kAnalysisWithoutEffects);
      const std::span<ir::Clause> clauses = TranslateFunction(translator);
      assumptions.Include(code.assumptions);
      return clauses;
    } catch (const Translator::Stopped&) {
      return {};
    }
  }

  bool IsPure(Function& callee, Assumptions& assumptions) {
    // These three would see each call that the callee makes.
    if (m_.profiler != nullptr || context_.hooks.call_counter != nullptr ||
        !runtime_.options.traced.empty() || IsIntercepted(m_, callee, assumptions)) {
      return false;
    }
    const ir::Facts facts = context_.effects.Nearby(m_, callee.Plain(), /*as_called=*/false);
    if (facts.Class() != Effect::kPure || facts.reflects) return false;
    assumptions.Include(facts.assumptions);
    return true;
  }

  Type KindsOf(Function& callee, Assumptions& assumptions) {
    const ir::Facts facts = context_.effects.Nearby(m_, callee.Plain(), /*as_called=*/true);
    if (!MayBe(facts.kinds, Type::kOther)) assumptions.Include(facts.assumptions);
    return facts.kinds;
  }

  void Dump(const ir::Code& code, const std::string& remark) const {
    std::string listing = ir::Print(runtime_.symbols, code) + "\n";
    listing.insert(listing.find('\n'), "  ; " + remark);
    std::fputs(listing.c_str(), runtime_.options.diagnostics);
  }

  bool Verifies() const {
    const Options& options = runtime_.options;
    return kAssertionsOn || options.gc_stress || options.dump_ir || options.jit == JitMode::kEager;
  }

  void Verify(const ir::Code& code, const std::string& step) const {
    const std::string fault = ir::Verify(code);
    if (fault.empty()) return;
    m_.Raise(runtime_.symbols.Intern("internal_error"),
             absl::StrCat(step, " made faulty code for ",
                          ir::NameOf(runtime_.symbols, *code.version), ": ", fault),
             Error::Kind::kFatal);
    throw Faulty{};
  }

  TranslationContext& context_;
  Machine& m_;
  Runtime& runtime_;
  const Runtime::Pin pin_;
  ir::Code& code_;
  std::unique_ptr<ir::Arena> arena_;
  std::span<ir::Clause> clauses_;
  bool ran_rules_ = false;
};

}  // namespace

ir::Code* Lower(TranslationContext& context, Machine& m, Version& version, Purpose purpose) {
  try {
    Lowering lowering(context, m, version, purpose);
    return purpose == Purpose::kRun ? &lowering.BuildToRun() : &lowering.Build();
  } catch (const Translator::Stopped&) {
    return nullptr;
  } catch (const Faulty&) {
    return nullptr;
  } catch (const Translator::Outdated&) {
    return Lower(context, m, version, purpose);
  } catch (const StackExhausted&) {
    RaiseStackExhausted(m);
    return nullptr;
  }
}

ir::Code* LowerOptimised(TranslationContext& context, Machine& m, ir::Code& unoptimised) {
  unoptimised.stage = ir::Code::Stage::kFinal;
  try {
    Lowering lowering(context, m, *unoptimised.version, Purpose::kAnalysisWithoutRules);
    return &lowering.Optimise(unoptimised);
  } catch (const Translator::Stopped&) {
    return &unoptimised;
  } catch (const StackExhausted&) {
    return &unoptimised;
  } catch (const Faulty&) {
    return nullptr;
  }
}

}  // namespace mj
