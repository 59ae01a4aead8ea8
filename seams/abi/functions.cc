// A plugin's functions, expanders and token classes.
//
// A function is a builtin whose row points at its Foreign, so compiled code reaches the plugin in
// two calls.
#include <absl/cleanup/cleanup.h>

#include "seams/abi/host.h"

namespace mj::abi {
namespace {

const Foreign& ForeignOf(const Builtin& row) { return *static_cast<const Foreign*>(row.run.owner); }

[[gnu::noinline]] Outcome Unanswered(Machine& m, const Foreign& foreign, Outcome status) {
  if (status == kUnwind) return Failed(m);
  if ((foreign.function.flags & MJ_ALWAYS_ANSWERS) == 0) return kFail;
  return m.Raise(Formal(m, "determinism_error", {Word(m, foreign.spelling)}),
                 "has no answer, though it is declared to have one always");
}

// For a function with one answer that runs no code.
Outcome CallPlain(Machine& m, const Term* args, const Builtin& row) {
  const Foreign& foreign = ForeignOf(row);
  Term* own = const_cast<Term*>(args);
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

// For one that has many answers, or may run code or let other threads run.
Outcome CallInCallback(Machine& m, const Term* args, const Builtin& row) {
  const Foreign& foreign = ForeignOf(row);
  if (foreign.module == nullptr) return CallPlain(m, args, row);
  const mj_function function = foreign.function;
  const bool runs = (function.flags & MJ_RUNS) != 0;
  const bool blocks = (function.flags & MJ_BLOCKS) != 0;
  if ((runs || (blocks && HasOtherThreads(m))) && !m.at_safepoint) return m.Defer();
  const std::shared_ptr<mj_module> module = foreign.module->shared_from_this();
  Terms own;
  for (uint32_t i = 0; i < foreign.operands; ++i) own.push_back(Deref(args[i]));
  const Root arguments(m, m.List(own));
  const Callback callback(m, runs, &arguments, blocks);
  if (function.call != nullptr) {
    const Term answer = In(function.call(EngineOf(m), function.data, Out(own.data())));
    return IsStatus(answer) ? Unanswered(m, foreign, answer) : answer;
  }
  mj_stream stream{};
  if (!function.open(EngineOf(m), function.data, Out(own.data()), &stream)) return Failed(m);
  const bool pulls = runs && (function.flags & MJ_EXPANDS) == 0;
  return pulls ? OpenRunningStream(m, *module, stream, blocks)
               : OpenStream(m, *module, stream, *arguments);
}

Outcome CallBlocking(Machine& m, const Term* args, const Builtin& row) {
  return HasOtherThreads(m) ? CallInCallback(m, args, row) : CallPlain(m, args, row);
}

BuiltinCode::WithRow CallerOf(const mj_function& function) {
  if (function.open != nullptr || (function.flags & MJ_RUNS) != 0) return CallInCallback;
  return (function.flags & MJ_BLOCKS) != 0 ? CallBlocking : CallPlain;
}

bool Reject(mj_module& module, std::string_view name, const std::string& why) {
  Machine& m = module.machine();
  Refuse(m, "permission_error", {Word(m, "register"), Word(m, module.name), Word(m, name)},
         "`" + module.name + "` cannot define `" + std::string(name) + "`: " + why);
  return FailDefinition(module);
}

// Empty if the module may have the name.
std::string WhyTaken(mj_module& module, Term name, uint32_t arity) {
  Machine& m = module.machine();
  const Program& program = m.runtime.program;
  const auto& owners = Host::Of(m).owners;
  if (const auto owner = owners.find(name); owner != owners.end()) {
    const auto& [other, arities, may_be_memoized] = owner->second;
    if (other != &module) return "the extension `" + other->name + "` has that name";
    return std::ranges::count(arities, arity) != 0 ? "it has defined it already" : "";
  }
  if (Host::Of(m).frontend.translation.forms.Has(name)) return "that is a special form";
  if (program.IsFunction({}, name)) return "that is a builtin";
  if (WordOf(m, name).starts_with("__")) return "names that start so are the engine's";
  return Host::Of(m).frontend.translation.rules.Has(name) ? "that is a translator rule" : "";
}

// Puts an atom in a space for as long as the module is loaded.
bool Declare(mj_module& module, Space& space, Term atom) {
  Machine& m = module.machine();
  Program& program = m.runtime.program;
  const uint64_t key = Host::Of(m).api.keep(EngineOf(m), Bits(atom));
  if (program.Store(m, space, atom) == kUnwind) return FailDefinition(module);
  module.undo.emplace_back([&program, &space, key](Machine& m) {
    const Space::Rows same = space.FindSame(m, Term{Host::Of(m).api.recall(EngineOf(m), key)});
    if (!same.empty()) program.Erase(m, space, {same.back()});
    Host::Of(m).api.forget(EngineOf(m), key);
  });
  return true;
}

// Returns the row's name. Its errors name the function.
Term AddRow(mj_module& module, const mj_function& function, uint32_t written,
            const std::string& spelling) {
  Machine& m = module.machine();
  Program& program = m.runtime.program;
  const bool sees_result = (function.flags & MJ_SEES_RESULT) != 0;
  const bool many = function.open != nullptr;
  const Term name = Word(m, spelling);
  Foreign& foreign =
      *m.runtime.New<Foreign>(function, function.arity + (sees_result ? 1 : 0), written, &module);
  Host::Of(m).functions.push_back(&foreign);
  const auto effect = static_cast<Effect>(function.effect - MJ_PURE);
  Function& added =
      program.AddBuiltin({.spelling = WordOf(m, name),
                          .shown = foreign.spelling,
                          .arity = foreign.operands,
                          .run = {CallerOf(function), &foreign},
                          .effect = many ? std::max(effect, Effect::kNondeterministic) : effect,
                          .answers = many ? Answers::kMany : Answers::kAtMostOne,
                          .needs = static_cast<Capability>(function.needs),

                          .sees_result = sees_result,
                          .is_foreign = true,
                          .keeper = &foreign});

  program.Touch(name);
  module.undo.emplace_back([&program, &foreign, &added](Machine& m) {
    std::erase(Host::Of(m).functions, &foreign);
    foreign.function = {.data = &foreign, .call = CallUnloaded};
    foreign.module = nullptr;
    foreign.retired = program.RemoveBuiltin(added);
    program.Touch(added.name);
  });
  return name;
}

Term Parameters(Machine& m, uint32_t count) {
  Terms variables;
  for (uint32_t i = 0; i < count; ++i) variables.push_back(m.NewVariable());
  return m.List(variables);
}

// Gives a function of every space its one equation, for as long as the module is loaded.
void AddEquation(mj_module& module, Term name, Term parameters, Term body) {
  Machine& m = module.machine();
  Program& program = m.runtime.program;
  const size_t arity = PartsOf(parameters).size();
  const Term equation = m.runtime.store.Intern(m.Cons(parameters, body));
  program.AddEquation(nullptr, name, arity, {Head(equation), Tail(equation)});
  program.Touch(name);
  module.undo.emplace_back([&program, &added = *program.Find({}, name, arity)](Machine&) {
    added.equations.clear();
    added.in_space = nullptr;
    program.RemoveBuiltin(added);
    program.Touch(added.name);
  });
}

// A function whose stream may run code is an equation over two rows:
//   (= (NAME $a...) (let* (($stream (OPEN $a...))
//                          ($result (NEXT $stream (quote ($a...))))
//                          ($_ (if (__retire-stream $stream) (cut) True)))
//                         $result))
// With MJ_SEES_RESULT, $result follows each $a....
void AddRunningStream(mj_module& module, mj_function function, uint32_t written, Term name) {
  Machine& m = module.machine();
  Program& program = m.runtime.program;
  const uint32_t arity = function.arity;
  const Term parameters = Parameters(m, arity);
  const Term result = m.NewVariable();
  Term operands = parameters;
  if ((function.flags & MJ_SEES_RESULT) != 0) {
    operands = m.List(PartsOf(parameters), m.List({result}));
    function.flags &= ~MJ_SEES_RESULT;
    ++function.arity;
  }
  const Term open =
      AddRow(module, function, written, absl::StrCat("__", function.name, ":open/", written));
  const Term next = Word(m, absl::StrCat("__", function.name, ":next/", written));
  // It stays after an unload, for the streams that are open.
  Function* puller = program.Find({}, next, 2);
  if (puller == nullptr) {
    puller = &program.AddBuiltin({.spelling = WordOf(m, next),
                                  .shown = WordOf(m, Word(m, function.name)),
                                  .arity = 2,
                                  .run = PullStream,
                                  .answers = Answers::kAtMostOne});
  }

  puller->builtin->effect = program.Find({}, open, function.arity)->builtin->effect;
  const Term stream = m.NewVariable();
  const Term retire = m.List({Word(m, "__retire-stream"), stream});
  const Term steps =
      m.List({m.List({stream, m.Cons(open, operands)}),
              m.List({result, m.List({next, stream, m.List({sym::kQuote, operands})})}),
              m.List({m.NewVariable(),
                      m.List({Word(m, "if"), retire, m.List({Word(m, "cut")}), kTrue})})});
  AddEquation(module, name, parameters, m.List({Word(m, "let*"), steps, result}));
}

void AddFunction(mj_module& module, mj_function function, Term name) {
  Machine& m = module.machine();
  const uint32_t written = function.arity;
  const bool sees_space = (function.flags & MJ_SEES_SPACE) != 0;
  const Term inner = sees_space ? Word(m, absl::StrCat("__", function.name, ":in")) : name;
  function.arity += sees_space ? 1 : 0;
  if (function.open != nullptr && (function.flags & MJ_RUNS) != 0) {
    AddRunningStream(module, function, written, inner);
  } else {
    AddRow(module, function, written, std::string(WordOf(m, inner)));
  }
  if (!sees_space) return;
  // Only a call that has no place in a program comes to this equation.
  const Term parameters = Parameters(m, written);
  AddEquation(module, name, parameters, m.Cons(inner, m.Cons(sym::kSelf, parameters)));
  const Program& program = m.runtime.program;
  program.Find({}, name, written)->in_space = program.Find({}, inner, function.arity);
}

// An expander is a translator rule whose one equation calls the plugin.
bool AddExpander(mj_module& module, const mj_function& function, Term name) {
  Machine& m = module.machine();
  Space*& expanders = Host::Of(m).frontend.translation.hooks.expanders;
  if (expanders == nullptr) {
    expanders = &m.runtime.program.SpaceNamed(m.runtime.symbols.Private("&expanders"));
  }
  Space& home = *expanders;
  const Term helper =
      AddRow(module, function, function.arity, absl::StrCat(function.name, ":expander"));
  Terms types(function.arity, sym::kAtom);
  types.push_back(sym::kUndefined);
  if (function.type == nullptr &&
      !Declare(module, home, m.List({sym::kColon, name, m.Cons(sym::kArrow, m.List(types))}))) {
    return false;
  }
  const Term list = Parameters(m, function.arity);
  if (!Declare(module, home, m.List({sym::kEquals, m.Cons(name, list), m.Cons(helper, list)}))) {
    return false;
  }
  Rules& rules = Host::Of(m).frontend.translation.rules;
  if (rules.Add(m, home, name, kNil) == kUnwind) return FailDefinition(module);
  module.undo.emplace_back([&rules, &home, name](Machine& m) {
    const auto is_own = [&](uint32_t arity) {
      return m.runtime.program.Find({&home}, name, arity)->space == &home;
    };
    // Another arity may still need the rule. This one's equation goes next.
    if (std::ranges::count_if(m.runtime.program.Arities({&home}, name), is_own) == 1) {
      rules.Remove(m, name);
    }
  });
  return true;
}

void Own(mj_module& module, Term name, uint32_t arity) {
  auto& owners = Host::Of(module.machine()).owners;
  owners.try_emplace(name, Host::Owner{&module}).first->second.arities.push_back(arity);
  module.undo.emplace_back([&owners, name, arity](Machine&) {
    auto& arities = owners.at(name).arities;
    arities.erase(std::ranges::find(arities, arity));
    if (arities.empty()) owners.erase(name);
  });
}

std::string FunctionKey(std::string_view name, uint32_t arity) {
  return absl::StrCat("function ", arity, " ", std::string(name));
}
std::string TokenKey(const char* pattern) { return absl::StrCat("token ", pattern); }

bool Undefine(mj_module& module, const std::string& definition) {
  if (!MayDefine(module, "undefine")) return false;
  module.TakeBack(definition);
  return true;
}

bool Define(mj_module* module, const mj_function* function) {
  if (!MayDefine(*module, "define")) return false;
  Machine& m = module->machine();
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
  const bool sees_space = (function->flags & MJ_SEES_SPACE) != 0;
  if (const size_t most = kMaxArguments - (sees_space ? 4 : 3); function->arity > most) {
    return reject(absl::StrCat("a function takes at most ", most, " arguments"));
  }
  const Term name = Word(m, spelling);
  const bool expands = (function->flags & MJ_EXPANDS) != 0;
  if (expands && sees_space) return reject("an expander cannot have MJ_SEES_SPACE");
  if (const std::string why = WhyTaken(*module, name, function->arity); !why.empty()) {
    return reject(why);
  }
  const absl::Cleanup label = [&, first = module->undo.size()] {
    for (size_t i = first; i < module->undo.size(); ++i) {
      module->undo[i].definition = FunctionKey(spelling, function->arity);
    }
  };
  if (function->type != nullptr) {
    const Outcome type = m.runtime.compiler->Parse(m, function->type);
    if (type == kUnwind) return reject("the reader " + m.error.message);
    const Terms parts = PartsOf(*type);
    if (parts.size() != size_t{2} + function->arity || parts[0] != sym::kArrow) {
      return reject(absl::StrCat("its type ", Quoted(m, *type), " is not an arrow of ",
                                 function->arity, " parameters"));
    }
    if (!Declare(*module, m.runtime.program.self(), m.List({sym::kColon, name, *type})))
      return false;
  }
  Own(*module, name, function->arity);
  Host::Of(m).owners.at(name).may_be_memoized = (function->flags & MJ_MAY_BE_MEMOIZED) != 0;
  if (expands) return AddExpander(*module, *function, name);
  AddFunction(*module, *function, name);
  return true;
}

bool DefineToken(mj_module* module, const char* pattern, void* data,
                 mj_term (*build)(mj_engine*, void*, const char*, size_t)) {
  if (!MayDefine(*module, "define_token")) return false;
  Machine& m = module->machine();
  auto& owners = Host::Of(m).token_owners;
  const std::string text = pattern;
  if (const auto owner = owners.find(text); owner != owners.end() && owner->second != module) {
    return Reject(*module, text, "the extension `" + owner->second->name + "` has that token");
  }
  const auto construct = [data, build](Machine& machine, std::string_view token) -> Outcome {
    const Callback callback(machine, /*may_run=*/false);
    const Term atom = In(build(EngineOf(machine), data, token.data(), token.size()));
    if (!IsStatus(atom)) return atom;
    const std::string why = machine.error.message.empty() ? "has no atom" : machine.error.message;
    return Refuse(machine, "syntax_error", {}, "the token `" + std::string(token) + "` " + why);
  };
  const std::string fault = Host::Of(m).frontend.tokens.Register(text, kNone, construct);
  if (!fault.empty()) return Reject(*module, text, fault);
  owners[text] = module;
  NoteSyntaxChanged(m);
  module->undo.emplace_back(
      [&owners, text](Machine& m) {
        owners.erase(text);
        Host::Of(m).frontend.tokens.Unregister(text);
        NoteSyntaxChanged(m);
      },
      TokenKey(pattern));
  return true;
}

}  // namespace

void AddFunctionCalls(mj_api& api) {
  api.define = Define;
  api.define_token = DefineToken;
  api.undefine = [](mj_module* module, const char* name, uint32_t arity) {
    return Undefine(*module, FunctionKey(name, arity));
  };
  api.undefine_token = [](mj_module* module, const char* pattern) {
    return Undefine(*module, TokenKey(pattern));
  };
  api.arguments = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    const Callback* own = Host::Of(m).innermost;
    const Root* arguments = own != nullptr ? own->arguments() : nullptr;
    return Bits(arguments != nullptr ? **arguments
                                     : Refuse(m, "metta_plugin_error", {},
                                              "arguments() needs a function that has MJ_RUNS"));
  };
  api.has_function = [](mj_engine* e, mj_term space, mj_term name, int arity) {
    Program& program = MachineOf(e).runtime.program;
    Space* found = program.FindSpace(In(space));
    const Scope scope{found != nullptr ? found : &program.self()};
    return arity < 0 ? program.IsFunction(scope, In(name))
                     : program.Find(scope, In(name), arity) != nullptr;
  };
}

}  // namespace mj::abi
