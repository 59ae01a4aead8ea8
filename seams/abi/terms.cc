// Terms and errors, as C sees them.
#include <absl/strings/ascii.h>
#include <utf8cpp/utf8/unchecked.h>

#include <cmath>

#include "frontend/reader/diagnostics.h"
#include "frontend/reader/reader.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/machine/constraints.h"
#include "runtime/terms/handle.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

// All of the engine relies on its text being UTF-8.
std::string_view AsUtf8(std::string_view text, std::string& mended) {
  if (utf8::is_valid(text.begin(), text.end())) return text;
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(mended));
  return mended;
}

mj_term MakeExpression(mj_engine* engine, const mj_term* elements, size_t count) {
  const std::span terms(reinterpret_cast<const Term*>(elements), count);
  const auto status = std::ranges::find_if(terms, IsStatus);
  return Bits(status != terms.end() ? *status : MachineOf(engine).List(terms));
}

[[gnu::noinline]] mj_term MakeBigInteger(Machine& m, int64_t value) {
  Big big;
  mpz_set_si(big.get(), value);
  return Bits(IntegerOf(m, big));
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

mj_age AgeOf(mj_engine* engine, mj_term term) {
  const Term t = In(term);
  if (IsStored(t)) return MJ_STORED;
  // Another machine's heap may go without a collection.
  Machine& m = MachineOf(engine);
  if (&m != &m.runtime.machine) return MJ_TRANSIENT;
  const bool is_plain_cell = IsCons(t) && Deref(Head(t)) == Head(t) && Deref(Tail(t)) == Tail(t);
  if (!is_plain_cell && !IsVariable(t)) return MJ_TRANSIENT;
  return HeapChunk::Of(t).moves ? MJ_YOUNG : MJ_OLD;
}

mj_term Substitute(mj_engine* engine, mj_term whole, mj_term pairs) {
  Machine& m = MachineOf(engine);
  if (IsStatus(In(whole)) || IsStatus(In(pairs))) return MJ_ERROR;
  if (!IsList(In(pairs))) {
    Mismatch(engine, pairs, 2, "Expression");
    return MJ_ERROR;
  }
  if (IsCyclic(m, In(whole))) return Bits(RaiseCyclic(m));
  absl::flat_hash_map<Term, Term> replacements;
  for (const Term pair : PartsOf(In(pairs))) {
    const Terms parts = PartsOf(pair);
    if (parts.size() != 2 || !(IsSymbol(parts[0]) || IsVariable(parts[0]))) {
      Mismatch(engine, Bits(pair), 2, "a pair that starts with a symbol or a variable");
      return MJ_ERROR;
    }
    replacements.try_emplace(parts[0], parts[1]);
  }
  // kNone says that the two terms on top of `done` are the head and the tail of a cell.
  Terms done;
  for (Terms work{In(whole)}; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (t == kNone) {
      const Term tail = done.back();
      done.pop_back();
      done.back() = m.Cons(done.back(), tail);
    } else if (IsCons(t)) {
      work.insert(work.end(), {kNone, Tail(t), Head(t)});
    } else {
      const auto found = replacements.find(t);
      done.push_back(found != replacements.end() ? found->second : t);
    }
  }
  return Bits(done.back());
}

void AddConstructors(mj_api& api) {
  api.substitute = Substitute;
  api.symbol = [](mj_engine* e, const char* name, size_t size) {
    std::string mended;
    return Bits(Word(MachineOf(e), AsUtf8({name, size}, mended)));
  };
  api.transient_symbol = [](mj_engine* e, const char* name, size_t size) {
    std::string mended;
    return Bits(TransientWord(MachineOf(e), AsUtf8({name, size}, mended)));
  };
  api.string = [](mj_engine* e, const char* text, size_t size) {
    std::string mended;
    return Bits(MachineOf(e).String(AsUtf8({text, size}, mended)));
  };
  api.integer = [](mj_engine* e, int64_t value) {
    return FitsInt(value) ? Bits(Int(value)) : MakeBigInteger(MachineOf(e), value);
  };
  api.real = [](mj_engine* e, double value) { return Bits(MachineOf(e).Float(value)); };
  api.boolean = [](mj_engine*, bool value) { return Bits(Bool(value)); };
  api.variable = [](mj_engine* e) { return Bits(MachineOf(e).NewVariable()); };
  api.expression = MakeExpression;
  api.big_integer = [](mj_engine* e, const char* digits, size_t size, int base) {
    Machine& m = MachineOf(e);
    const std::string text(digits, size);
    if (!CheckIntegerSize(m, static_cast<double>(size) * std::log2(std::max(base, 2)) - 8)) {
      return MJ_ERROR;
    }
    const auto is_part = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
    Big big;
    if (base < 2 || base > 36 || !std::ranges::all_of(text, is_part) ||
        mpz_set_str(big.get(), text.c_str(), base) != 0) {
      return Bits(Refuse(m, "syntax_error", {m.String(text)},
                         absl::StrCat("`", text, "` is no integer in base ", base)));
    }
    return Bits(IntegerOf(m, big));
  };
  api.cons = [](mj_engine* e, mj_term head, mj_term tail) {
    if (IsStatus(In(head))) return head;
    return IsStatus(In(tail)) ? tail : Bits(MachineOf(e).Cons(In(head), In(tail)));
  };
  api.closure = [](mj_engine* e, mj_term function, const mj_term* args, size_t count) {
    if (!IsSymbol(In(function))) {
      Mismatch(e, function, 1, "Symbol");
      return MJ_ERROR;
    }
    const Term list{MakeExpression(e, args, count)};
    return Bits(IsStatus(list) ? list : MachineOf(e).Partial(In(function), list));
  };
}

void AddAccessors(mj_api& api) {
  api.kind = KindOf;
  api.text = [](mj_engine* e, mj_term term, size_t* size) -> const char* {
    const Term t = In(term);
    const std::string_view text = IsString(t) ? StringValue(t) : WordOf(MachineOf(e), t);
    MachineOf(e).runtime.symbols.KeepReferencesIn(text);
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
  api.digits = [](mj_engine* e, mj_term t, int base, size_t* size) -> const char* {
    if (!IsInteger(In(t))) {
      Mismatch(e, t, 1, "Integer");
      return nullptr;
    }
    if (base < 2 || base > 36) {
      Mismatch(e, Bits(Int(base)), 2, "Base");
      return nullptr;
    }
    const BigView view(In(t));
    std::string text(mpz_sizeinbase(view.get(), base) + 2, '\0');
    text.resize(std::strlen(mpz_get_str(text.data(), base, view.get())));
    return Lend(MachineOf(e), std::move(text), size);
  };
  api.get_cons = [](mj_term term, mj_term* head, mj_term* tail) {
    const Term t = In(term);
    return IsCons(t) && (*head = Bits(Deref(Head(t))), *tail = Bits(Deref(Tail(t))), true);
  };
  api.get_closure = [](mj_term term, mj_term* function, mj_term* args) {
    const Term t = In(term);
    return IsPartial(t) &&
           (*function = Bits(PartialName(t)), *args = Bits(PartialArguments(t)), true);
  };
  api.variable_id = [](mj_term t) {
    return IsVariable(In(t)) ? static_cast<uint64_t>(VariableSerial(In(t))) + 1 : 0;
  };
  api.age = AgeOf;
  api.collections = [](mj_engine* e, mj_age age) -> uint64_t {
    const Stats& stats = MachineOf(e).runtime.stats;
    return stats.full_collections + (age <= MJ_YOUNG ? stats.minor_collections.load() : 0);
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
    if (IsCyclic(m, In(t))) {
      RaiseCyclic(m);
      return 0;
    }
    Host& host = Host::Of(m);
    if (IsSymbol(In(t))) m.runtime.symbols.NoteHeld(In(t), /*held=*/true);
    host.kept[++host.last_key] = m.runtime.store.Intern(In(t));
    return host.last_key;
  };
  api.recall = [](mj_engine* e, uint64_t key) {
    Machine& m = MachineOf(e);
    const auto found = Host::Of(m).kept.find(key);
    if (found != Host::Of(m).kept.end()) return Bits(Instantiate(m, found->second));
    return Bits(Refuse(m, "metta_plugin_error", {}, absl::StrCat("no term is kept as ", key)));
  };
  api.forget = [](mj_engine* e, uint64_t key) {
    Machine& m = MachineOf(e);
    const auto entry = Host::Of(m).kept.extract(key);
    if (!entry.empty() && IsSymbol(entry.mapped()))
      m.runtime.symbols.NoteHeld(entry.mapped(), /*held=*/false);
  };
}

// The builtins that carry relations between threads do the same for a plugin.
void AddRelations(mj_api& api) {
  api.pack_relations = [](mj_engine* e, mj_term t) {
    Machine& m = MachineOf(e);
    return IsStatus(In(t)) ? t
                           : Bits(m.runtime.program.core.with_relations->builtin->Run(
                                 m, std::array{kNil, In(t)}.data()));
  };
  api.resume_relations = [](mj_engine* e, mj_term term) {
    Machine& m = MachineOf(e);
    const Term packed = In(term);
    return !IsStatus(packed) &&
           !IsStatus(m.runtime.program.core.resume_relations->builtin->Run(m, &packed));
  };
  api.set_relations_aside = [](mj_engine* e) { SetRelationsAside(MachineOf(e)); };
}

mj_term ParseNamed(mj_engine* engine, const char* text, size_t size, mj_term* names) {
  Machine& m = MachineOf(engine);
  Reader reader(m, {text, size}, &Host::Of(m).frontend.tokens);
  const std::optional<Term> atom = reader.OnlyAtom();
  if (!atom) return Bits(m.runtime.compiler->Parse(m, {text, size}));
  std::vector<std::pair<std::string_view, Term>> variables(reader.variables().begin(),
                                                           reader.variables().end());
  std::ranges::sort(variables, {}, [](const auto& one) { return VariableSerial(one.second); });
  Terms pairs;
  for (const auto& [name, variable] : variables) {
    pairs.push_back(m.List({m.String(name.substr(1)), variable}));
  }
  *names = Bits(m.List(pairs));
  return Bits(*atom);
}

mj_cause CauseOf(Machine& m, Term formal) {
  const std::string_view name = WordOf(m, IsCons(formal) ? Deref(Head(formal)) : formal);
  if (m.error.kind != Error::Kind::kFatal) {
    return name == "syntax_error" ? MJ_CAUSE_SYNTAX : MJ_CAUSE_ERROR;
  }
  return name == "assertion_failed" ? MJ_CAUSE_TEST : MJ_CAUSE_SIGNAL;
}

bool GetError(mj_engine* engine, mj_error* out) {
  Machine& m = MachineOf(engine);
  if (m.error.message.empty()) return false;
  const Error error = m.error;
  const Term whole = m.value;
  Terms parts;
  if (!error.complete || !IsForm(whole, sym::kError, 3, parts)) {
    parts = {sym::kError, Deref(whole), sym::kNoContext};
  }
  Frontend& frontend = Host::Of(m).frontend;
  const Compiler::Line line = frontend.LineOf(error.origin);
  const std::string report = Describe(m, frontend.sources, error);
  m.error = error;
  m.value = whole;
  const char* texts = Lend(m, error.message + '\0' + report + '\0' + line.file);
  *out = {.cause = CauseOf(m, parts[1]),
          .formal = Bits(parts[1]),
          .context = Bits(parts[2]),
          .message = texts,
          .report = texts + error.message.size() + 1,
          .file = texts + error.message.size() + report.size() + 2,
          .line = line.number};
  return true;
}

void AddText(mj_api& api) {
  api.parse_named = ParseNamed;
  api.parse = [](mj_engine* e, const char* text, size_t size) {
    return Bits(MachineOf(e).runtime.compiler->Parse(MachineOf(e), {text, size}));
  };
  api.print = [](mj_engine* e, mj_term t, size_t* size) -> const char* {
    Machine& m = MachineOf(e);
    if (IsStatus(In(t))) return nullptr;
    const std::optional<std::string> text = PrintWithinLimit(m, In(t));
    if (text) m.runtime.symbols.KeepReferencesIn(*text);
    return text ? Lend(m, *text, size) : nullptr;
  };
  api.reads_back = [](mj_engine* e, mj_term t) {
    Machine& m = MachineOf(e);
    if (IsStatus(In(t))) return false;
    const Outcome read = m.runtime.compiler->Parse(m, Print(m.runtime.symbols, In(t)));
    return read != kUnwind && Variant(m, *read, In(t));
  };
  api.encode = [](mj_engine* e, mj_term t, size_t* size) -> const char* {
    std::string text;
    if (IsStatus(In(t)) || !Encode(MachineOf(e), In(t), text)) return nullptr;
    MachineOf(e).runtime.symbols.KeepReferencesIn(text);
    return Lend(MachineOf(e), std::move(text), size);
  };
  api.decode = [](mj_engine* e, const char* text, size_t size) {
    return Bits(Decode(MachineOf(e), {text, size}));
  };
}

}  // namespace

[[gnu::noinline]] bool Mismatch(mj_engine* engine, mj_term t, int position, const char* expected) {
  if (Term{t} == kUnwind) return false;
  RaiseBadArgument(MachineOf(engine), position, expected, IsStatus(Term{t}) ? sym::kEmpty : In(t));
  return false;
}

const char* Lend(Machine& m, std::string text, size_t* size) {
  if (size != nullptr) *size = text.size();
  return (Host::Of(m).text = std::move(text)).c_str();
}

void AddTermCalls(mj_api& api) {
  AddConstructors(api);
  AddAccessors(api);
  AddRelations(api);
  AddText(api);
  api.raise = [](mj_engine* e, mj_severity severity, mj_term formal, const char* message) {
    Machine& m = MachineOf(e);
    Host::Of(m).lost_transport = severity == MJ_TRANSPORT;
    return Bits(m.Raise(IsStatus(In(formal)) ? Word(m, "metta_plugin_error") : In(formal),
                        message != nullptr && *message != '\0' ? message : "has failed",
                        severity == MJ_SIGNAL ? Error::Kind::kFatal : Error::Kind::kInOperation));
  };
  api.bad_argument = [](mj_engine* e, int position, const char* expected, mj_term culprit) {
    Mismatch(e, culprit, position, expected);
    return MJ_ERROR;
  };
  api.get_error = GetError;
  api.last_error = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    const std::string& report = Host::Of(m).report;
    const bool placed = !m.error.message.empty() && report.find(m.error.message) != report.npos;
    return Lend(m, placed ? report : m.error.message, nullptr);
  };
}

}  // namespace mj::abi
