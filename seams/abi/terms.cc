// Terms, handles and errors, as C sees them.
#include "frontend/reader.h"
#include "runtime/spaces/cursor.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

struct PluginHandle final : Handle {
  PluginHandle(mj_module& owner, const mj_handle_type& its_type, void* its_value, size_t size)
      : Handle(Word(owner.m, its_type.name), size),
        module(owner.shared_from_this()),
        callbacks(its_type),
        value(its_value) {
    serial = ++Host::Of(owner.m).last_handle;
  }
  ~PluginHandle() override {
    if (callbacks.release != nullptr) callbacks.release(value);
  }

  static const PluginHandle* Of(Term t) {
    return IsHandle(t) ? dynamic_cast<const PluginHandle*>(&Handle::Of(t)) : nullptr;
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
    if (callbacks.elements == nullptr) return kNone;
    const Callback callback(m, /*may_run=*/false);
    const Term view = In(callbacks.elements(EngineOf(m), value));
    return view == kLeave ? Failed(m) : IsList(view) ? view : kNone;
  }

  std::shared_ptr<mj_module> module;
  const mj_handle_type& callbacks;
  void* value;
};

mj_term MakeExpression(mj_engine* engine, const mj_term* elements, size_t count) {
  const std::span terms(reinterpret_cast<const Term*>(elements), count);
  const auto status = std::ranges::find_if(terms, IsStatus);
  return Bits(status != terms.end() ? *status : MachineOf(engine).List(terms));
}

[[gnu::noinline]] mj_term MakeBigInteger(Machine& m, int64_t value) {
  Big big;
  mpz_set_si(big.get(), value);
  return Bits(big.ToTerm(m));
}

[[gnu::noinline]] bool Mismatch(mj_engine* engine, mj_term t, int position, const char* expected) {
  if (Term{t} == kLeave) return false;
  RaiseBadArgument(MachineOf(engine), position, expected, IsStatus(Term{t}) ? sym::kEmpty : In(t));
  return false;
}

[[gnu::noinline]] bool GetBigInteger(mj_engine* engine, Term t, int position, int64_t* value) {
  if (!IsInteger(t)) return Mismatch(engine, Bits(t), position, "Integer");
  const BigView view(t);
  if (mpz_fits_slong_p(view.get()) == 0) return Mismatch(engine, Bits(t), position, "Int64");
  *value = mpz_get_si(view.get());
  return true;
}

mj_kind KindOf(mj_term term) {
  const Term t = In(term);
  if (IsSymbol(t)) return MJ_SYMBOL;
  if (IsVariable(t)) return MJ_VARIABLE;
  if (IsNumber(t)) return IsFloat(t) ? MJ_FLOAT : MJ_INTEGER;
  if (IsString(t)) return MJ_STRING;
  if (IsHandle(t)) return MJ_HANDLE;
  return IsList(t) ? MJ_EXPRESSION : MJ_OTHER;
}

const char* Lend(Machine& m, std::string text, size_t* size) {
  if (size != nullptr) *size = text.size();
  return (Host::Of(m).text = std::move(text)).c_str();
}

