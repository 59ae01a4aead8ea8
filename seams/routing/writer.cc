#include "seams/routing/writer.h"

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"

namespace mj {
namespace {

using Ability = SpaceProvider::Ability;

// Does adding it do more than store it?
bool MeansSomething(Term atom) {
  Terms parts;
  return Program::IsEquation(atom) || IsForm(atom, sym::kColon, 3, parts);
}

}  // namespace

bool SpaceWriter::MayWrite(Machine& m, const Space& space, std::string_view operation) const {
  if (&space != runtime_.confined_to && !Permits(m, Capability::kProcess, operation)) return false;
  if (!space.routes_writes || !policies_.Of(space).closed) return true;
  Refuse(m, "metta_space_closed", {space.name()},
         "cannot write to " + Quoted(m, space.name()) +
             ", whose provider is closed; open it again, or use `new-space` to keep its atoms in "
             "memory");
  return false;
}

// What a row of &metta must satisfy beyond its kind.
bool SpaceWriter::CheckRow(Machine& m, Term row, bool added) {
  const Root held(m, row);
  if (added && !catalog_.Check(m, row)) return false;
  const Terms parts = PartsOf(row = *held);
  const std::string_view head = parts.empty() ? "" : WordOf(m, parts[0]);
  if (head == "inherits" || head == "restricted" || head == "grants" || head == "parametric") {
    Refuse(m, "permission_error", {Word(m, added ? "add" : "remove"), sym::kMetta, row},
           Quoted(m, row) + " describes a space, so only `new-space` and `drop-space!` write it");
    return false;
  }
  const bool hook = head == "pre-add" || head == "post-add";
  if (!added || parts.size() < (hook ? 3 : 4) || (!hook && head != "on")) return true;
  Space* space = SpaceArgument(m, parts[1]);
  if (space == nullptr) return false;
  if (!hook) {
    if (IsReaction(m, parts[3])) return policies_.RequiresEvents(m, *space);
    Refuse(m, "metta_catalog_violation", {row, Int(3), Word(m, "reaction")},
           "&metta refuses " + Quoted(m, row) +
               ": argument 3 must be (insert SPACE ATOM), (retract SPACE ATOM) or (revise SPACE "
               "OLD NEW)");
    return false;
  }
  const Term standing =
      head == "pre-add" ? policies_.Of(*space).pre_add : policies_.Of(*space).post_add;
  if (standing == kNone || standing == parts[2]) return true;
  Refuse(m, "metta_hook_conflict", {parts[1], parts[0], standing, parts[2]},
         "the " + std::string(head) + " hook of " + Quoted(m, parts[1]) + " is " +
             Quoted(m, standing) + ", so it cannot also be " + Quoted(m, parts[2]));
  return false;
}

Outcome SpaceWriter::Store(Machine& m, Space& space, Term atom, Location where, bool library) {
  Space::Row row{};
  const Outcome outcome = runtime_.program.Store(m, space, atom, where, library, &row);
  if (row.table != nullptr && transactions_.IsOpen())
    transactions_.NoteWrite(space, {row, false}, /*added=*/true);
  return outcome;
}

Outcome SpaceWriter::Discard(Machine& m, Space& space, Term pattern) {
  std::vector<Space::Removed> removed;
  const Outcome outcome =
      runtime_.program.Discard(m, space, pattern, transactions_.IsOpen() ? &removed : nullptr);
  for (const Space::Removed& row : removed) transactions_.NoteWrite(space, row, /*added=*/false);
  return outcome;
}

Outcome SpaceWriter::Announce(Machine& m, Space& space, Term atom, bool added) {
  if (!policies_.Of(space).watched) return kTrue;
  if (transactions_.IsOpen()) transactions_.NoteEvent(space, atom, added);
  const Root held(m, atom);
  if (watchers_.Notify(m, space, atom, added, /*undoes=*/false) == kUnwind) return kUnwind;
  return added ? reactions_.Fire(m, space, *held) : kTrue;
}

Outcome SpaceWriter::Write(Machine& m, Space& space, Term atom, Location where, bool library) {
  const Root held(m, atom);
  if (const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space)) {
    if (!policies_.Requires(m, space, Ability::kAdd) ||
        (Program::IsEquation(atom) && !policies_.Requires(m, space, Ability::kRules)) ||
        !transactions_.EnlistWriter(m, space) ||
        ConfirmWrite(m, space, "add", provider->Add(m, space.name(), *held)) == kUnwind) {
      return kUnwind;
    }
  }
  const bool keeps = !space.foreign || MeansSomething(*held);
  if (keeps && Store(m, space, *held, where, library) == kUnwind) return kUnwind;
  return Announce(m, space, *held, /*added=*/true);
}

