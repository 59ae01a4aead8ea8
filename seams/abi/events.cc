// Plugins that take part in compiling: interceptors, function events and pattern modifiers.
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

// The handler lasts for as long as the module is loaded.
template <class Hook, class Handler>
void Attach(mj_module& module, Hook& hook, Handler handler) {
  const HandlerId id = hook.Add(std::move(handler));
  module.undo.emplace_back([&hook, id](Machine&) { hook.Remove(id); });
}

// Code that has been translated did not ask the handler.
void TranslateAllAgain(mj_module& module) {
  module.runtime.program.TouchAll();
  module.undo.emplace_back([](Machine& m) { m.runtime.program.TouchAll(); });
}

// These callbacks run where no error can be raised.
Outcome Checked(Machine& m, Outcome outcome, std::string_view who) {
  if (outcome != kUnwind) return outcome;
  m.postponed_error =
      absl::StrCat(std::string(who), " ", m.error.message.empty() ? "has failed" : m.error.message);
  m.RequestSafepoint();
  return kFail;
}

bool DefineInterceptor(mj_module* module, void* data,
                       mj_term (*intercept)(mj_engine*, void*, mj_term, mj_term, mj_term)) {
  if (!MayDefine(*module, "define_interceptor")) return false;
  Attach(*module, module->runtime.hooks.intercept,
         [=](Machine& m, const Interception& call) -> Outcome {
           const Function& function = call.function;
           if (function.anonymous) return kNone;
           Terms variables(function.arity);
           for (Term& variable : variables) variable = m.NewVariable();
           const Term parameters = m.List(variables);
           const Callback callback(m, /*may_run=*/false);
           const Outcome body =
               Checked(m,
                       In(intercept(EngineOf(m), data, Bits(function.space->name()),
                                    Bits(function.name), Bits(parameters))),
                       "an interceptor");
           if (IsStatus(body) || IsCyclic(m, *body)) return kNone;
           return Tail(m.runtime.store.Intern(m.Cons(parameters, *body)));
         });
  TranslateAllAgain(*module);
  return true;
}

bool WatchFunctions(mj_module* module, void* data,
                    bool (*happened)(mj_engine*, void*, mj_event, mj_term, mj_term)) {
  if (!MayDefine(*module, "watch_functions")) return false;
  Runtime& runtime = module->runtime;
  const auto tell = [=, &runtime](mj_event event, Term space, Term name) {
    Machine& m = *runtime.running;
    const Callback callback(m, /*may_run=*/false);
    Checked(m, happened(EngineOf(m), data, event, Bits(space), Bits(name)) ? kTrue : kUnwind,
            "a watcher of functions");
  };
  const auto of_function = [tell](mj_event event) {
    return [=](const Function& function, const auto&...) {
      if (function.space != nullptr && !function.anonymous)
        tell(event, function.space->name(), function.name);
    };
  };
  Hooks& hooks = runtime.hooks;
  Attach(*module, hooks.function_changed, of_function(MJ_FUNCTION_CHANGED));
  Attach(*module, hooks.function_removed, of_function(MJ_FUNCTION_REMOVED));
  Attach(*module, hooks.equation_compiled, of_function(MJ_EQUATION_COMPILED));
  Attach(*module, hooks.call_graph_changed, of_function(MJ_CALLEES_CHANGED));
  Attach(*module, hooks.compilation_settled, of_function(MJ_COMPILATION_SETTLED));
  Attach(*module, hooks.cache_policy_changed,
         [tell](Term name) { tell(MJ_CACHE_POLICY_CHANGED, kNil, name); });
  Attach(*module, hooks.source_ended, [tell] { tell(MJ_SOURCE_ENDED, kNil, kNil); });
  return true;
}

bool DefineModifier(mj_module* module, void* data,
                    mj_term (*guard_of)(mj_engine*, void*, mj_term)) {
  if (!MayDefine(*module, "define_modifier")) return false;
  Attach(*module, module->runtime.host->frontend.translation.modifiers.owners,
         [=](Machine& m, Term part) {
           const Callback callback(m, /*may_run=*/false);
           const Outcome guard =
               Checked(m, In(guard_of(EngineOf(m), data, Bits(part))), "a pattern modifier");
           return !IsStatus(guard) && IsSymbol(*guard) ? *guard : kNone;
         });
  TranslateAllAgain(*module);
  return true;
}

bool DefineCacheExplainer(mj_module* module, void* data,
                          mj_term (*explain)(mj_engine*, void*, mj_term, mj_term)) {
  if (!MayDefine(*module, "define_cache_explainer")) return false;
  Attach(*module, module->runtime.hooks.explain_cache, [=](Machine& m, Function& function) {
    const Callback callback(m, /*may_run=*/false);
    const Outcome decision = Checked(
        m, In(explain(EngineOf(m), data, Bits(function.space->name()), Bits(function.name))),
        "a cache explainer");
    return IsStatus(decision) ? kNone : *decision;
  });
  return true;
}

}  // namespace

void AddEventCalls(mj_api& api) {
  api.define_cache_explainer = DefineCacheExplainer;
  api.define_interceptor = DefineInterceptor;
  api.watch_functions = WatchFunctions;
  api.define_modifier = DefineModifier;
  api.compile_again = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    return MayRun(m, "compile_again") && (m.runtime.program.TouchAll(), true);
  };
}

}  // namespace mj::abi
