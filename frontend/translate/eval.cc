#include "frontend/translate/eval.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

constexpr size_t kMostShapes = 2048;
// A shape repeats a shared part at each of its places, so it can be far larger than its term.
constexpr size_t kMostShapeParts = size_t{1} << 20;
// Further arguments travel as one list.
constexpr size_t kMostSeparate = kMaxArguments - 8;

Version* Evaluate(Machine& m, Dispatcher& site, Scope scope) {
  const Term term = Deref(m.args[0]);
  const Term expected = site.expecting ? m.args[site.count] : kNone;
  if (!IsCons(term)) return Resolved(m, term, expected);
  m.LockToRead();
  if (IsCyclic(m, term)) {
    m.Raise(Formal(m, "representation_error", {m.runtime.symbols.Intern("acyclic_term")}),
            "`eval` cannot take an atom that contains itself", Error::Kind::kBare);
    return Resolved(m, kUnwind, kNone);
  }
  auto& cache = *static_cast<EvalCache*>(site.context);
  // An expected result is a pattern, which can read a handle's elements.
  if (!site.expecting) {
    const Term value = cache.data.IsData(m, term) ? term : cache.data.Calculate(m, scope, term);
    if (value != kNone) return Resolved(m, value, kNone);
  }
  Function& function = cache.FunctionFor(m, term, scope, site.origin);
  m.args[function.arity] = expected;
  const Mode mode{.expecting = site.expecting};
  if (Version* known = function.Existing(mode)) return known;
  m.Lock();
  return &function.In(mode);
}

}  // namespace

// The function has the term as its body, and the list of its variables as its parameter.
Function& EvalCache::WithoutShape(Machine& m, Term term, Scope scope, Origin origin) {
  Store& store = m.runtime.store;
  VariableNumbers variables;
  const Term body = store.Intern(term, variables);
  Terms originals;
  for (uint32_t i = 0; i < variables.size(); ++i) originals.push_back(variables[i]);
  m.args[0] = m.List(originals);
  auto* function = m.runtime.New<Function>(sym::kEval, 1, scope.space);
  function->anonymous = true;
  function->equations.push_back(
      {store.Intern(m.List({m.args[0]}), variables), body, origin.top, scope.library});
  return *function;
}

EvalCache::Taking EvalCache::TakeShape(Machine& m, Term term, bool abstract, Shape& shape) const {
  VariableNumbers variables;
  uint32_t constants = 0;
  Parts work;
  for (Term next = term; next != kNone;) {
    if (shape.parts.size() > kMostShapeParts) return Taking::kTooLarge;
    Term t = Deref(next);
    next = kNone;
    // A tail waits on the stack only while its head is itself an expression.
    for (; IsCons(t); t = Deref(Head(t))) {
      shape.parts.push_back(kNone);
      if (next != kNone) work.push_back(next);
      next = Tail(t);
    }
    if (next == kNone && !work.empty()) {
      next = work.back();
      work.pop_back();
    }
    Term slot = kNone;
    if (IsVariable(t)) {
      const uint32_t known = variables.size();
      slot = Slot(2 * variables.NumberOf(t) + 1);
      if (variables.size() == known) {
        shape.parts.push_back(slot);
        continue;
      }
    } else if (IsSymbol(t) || t == kNil) {
      if (abstract && rules_.Has(t)) return Taking::kMentionsRule;
    } else if (abstract || IsOpen(t)) {
      slot = Slot(4 * constants++ + (IsNumber(t) || IsString(t) ? 0 : 2));
    }
    shape.parts.push_back(slot != kNone ? slot : abstract ? t : m.runtime.store.Intern(t));
    if (slot == kNone) continue;
    shape.arguments.push_back(Is(Box::kCell, t) ? CellContent(t) : t);
    shape.slots.push_back(slot);
  }
  return Taking::kTaken;
}

