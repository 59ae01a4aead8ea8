#include "compiling.h"

#include "query.h"

namespace plugin::prolog {
namespace {

mj_term Consult(mj_engine* e, void* session, const char* name,
                std::initializer_list<mj_term> inputs, Output output = Output::kLast) {
  return Guard(e, MJ_ERROR, [&] {
    return Ask(*static_cast<Session*>(session), e, name, inputs, output, mj->may_run(e));
  });
}

// The body that comes back has new variables, so the parameters come back with it.
mj_term Intercept(mj_engine* e, void* session, mj_term space, mj_term name, mj_term parameters) {
  const mj_term found = Consult(e, session, "interception", {space, name, parameters});
  if (found == MJ_ERROR || found == MJ_NO_ANSWER) return found;
  const std::vector<mj_term> pair = Elements(found);
  return mj->unify(e, pair[0], parameters) ? pair[1] : MJ_NO_ANSWER;
}

bool Happened(mj_engine* e, void* session, mj_event event, mj_term space, mj_term name) {
  return Consult(e, session, "function_happened", {mj->integer(e, event), space, name},
                 Output::kNone) != MJ_ERROR;
}

mj_term GuardOf(mj_engine* e, void* session, mj_term part) {
  return Consult(e, session, "modifier_guard", {part});
}

mj_trust Advise(mj_engine* e, void* session, mj_term space, mj_term pattern, const char** reason) {
  const mj_term advice = Consult(e, session, "advice", {space, pattern});
  if (advice == MJ_NO_ANSWER) return MJ_EXACT;
  if (advice == MJ_ERROR) return *reason = mj->last_error(e), MJ_REFUSE;
  const std::vector<mj_term> pair = Elements(advice);
  thread_local std::string text;
  text = Text(e, pair[1], 2, "String");
  *reason = text.c_str();
  return pair[0] == Symbol(e, "refuse") ? MJ_REFUSE : MJ_INEXACT;
}

mj_term Import(mj_engine* e, void* session, mj_term, const char* path) {
  return Consult(e, session, "import_by_host", {Symbol(e, path)}, Output::kNone);
}

mj_term Rewrite(mj_engine* e, void* session, mj_term form, bool) {
  return Consult(e, session, "rewritten", {form});
}

mj_term ExplainCache(mj_engine* e, void* session, mj_term, mj_term name) {
  return Consult(e, session, "cache_explanation", {name});
}

mj_term BuildToken(mj_engine* e, void* data, const char* text, size_t size) {
  const auto& [pattern, session] = *static_cast<decltype(Session::tokens)::value_type*>(data);
  return Consult(e, session, "token_atom", {Symbol(e, pattern), mj->string(e, text, size)});
}

}  // namespace

bool DefineToken(Session& session, const std::string& pattern) {
  auto& entry = *session.tokens.try_emplace(pattern, &session).first;
  return mj->define_token(session.module, pattern.c_str(), &entry, BuildToken);
}

bool RunSelfTests(mj_engine* e, void* session) {
  return Consult(e, session, "self_test", {}, Output::kNone) != MJ_ERROR;
}

bool ConnectHook(Session& session, const std::string& hook) {
  if (hook == "importer") return mj->define_importer(session.module, &session, Import);
  if (hook == "rewriter") return mj->define_rewriter(session.module, &session, Rewrite);
  if (hook == "explainer")
    return mj->define_cache_explainer(session.module, &session, ExplainCache);
  if (hook == "interceptor") return mj->define_interceptor(session.module, &session, Intercept);
  if (hook == "functions") return mj->watch_functions(session.module, &session, Happened);
  if (hook == "modifiers") return mj->define_modifier(session.module, &session, GuardOf);
  return mj->define_advisor(session.module, &session, Advise);
}

}  // namespace plugin::prolog
