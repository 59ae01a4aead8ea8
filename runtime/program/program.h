// What names mean: the functions and spaces of one runtime.
//
// The program changes only at a safepoint. A change resets every entry cell that has been linked
// since the last one. At its next use an entry checks what its code assumed, and most carry on as
// they were. A name's fingerprint sums up all that a caller may assume about it, so a function that
// is removed and defined again disturbs nobody.
//
// A space that a program has named lives until it is dropped, and holds its functions. An anonymous
// space and a lambda live for as long as something mentions the symbol that stands for them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <ranges>
#include <vector>

#include "runtime/program/core_functions.h"
#include "runtime/program/declared_types.h"
#include "runtime/program/function.h"
#include "runtime/program/hooks.h"
#include "runtime/spaces/space.h"
#include "runtime/terms/symbols.h"

namespace mj {

// The facts that a piece of code rests on.
class Assumptions {
 public:
  void AssumeName(const Program& program, Term name);
  void AssumeEquations(const Function& function);
  void AssumeSettings(const Program& program);
  // For code that rests on calls which cannot be followed: no equation or type changes at all.
  void AssumeNoChange(const Program& program);
  void Include(const Assumptions& other);
  bool Hold(const Program& program) const;
  void Trace(Marker& marker) const;

 private:
  absl::InlinedVector<std::pair<Term, uint64_t>, 8> names_;
  absl::InlinedVector<std::pair<const Function*, uint64_t>, 1> revisions_;
  std::optional<uint64_t> settings_epoch_;
  std::optional<uint64_t> revision_;
};

class Program {
 public:
  explicit Program(Runtime& runtime);

  Space& self() const { return *spaces_[0]; }
  Scope self_scope() { return {&self()}; }
  // The (subject type) pairs of &self's declarations, each once, in the order of their first rows.
  Space& declarations() const { return *spaces_[1]; }
  const DeclaredTypes& declared_types() const { return declared_types_; }
  Space* FindSpace(Term name) const {
    if (!IsSymbol(name)) [[unlikely]] {
      return FindParametric(name);
    }
    const Name* record = FindRecord(name);
    return record != nullptr ? record->space : nullptr;
  }
  // Makes the space if need be. The name is a symbol, () or a ground expression.
  Space& SpaceNamed(Term name);
  // An anonymous space.
  Space& NewSpace();
  // The space to read, or null if the name has neither been written to nor is provided.
  Space* SpaceToRead(Term name);
  // Frees its names for another space.
  void Unbind(Space& space);
  // Some may be dropped or unreachable, and waiting for the collector.
  auto spaces() const {
    return std::views::transform(spaces_, [](Space* space) -> Space& { return *space; });
  }
  void BindSpace(Term name, Space& space);

  Function* Find(Scope scope, Term name, uint32_t arity) const;
  // The arities at which a name is a function, in order.
  absl::InlinedVector<uint32_t, 4> Arities(Scope scope, Term name) const;
  bool IsFunction(Scope scope, Term name) const {
    return MayBeFunction(name) && !Arities(scope, name).empty();
  }
  // A function of fewer arguments that answers a closure, which can take the rest.
  Function* FindCurried(Scope scope, Term name, uint32_t arity, Assumptions* assumptions) const;
  // The distinct arrow types declared for a name, as templates without the `->`.
  std::vector<Term> ArrowTypes(Machine& m, Scope scope, Term name);
  // The distinct types, as templates, that a space or its nearest parent short of &self declares.
  std::vector<Term> OwnTypes(Machine& m, Space& space, Term symbol);
  // Has the program given `get-type` equations of its own, which may give anything any type?
  bool HasOwnTypeRules() const { return Find({}, sym::kGetType, 1)->space != nullptr; }
  uint64_t Fingerprint(Term name) const {
    const Name* record = FindRecord(name);
    return record != nullptr ? record->fingerprint : 0;
  }

  // Every function that has a name.
  std::vector<Function*> Functions() const;
  // Those of one name, in any space, whether or not they have equations.
  std::span<Function* const> FunctionsNamed(Term name) const {
    const Name* record = FindRecord(name);
    return record != nullptr ? record->functions : std::span<Function* const>();
  }

  // A handle to a function that the engine's own MeTTa files define, now or later. Handles are
  // taken at start-up, so that no compilation looks such a name up.
  Function& Declare(std::string_view spelling, uint32_t arity);
  Function& AddBuiltin(Builtin builtin);
  // Its row is returned, and must outlive the code that may still call it.
  std::unique_ptr<Builtin> RemoveBuiltin(Function& function);
  void AddForm(std::string_view spelling, uint32_t arity);
  // Makes a function callable by name from every scope.
  void Publish(Function& function);
  // Hides a space's function from every scope until it has lost its equations, or shows it again.
  void SetWithdrawn(Function& function, bool withdrawn);
  void AddEquation(Space* space, Term name, uint32_t arity, const Equation& equation);