Function& EvalCache::NewFunction(Machine& m, Shape& shape, Scope scope, Origin origin) {
  Store& store = m.runtime.store;
  Parts work;
  for (size_t i = shape.parts.size(); i-- > 0;) {
    if (shape.parts[i] != kNone) {
      work.push_back(shape.parts[i]);
      continue;
    }
    const Term head = work.back();
    work.pop_back();
    work.back() = store.Cons(head, work.back());
  }
  if (shape.slots.size() > kMostSeparate) {
    shape.slots[kMostSeparate] =
        store.List(std::span<const Term>(shape.slots).subspan(kMostSeparate));
    shape.slots.resize(kMostSeparate + 1);
  }
  auto* function = m.runtime.New<Function>(sym::kEval, shape.slots.size(), scope.space);
  function->anonymous = function->evaluated = function->from_eval = true;
  function->equations.push_back({store.List(shape.slots), work.back(), origin.top, scope.library});
  return *function;
}

Function& EvalCache::FunctionFor(Machine& m, Term term, Scope scope, Origin origin) {
  Shape shape;
  Taking taking = TakeShape(m, data.WithDataBoxed(m, term), /*abstract=*/true, shape);
  const bool shared = taking == Taking::kTaken;
  if (!shared) m.Lock();
  if (taking == Taking::kMentionsRule) taking = TakeShape(m, term, /*abstract=*/false, shape = {});
  if (taking == Taking::kTooLarge) return WithoutShape(m, term, scope, origin);
  const std::span<const Term> arguments(shape.arguments);
  std::ranges::copy(arguments.first(std::min(arguments.size(), kMostSeparate)), m.args);
  if (arguments.size() > kMostSeparate)
    m.args[kMostSeparate] = m.List(arguments.subspan(kMostSeparate));
  if (!shared) return NewFunction(m, shape, scope, origin);

  // Each place of `eval` has its own functions, so that an error in one names that place.
  uint64_t hash = Mix(origin.top.source, origin.top.offset);
  hash = absl::HashOf(hash, absl::string_view(reinterpret_cast<const char*>(shape.parts.data()),
                                              shape.parts.size() * sizeof(Term)));
  if (const auto found = known_.find(hash); found != known_.end() && found->second.scope == scope &&
                                            std::ranges::equal(found->second.parts, shape.parts)) {
    if (!found->second.reused) found->second.reused = true;
    return *found->second.function;
  }
  m.Lock();
  if (known_.size() >= kMostShapes) {
    absl::erase_if(known_, [](auto& entry) { return !std::exchange(entry.second.reused, false); });
    if (known_.size() > kMostShapes * 7 / 8) known_.clear();
  }
  Function& function = NewFunction(m, shape, scope, origin);
  known_[hash] = {{shape.parts.begin(), shape.parts.end()}, scope, &function};
  return function;
}

void EvalCache::Trace(Marker& marker) const {
  for (const auto& [hash, known] : known_) {
    if (known.reused) marker.Mark(known.function);
  }
}

void EvalCache::ForgetUnmarked() {
  data.Forget();
  absl::erase_if(known_, [](auto& entry) {
    entry.second.reused = false;
    return !entry.second.function->marked;
  });
}

Version* ResolveEval(Machine& m, Dispatcher& site) { return Evaluate(m, site, site.scope); }

Version* ResolveEvalIn(Machine& m, Dispatcher& site) {
  const Term name = Deref(m.args[1]);
  m.Lock();
  Program& program = m.runtime.program;
  if (program.FindSpace(name) == nullptr &&
      !(IsSymbol(name) && m.runtime.symbols.Name(name).starts_with('&'))) {
    RaiseTypeError(m, "space", name);
    m.error.message = "`evalc` " + m.error.message;
    return Resolved(m, kUnwind, kNone);
  }
  if (program.FindSpace(name) == nullptr && !CheckNotFreed(m, name))
    return Resolved(m, kUnwind, kNone);
  return Evaluate(m, site, {&program.SpaceNamed(name)});
}

}  // namespace mj
