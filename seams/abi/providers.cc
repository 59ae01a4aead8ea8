// Spaces, as C sees them: providing one, watching one, and reading and writing any.
#include <absl/strings/str_join.h>
#include <sha2.h>

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/reach.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

// Puts the space's name in front of what a provider has raised.
Outcome Blame(Machine& m, Term space) {
  Failed(m, "its provider");
  if (!m.error.complete) {
    m.error.message = Quoted(m, space) + " " + m.error.message;
    if (m.error.kind == Error::Kind::kInOperation) m.error.kind = Error::Kind::kBare;
  }
  return kUnwind;
}

class StreamCandidates final : public Candidates {
 public:
  StreamCandidates(std::shared_ptr<SpaceProvider> provider, Term space, const mj_stream& stream)
      : provider_(std::move(provider)), space_(space), stream_(stream) {}
  ~StreamCandidates() override {
    if (stream_.close != nullptr) stream_.close(stream_.state);
  }

  Outcome Next(Machine& m) override {
    if (stream_.next == nullptr) return kFail;
    const Callback callback(m, /*may_run=*/provider_->RunsCode());
    const Outcome atom = PullForCursor(m, stream_, nullptr);
    return atom == kUnwind ? Blame(m, space_) : IsStatus(atom) ? kFail : atom;
  }
  Outcome Annotation(Machine& m) override {
    if (stream_.annotation_term == nullptr)
      return stream_.annotation != nullptr ? m.Float(stream_.annotation(stream_.state)) : kNone;
    const Callback callback(m, /*may_run=*/false);
    const Outcome annotation = In(stream_.annotation_term(EngineOf(m), stream_.state));
    if (annotation == kUnwind) {
      Failed(m);
      return Blame(m, space_);
    }
    return IsStatus(annotation) ? kNone : annotation;
  }

 private:
  std::shared_ptr<SpaceProvider> provider_;
  Term space_;
  mj_stream stream_;
};

class PluginProvider final : public SpaceProvider,
                             public std::enable_shared_from_this<PluginProvider> {
 public:
  PluginProvider(mj_module& module, const mj_provider& c)
      : module_(module.shared_from_this()), c_(c), refusal_(c.refusal != nullptr ? c.refusal : "") {
    if (c.delivery != nullptr && c.order != nullptr) delivery_ = {c.delivery, c.order};
  }
  ~PluginProvider() override {
    if (c_.release != nullptr) c_.release(c_.data);
  }

  bool Can(Term, Ability ability) const override {
    // In the order of Ability.
    const std::array offers{c_.match != nullptr,    c_.enumerate != nullptr, c_.add != nullptr,
                            c_.add_many != nullptr, c_.remove != nullptr,    c_.clear != nullptr,
                            c_.plan != nullptr,     c_.holds_rules,          c_.begin != nullptr};
    return offers[static_cast<size_t>(ability)];
  }
  std::string Refusal(Term, Ability) const override { return refusal_; }
  bool RunsCode() const override { return c_.runs; }
  bool Claims(Term space) {
    return c_.claims != nullptr && Ask(module_->machine(), c_.claims, space);
  }

  std::unique_ptr<Candidates> Match(Machine& m, Term space, Term pattern,
                                    std::optional<size_t> limit) override {
    mj_stream stream{};
    const Outcome outcome =
        Do(m, c_.match, space, Bits(pattern), limit.value_or(SIZE_MAX), &stream);
    return outcome == kUnwind ? nullptr : Wrap(space, stream);
  }
  std::unique_ptr<Candidates> Enumerate(Machine& m, Term space) override {
    mj_stream stream{};
    return Do(m, c_.enumerate, space, &stream) == kUnwind ? nullptr : Wrap(space, stream);
  }
  bool IsExact(Machine& m, Term space, Term pattern) override {
    return c_.is_exact != nullptr && Ask(m, c_.is_exact, space, Bits(Deref(pattern)));
  }
  std::optional<Join> Plan(Machine& m, Term space, std::span<const Term> patterns) override {
    if (std::ranges::any_of(patterns, [&m](Term t) { return IsCyclic(m, t); })) return std::nullopt;
    const auto claimed = std::make_unique<bool[]>(patterns.size());
    mj_stream rows{};
    if (!Ask(m, c_.plan, space, Out(patterns.data()), patterns.size(), claimed.get(), &rows)) {
      return std::nullopt;
    }
    Join join{.rows = Wrap(space, rows)};
    for (size_t i = 0; i < patterns.size(); ++i)
      (claimed[i] ? join.claimed : join.rest).push_back(i);
    return join;
  }

  Outcome Add(Machine& m, Term space, Term atom) override {
    return Do(m, c_.add, space, Bits(Deref(atom)));
  }
  Outcome AddMany(Machine& m, Term space, std::span<const Term> atoms) override {
    return Do(m, c_.add_many, space, Out(atoms.data()), atoms.size());
  }
  Outcome Clear(Machine& m, Term space) override { return Do(m, c_.clear, space); }
  Outcome Remove(Machine& m, Term space, Term atom) override {
    bool found = false;
    return Do(m, c_.remove, space, Bits(Deref(atom)), &found) == kUnwind ? kUnwind : Bool(found);
  }
  const void* Connection() const override { return c_.connection; }
  Outcome Begin(Machine& m, Term space) override {
    return Ask(m, c_.begin, space) ? kTrue : Blame(m, space);
  }
  Outcome Commit(Machine& m, Term space) override {
    return Ask(m, c_.commit, space) ? kTrue : Blame(m, space);
  }
  void Rollback(Machine& m, Term space) override { Ask(m, c_.rollback, space); }

  std::optional<Delivery> Delivers(Term) const override { return delivery_; }
  bool LostTransport() const override { return Host::Of(module_->machine()).lost_transport; }

 private:
  template <class Result, class... Arguments>
  Result Ask(Machine& m, Result (*run)(mj_engine*, void*, mj_term, Arguments...), Term space,
             std::type_identity_t<Arguments>... arguments) {
    const Callback callback(m, /*may_run=*/false);
    return run(EngineOf(m), c_.data, Bits(space), arguments...);
  }
  // A read or a write.
  template <class Run, class... Arguments>
  Outcome Do(Machine& m, Run run, Term space, Arguments... arguments) {
    const Callback callback(m, /*may_run=*/c_.runs);
    return run(EngineOf(m), c_.data, Bits(space), arguments...) ? kTrue : Blame(m, space);
  }
  std::unique_ptr<Candidates> Wrap(Term space, const mj_stream& stream) {
    return std::make_unique<StreamCandidates>(shared_from_this(), space, stream);
  }

  std::shared_ptr<mj_module> module_;
  mj_provider c_;
  std::string refusal_;
  std::optional<Delivery> delivery_;
};