void AddConstructors(mj_api& api) {
  api.symbol = [](mj_engine* e, const char* name, size_t size) {
    return Bits(Word(MachineOf(e), {name, size}));
  };
  api.string = [](mj_engine* e, const char* text, size_t size) {
    return Bits(MachineOf(e).String({text, size}));
  };
  api.integer = [](mj_engine* e, int64_t value) {
    return FitsInt(value) ? Bits(Int(value)) : MakeBigInteger(MachineOf(e), value);
  };
  api.real = [](mj_engine* e, double value) { return Bits(MachineOf(e).Float(value)); };
  api.boolean = [](mj_engine*, bool value) { return Bits(Bool(value)); };
  api.variable = [](mj_engine* e) { return Bits(MachineOf(e).NewVariable()); };
  api.expression = MakeExpression;
  api.handle = [](mj_module* module, const mj_handle_type* type, void* value, size_t bytes) {
    Machine& m = module->m;
    if (type->name == nullptr || *type->name == '\0') {
      if (type->release != nullptr) type->release(value);
      return Bits(Refuse(m, "metta_plugin_error", {}, "a handle's type needs a name"));
    }
    const Term handle =
        m.runtime.store.Adopt(std::make_unique<PluginHandle>(*module, *type, value, bytes));
    // A loop that makes only handles would never fill the heap.
    if (!m.runtime.IsPinned() && m.heap.old_bytes + m.runtime.SharedBytes() >= m.heap.full_at) {
      m.heap.wants_collection = true;
      m.Attend();
    }
    return Bits(handle);
  };
  api.closure = [](mj_engine* e, mj_term function, const mj_term* args, size_t count) {
    if (!IsSymbol(In(function))) return Mismatch(e, function, 1, "Symbol"), MJ_ERROR;
    const Term list{MakeExpression(e, args, count)};
    return Bits(IsStatus(list) ? list : MachineOf(e).Partial(In(function), list));
  };
}

void AddAccessors(mj_api& api) {
  api.kind = KindOf;
  api.text = [](mj_engine* e, mj_term term, size_t* size) -> const char* {
    const Term t = In(term);
    const std::string_view text = IsString(t) ? StringValue(t) : WordOf(MachineOf(e), t);
    *size = text.size();
    return !IsString(t) && !IsSymbol(t) ? nullptr : text.empty() ? "" : text.data();
  };
  api.elements = [](mj_term term, mj_term* elements, size_t room) {
    size_t count = 0;
    const Term end = ForEachElement(Term{term}, [&](Term element) {
      if (count < room) elements[count] = Bits(element);
      ++count;
    });
    return end == kNil ? count : 0;
  };
  api.get_integer = [](mj_engine* e, mj_term term, int position, int64_t* value) {
    const Term t = In(term);
    return IsInt(t) ? (*value = IntValue(t), true) : GetBigInteger(e, t, position, value);
  };
  api.get_real = [](mj_engine* e, mj_term t, int position, double* value) {
    return IsNumber(In(t)) ? (*value = ToDouble(In(t)), true) : Mismatch(e, t, position, "Number");
  };
  api.get_string = [](mj_engine* e, mj_term t, int position, const char** text, size_t* size) {
    if (!IsString(In(t))) return Mismatch(e, t, position, "String");
    *text = StringValue(In(t)).data();
    *size = StringValue(In(t)).size();
    return true;
  };
  api.get_handle = [](mj_engine* e, mj_term t, int position, const mj_handle_type* type,
                      void** value) {
    const PluginHandle* handle = PluginHandle::Of(In(t));
    if (handle == nullptr || &handle->callbacks != type)
      return Mismatch(e, t, position, type->name);
    *value = handle->value;
    return true;
  };
  api.is_ground = [](mj_engine* e, mj_term t) { return IsGround(MachineOf(e), In(t)); };
  api.equal = [](mj_engine* e, mj_term a, mj_term b) {
    return Identical(MachineOf(e), In(a), In(b));
  };
  api.unifiable = [](mj_engine* e, mj_term a, mj_term b) {
    return !IsStatus(In(a)) && !IsStatus(In(b)) && Unifiable(MachineOf(e), In(a), In(b));
  };
  api.unify = [](mj_engine* e, mj_term a, mj_term b) {
    return !IsStatus(In(a)) && !IsStatus(In(b)) && TryUnify(MachineOf(e), In(a), In(b));
  };

  api.keep = [](mj_engine* e, mj_term t) -> uint64_t {
    Machine& m = MachineOf(e);
    if (IsStatus(In(t))) return 0;
    if (IsCyclic(m, In(t))) return RaiseCyclic(m), 0;
    Host& host = Host::Of(m);
    host.kept[++host.last_key] = m.runtime.store.Intern(In(t));
    return host.last_key;
  };
  api.recall = [](mj_engine* e, uint64_t key) {
    Machine& m = MachineOf(e);
    const auto found = Host::Of(m).kept.find(key);
    if (found != Host::Of(m).kept.end()) return Bits(Instantiate(m, found->second));
    return Bits(Refuse(m, "metta_plugin_error", {}, absl::StrCat("no term is kept as ", key)));
  };
  api.forget = [](mj_engine* e, uint64_t key) { Host::Of(MachineOf(e)).kept.erase(key); };
}

