// A plugin's handles, the unification that consults them, and their names.
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "frontend/frontend.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/spaces/cursor.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "seams/abi/host.h"
#include "seams/ending.h"

namespace mj::abi {
namespace {

struct PluginHandle;

// The handles that have not been released. Each shares the set, since it may outlive this.
struct LivingHandles final : Extension {
  explicit LivingHandles(Runtime&) {}
  using Set = absl::flat_hash_set<PluginHandle*>;
  const std::shared_ptr<Set> set = std::make_shared<Set>();
};

struct PluginHandle final : Handle {
  PluginHandle(mj_module& owner, const mj_handle_type& its_type, void* its_value, size_t size)
      : Handle(Word(owner.machine(), its_type.name), size),
        module(owner.shared_from_this()),
        callbacks(its_type),
        value(its_value),
        living(owner.runtime.Get<LivingHandles>().set) {
    living->insert(this);
    serial = ++Host::Of(owner.machine()).last_handle;
  }
  ~PluginHandle() override {
    if (listed) module->handles.erase(*listed);
    Release();
  }

  void Release() {
    if (living->erase(this) != 0 && callbacks.release != nullptr) callbacks.release(value);
  }

  static PluginHandle* Of(Term t) {
    return IsHandle(t) ? dynamic_cast<PluginHandle*>(&Handle::Of(t)) : nullptr;
  }

  std::string Print() const override {
    std::string text(64, '\0');
    int size = callbacks.print != nullptr ? callbacks.print(value, text.data(), text.size()) : -1;
    if (size >= std::ssize(text)) {
      text.resize(size_t{1} + size);
      size = std::min(size, callbacks.print(value, text.data(), text.size()));
    }
    return size < 0 ? absl::StrCat("<", callbacks.name, " ", serial, ">") : text.substr(0, size);
  }

  Term Elements(Machine& m) const override {
    const Term view = Ask(m, callbacks.elements, value);
    return view == kLeave || IsList(view) ? view : kNone;
  }
  int64_t Length() const override {
    return callbacks.length != nullptr ? std::min(callbacks.length(value), kMaxInt) : -1;
  }

  bool HasOneType() const override { return callbacks.types == nullptr && !IsNumber(); }
  Term Types(Machine& m) const override {
    const Term given = Ask(m, callbacks.types, value);
    if (given == kLeave) return kLeave;
    Terms types = PartsOf(given);
    if (types.empty()) types.push_back(type);
    if (IsNumber() && std::ranges::count(types, sym::kNumber) == 0) types.push_back(sym::kNumber);
    return m.List(types);
  }

  Term Applier(Machine& m) const override { return Ask(m, callbacks.applier, value); }

  bool IsNumber() const override {
    return callbacks.is_number != nullptr && callbacks.operate != nullptr &&
           callbacks.is_number(value);
  }
  Term Operate(Machine& m, std::string_view operation,
               std::span<const Term> arguments) const override {
    return Ask(m, callbacks.operate, std::string(operation).c_str(), Out(arguments.data()),
               arguments.size());
  }

  bool Matches() const {
    return callbacks.match != nullptr &&
           (callbacks.has_match == nullptr || callbacks.has_match(value));
  }

  template <class... Parameters, class... Arguments>
  static Term Ask(Machine& m, mj_term (*run)(mj_engine*, Parameters...), Arguments... arguments) {
    if (run == nullptr) return kNone;
    m.Lock();
    const Callback callback(m, /*may_run=*/false);
    const Term answer = In(run(EngineOf(m), arguments...));
    return answer == kLeave ? Failed(m) : IsStatus(answer) ? kNone : answer;
  }