bool Provide(mj_module* module, const char* name, bool prefix, const mj_provider* callbacks) {
  mj_provider known{};
  std::memcpy(
      &known, callbacks,
      module->descriptor.abi_minor >= 2 ? sizeof(mj_provider) : offsetof(mj_provider, connection));
  auto provider = std::make_shared<PluginProvider>(*module, known);
  if (!MayDefine(*module, "provide")) return false;
  Machine& m = module->machine();
  if ((callbacks->begin == nullptr) != (callbacks->commit == nullptr) ||
      (callbacks->begin == nullptr) != (callbacks->rollback == nullptr)) {
    Refuse(m, "metta_plugin_error", {},
           absl::StrCat("the provider of `", name != nullptr ? name : module->name,
                        "` needs all of begin, commit and rollback"));
    return FailDefinition(*module);
  }
  Claim claim{{name != nullptr ? name : "", prefix}, module->name, provider};
  if (name == nullptr) claim.condition = [provider](Term space) { return provider->Claims(space); };
  return Host::Of(m).router.claims.Add(m, std::move(claim)) != kUnwind || FailDefinition(*module);
}

// Null after raising.
Space* Reach(mj_engine* engine, std::string_view call, mj_term space, mj_term& atom) {
  Machine& m = MachineOf(engine);
  if (IsStatus(In(space)) || IsStatus(In(atom)) || !MayRun(m, call)) return nullptr;
  // A program that only reads and writes spaces has no other safepoint.
  const Root name(m, In(space));
  const Root held(m, In(atom));
  if (!Host::Of(m).api.collect(engine)) return nullptr;
  atom = Bits(*held);
  return SpaceArgument(m, *name);
}
Space* Reach(mj_engine* engine, std::string_view call, mj_term space) {
  mj_term no_atom = Bits(kNil);
  return Reach(engine, call, space, no_atom);
}

Router& RouterOf(mj_engine* engine) { return Host::Of(MachineOf(engine)).router; }

