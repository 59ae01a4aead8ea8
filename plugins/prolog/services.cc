// The foreign predicates of the module `metta`: the engine, as the plugin's Prolog half calls it.
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "compiling.h"
#include "functions.h"
#include "providers.h"

namespace plugin::prolog {
namespace {

// The arguments of a foreign predicate.
struct Call {
  mj_term Term(int index) const { return FromProlog(visit)(first + index); }
  std::string Text(int index) const { return TextOf(first + index); }
  bool Flag(int index) const { return Text(index) == "true"; }
  // Null for [].
  const char* Name(int index, std::string& text) const {
    return PL_get_nil(first + index) ? nullptr : (text = Text(index)).c_str();
  }
  int64_t Integer(int index) const {
    int64_t value = 0;
    Must(mj->get_integer(e, Term(index), index + 1, &value));
    return value;
  }
  bool Give(int index, mj_term term) const {
    Must(term);
    const term_t copy = PL_new_term_ref();
    ToProlog(visit, term, copy);
    return PL_unify(first + index, copy);
  }
  // Surrounds one of the engine's RUNS calls. The queries that it leaves open are dead, and Prolog
  // cannot go on under them.
  template <class Body>
  auto Run(Body body) const {
    if (!visit.may_run) {
      throw Failure{"permission_error", "this hook or cleanup handler cannot run MeTTa code"};
    }
    visit.has_run = true;
    const auto outcome = [&] {
      const Visit::Break in_host(visit);
      return body();
    }();
    visit.lane->CloseDownTo(visit.lane->floor);
    return outcome;
  }

