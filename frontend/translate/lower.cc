#include "frontend/translate/lower.h"

#include "frontend/translate/clauses.h"
#include "ir/lower/lower.h"
#include "runtime/base/native_stack.h"
#include "runtime/machine/errors.h"

namespace mj {

ir::Code* Lower(TranslationContext& context, Machine& m, Version& version, Purpose purpose) {
  Runtime& runtime = m.runtime;
  const Runtime::Pin pin(runtime);
  auto* code = runtime.New<ir::Code>();
  code->version = &version;
  code->assumptions.AssumeSettings(runtime.program);
  const auto arena = std::make_unique_for_overwrite<ir::Arena>();
  try {
    Translator translator(context, m, *arena, *code, purpose);
    ir::Build(runtime, *arena, TranslateFunction(translator), *code);
  } catch (const Translator::Stopped&) {
    return nullptr;
  } catch (const Translator::Outdated&) {
    return Lower(context, m, version, purpose);
  } catch (const StackExhausted&) {
    RaiseStackExhausted(m);
    return nullptr;
  }
  if (purpose != Purpose::kRun) return code;
  ++runtime.stats.lowered;
  if (runtime.options.dump_ir) {
    std::string listing = ir::Print(runtime.symbols, *code) + "\n";
    listing.insert(listing.find('\n'), "  ; " + ir::Describe(context.effects.Of(m, *code)));
    std::fputs(listing.c_str(), runtime.options.diagnostics);
  }
  if (runtime.options.gc_stress || runtime.options.dump_ir ||
      runtime.options.jit == JitMode::kEager) {
    if (const std::string fault = ir::Verify(*code); !fault.empty()) {
      m.Raise(runtime.symbols.Intern("internal_error"),
              "the compiler made faulty code for " + ir::NameOf(runtime.symbols, version) + ": " +
                  fault,
              Error::Kind::kFatal);
      return nullptr;
    }
  }
  return code;
}

}  // namespace mj
