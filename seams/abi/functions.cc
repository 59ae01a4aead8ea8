// A plugin's functions, expanders and token classes.
//
// A function is a builtin whose context operand is the address of its Foreign, so compiled code
// reaches the plugin in two calls.
#include "frontend/frontend.h"
#include "frontend/translate/translator.h"
#include "runtime/spaces/cursor.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

class StreamIterator final : public Iterator {
 public:
  StreamIterator(mj_module& module, const mj_stream& stream, Term each)
      : module_(module.shared_from_this()), stream_(stream), each_(each) {}
  ~StreamIterator() override { Abandon(); }

  Item Next(Machine& m) override {
    if (stream_.next == nullptr) return {};
    // The cursor holds the arguments, where the collector finds them.
    const auto own = std::find_if(m.iterations.rbegin(), m.iterations.rend(),
                                  [this](const auto& one) { return one.iterator == this; });
    const Term arguments = Cursor::Of(own->cursor).columns()[1];
    ForgetError(m);
    const Term answer =
        In(stream_.next(EngineOf(m), stream_.state, Out(PartsOf(arguments).data())));
    if (IsStatus(answer)) return {answer == kLeave ? Failed(m) : kFail};
    return {m.List({each_ != kNone ? each_ : answer, arguments})};
  }

  void Abandon() override {
    const mj_stream stream = std::exchange(stream_, {});
    if (stream.close != nullptr) stream.close(stream.state);
    module_.reset();
  }

 private:
  std::shared_ptr<mj_module> module_;
  mj_stream stream_;
  Term each_;
};

const Foreign& ForeignOf(const Term* args) { return *std::bit_cast<const Foreign*>(args[0]); }

[[gnu::noinline]] Term Unanswered(Machine& m, const Foreign& foreign, Term status) {
  if (status == kLeave) return Failed(m);
  if ((foreign.function.flags & MJ_ALWAYS_ANSWERS) == 0) return kFail;
  return m.Raise(Formal(m, "determinism_error", {Word(m, foreign.spelling)}),
                 "has no answer, though it is declared to have one always");
}

Term CallQuickly(Machine& m, const Term* args) {
  const Foreign& foreign = ForeignOf(args);
  Term* own = const_cast<Term*>(args) + 1;
#pragma clang loop vectorize(disable) unroll(disable)
  for (uint32_t i = 0; i < foreign.operands; ++i) own[i] = Deref(own[i]);
  ForgetError(m);
  const Term answer{foreign.function.call(EngineOf(m), foreign.function.data, Out(own))};
  return IsStatus(answer) ? Unanswered(m, foreign, answer) : Deref(answer);
}

mj_term CallUnloaded(mj_engine* engine, void* data, const mj_term*) {
  Machine& m = MachineOf(engine);
  const Term name = Word(m, static_cast<Foreign*>(data)->spelling);
  return Bits(m.Raise(Formal(m, "existence_error", {Word(m, "function"), name}),
                      "belongs to an extension that has been unloaded"));
}

Term CallCarefully(Machine& m, const Term* args) {
  const Foreign& foreign = ForeignOf(args);
  if (foreign.module == nullptr) return CallQuickly(m, args);
  const mj_function function = foreign.function;
  const bool runs = (function.flags & MJ_RUNS) != 0;
  if (runs && !m.at_rest) return m.Defer();
  const std::shared_ptr<mj_module> module = foreign.module->shared_from_this();
  Terms own;
  for (uint32_t i = 1; i <= foreign.operands; ++i) own.push_back(Deref(args[i]));
  const Root arguments(m, m.List(own));
  const Callback callback(m, runs);
  if (function.call != nullptr) {
    const Term answer = In(function.call(EngineOf(m), function.data, Out(own.data())));
    return IsStatus(answer) ? Unanswered(m, foreign, answer) : answer;
  }
  mj_stream stream{};
  if (!function.open(EngineOf(m), function.data, Out(own.data()), &stream)) return Failed(m);
  return OpenStream(m, *module, stream, *arguments);
}