void AddText(mj_api& api) {
  api.parse = [](mj_engine* e, const char* text, size_t size) {
    return Bits(MachineOf(e).runtime.compiler->Parse(MachineOf(e), {text, size}));
  };
  api.print = [](mj_engine* e, mj_term t, size_t* size) -> const char* {
    Machine& m = MachineOf(e);
    return IsStatus(In(t)) ? nullptr : Lend(m, Print(m.runtime.symbols, In(t)), size);
  };
  api.reads_back = [](mj_engine* e, mj_term t) {
    Machine& m = MachineOf(e);
    if (IsStatus(In(t))) return false;
    const Term read = m.runtime.compiler->Parse(m, Print(m.runtime.symbols, In(t)));
    return read != kLeave && Variant(m, read, In(t));
  };
  api.encode = [](mj_engine* e, mj_term t, size_t* size) -> const char* {
    std::string text;
    if (IsStatus(In(t)) || !Encode(MachineOf(e), In(t), text)) return nullptr;
    return Lend(MachineOf(e), std::move(text), size);
  };
  api.decode = [](mj_engine* e, const char* text, size_t size) {
    return Bits(Decode(MachineOf(e), {text, size}));
  };
}

}  // namespace

Term UnifyValue(Machine& m, const Term* args) {
  Term own = Deref(args[0]);
  Term other = Deref(args[1]);
  const auto matches = [](Term t) {
    return PluginHandle::Of(t) != nullptr && PluginHandle::Of(t)->callbacks.match != nullptr;
  };
  if (!matches(own)) std::swap(own, other);
  if (!matches(own) || IsVariable(other)) {
    return Unify(m, own, other) ? OpenList(m, m.List({kTrue}), {&kNone, 1}, /*whole=*/true) : kFail;
  }
  const PluginHandle& handle = *PluginHandle::Of(own);
  const Callback callback(m, /*may_run=*/false);
  mj_stream stream{};
  if (!handle.callbacks.match(EngineOf(m), handle.value, Out(&other), &stream)) return Failed(m);
  // The handle comes along, so that it outlives its stream.
  return OpenStream(m, *handle.module, stream, m.List({other, own}), kTrue);
}

void AddTermCalls(mj_api& api) {
  AddConstructors(api);
  AddAccessors(api);
  AddText(api);
  api.raise = [](mj_engine* e, mj_severity severity, mj_term formal, const char* message) {
    Machine& m = MachineOf(e);
    Host::Of(m).lost_transport = severity == MJ_TRANSPORT;
    return Bits(m.Raise(IsStatus(In(formal)) ? Word(m, "metta_plugin_error") : In(formal),
                        message != nullptr && *message != '\0' ? message : "has failed",
                        severity == MJ_SIGNAL ? Error::Kind::kFatal : Error::Kind::kInOperation));
  };
  api.bad_argument = [](mj_engine* e, int position, const char* expected, mj_term culprit) {
    return Mismatch(e, culprit, position, expected), MJ_ERROR;
  };
  api.last_error = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    const std::string& report = Host::Of(m).report;
    const bool placed = !m.error.message.empty() && report.find(m.error.message) != report.npos;
    return Lend(m, placed ? report : m.error.message, nullptr);
  };
}

}  // namespace mj::abi
