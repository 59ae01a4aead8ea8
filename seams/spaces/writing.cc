// The way of a write: permission, admission, the provider or the storage, and then the events.
#include "runtime/builtins/capabilities.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

using Ability = SpaceProvider::Ability;

// Does adding it do more than store it?
bool MeansSomething(Term atom) {
  Terms parts;
  return Program::IsEquation(atom) || IsForm(atom, sym::kColon, 3, parts);
}

bool IsReaction(Machine& m, Term operation) {
  const Terms parts = PartsOf(operation);
  const std::string_view verb = parts.empty() ? "" : WordOf(m, parts[0]);
  return verb == "revise" ? parts.size() == 4
                          : (verb == "insert" || verb == "retract") && parts.size() == 3;
}

}  // namespace

bool Spaces::MayWrite(Machine& m, const Space& space, std::string_view operation) const {
  if (&space != runtime_.confined_to && !Permits(m, Capability::kProcess, operation)) return false;
  if (!space.routes_writes || !PolicyOf(space).closed) return true;
  Refuse(m, "metta_space_closed", {space.name()},
         "cannot write to " + Quoted(m, space.name()) +
             ", whose provider is closed; open it again, or use `new-space` to keep its atoms in "
             "memory");
  return false;
}

// What a row of &metta must satisfy beyond its kind.
bool Spaces::CheckRow(Machine& m, Term row, bool added) {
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
    if (IsReaction(m, parts[3])) return RequiresEvents(m, *space);
    Refuse(m, "metta_catalog_violation", {row, Int(3), Word(m, "reaction")},
           "&metta refuses " + Quoted(m, row) +
               ": argument 3 must be (insert SPACE ATOM), (retract SPACE ATOM) or (revise SPACE "
               "OLD NEW)");
    return false;
  }
  const Term standing = head == "pre-add" ? PolicyOf(*space).pre_add : PolicyOf(*space).post_add;
  if (standing == kNone || standing == parts[2]) return true;
  Refuse(m, "metta_hook_conflict", {parts[1], parts[0], standing, parts[2]},
         "the " + std::string(head) + " hook of " + Quoted(m, parts[1]) + " is " +
             Quoted(m, standing) + ", so it cannot also be " + Quoted(m, parts[2]));
  return false;
}

Term Spaces::Store(Machine& m, Space& space, Term atom, Location where, bool library) {
  Space::Row row{};
  const Term outcome = runtime_.program.Store(m, space, atom, where, library, &row);
  if (outcome != kLeave && transactions_ != 0) written_.push_back({&space, {row, false}, true});
  return outcome;
}

Term Spaces::Discard(Machine& m, Space& space, Term pattern) {
  std::vector<Space::Removed> removed;
  const Term outcome =
      runtime_.program.Discard(m, space, pattern, transactions_ != 0 ? &removed : nullptr);
  for (const Space::Removed& row : removed) written_.push_back({&space, row, false});
  return outcome;
}

Term Spaces::Confirm(Machine& m, const Space& space, std::string_view operation, Term outcome) {
  if (outcome != kFail) return outcome;
  return Refuse(
      m, "metta_foreign_write_failed", {space.name(), Word(m, operation)},
      "the provider of " + Quoted(m, space.name()) + " failed at `" + std::string(operation) + "`");
}

Term Spaces::Write(Machine& m, Space& space, Term atom, Location where, bool library) {
  const Root held(m, atom);
  if (const std::shared_ptr<SpaceProvider> provider = ProviderOf(space)) {
    if (!Requires(m, space, Ability::kAdd) ||
        (Program::IsEquation(atom) && !Requires(m, space, Ability::kRules)) ||
        !EnlistWriter(m, space) ||
        Confirm(m, space, "add", provider->Add(m, space.name(), *held)) == kLeave) {
      return kLeave;
    }
  }
  const bool keeps = !space.foreign || MeansSomething(*held);
  if (keeps && Store(m, space, *held, where, library) == kLeave) return kLeave;
  return Announce(m, space, *held, /*added=*/true);
}