// The post-add hook sees the atom in place, and any verdict but (accept) takes it out again.
Outcome SpaceWriter::Review(Machine& m, Space& space, Term atom) {
  const Term handler = policies_.Of(space).post_add;
  if (handler == kNone) return kTrue;
  const Root held(m, atom);
  const OutcomeRoot verdict(m, admission_.Consult(m, space, handler, atom));
  if (verdict.get() == kUnwind) return kUnwind;
  if (verdict.get() != kFail && Identical(m, *verdict.get(), Formal(m, "accept", {}))) return kTrue;
  if (RemoveOne(m, space, *held) == kUnwind) return kUnwind;
  const Outcome instead = admission_.ApplyVerdict(m, space, "post-add", *held, verdict.get());
  return instead == kNone ? kTrue : instead == kUnwind ? kUnwind : Write(m, space, *instead);
}

Outcome SpaceWriter::Add(Machine& m, Space& space, Term atom, Location where, bool library) {
  if (!MayWrite(m, space, "add-atom")) return kUnwind;
  if (!space.routes_writes) return Store(m, space, atom, where, library);
  if (!m.at_safepoint) return m.Defer();
  if (IsCyclic(m, atom)) return RaiseCyclic(m);
  const Outcome admitted = admission_.Judge(m, space, Deref(atom));
  if (IsStatus(admitted)) return admitted == kNone ? kTrue : kUnwind;
  const Root held(m, *admitted);
  if (space.name() == sym::kMetta && !CheckRow(m, *held, /*added=*/true)) return kUnwind;
  return Write(m, space, *held, where, library) == kUnwind ? kUnwind : Review(m, space, *held);
}

Outcome SpaceWriter::AddJudged(Machine& m, Space& space, Term atom, Outcome verdict) {
  const bool accepts = !IsStatus(verdict) && IsCons(*verdict) && Tail(*verdict) == kNil &&
                       WordOf(m, Head(*verdict)) == "accept";
  const Outcome admitted =
      accepts ? atom : admission_.ApplyVerdict(m, space, "pre-add", atom, verdict);
  if (IsStatus(admitted)) return admitted == kNone ? kTrue : kUnwind;
  if (admission_.IsOnlyJudged(space)) return Store(m, space, *admitted);
  return m.at_safepoint ? Write(m, space, *admitted) : m.Defer();
}

Outcome SpaceWriter::AddAll(Machine& m, Space& space, Term atoms) {
  if (IsCyclic(m, atoms)) return RaiseCyclic(m);
  const Root rest(m, Deref(atoms));
  const Policy& policy = policies_.Of(space);
  const bool judged = policy.pre_add != kNone || policy.post_add != kNone ||
                      !policy.admits.empty() || policy.capacity;
  const std::shared_ptr<SpaceProvider> provider = policy.provider;
  bool at_once = provider != nullptr && !judged && provider->Can(space.name(), Ability::kAddMany);
  if (at_once) ForEachElement(atoms, [&](Term atom) { at_once &= !MeansSomething(atom); });
  if (at_once && (!MayWrite(m, space, "add-atom") || !transactions_.EnlistWriter(m, space) ||
                  ConfirmWrite(m, space, "add-many",
                               provider->AddMany(m, space.name(), PartsOf(*rest))) == kUnwind)) {
    return kUnwind;
  }
  for (; IsCons(*rest); *rest = Deref(Tail(*rest))) {
    const Outcome outcome = at_once ? Announce(m, space, Head(*rest), /*added=*/true)
                                    : runtime_.program.Add(m, space, Head(*rest));
    if (outcome == kUnwind) return kUnwind;
  }
  return kTrue;
}

Outcome SpaceWriter::RemoveOne(Machine& m, Space& space, Term atom) {
  if (!MayWrite(m, space, "remove-atom")) return kUnwind;
  const Root held(m, atom);
  if (space.name() == sym::kMetta && !CheckRow(m, atom, /*added=*/false)) return kUnwind;
  if (const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space)) {
    if (!policies_.Requires(m, space, Ability::kRemove) || !transactions_.EnlistWriter(m, space))
      return kUnwind;
    const Outcome outcome =
        ConfirmWrite(m, space, "remove", provider->Remove(m, space.name(), *held));
    if (outcome != kTrue) return outcome;
  }
  if (!space.foreign && !space.ReadBacking(m, *held)) return kUnwind;
  const Space::Rows rows = space.FindSame(m, *held);
  if (rows.empty() && !space.foreign) return kFalse;
  if (!rows.empty()) {
    if (transactions_.IsOpen())
      transactions_.NoteWrite(space, runtime_.program.Remember(space, rows.back()),
                              /*added=*/false);
    runtime_.program.Erase(m, space, {rows.back()});
  }
  return Announce(m, space, *held, /*added=*/false);
}

