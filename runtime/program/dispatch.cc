#include "runtime/program/dispatch.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Outcome RaiseTooMany(Machine& m, Term name, std::span<const uint32_t> arities, size_t given) {
  Terms known;
  for (const uint32_t arity : arities) known.push_back(Int(arity));
  const Term domain = Formal(m, "function_input_arities", {name, m.List(known)});
  return m.Raise(
      Formal(m, "domain_error", {domain, Int(static_cast<int64_t>(given))}),
      absl::StrCat(Quoted(m.runtime.symbols, name), " takes ", absl::StrJoin(arities, " or "),
                   arities.back() == 1 ? " argument" : " arguments", ", but is given ", given),
      Error::Kind::kBare);
}

Version* Enter(Machine& m, Function& function, std::span<const Term> arguments, Term expected) {
  std::ranges::copy(arguments, m.args);
  m.args[arguments.size()] = expected;
  return expected == kNone ? &function.Plain() : &function.In({.expecting = true});
}

// For a call that its site cannot repeat by itself.
Version* EnterFrom(Machine& m, Dispatcher& site, Function& function, Terms arguments,
                   Term expected) {
  site.varies = true;
  if (function.wrapper != nullptr) return Enter(m, *function.wrapper, arguments, expected);
  if (function.in_space == nullptr) return Enter(m, function, arguments, expected);
  arguments.insert(arguments.begin(),
                   site.scope.space != nullptr ? site.scope.space->name() : sym::kSelf);
  return Enter(m, *function.in_space, arguments, expected);
}

Machine::RecentCall& RecentFor(Machine& m, const Dispatcher& site, Term head) {
  return m
      .recent_calls[((std::bit_cast<uintptr_t>(&site) + Bits(head)) >> 4) % m.recent_calls.size()];
}

Version* Apply(Machine& m, Dispatcher& site, Term head, std::span<const Term> given,
               Term expected) {
  m.Lock();
  const Program& program = m.runtime.program;
  if (IsHandle(head)) [[unlikely]] {
    site.varies = true;
    const Outcome applier = Handle::Of(head).Applier(m);
    if (applier == kUnwind) return Resolved(m, kUnwind, kNone);
    if (Function* function = program.Find(site.scope, *applier, 2)) {
      return Enter(m, *function, std::array{head, m.List(given)}, expected);
    }
  }
  const Term name = IsPartial(head) ? PartialName(head) : head;
  Terms arguments;
  if (IsPartial(head)) Elements(PartialArguments(head), arguments);
  const auto captured = static_cast<uint32_t>(arguments.size());
  arguments.insert(arguments.end(), given.begin(), given.end());
  const auto count = static_cast<uint32_t>(arguments.size());

  if (Function* function = program.Find(site.scope, name, count)) {
    if (function->wrapper != nullptr || function->in_space != nullptr)
      return EnterFrom(m, site, *function, arguments, expected);
    Version* version = Enter(m, *function, arguments, expected);
    site.varies |= site.version != nullptr &&
                   (site.version != version || site.from_partial != IsPartial(head));
    site.name = name;
    site.captured = captured;
    site.from_partial = IsPartial(head);
    site.version = version;
    RecentFor(m, site, name) = {&site, IsPartial(head) ? HeaderOf(head) : head, captured,
                                program.epoch(), version};
    return version;
  }
  site.varies = true;
  const auto arities = program.Arities(site.scope, name);
  if (arities.empty()) {
    const Term data = m.Cons(name, m.List(arguments));
    Resolved(m, data, expected);
    if (m.outcome != kFail && IsCyclic(m, data)) m.outcome = kFail;
    return nullptr;
  }
  if (const Function* first = program.FindCurried(site.scope, name, count, nullptr)) {
    const std::span<const Term> all(arguments);
    const std::array parts{m.Cons(name, m.List(all.first(first->arity))),
                           m.List(all.subspan(first->arity))};
    return Enter(m, *program.core.apply_to_answer, parts, expected);
  }
  if (count < arities.back()) return Resolved(m, m.Partial(name, m.List(arguments)), expected);
  m.outcome = RaiseTooMany(m, name, arities, count);
  return nullptr;
}

bool IsFor(Machine& m, const Machine::RecentCall& recent, const Dispatcher& site, Term head) {
  return recent.site == &site && recent.head == head && recent.epoch == m.runtime.program.epoch();
}

[[gnu::noinline]] Version* ResolveOther(Machine& m, Dispatcher& site, Term head) {
  Term* args = m.args;
  if (IsPartial(head)) {
    const Machine::RecentCall& recent = RecentFor(m, site, PartialName(head));
    // A partial application's list is always built whole.
    uint32_t captured = 0;
    for (Term at = PartialArguments(head); at != kNil; at = Tail(at)) ++captured;
    if (IsFor(m, recent, site, HeaderOf(head)) && captured == recent.captured) {
      const uint32_t rest = site.count - 1 + (site.expecting ? 1 : 0);
      if (captured != 1) std::memmove(args + captured, args + 1, rest * sizeof(Term));
      for (Term at = PartialArguments(head); at != kNil; at = Tail(at)) *args++ = Head(at);
      return recent.version;
    }
  }
  return Apply(m, site, head, {args + 1, site.count - 1},
               site.expecting ? args[site.count] : kNone);
}

}  // namespace

Version* Resolved(Machine& m, Outcome answer, Term expected) {
  m.outcome = expected == kNone || IsStatus(answer) || Unify(m, *answer, expected) ? answer : kFail;
  return nullptr;
}

// The commonest case, a plain name that has been called here lately, needs no stack frame.
Version* ResolveApply(Machine& m, Dispatcher& site) {
  const Term head = Deref(m.args[0]);
  const Machine::RecentCall& recent = RecentFor(m, site, head);
  if (!IsFor(m, recent, site, head)) return ResolveOther(m, site, head);
  const uint32_t rest = site.count - 1 + (site.expecting ? 1 : 0);
#pragma clang loop vectorize(disable) unroll(disable)
  for (uint32_t i = 0; i < rest; ++i) m.args[i] = m.args[i + 1];
  return recent.version;
}

Version* ResolveReduce(Machine& m, Dispatcher& site) {
  Terms parts;
  if (Elements(m.args[0], parts) != kNil || parts.empty()) return Resolved(m, kFail, kNone);
  return Apply(m, site, parts[0], std::span<const Term>(parts).subspan(1),
               site.expecting ? m.args[1] : kNone);
}

Version* ResolveCall(Machine& m, Dispatcher& site) {
  const Term head = Deref(m.args[0]);
  m.Lock();
  const Program& program = m.runtime.program;
  if (IsPartial(head) || IsHandle(head) || program.IsFunction(site.scope, head))
    return ResolveApply(m, site);
  if (Function* foreign = program.Find(site.scope, sym::kCallForeign, 1)) {
    return EnterFrom(m, site, *foreign, {m.List({m.args, site.count})},
                     site.expecting ? m.args[site.count] : kNone);
  }
  m.outcome = m.Raise(Formal(m, "existence_error", {m.runtime.symbols.Intern("function"), head}),
                      absl::StrCat("`call` needs a function, and ", Quoted(m.runtime.symbols, head),
                                   " has no equations"),
                      Error::Kind::kBare);
  return nullptr;
}

}  // namespace mj