Term Spaces::Add(Machine& m, Space& space, Term atom, Location where, bool library) {
  if (!MayWrite(m, space, "add-atom")) return kLeave;
  if (!space.routes_writes) return Store(m, space, atom, where, library);
  if (!m.at_rest) return m.Defer();
  if (IsCyclic(m, atom)) return RaiseCyclic(m);
  const Root held(m, Judge(m, space, Deref(atom)));
  if (IsStatus(*held)) return *held == kNone ? kTrue : kLeave;
  if (space.name() == sym::kMetta && !CheckRow(m, *held, /*added=*/true)) return kLeave;
  return Write(m, space, *held, where, library) == kLeave ? kLeave : Review(m, space, *held);
}

Term Spaces::AddAll(Machine& m, Space& space, Term atoms) {
  if (IsCyclic(m, atoms)) return RaiseCyclic(m);
  const Root rest(m, Deref(atoms));
  const Policy& policy = PolicyOf(space);
  const bool judged = policy.pre_add != kNone || policy.post_add != kNone ||
                      !policy.admits.empty() || policy.capacity;
  const std::shared_ptr<SpaceProvider> provider = policy.provider;
  bool at_once = provider != nullptr && !judged && provider->Can(space.name(), Ability::kAddMany);
  if (at_once) ForEachElement(atoms, [&](Term atom) { at_once &= !MeansSomething(atom); });
  if (at_once && (!MayWrite(m, space, "add-atom") || !EnlistWriter(m, space) ||
                  Confirm(m, space, "add-many",
                          provider->AddMany(m, space.name(), PartsOf(*rest))) == kLeave)) {
    return kLeave;
  }
  for (; IsCons(*rest); *rest = Deref(Tail(*rest))) {
    const Term outcome = at_once ? Announce(m, space, Head(*rest), /*added=*/true)
                                 : runtime_.program.Add(m, space, Head(*rest));
    if (outcome == kLeave) return kLeave;
  }
  return kTrue;
}

Term Spaces::RemoveOne(Machine& m, Space& space, Term atom) {
  if (!MayWrite(m, space, "remove-atom")) return kLeave;
  const Root held(m, atom);
  if (space.name() == sym::kMetta && !CheckRow(m, atom, /*added=*/false)) return kLeave;
  if (const std::shared_ptr<SpaceProvider> provider = ProviderOf(space)) {
    if (!Requires(m, space, Ability::kRemove) || !EnlistWriter(m, space)) return kLeave;
    const Term outcome = Confirm(m, space, "remove", provider->Remove(m, space.name(), *held));
    if (outcome != kTrue) return outcome;
  }
  const Space::Rows rows = space.FindSame(m, *held);
  if (rows.empty() && !space.foreign) return kFalse;
  if (!rows.empty()) {
    if (transactions_ != 0)
      written_.push_back({&space, runtime_.program.Remember(space, rows.back()), false});
    runtime_.program.Erase(m, space, {rows.back()});
  }
  return Announce(m, space, *held, /*added=*/false);
}

Term Spaces::Subtract(Machine& m, Space& space, Term pattern) {
  constexpr int kMostMissesOfOneAtom = 100;
  // Another process may take a provider's atom between the two steps. Nothing has run by then, so
  // no term has moved.
  Term missed = kNone;
  for (int misses = 0; misses < kMostMissesOfOneAtom; ++misses) {
    const Term atoms = Stored(m, space, pattern, /*enough=*/1);
    if (atoms == kLeave) return kLeave;
    if (atoms == kNil) return MayWrite(m, space, "remove-atom") ? kFalse : kLeave;
    const Term outcome = RemoveOne(m, space, Head(atoms));
    if (outcome != kFalse) return outcome;
    if (missed != kNone && !Unifiable(m, missed, Head(atoms))) misses = 0;
    missed = Head(atoms);
  }
  return Refuse(m, "metta_foreign_write_failed", {space.name(), Word(m, "remove")},
                "the provider of " + Quoted(m, space.name()) + " lists " + Quoted(m, missed) +
                    ", and does not find it to remove it");
}