Outcome SpaceWriter::Subtract(Machine& m, Space& space, Term pattern) {
  constexpr int kMostMissesOfOneAtom = 100;
  // Another process may take a provider's atom between the two steps.
  const Root wanted(m, pattern);
  const Root missed(m, kNil);
  for (int misses = 0; misses < kMostMissesOfOneAtom; ++misses) {
    const Outcome atoms = reader_.Stored(m, space, *wanted, /*enough=*/1);
    if (atoms == kUnwind) return kUnwind;
    if (atoms == kNil) return MayWrite(m, space, "remove-atom") ? kFalse : kUnwind;
    if (!Unifiable(m, *missed, Head(*atoms))) misses = 0;
    *missed = Head(*atoms);
    const Outcome outcome = RemoveOne(m, space, *missed);
    if (outcome != kFalse) return outcome;
  }
  return Refuse(m, "metta_foreign_write_failed", {space.name(), Word(m, "remove")},
                "the provider of " + Quoted(m, space.name()) + " lists " + Quoted(m, *missed) +
                    ", and does not find it to remove it");
}

Outcome SpaceWriter::Remove(Machine& m, Space& space, Term pattern) {
  if (!MayWrite(m, space, "remove-atom")) return kUnwind;
  if (!space.foreign && !policies_.Of(space).watched) return Discard(m, space, pattern);
  if (!m.at_safepoint) return m.Defer();
  if (space.foreign && !policies_.Requires(m, space, Ability::kRemove)) return kUnwind;
  const bool equation = Program::IsEquation(pattern);
  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  // A provider that cannot be read can still be told to remove a ground atom.
  const bool blind = provider != nullptr && !provider->Can(space.name(), Ability::kMatch) &&
                     !provider->Can(space.name(), Ability::kEnumerate) && IsGround(m, pattern);
  const Root held(m, pattern);
  const Outcome found = blind ? m.List({pattern}) : reader_.Stored(m, space, pattern);
  if (found == kUnwind) return kUnwind;
  const Root rest(m, *found);
  const Term outcome = Bool(*rest != kNil || !equation);
  if (space.name() == sym::kMetta) {
    for (const Term row : PartsOf(*rest)) {
      if (!CheckRow(m, row, /*added=*/false)) return kUnwind;
    }
  }
  if (!space.foreign && Discard(m, space, *held) == kUnwind) return kUnwind;
  for (; *rest != kNil; *rest = Tail(*rest)) {
    const Outcome step = space.foreign ? RemoveOne(m, space, Head(*rest))
                                       : Announce(m, space, Head(*rest), /*added=*/false);
    if (step == kUnwind) return kUnwind;
  }
  return outcome;
}

Outcome SpaceWriter::Clear(Machine& m, Space& space) {
  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  if (provider == nullptr) return Remove(m, space, m.NewVariable());
  if (!MayWrite(m, space, "clear-space!") || !policies_.Requires(m, space, Ability::kClear))
    return kUnwind;
  const Outcome atoms =
      policies_.Of(space).watched ? reader_.Stored(m, space, m.NewVariable()) : kNil;
  if (atoms == kUnwind) return kUnwind;
  const Root rest(m, *atoms);
  if (!transactions_.EnlistWriter(m, space) ||
      ConfirmWrite(m, space, "clear", provider->Clear(m, space.name())) == kUnwind) {
    return kUnwind;
  }
  Discard(m, space, m.NewVariable());
  for (; *rest != kNil; *rest = Tail(*rest)) {
    if (Announce(m, space, Head(*rest), /*added=*/false) == kUnwind) return kUnwind;
  }
  return kTrue;
}

Outcome SpaceWriter::LoadRules(Machine& m, Space& space) {
  if (!space.foreign) return kTrue;
  const Root rules(m, kNil);
  if (policies_.ProviderOf(space)->Can(space.name(), Ability::kRules)) {
    for (const Term head : {sym::kEquals, sym::kColon}) {
      const Outcome found =
          reader_.Stored(m, space, m.List({head, m.NewVariable(), m.NewVariable()}));
      if (found == kUnwind) return kUnwind;
      *rules = m.List(PartsOf(*found), *rules);
    }
  }
  policies_.ForgetRules(m, space);
  // An equation of too many arguments stays data, so that the space can still be opened.
  for (const Term rule : PartsOf(*rules)) {
    if (MeansSomething(rule)) runtime_.program.Store(m, space, rule, {}, /*library=*/false);
  }
  return kTrue;
}

}  // namespace mj