  // Adding and removing atoms, with what they mean. If that changes the program and the machine
  // is not at a safepoint, these do nothing and return kUnwind from Machine::Defer.
  Outcome Add(Machine& m, Space& space, Term atom, Location where = {}, bool library = false) {
    return RoutesWrites(space) ? router->Add(m, space, atom, where, library)
                               : Store(m, space, atom, where, library);
  }
  Outcome Remove(Machine& m, Space& space, Term pattern) {
    return RoutesWrites(space) ? router->Remove(m, space, pattern) : Discard(m, space, pattern);
  }
  bool RoutesWrites(const Space& space) const {
    return space.routes_writes || routes_all_writes != 0;
  }
  // Add() and Remove() on the space's own storage, past the router. They say which rows they touch.
  Outcome Store(Machine& m, Space& space, Term atom, Location where = {}, bool library = false,
                Space::Row* added = nullptr);
  Outcome Discard(Machine& m, Space& space, Term pattern,
                  std::vector<Space::Removed>* removed = nullptr);
  // At a safepoint; see Space::SetBacking().
  void SetBacking(Machine& m, Space& space, std::unique_ptr<Backing> backing);
  // What Restore() needs, to be taken before the row is removed.
  Space::Removed Remember(Space& space, Space::Row row);
  // These two need the machine at a safepoint.
  void Erase(Machine& m, Space& space, const Space::Rows& rows);
  void Restore(Machine& m, Space& space, const std::vector<Space::Removed>& removed);
  static bool IsEquation(Term atom);

  // Something else about a name has changed, which its callers must see.
  void Touch(Term name);
  // For code that was made from what a space holds: a name to assume, which the next write of an
  // atom with that head touches. kNone is any head, and a null space any space or state cell.
  Term WatchWrites(const Space* space, Term head);
  // Before such a write. Returns false, having done nothing, if that needs the machine at a
  // safepoint.
  bool NoteWrite(Machine& m, const Space* space, Term head) {
    return watches_.empty() || TouchWatches(m, space, head);
  }
  // Has the entry reset at the next change.
  void NoteLinked(Entry& entry) { linked_.push_back(&entry); }
  void UnlinkAll();
  uint64_t epoch() const { return epoch_; }
  // Has all code lowered again.
  void TouchAll();
  // Turns on a setting that changes how code is translated.
  void Enable(bool& setting) {
    if (!std::exchange(setting, true)) TouchAll();
  }

  uint64_t settings_epoch() const { return settings_epoch_; }
  // Counts the changes to what names mean and to the type declarations.
  uint64_t changes() const { return changes_ + declarations().clock(); }
  // The same with the changes to equations.
  uint64_t revision() const { return changes() + equation_changes_; }

  // For a full collection: marks the roots, then what each marked symbol stands for.
  void Trace(Marker& marker) const;
  void TraceMeaning(Marker& marker, Term symbol) const;
  void ForgetUnmarked(const Marker& marker);

  SpaceRouter* router = nullptr;
  uint32_t routes_all_writes = 0;  // The number of reasons to.
  CoreFunctions core;

 private:
  struct Name {
    Term symbol;
    absl::InlinedVector<Function*, 1> functions;
    uint64_t fingerprint = 0;
    bool has_arrows = false;  // Some space has declared, at some time, an arrow type for it.
    Space* space = nullptr;
  };

  struct Watch {
    uint64_t space;  // Its serial number, or zero.
    Term head;
    Term name;
  };

  bool TouchWatches(Machine& m, const Space* space, Term head);
  bool NoteWrite(Machine& m, const Space& space, Space::Row row);
  Space* FindParametric(Term name) const;
  void NoteEquationsChanged(Function& function);
  Name* FindRecord(Term name) const {
    return SymbolId(name) < names_.size() ? names_[SymbolId(name)] : nullptr;
  }
  Name& Record(Term name);
  bool MayBeFunction(Term name) const {
    return IsSymbol(name) && SymbolId(name) < callable_.size() && callable_[SymbolId(name)] != 0;
  }
  // Lower is nearer; negative is out of sight.
  int Distance(Scope scope, const Function& function) const;
  Function& Own(Space* space, Term name, uint32_t arity);
  void NoteExistenceChanged(Function& function);
  void NoteCallable(const Name& record);
  bool AnswersClosure(Scope scope, Term body, Assumptions* assumptions, int depth) const;
  std::vector<Term> NearestTypes(Machine& m, Space* from, Term name, bool arrows);
  // The function and the equation of a row that is one.
  std::pair<Function&, std::vector<Equation>::iterator> EquationOf(Space& space, Space::Row row);
  void RemoveEquation(Space& space, Space::Row row);
  // Each of these is given a row (: SUBJECT TYPE), and the last two a row of &self.
  void NoteDeclarationChanged(Space& space, Space::Row row);
  void DeclareType(Machine& m, Space::Row row);
  // The row has gone. Returns false if a later copy is left, whose place the pair must take.
  bool Undeclare(Machine& m, Space::Row row);
  void DeclareAllAgain(Machine& m);

  Runtime& runtime_;
  std::vector<Space*> spaces_;
  DeclaredTypes declared_types_;
  std::vector<std::unique_ptr<Name>> records_;  // Oldest first.
  std::vector<Name*> names_;                    // By symbol.
  std::vector<uint8_t> callable_;
  std::vector<Entry*> linked_;
  std::vector<Watch> watches_;
  absl::flat_hash_map<Term, Space*> parametric_;
  uint64_t epoch_ = 1;
  uint64_t settings_epoch_ = 0;
  uint64_t changes_ = 0;
  uint64_t equation_changes_ = 0;
  uint64_t last_serial_ = 0;  // Of a space or a function.
};

}  // namespace mj