bool Reject(mj_module& module, std::string_view name, const std::string& why) {
  Machine& m = module.m;
  Refuse(m, "permission_error", {Word(m, "register"), Word(m, module.name), Word(m, name)},
         "`" + module.name + "` cannot define `" + std::string(name) + "`: " + why);
  return Spoil(module);
}

// Empty if the module may have the name.
std::string WhyTaken(mj_module& module, Term name, uint32_t arity) {
  Machine& m = module.m;
  const Program& program = m.runtime.program;
  const auto& owners = Host::Of(m).owners;
  if (const auto owner = owners.find(name); owner != owners.end()) {
    if (owner->second != &module)
      return "the extension `" + owner->second->name + "` has that name";
    return program.Find({}, name, arity) != nullptr ? "it has defined it already" : "";
  }
  if (Frontend::Of(m).vocabulary->forms.contains(name)) return "that is a special form";
  if (program.IsFunction({}, name)) return "that is a builtin";
  if (WordOf(m, name).starts_with("__")) return "names that start so are the engine's";
  return Frontend::Of(m).rules.Has(name) ? "that is a translator rule" : "";
}

// Puts an atom in &self for as long as the module is loaded.
bool Declare(mj_module& module, Term atom) {
  Machine& m = module.m;
  Program& program = m.runtime.program;
  const uint64_t key = Api().keep(EngineOf(m), Bits(atom));
  if (program.Store(m, program.self(), atom) == kLeave) return Spoil(module);
  module.undo.emplace_back([&m, &program, key] {
    const Space::Rows same = program.self().FindSame(m, Term{Api().recall(EngineOf(m), key)});
    if (!same.empty()) program.Erase(m, program.self(), {same.back()});
    Api().forget(EngineOf(m), key);
  });
  return true;
}

void AddRow(mj_module& module, const mj_function& function, std::string spelling) {
  Machine& m = module.m;
  Program& program = m.runtime.program;
  const bool sees_result = (function.flags & MJ_SEES_RESULT) != 0;
  const bool many = function.open != nullptr;
  Foreign& foreign = Host::Of(m).functions.emplace_back(
      function, function.arity + (sees_result ? 1 : 0), std::move(spelling), &module);
  const auto effect = static_cast<Effect>(function.effect - MJ_PURE);
  Function& added = program.AddBuiltin(
      {.spelling = foreign.spelling,
       .arity = foreign.operands + 1,
       .run = many || (function.flags & MJ_RUNS) != 0 ? CallCarefully : CallQuickly,
       .effect = many ? std::max(effect, Effect::kNondeterministic) : effect,
       .answers = many ? Answers::kMany : Answers::kAtMostOne,
       .needs = static_cast<Capability>(function.needs),
       .context = std::bit_cast<Term>(&foreign),
       .sees_result = sees_result});
  program.Touch(added.name);
  module.undo.emplace_back([&program, &foreign, &added] {
    foreign.function = {.data = &foreign, .call = CallUnloaded};
    foreign.module = nullptr;
    foreign.retired = program.RemoveBuiltin(added);
    program.Touch(added.name);
  });
}

// An expander is a translator rule whose one equation calls the plugin.
bool AddExpander(mj_module& module, const mj_function& function, Term name) {
  Machine& m = module.m;
  const std::string helper = absl::StrCat(function.name, ":expander");
  AddRow(module, function, helper);
  Terms parameters;
  for (uint32_t i = 0; i < function.arity; ++i) parameters.push_back(m.NewVariable());
  Terms types(function.arity, Word(m, "Atom"));
  types.push_back(sym::kUndefined);
  const Term list = m.List(parameters);
  if (function.type == nullptr &&
      !Declare(module, m.List({sym::kColon, name, m.Cons(sym::kArrow, m.List(types))}))) {
    return false;
  }
  if (!Declare(module, m.List({sym::kEquals, m.Cons(name, list), m.Cons(Word(m, helper), list)}))) {
    return false;
  }
  Rules& rules = Frontend::Of(m).rules;
  if (rules.Add(m, m.runtime.program.self(), name, kNil) == kLeave) return Spoil(module);
  module.undo.emplace_back([&m, &rules, name] { rules.Remove(m, name); });
  return true;
}