std::string WatcherKey(uint64_t id) { return absl::StrCat("watcher ", id); }

// `changed` takes the engine and the event.
template <class Changed>
uint64_t AddWatcher(mj_module& module, Space* space, Changed changed) {
  Watchers& watchers = module.runtime.host->router.watchers;
  const HandlerId id =
      watchers.Add(module.machine(), space,
                   [changed, owner = module.shared_from_this()](Machine& m, const auto& event) {
                     const Callback callback(m, /*may_run=*/true);
                     return changed(EngineOf(m), event) || Failed(m, "a watcher") != kUnwind;
                   });
  if (id == 0) {
    FailDefinition(module);
    return 0;
  }
  module.undo.emplace_back([&watchers, id](Machine&) { watchers.Remove(id); }, WatcherKey(id));
  return id;
}

uint64_t Watch(mj_module* module, mj_term name, void* data,
               bool (*changed)(mj_engine*, void*, mj_term, bool)) {
  if (!MayDefine(*module, "watch")) return 0;
  Space* space = Reach(EngineOf(module->machine()), "watch", name);
  if (space == nullptr) {
    FailDefinition(*module);
    return 0;
  }
  return AddWatcher(*module, space, [data, changed](mj_engine* e, const AtomEvent& event) {
    return changed(e, data, Bits(Deref(event.atom)), event.added);
  });
}

uint64_t WatchAll(mj_module* module, void* data,
                  bool (*changed)(mj_engine*, void*, mj_term, mj_term, bool)) {
  if (!MayDefine(*module, "watch_all")) return 0;
  return AddWatcher(*module, nullptr, [data, changed](mj_engine* e, const AtomEvent& event) {
    return changed(e, data, Bits(event.space.name()), Bits(Deref(event.atom)), event.added);
  });
}

bool DefineAdvisor(mj_module* module, void* data,
                   mj_trust (*advise)(mj_engine*, void*, mj_term, mj_term, const char**)) {
  if (!MayDefine(*module, "define_advisor")) return false;
  Routes& routes = module->runtime.host->router.routes;
  const HandlerId id = routes.AddAdvisor([data, advise](Machine& m, const Space& space,
                                                        Term pattern) {
    const Callback callback(m, /*may_run=*/false);
    const char* reason = nullptr;
    const mj_trust trust =
        advise(EngineOf(m), data, Bits(space.name()), Bits(Deref(pattern)), &reason);
    return Advice{static_cast<Trust>(std::min(trust, MJ_EXACT)), reason != nullptr ? reason : ""};
  });
  module->undo.emplace_back([&routes, id](Machine&) { routes.RemoveAdvisor(id); });
  return true;
}

const char* Digest(mj_engine* engine, mj_term name) {
  Machine& m = MachineOf(engine);
  Space* space = Reach(engine, "digest", name);
  const Outcome atoms =
      space != nullptr ? RouterOf(engine).reader.Stored(m, *space, m.NewVariable()) : kUnwind;
  if (atoms == kUnwind) return nullptr;
  std::vector<std::string> forms;
  for (const Term atom : PartsOf(*atoms)) {
    if (!Encode(m, atom, forms.emplace_back())) return nullptr;
  }
  std::ranges::sort(forms);
  const std::string all = absl::StrJoin(forms, absl::string_view("\0", 1));
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  return Lend(m,
              SHA256Data(reinterpret_cast<const uint8_t*>(all.data()), all.size(), digits.data()));
}

int64_t Count(mj_engine* engine, mj_term name) {
  Machine& m = MachineOf(engine);
  Space* space = Reach(engine, "count", name);
  if (space == nullptr || !PermitsReading(m, space, "count")) return -1;
  if (!space->foreign) return static_cast<int64_t>(space->size());
  const Outcome atoms = RouterOf(engine).reader.Stored(m, *space, m.NewVariable());
  int64_t count = 0;
  return atoms != kUnwind && ForEachElement(*atoms, [&count](Term) { ++count; }) == kNil ? count
                                                                                         : -1;
}

mj_term Names(mj_engine* engine) {
  Machine& m = MachineOf(engine);
  Program& program = m.runtime.program;
  Terms names;
  for (const Space& space : program.spaces()) {
    const Term name = space.name();
    // The engine's own have names that cannot be written, and a dropped one has lost its name.
    if (program.FindSpace(name) == &space &&
        !(IsSymbol(name) && m.runtime.symbols.IsPrivate(name))) {
      names.push_back(name);
    }
  }
  return Bits(m.List(names));
}

}  // namespace