  std::shared_ptr<mj_module> module;
  const mj_handle_type& callbacks;
  void* value;
  const std::shared_ptr<LivingHandles::Set> living;
  std::optional<decltype(mj_module::handles)::iterator> listed;
};

// For a process that ends without destroying its engine. Streams go first, since one may use its
// handle, and then the newest handle, since it may need an older one.
void ReleaseHandles(Machine& m) {
  EndCursors(m);
  m.AbandonIterations();
  const LivingHandles::Set& living = *m.runtime.Get<LivingHandles>().set;
  std::vector<PluginHandle*> handles(living.begin(), living.end());
  std::ranges::sort(handles, std::greater(), &PluginHandle::serial);
  for (PluginHandle* handle : handles) handle->Release();
}

mj_term MakeHandle(mj_module* module, const mj_handle_type* type, void* value, size_t bytes) {
  Machine& m = module->machine();
  const auto instead = [&](Term other) {
    if (type->release != nullptr) type->release(value);
    return Bits(other);
  };
  if (type->name == nullptr || *type->name == '\0') {
    return instead(Refuse(m, "metta_plugin_error", {}, "a handle's type needs a name"));
  }
  std::optional<uint64_t> hash;
  if (type->hash != nullptr && type->equal != nullptr) {
    for (auto [at, end] = module->handles.equal_range(hash.emplace(type->hash(value))); at != end;
         ++at) {
      const PluginHandle& known = *PluginHandle::Of(at->second);
      if (&known.callbacks == type && type->equal(known.value, value)) return instead(at->second);
    }
  }
  const Term handle =
      m.runtime.store.Adopt(std::make_unique<PluginHandle>(*module, *type, value, bytes));
  if (hash) PluginHandle::Of(handle)->listed = module->handles.emplace(*hash, handle);
  if (type->elements != nullptr) m.runtime.handles_have_elements = true;
  if (type->match != nullptr) Host::Of(m).has_matchers = true;
  // A loop that makes only handles would never fill the heap.
  if (!m.runtime.IsPinned() && m.heap.old_bytes + m.runtime.SharedBytes() >= m.heap.full_at) {
    m.heap.wants_collection = true;
    m.Attend();
  }
  return Bits(handle);
}

mj_term MakeStandIn(mj_engine* engine, mj_term number, mj_term handle) {
  if (IsStatus(In(number)) || IsStatus(In(handle))) return MJ_ERROR;
  const Term plain = Plain(In(number));
  if (!IsFloat(plain) && !(IsInteger(plain) && mpz_size(BigView(plain).get()) <= 1)) {
    return Mismatch(engine, number, 1, "a float, or an integer of up to 64 bits"), MJ_ERROR;
  }
  if (PluginHandle::Of(In(handle)) == nullptr)
    return Mismatch(engine, handle, 2, "Handle"), MJ_ERROR;
  Term* box = MachineOf(engine).Allocate(kStandInWords);
  if (IsInt(plain)) {
    const int64_t value = IntValue(plain);
    const uint64_t limbs = value != 0 ? 1 : 0;
    box[0] = Header(Box::kBigInt, (limbs << 1) | (value < 0 ? 1 : 0));
    box[1] = static_cast<Term>(std::abs(value));
  } else {
    std::copy_n(Words(plain), 2, box);
  }
  box[0] = Term{Bits(box[0]) | kStandInFlag};
  box[2] = plain;
  box[3] = In(handle);
  return Bits(Tagged(box, tag::kBox));
}

bool IsOwnHandle(mj_term term, const mj_handle_type* type, void** value) {
  const PluginHandle* handle = PluginHandle::Of(Original(In(term)));
  if (handle == nullptr || &handle->callbacks != type) return false;
  if (value != nullptr) *value = handle->value;
  return true;
}

bool Matches(Term t) { return PluginHandle::Of(t) != nullptr && PluginHandle::Of(t)->Matches(); }

// (unify-value A B)
Term UnifyPlainly(Machine& m, const Term* args) {
  if (Host::Of(m).has_matchers) return kUndecided;
  return Unify(m, args[0], args[1]) ? kTrue : kFail;
}

// Unifies all but the places where a matcher meets something other than a variable, and answers a
// list of those, each as (HANDLE OTHER).
Term UnifyAroundMatchers(Machine& m, const Term* args) {
  if (IsCyclic(m, args[0]) || IsCyclic(m, args[1]))
    return Unify(m, args[0], args[1]) ? kNil : kFail;
  Terms places;
  std::vector<std::pair<Term, Term>> work{{args[0], args[1]}};
  while (!work.empty()) {
    // Only a binding that is made here can close a cycle, so what lies behind one is checked.
    const bool indirect = IsVariable(work.back().first) || IsVariable(work.back().second);
    Term a = Deref(work.back().first);
    Term b = Deref(work.back().second);
    work.pop_back();
    if (!Matches(a) && Matches(b)) std::swap(a, b);
    if (Matches(a) && !IsVariable(b)) {
      places.push_back(m.List({a, b}));
      continue;
    }
    if (IsCons(b) && (a = Viewed(m, a)) == kLeave) return kLeave;
    if (IsCons(a) && (b = Viewed(m, b)) == kLeave) return kLeave;
    if (a == kNil || b == kNil) {
      if ((a = Viewed(m, a)) == kLeave || (b = Viewed(m, b)) == kLeave) return kLeave;
    }
    if (IsCons(a) && IsCons(b) && !(indirect && (IsCyclic(m, a) || IsCyclic(m, b)))) {
      work.emplace_back(Tail(a), Tail(b));
      work.emplace_back(Head(a), Head(b));
    } else if (!Unify(m, a, b)) {
      return kFail;
    }
  }
  return m.List(places);
}

// (HANDLE OTHER)
Term AskMatcher(Machine& m, const Term* args) {
  const Term own = Deref(args[0]);
  const Term other = Deref(args[1]);
  const PluginHandle& handle = *PluginHandle::Of(own);
  const Callback callback(m, /*may_run=*/false);
  mj_stream stream{};
  if (!handle.callbacks.match(EngineOf(m), handle.value, Out(&other), &stream)) return Failed(m);
  // The handle comes along, so that it outlives its stream.
  return OpenStream(m, *handle.module, stream, m.List({other, own}), kTrue);
}

// The names that `bind!` has given to handles, which the reader then reads as those handles.
class HandleNames final : public Extension {
 public:
  explicit HandleNames(Runtime&) {}
  void Trace(Marker& marker) const override {
    for (const auto& [name, handle] : handles_) {
      marker.Mark(name);
      marker.Mark(handle);
    }
  }

