// Spaces, as C sees them: providing one, watching one, and reading and writing any.
#include "seams/abi/host.h"
#include "seams/spaces/spaces.h"

namespace mj::abi {
namespace {

// Puts the space's name in front of what a provider has raised.
Term Blame(Machine& m, Term space) {
  Failed(m, "its provider");
  if (!m.error.complete) {
    m.error.message = Quoted(m, space) + " " + m.error.message;
    if (m.error.kind == Error::Kind::kInOperation) m.error.kind = Error::Kind::kBare;
  }
  return kLeave;
}

class StreamCandidates final : public Candidates {
 public:
  StreamCandidates(std::shared_ptr<SpaceProvider> provider, Term space, const mj_stream& stream)
      : provider_(std::move(provider)), space_(space), stream_(stream) {}
  ~StreamCandidates() override {
    if (stream_.close != nullptr) stream_.close(stream_.state);
  }

  Term Next(Machine& m) override {
    if (stream_.next == nullptr) return kFail;
    const Callback callback(m, /*may_run=*/false);
    const Term atom = In(stream_.next(EngineOf(m), stream_.state, nullptr));
    return atom == kLeave ? Blame(m, space_) : IsStatus(atom) ? kFail : atom;
  }
  double Annotation() const override {
    return stream_.annotation != nullptr ? stream_.annotation(stream_.state) : 0;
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

  std::unique_ptr<Candidates> Match(Machine& m, Term space, Term pattern,
                                    std::optional<size_t> limit) override {
    mj_stream stream{};
    const Term outcome = Do(m, c_.match, space, Bits(pattern), limit.value_or(SIZE_MAX), &stream);
    return outcome == kLeave ? nullptr : Wrap(space, stream);
  }
  std::unique_ptr<Candidates> Enumerate(Machine& m, Term space) override {
    mj_stream stream{};
    return Do(m, c_.enumerate, space, &stream) == kLeave ? nullptr : Wrap(space, stream);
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

  Term Add(Machine& m, Term space, Term atom) override {
    return Do(m, c_.add, space, Bits(Deref(atom)));
  }
  Term AddMany(Machine& m, Term space, std::span<const Term> atoms) override {
    return Do(m, c_.add_many, space, Out(atoms.data()), atoms.size());
  }
  Term Clear(Machine& m, Term space) override { return Do(m, c_.clear, space); }
  Term Remove(Machine& m, Term space, Term atom) override {
    bool found = false;
    return Do(m, c_.remove, space, Bits(Deref(atom)), &found) == kLeave ? kLeave : Bool(found);
  }
  Term Begin(Machine& m, Term space) override { return Do(m, c_.begin, space); }
  Term Commit(Machine& m, Term space) override { return Do(m, c_.commit, space); }
  void Rollback(Machine& m, Term space) override { Ask(m, c_.rollback, space); }

  std::optional<Delivery> Delivers(Term) const override { return delivery_; }
  bool LostTransport() const override { return Host::Of(module_->m).lost_transport; }

 private:
  template <class Result, class... Arguments>
  Result Ask(Machine& m, Result (*run)(mj_engine*, void*, mj_term, Arguments...), Term space,
             std::type_identity_t<Arguments>... arguments) {
    const Callback callback(m, /*may_run=*/false);
    return run(EngineOf(m), c_.data, Bits(space), arguments...);
  }
  template <class Run, class... Arguments>
  Term Do(Machine& m, Run run, Term space, Arguments... arguments) {
    return Ask(m, run, space, arguments...) ? kTrue : Blame(m, space);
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
  auto provider = std::make_shared<PluginProvider>(*module, *callbacks);
  if (!MayDefine(*module, "provide")) return false;
  Machine& m = module->m;
  if ((callbacks->begin == nullptr) != (callbacks->commit == nullptr) ||
      (callbacks->begin == nullptr) != (callbacks->rollback == nullptr)) {
    Refuse(m, "metta_plugin_error", {},
           absl::StrCat("the provider of `", name, "` needs all of begin, commit and rollback"));
    return Spoil(*module);
  }
  return m.runtime.Get<Spaces>().Claim(m, {{name, prefix}, module->name, std::move(provider)}) !=
             kLeave ||
         Spoil(*module);
}

// Null after raising.
Space* Reach(mj_engine* engine, std::string_view call, mj_term space, mj_term atom = 0) {
  Machine& m = MachineOf(engine);
  if (IsStatus(In(space)) || IsStatus(In(atom)) || !MayRun(m, call)) return nullptr;
  return SpaceArgument(m, In(space));
}

Spaces& SpacesOf(mj_engine* engine) { return MachineOf(engine).runtime.Get<Spaces>(); }

uint64_t Watch(mj_module* module, mj_term name, void* data,
               bool (*changed)(mj_engine*, void*, mj_term, bool)) {
  if (!MayDefine(*module, "watch")) return 0;
  Machine& m = module->m;
  Space* space = Reach(EngineOf(m), "watch", name);
  if (space == nullptr) return Spoil(*module), 0;
  Spaces& spaces = m.runtime.Get<Spaces>();
  const HandlerId id = spaces.Watch(
      m, space,
      [data, changed, owner = module->shared_from_this()](Machine& at, const auto& event) {
        const Callback callback(at, /*may_run=*/true);
        return changed(EngineOf(at), data, Bits(Deref(event.atom)), event.added) ||
               Failed(at, "a watcher") != kLeave;
      });
  if (id == 0) return Spoil(*module), 0;
  module->undo.emplace_back([&spaces, id] { spaces.Unwatch(id); });
  return id;
}

}  // namespace

void AddProviderCalls(mj_api& api) {
  api.provide = Provide;
  api.withdraw = [](mj_module* module, const char* name, bool prefix) {
    Machine& m = module->m;
    return MayRun(m, "withdraw") &&
           m.runtime.Get<Spaces>().Disclaim(m, {name, prefix}, module->name) != kLeave;
  };
  api.watch = Watch;
  api.unwatch = [](mj_module* module, uint64_t id) { module->m.runtime.Get<Spaces>().Unwatch(id); };
  api.add = [](mj_engine* e, mj_term name, mj_term atom) {
    Machine& m = MachineOf(e);
    Space* space = Reach(e, "add", name, atom);
    return space != nullptr && m.runtime.program.Add(m, *space, In(atom)) != kLeave;
  };
  api.remove = [](mj_engine* e, mj_term name, mj_term atom, bool* found) {
    Space* space = Reach(e, "remove", name, atom);
    const Term outcome =
        space != nullptr ? SpacesOf(e).RemoveOne(MachineOf(e), *space, In(atom)) : kLeave;
    if (found != nullptr) *found = outcome == kTrue;
    return outcome != kLeave;
  };
  api.atoms = [](mj_engine* e, mj_term name, mj_term pattern) {
    Space* space = Reach(e, "atoms", name, pattern);
    return Bits(space != nullptr ? SpacesOf(e).Stored(MachineOf(e), *space, In(pattern)) : kLeave);
  };
  api.announce = [](mj_engine* e, mj_term name, mj_term atom, bool added) {
    Space* space = Reach(e, "announce", name, atom);
    return space != nullptr &&
           SpacesOf(e).Announce(MachineOf(e), *space, In(atom), added) != kLeave;
  };
  api.transaction = [](mj_engine* e, void* data, bool (*body)(mj_engine*, void*)) {
    Machine& m = MachineOf(e);
    return MayRun(m, "transaction") && SpacesOf(e).Transact(m, [&] {
      const Callback callback(m, /*may_run=*/true);
      return body(e, data) ? kTrue : Failed(m, "the transaction's body");
    }) == kTrue;
  };
}

}  // namespace mj::abi