bool Define(mj_module* module, const mj_function* function) {
  if (!MayDefine(*module, "define")) return false;
  Machine& m = module->m;
  const std::string_view spelling = function->name != nullptr ? function->name : "";
  const auto reject = [&](const std::string& why) { return Reject(*module, spelling, why); };
  if (spelling.empty()) return reject("a function needs a name");
  if ((function->call == nullptr) == (function->open == nullptr)) {
    return reject("it needs exactly one of `call` and `open`");
  }
  if (function->effect < MJ_PURE || function->effect > MJ_IO) {
    return reject("it needs an effect: MJ_PURE, MJ_READS, MJ_NONDETERMINISTIC, MJ_WRITES or MJ_IO");
  }
  if (function->needs > MJ_GRANT_NETWORK) return reject("it needs a grant that does not exist");
  if (function->arity > kMaxArguments - 3) {
    return reject(absl::StrCat("a function takes at most ", kMaxArguments - 3, " arguments"));
  }
  const Term name = Word(m, spelling);
  const bool expands = (function->flags & MJ_EXPANDS) != 0;
  if (const std::string why = WhyTaken(*module, name, function->arity); !why.empty()) {
    return reject(why);
  }
  if (expands && m.runtime.program.IsFunction(m.runtime.program.self_scope(), name)) {
    return reject("&self has a function of that name");
  }
  if (function->type != nullptr) {
    const Term type = m.runtime.compiler->Parse(m, function->type);
    if (type == kLeave) return reject("the reader " + m.error.message);
    const Terms parts = PartsOf(type);
    if (parts.size() != size_t{2} + function->arity || parts[0] != sym::kArrow) {
      return reject(absl::StrCat("its type ", Quoted(m, type), " is not an arrow of ",
                                 function->arity, " parameters"));
    }
    if (!Declare(*module, m.List({sym::kColon, name, type}))) return false;
  }
  Host::Of(m).owners[name] = module;
  module->undo.emplace_back([&m, name] { Host::Of(m).owners.erase(name); });
  if (expands) return AddExpander(*module, *function, name);
  AddRow(*module, *function, std::string(spelling));
  return true;
}

bool DefineToken(mj_module* module, const char* pattern, void* data,
                 mj_term (*build)(mj_engine*, void*, const char*, size_t)) {
  if (!MayDefine(*module, "define_token")) return false;
  Machine& m = module->m;
  auto& owners = Host::Of(m).token_owners;
  const std::string text = pattern;
  if (const auto owner = owners.find(text); owner != owners.end() && owner->second != module) {
    return Reject(*module, text, "the extension `" + owner->second->name + "` has that token");
  }
  const auto construct = [data, build](Machine& machine, std::string_view token) {
    const Callback callback(machine, /*may_run=*/false);
    const Term atom = In(build(EngineOf(machine), data, token.data(), token.size()));
    if (!IsStatus(atom)) return atom;
    const std::string why = machine.error.message.empty() ? "has no atom" : machine.error.message;
    return Refuse(machine, "syntax_error", {}, "the token `" + std::string(token) + "` " + why);
  };
  const std::string fault = Frontend::Of(m).tokens.Register(text, kNone, construct);
  if (!fault.empty()) return Reject(*module, text, fault);
  owners[text] = module;
  m.runtime.program.Touch(Word(m, "parse"));
  module->undo.emplace_back([&m, &owners, text] {
    owners.erase(text);
    Frontend::Of(m).tokens.Unregister(text);
    m.runtime.program.Touch(Word(m, "parse"));
  });
  return true;
}

}  // namespace

Term OpenStream(Machine& m, mj_module& module, const mj_stream& stream, Term arguments, Term each) {
  return OpenIterator(m, *m.runtime.New<StreamIterator>(module, stream, each),
                      std::array{kNone, arguments}, /*whole=*/false);
}

void AddFunctionCalls(mj_api& api) {
  api.define = Define;
  api.define_token = DefineToken;
}

}  // namespace mj::abi