void AddProviderCalls(mj_api& api) {
  api.define_advisor = DefineAdvisor;
  api.shape_route = [](mj_engine* e, const char* kind, mj_term name, mj_term query) {
    Machine& m = MachineOf(e);
    const Space* space = m.runtime.program.FindSpace(In(name));
    const Outcome row =
        space != nullptr ? RouterOf(e).catalog().Route(m, kind, *space, In(query)) : kNone;
    return Bits(row == kNone ? kFail : IsStatus(row) ? row : Instantiate(m, *row));
  };
  api.count = Count;
  api.digest = Digest;
  api.sweep = [](mj_engine* e) {
    if (!Host::Of(MachineOf(e)).is_pulling) MachineOf(e).AbandonIterations();
  };
  api.may_continue = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    const auto stops = [&m](const auto& handler) { return !handler.run(m); };
    return !m.safepoint_requested || !m.runtime.hooks.safepoint.Any(stops);
  };
  api.load_rules = [](mj_engine* e, mj_term name) {
    Space* space = Reach(e, "load_rules", name);
    return space != nullptr && RouterOf(e).writer.LoadRules(MachineOf(e), *space) != kUnwind;
  };
  api.spaces = Names;
  api.add_many = [](mj_engine* e, mj_term name, mj_term atoms) {
    Space* space = Reach(e, "add_many", name, atoms);
    if (space != nullptr && !IsList(In(atoms))) return Mismatch(e, atoms, 2, "Expression");
    return space != nullptr &&
           RouterOf(e).writer.AddAll(MachineOf(e), *space, In(atoms)) != kUnwind;
  };
  api.clear = [](mj_engine* e, mj_term name) {
    Space* space = Reach(e, "clear", name);
    return space != nullptr && RouterOf(e).writer.Clear(MachineOf(e), *space) != kUnwind;
  };
  api.provide = Provide;
  api.withdraw = [](mj_module* module, const char* name, bool prefix) {
    Machine& m = module->machine();
    if (!MayRun(m, "withdraw")) return false;
    if (name == nullptr) return Host::Of(m).router.claims.Remove(m, {}, module->name) != kUnwind;
    // A space that has never been used is made now, so that it is closed too.
    if (!prefix) m.runtime.program.SpaceToRead(Word(m, name));
    return Host::Of(m).router.claims.Remove(m, {name, prefix}, module->name) != kUnwind;
  };
  api.watch = Watch;
  api.watch_all = WatchAll;
  api.unwatch = [](mj_module* module, uint64_t id) { module->TakeBack(WatcherKey(id)); };
  api.add = [](mj_engine* e, mj_term name, mj_term atom) {
    Machine& m = MachineOf(e);
    Space* space = Reach(e, "add", name, atom);
    return space != nullptr && m.runtime.program.Add(m, *space, In(atom)) != kUnwind;
  };
  api.remove = [](mj_engine* e, mj_term name, mj_term atom, bool* found) {
    Space* space = Reach(e, "remove", name, atom);
    const Outcome outcome =
        space != nullptr ? RouterOf(e).writer.RemoveOne(MachineOf(e), *space, In(atom)) : kUnwind;
    if (found != nullptr) *found = outcome == kTrue;
    return outcome != kUnwind;
  };
  api.atoms = [](mj_engine* e, mj_term name, mj_term pattern) {
    Space* space = Reach(e, "atoms", name, pattern);
    return Bits(space != nullptr ? RouterOf(e).reader.Stored(MachineOf(e), *space, In(pattern))
                                 : kUnwind);
  };
  api.announce = [](mj_engine* e, mj_term name, mj_term atom, bool added) {
    Space* space = Reach(e, "announce", name, atom);
    return space != nullptr &&
           RouterOf(e).writer.Announce(MachineOf(e), *space, In(atom), added) != kUnwind;
  };
  api.transaction = [](mj_engine* e, void* data, bool (*body)(mj_engine*, void*)) {
    Machine& m = MachineOf(e);
    return MayRun(m, "transaction") && RouterOf(e).transactions.Run(m, [&] {
      const Callback callback(m, /*may_run=*/true);
      return body(e, data) ? kTrue : Failed(m, "the transaction's body");
    }) == kTrue;
  };
}

}  // namespace mj::abi