Term Spaces::Remove(Machine& m, Space& space, Term pattern) {
  if (!MayWrite(m, space, "remove-atom")) return kLeave;
  if (!space.foreign && !PolicyOf(space).watched) return Discard(m, space, pattern);
  if (!m.at_rest) return m.Defer();
  if (space.foreign && !Requires(m, space, Ability::kRemove)) return kLeave;
  const bool equation = Program::IsEquation(pattern);
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  // A provider that cannot be read can still be told to remove a ground atom.
  const bool blind = provider != nullptr && !provider->Can(space.name(), Ability::kMatch) &&
                     !provider->Can(space.name(), Ability::kEnumerate) && IsGround(m, pattern);
  const Root held(m, pattern);
  const Root rest(m, blind ? m.List({pattern}) : Stored(m, space, pattern));
  if (*rest == kLeave) return kLeave;
  const Term outcome = Bool(*rest != kNil || !equation);
  if (space.name() == sym::kMetta) {
    for (const Term row : PartsOf(*rest)) {
      if (!CheckRow(m, row, /*added=*/false)) return kLeave;
    }
  }
  if (!space.foreign && Discard(m, space, *held) == kLeave) return kLeave;
  for (; *rest != kNil; *rest = Tail(*rest)) {
    const Term step = space.foreign ? RemoveOne(m, space, Head(*rest))
                                    : Announce(m, space, Head(*rest), /*added=*/false);
    if (step == kLeave) return kLeave;
  }
  return outcome;
}

Term Spaces::Clear(Machine& m, Space& space) {
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  if (provider == nullptr) return Remove(m, space, m.NewVariable());
  if (!MayWrite(m, space, "clear-space!") || !Requires(m, space, Ability::kClear)) return kLeave;
  const Root rest(m, PolicyOf(space).watched ? Stored(m, space, m.NewVariable()) : kNil);
  if (*rest == kLeave || !EnlistWriter(m, space) ||
      Confirm(m, space, "clear", provider->Clear(m, space.name())) == kLeave) {
    return kLeave;
  }
  Discard(m, space, m.NewVariable());
  for (; *rest != kNil; *rest = Tail(*rest)) {
    if (Announce(m, space, Head(*rest), /*added=*/false) == kLeave) return kLeave;
  }
  return kTrue;
}

// The rows that a provider's space has gained since it was claimed are its compiled rules.
void Spaces::ForgetRules(Machine& m, Space& space) {
  const uint64_t claimed_at = PolicyOf(space).claimed_at;
  Space::Rows rows = space.AllRows();
  rows.erase(rows.begin(), std::ranges::upper_bound(rows, claimed_at, {}, &Space::Row::born));
  runtime_.program.Erase(m, space, rows);
}

Term Spaces::LoadRules(Machine& m, Space& space) {
  if (!space.foreign) return kTrue;
  Terms rules;
  if (ProviderOf(space)->Can(space.name(), Ability::kRules)) {
    for (const Term head : {sym::kColon, sym::kEquals}) {
      const Term found = Stored(m, space, m.List({head, m.NewVariable(), m.NewVariable()}));
      if (found == kLeave) return kLeave;
      std::ranges::copy_if(PartsOf(found), std::back_inserter(rules), MeansSomething);
    }
  }
  ForgetRules(m, space);
  // An equation of too many arguments stays data, so that the space can still be opened.
  for (const Term rule : rules) runtime_.program.Store(m, space, rule, {}, /*library=*/false);
  return kTrue;
}

void Spaces::Reflect(Machine& m, Term row, bool present) {
  Space& metta = runtime_.program.SpaceNamed(sym::kMetta);
  const Space::Rows same = metta.FindSame(m, row);
  if (same.empty() != present) return;
  if (present) {
    metta.Add(row);
  } else {
    metta.Remove({same.back()});
  }
  NoteRow(m, row, present);
}

}  // namespace mj
