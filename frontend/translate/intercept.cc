// Compiling the body that an extension puts in the place of a function; see Hooks::intercept.
#include "frontend/translate/translator.h"

namespace mj {

using ir::Node;

void Translator::NeedRest() {
  if (m_.at_rest) return;
  m_.LeaveToCall(code_.version);
  throw Stopped{};
}

std::optional<ir::Clause> Translator::InterceptedClause() {
  Version& version = *code_.version;
  Term body = kNone;
  HandlerId owner = 0;
  const Interception call{function_, version.mode, code_.assumptions};
  m_.runtime.hooks.intercept.Any(
      [&](const auto& handler) {
        owner = handler.id;
        body = handler.run(m_, call);
        return body != kNone;
      },
      version.function->under_handler);
  if (body == kLeave) NeedRest();
  version.intercepted = !IsStatus(body);
  if (!version.intercepted) return std::nullopt;

  const auto known = std::ranges::find(function_.inner, owner, &Function::under_handler);
  if (known != function_.inner.end()) {
    proceed_ = *known;
  } else {
    proceed_ = m_.runtime.New<Function>(function_.name, function_.arity, function_.space);
    proceed_->outer = &function_;
    proceed_->under_handler = owner;
    function_.inner.push_back(proceed_);
  }
  proceed_->covers_tail_calls = call.covers_tail_calls;
  Assume(function_.name);
  code_.assumptions.AssumeEquations(function_);
  const Location where = function_.equations.empty() ? Location{} : function_.equations[0].where;
  return ClauseOf({ParameterSlots(), body, where, /*library=*/true}, false);
}

Node* Translator::CallWithOwnArguments(Function& function) {
  ir::Nodes arguments;
  for (uint32_t i = 0; i < function.arity; ++i) arguments.push_back(Variable(Slot(i)));
  return Call(function, arguments);
}

// (__proceed plain) gives the function the arguments as a cache's key has them, with no stand-ins.
Node* Translator::Proceed(Arguments a) {
  if (proceed_ == nullptr) return nullptr;
  if (a.empty()) return CallWithOwnArguments(*proceed_);
  ir::Nodes arguments;
  for (uint32_t i = 0; i < proceed_->arity; ++i) {
    arguments.push_back(Internal("__without-stand-ins", {Variable(Slot(i))}));
  }
  return Call(*proceed_, arguments);
}

Node* Translator::Again(Arguments) {
  return proceed_ != nullptr ? CallWithOwnArguments(*code_.version->function) : nullptr;
}

}  // namespace mj
