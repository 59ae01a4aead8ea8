// The Prolog extension. docs/prolog.md is its manual.
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

#include "compiling.h"
#include "query.h"
#include "values.h"

namespace plugin::prolog {
namespace {

// The term stays as it is, and becomes a compound when it crosses. It is a function so that a
// program can declare its parameter an Atom.
mj_term Predicate(mj_engine* e, Session& session, const mj_term* args) {
  return Expression(e, {session.predicate_symbol, args[0]});
}

// The values for the call that Prolog is making; see run_in/5. The relations that wait already are
// on the variables of Prolog's caller, which this call does not have.
mj_term Operands(mj_engine* e, Session& session, const mj_term*) {
  Visit* visit = Visit::Current();
  if (visit == nullptr || visit->session != &session || visit->operands == 0) return MJ_NO_ANSWER;
  mj->set_relations_aside(e);
  return FromProlog(*visit).WithRelations(std::exchange(visit->operands, 0));
}

// What goes back to Prolog for the variables of such a call: (RELATIONS VALUE...).
mj_term Answer(mj_engine* e, Session&, const mj_term* args) {
  return mj->cons(e, mj->pack_relations(e, args[0]), args[0]);
}

// Keeps a list of names from being taken for a call. Declaring the parameter an Atom would put a
// type in &self, where a program's own queries would find it.
mj_term QuoteNames(mj_engine* e, void* function, const mj_term* args) {
  const mj_term names = Expression(e, {Symbol(e, "quote"), args[1]});
  return Expression(e, {Symbol(e, static_cast<const char*>(function)), args[0], names});
}

void DefineLoader(mj_module* module, const char* name, const char* function) {
  const mj_function expander = {
      name,      2, nullptr, MJ_PURE, MJ_EXPANDS, MJ_GRANT_NONE, const_cast<char*>(function),
      QuoteNames};
  Must(mj->define(module, &expander));
}

bool Import(mj_engine* e, void* data, mj_term, const char* path) {
  return Guard(e, false, [&] {
    Ask(*static_cast<Session*>(data), e, "consult_global", {Symbol(e, path)}, Output::kNone,
        /*may_run=*/true);
    return true;
  });
}

void Uninstall(void* data) {
  const std::unique_ptr<Session> session(static_cast<Session*>(data));
  TryOnce(
      session.get(), "forget_engine", 0, [](term_t) {}, [&](Query&) { session->names.Clear(); });
  EndLending(*session);
}

bool Install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  static std::atomic<int64_t> last_id = 0;
  static std::once_flag once;
  std::call_once(once, [api] { mj = api; });
  auto session = std::make_unique<Session>(Session{.module = module, .id = ++last_id});
  session->predicate_symbol = mj->symbol(e, "Predicate", std::strlen("Predicate"));
  const mj_function predicate = {"Predicate",       1,
                                 nullptr,           MJ_PURE,
                                 MJ_ALWAYS_ANSWERS, MJ_GRANT_NONE,
                                 session.get(),     Guarded<Session, Predicate>};
  const mj_function operands = {
      "prolog-operands",         0, nullptr, MJ_IO, 0, MJ_GRANT_NONE, session.get(),
      Guarded<Session, Operands>};
  const mj_function answer = {
      "prolog-answer",         1, nullptr, MJ_READS, 0, MJ_GRANT_NONE, session.get(),
      Guarded<Session, Answer>};
  return Guard(e, false, [&] {
    Boot();
    Must(mj->define(module, &predicate) && mj->define(module, &operands) &&
         mj->define(module, &answer) && mj->claim_import(module, ".pl", session.get(), Import));
    DefineLoader(module, "import_prolog_functions_from_file", "prolog-import");
    DefineLoader(module, "import_prolog_functions_from_module", "prolog-import");
    DefineLoader(module, "register-prolog!", "prolog-register");
    Ask(*session, e, "install", {}, Output::kNone, /*may_run=*/true);
    BeginLending(*session);
    *data = session.release();
    return true;
  });
}

}  // namespace
}  // namespace plugin::prolog

extern "C" MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI,
                                                     .name = "prolog",
                                                     .version = "1.0",
                                                     .install = plugin::prolog::Install,
                                                     .uninstall = plugin::prolog::Uninstall,
                                                     .self_test = plugin::prolog::RunSelfTests};