  Term Bind(Machine& m, const Term* args) {
    if (!Permits(m, Capability::kProcess, "bind!")) return kLeave;
    if (!m.at_rest) return m.Defer();
    // A name that is bound already has been read as its handle.
    const auto is_meant = [&](const auto& one) {
      return one.first == args[0] || one.second == args[0];
    };
    if (std::ranges::count_if(handles_, is_meant) > 1) {
      return RaiseTypeError(m, "unambiguous_name", args[0]);
    }
    const auto known = std::ranges::find_if(handles_, is_meant);
    const Term name = known != handles_.end() ? known->first : args[0];
    if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
    handles_[name] = args[1];
    std::string pattern;
    for (const char c : WordOf(m, name)) {
      if (absl::ascii_ispunct(c) && c != '_') pattern += '\\';
      pattern += c;
    }
    Frontend::Of(m).tokens.Register(
        pattern, kNone, [this, name](Machine&, std::string_view) { return handles_.at(name); });
    m.runtime.program.Touch(Word(m, "parse"));
    return kTrue;
  }

 private:
  absl::flat_hash_map<Term, Term> handles_;
};

}  // namespace

void InstallHandles(Runtime& runtime) {
  Program& program = runtime.program;
  constexpr Answers kMaybe = Answers::kAtMostOne;
  program.AddBuiltin({"unify-value", 2, UnifyPlainly, Type::kBool, Effect::kReads, kMaybe,
                      "__unify-with-matchers"});
  const auto add = std::bind_front(AddBuiltinFor, std::ref(runtime));
  add("unify-value", Builtin{"__unify-around-matchers", 2, UnifyAroundMatchers, Type::kExpression,
                             Effect::kReads, kMaybe});
  add("unify-value",
      Builtin{"__ask-matcher", 2, AskMatcher, Type::kBool, Effect::kReads, Answers::kMany});
  Frontend::Of(runtime.machine).LoadBuiltins("matchers");

  add("bind!", Builtin{"__bind-handle", 2, Method<HandleNames, &HandleNames::Bind, 2>, Type::kBool,
                       Effect::kWrites});
  program.Internal("bind!", 2).builtin->relation = "__bind-handle";

  runtime.Get<Ending>().closing.Add([&runtime] { ReleaseHandles(runtime.machine); });
}

void AddHandleCalls(mj_api& api) {
  api.handle = MakeHandle;
  api.stand_in = MakeStandIn;
  api.is_handle = IsOwnHandle;
  api.get_handle = [](mj_engine* e, mj_term t, int position, const mj_handle_type* type,
                      void** value) {
    return IsOwnHandle(t, type, value) || Mismatch(e, t, position, type->name);
  };
}

}  // namespace mj::abi