  Visit& visit;
  Session& session;
  mj_engine* e;
  term_t first;
};

// Throws in Prolog what the engine has raised: error(Formal, metta(Message, Severity)).
foreign_t ThrowEngineError(Visit& visit) {
  mj_error error{};
  if (!mj->get_error(visit.machine, &error)) return FALSE;
  const bool is_signal = error.cause == MJ_CAUSE_SIGNAL || error.cause == MJ_CAUSE_TEST;
  const std::string message = error.message;
  const term_t formal = PL_new_term_ref();
  const term_t ball = PL_new_term_ref();
  const mj_term as_compound =
      Expression(visit.machine, {visit.session->predicate_symbol, error.formal});
  mj_term head = 0;
  mj_term rest = 0;
  const bool is_call = mj->get_cons(error.formal, &head, &rest) && mj->kind(head) == MJ_SYMBOL;
  if (!Guard(visit.machine, false,
             [&] { return ToProlog(visit, is_call ? as_compound : error.formal, formal), true; })) {
    PL_put_atom_chars(formal, "metta_error");
  }
  if (!PL_unify_term(ball, PL_FUNCTOR_CHARS, "error", 2, PL_TERM, formal, PL_FUNCTOR_CHARS, "metta",
                     2, PL_UTF8_STRING, message.c_str(), PL_CHARS,
                     is_signal ? "signal" : "ordinary")) {
    return FALSE;
  }
  if (is_signal && visit.signal == nullptr) visit.signal = PL_record(ball);
  return PL_raise_exception(ball);
}

foreign_t InEngine() {
  const Visit* visit = Visit::Current();
  return visit != nullptr && visit->machine != nullptr && visit->away == nullptr;
}

template <bool (*kBody)(const Call&)>
foreign_t Foreign(term_t first, int, control_t) {
  Visit* visit = Visit::Current();
  if (!InEngine()) {
    const term_t culprit = PL_new_term_ref();
    PL_put_atom_chars(culprit, "outside_a_call_from_metta");
    return PL_permission_error("call", "metta", culprit);
  }
  const int outcome = Guard(visit->machine, -1, [&]() -> int {
    return kBody({*visit, *visit->session, visit->machine, first});
  });
  return outcome >= 0 ? outcome : ThrowEngineError(*visit);
}

foreign_t MayRun() { return InEngine() && Visit::Current()->may_run; }

// Fails if the engine is kept.
foreign_t LetGo() {
  Visit* visit = Visit::Current();
  if (!MayRun() || (visit->away = mj->let_go(visit->machine)) == nullptr) return FALSE;
  visit->has_run = true;
  return TRUE;
}

foreign_t TakeBack() {
  mj->take_back(std::exchange(Visit::Current()->away, nullptr));
  return TRUE;
}

foreign_t EngineId(term_t id) {
  const Visit* visit = Visit::Current();
  return visit != nullptr && visit->session != nullptr && PL_unify_int64(id, visit->session->id);
}

foreign_t NoteAssigningCode() {
  has_assigning_code = true;
  return TRUE;
}

// The term may be on the stacks of a thread or an engine that the program has made.
foreign_t NoteAssignment(term_t target) {
  const Visit* visit = Visit::Current();
  PL_engine_t engine = nullptr;
  PL_set_engine(PL_ENGINE_CURRENT, &engine);
  if (visit != nullptr && visit->lane->engine == engine) visit->lane->twins.NoteAssignment(target);
  return TRUE;
}

// exit_engine(+Status)
bool ExitEngine(const Call& call) {
  const mj_term formal = Expression(
      call.e, {Symbol(call.e, "metta_control_signal"), Symbol(call.e, "exit"), call.Term(0)});
  const std::string message = "Prolog halts with status " + call.Text(0);
  mj->raise(call.e, MJ_SIGNAL, formal, message.c_str());
  throw Failure{};
}

foreign_t ExitProcess(term_t argument) {
  int status = 0;
  if (!PL_get_integer_ex(argument, &status)) return FALSE;
  std::fflush(stdout);
  std::quick_exit(status);
}

bool Write(const Call& call) {
  size_t size = 0;
  const char* text = mj->print(call.e, call.Term(0), &size);
  return call.Give(1, mj->string(call.e, text, size));
}

bool Read(const Call& call) {
  const std::string text = TextOf(call.first, CVT_ALL);
  return call.Give(1, mj->parse(call.e, text.data(), text.size()));
}

bool ReadsBack(const Call& call) { return mj->reads_back(call.e, call.Term(0)); }

bool IsFunction(const Call& call) {
  return mj->has_function(call.e, call.Term(0), call.Term(1), static_cast<int>(call.Integer(2)));
}

// evaluate(+Space, +Budget, +Term, +Operands, -Answers)
bool Evaluate(const Call& call) {
  if (call.visit.signal != nullptr) {
    return PL_recorded(call.visit.signal, call.first) && PL_raise_exception(call.first);
  }
  const mj_run how = {.size = sizeof(mj_run), .space = call.Term(0), .inferences = call.Integer(1)};
  const mj_term term = call.Term(2);
  call.visit.operands = call.first + 3;
  return call.Give(4, call.Run([&] { return mj->eval_in(call.e, &how, term); }));
}

bool Safepoint(const Call& call) {
  const mj_term nothing = Expression(call.e, {});
  return Must(call.Run([&] { return mj->eval(call.e, nothing); })), true;
}

foreign_t SafepointIfAllowed(term_t first, int arity, control_t control) {
  return MayRun() ? Foreign<Safepoint>(first, arity, control) : TRUE;
}

bool ForgetSignal(const Call& call) {
  if (call.visit.signal != nullptr) PL_erase(std::exchange(call.visit.signal, nullptr));
  return true;
}

bool AddAtom(const Call& call) {
  const mj_term space = call.Term(0);
  const mj_term atom = call.Term(1);
  return Must(call.Run([&] { return mj->add(call.e, space, atom); })), true;
}

bool RemoveAtom(const Call& call) {
  const mj_term space = call.Term(0);
  const mj_term atom = call.Term(1);
  bool found = false;
  return Must(call.Run([&] { return mj->remove(call.e, space, atom, &found); })), found;
}

bool StoredAtoms(const Call& call) {
  const mj_term space = call.Term(0);
  const mj_term pattern = call.Term(1);
  return call.Give(2, call.Run([&] { return mj->atoms(call.e, space, pattern); }));
}

bool CallingSpace(const Call& call) {
  return call.visit.space != 0 && call.Give(0, call.visit.space);
}

bool RequireProcess(const Call& call) {
  return Must(mj->permits(call.e, MJ_GRANT_PROCESS, call.Text(0).c_str())), true;
}

bool AddToken(const Call& call) {
  return Must(call.Run([&] { return DefineToken(call.session, call.Text(0)); })), true;
}

bool RemoveToken(const Call& call) {
  return Must(call.Run(
             [&] { return mj->undefine_token(call.session.module, call.Text(0).c_str()); })),
         true;
}

bool CommandLine(const Call& call) { return call.Give(0, mj->get_arguments(call.e)); }

bool Locate(const Call& call) {
  const char* path = mj->locate(call.e, call.Text(0).c_str());
  Must(path != nullptr);
  return call.Give(1, mj->string(call.e, path, std::string_view(path).size()));
}

// define(+Name, +Module, +Predicate, +Arity, +Type, +Effect, +Determinism, +IsSelfContained)
bool DefineFunction(const Call& call) {
  atom_t module = 0;
  atom_t name = 0;
  if (!PL_get_atom_ex(call.first + 1, &module) || !PL_get_atom_ex(call.first + 2, &name))
    return false;
  const auto arity = static_cast<uint32_t>(call.Integer(3));
  const Published predicate = {&call.session,
                               PL_pred(PL_new_functor(name, arity), PL_new_module(module)),
                               arity - 1, call.Text(6) == "det", call.Flag(7)};
  const std::string type = call.Text(4);
  return call.Run([&] {
    Define(call.session, call.Text(0), predicate, type == "none" ? nullptr : type.c_str(),
           call.Text(5));
    return true;
  });
}

bool UndefineFunction(const Call& call) {
  return call.Run([&] { return Undefine(call.session, call.Text(0)), true; });
}

// provide(+Name, +IsPrefix, +Offers, +Delivery, +Order)
bool Provide(const Call& call) {
  std::set<std::string> offers;
  for (const mj_term offer : Elements(call.Term(2)))
    offers.insert(Text(call.e, offer, 3, "Symbol"));
  mj_provider provider = ProviderFor(call.session, offers);
  const std::string delivery = call.Text(3);
  const std::string order = call.Text(4);
  if (delivery != "none") {
    provider.delivery = delivery.c_str();
    provider.order = order.c_str();
  }
  std::string name;
  Must(call.Run([&] {
    return mj->provide(call.session.module, call.Name(0, name), call.Flag(1), &provider);
  }));
  return true;
}

bool Withdraw(const Call& call) {
  std::string name;
  Must(call.Run(
      [&] { return mj->withdraw(call.session.module, call.Name(0, name), call.Flag(1)); }));
  return true;
}

bool AtomChanged(mj_engine* e, void* data, mj_term space, mj_term atom, bool added) {
  return Guard(e, false, [&] {
    Ask(*static_cast<Session*>(data), e, "atom_changed", {space, atom, mj->boolean(e, added)},
        Output::kNone, /*may_run=*/true);
    return true;
  });
}

bool Watch(const Call& call) {
  Session& session = call.session;
  if (!call.Flag(0)) return mj->unwatch(session.module, session.watcher), true;
  session.watcher = call.Run([&] { return mj->watch_all(session.module, &session, AtomChanged); });
  return Must(session.watcher != 0), true;
}

bool Connect(const Call& call) {
  return Must(call.Run([&] { return ConnectHook(call.session, call.Text(0)); })), true;
}

bool CompileAgain(const Call& call) {
  return Must(call.Run([&] { return mj->compile_again(call.e); })), true;
}

// shape_route(+Kind, +Space, +Query, -Row)
bool ShapeRoute(const Call& call) {
  const mj_term row = mj->shape_route(call.e, call.Text(0).c_str(), call.Term(1), call.Term(2));
  return row != MJ_NO_ANSWER && call.Give(3, row);
}

bool AskAboutValues(const Call& call) {
  return call.session.asks_about_values = call.Flag(0), true;
}

template <class Function>
void Register(const char* name, int arity, Function* function, int flags = 0) {
  PL_register_foreign_in_module("metta", name, arity, reinterpret_cast<pl_function_t>(function),
                                flags);
}
template <bool (*kBody)(const Call&)>
void Register(const char* name, int arity) {
  Register(name, arity, Foreign<kBody>, PL_FA_VARARGS);
}

}  // namespace

void RegisterServices() {
  Register("in_engine", 0, InEngine);
  Register("may_run", 0, MayRun);
  Register("engine", 1, EngineId);
  Register("safepoint", 0, SafepointIfAllowed, PL_FA_VARARGS);
  Register("note_assigning_code", 0, NoteAssigningCode);
  Register("note_assignment", 1, NoteAssignment);
  Register("exit_process", 1, ExitProcess);
  Register("let_go", 0, LetGo);
  Register("take_back", 0, TakeBack);
  Register<CallingSpace>("calling_space", 1);
  Register<RequireProcess>("require_process", 1);
  Register<AddToken>("define_token", 1);
  Register<RemoveToken>("undefine_token", 1);
  Register<ExitEngine>("exit_engine", 1);
  Register<Write>("swrite", 2);
  Register<Read>("sread", 2);
  Register<ReadsBack>("reads_back", 1);
  Register<IsFunction>("is_function", 3);
  Register<Evaluate>("evaluate", 5);
  Register<ForgetSignal>("forget_signal", 0);
  Register<AddAtom>("add_atom", 2);
  Register<RemoveAtom>("remove_atom", 2);
  Register<StoredAtoms>("stored_atoms", 3);
  Register<CommandLine>("command_line", 1);
  Register<Locate>("locate", 2);
  Register<DefineFunction>("define", 8);
  Register<UndefineFunction>("undefine", 1);
  Register<Provide>("provide", 5);
  Register<Withdraw>("withdraw", 2);
  Register<Watch>("watch", 1);
  Register<Connect>("connect_hook", 1);
  Register<CompileAgain>("compile_again", 0);
  Register<ShapeRoute>("shape_route", 4);
  Register<AskAboutValues>("ask_about_values", 1);
}

}  // namespace plugin::prolog
