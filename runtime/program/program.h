// What names mean: the functions and spaces of one runtime.
//
// The program changes only at rest. A change resets every entry cell that has been linked since
// the last one. At its next use an entry checks what its code assumed, and most carry on as they
// were. A name's fingerprint sums up all that a caller may assume about it, so a function that is
// removed and defined again disturbs nobody.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

#include "runtime/program/declared_types.h"
#include "runtime/program/function.h"
#include "runtime/program/hooks.h"
#include "runtime/spaces/space.h"

namespace mj {

// The facts that a piece of code rests on.
class Assumptions {
 public:
  void AssumeName(const Program& program, Term name);
  void AssumeEquations(const Function& function);
  void AssumeRegime(const Program& program);
  void Include(const Assumptions& other);
  bool Hold(const Program& program) const;
  void Trace(Marker& marker) const;

 private:
  absl::InlinedVector<std::pair<Term, uint64_t>, 8> names_;
  absl::InlinedVector<std::pair<const Function*, uint64_t>, 1> revisions_;
  std::optional<uint64_t> regime_;
};

class Program {
 public:
  explicit Program(Runtime& runtime);

  Space& self() { return spaces_.front(); }
  Scope self_scope() { return {&self()}; }
  // The (subject type) pairs of &self's declarations, each once.
  Space& declarations() { return spaces_[1]; }
  const DeclaredTypes& declared_types() const { return declared_types_; }
  Space* FindSpace(Term name) const {
    if (!IsSymbol(name)) [[unlikely]] {
      return FindParametric(name);
    }
    return SymbolId(name) < names_.size() && names_[SymbolId(name)] != nullptr
               ? names_[SymbolId(name)]->space
               : nullptr;
  }
  // Makes the space if need be. The name is a symbol or a ground expression.
  Space& SpaceNamed(Term name);
  // The space to read, or null if the name has neither been written to nor is provided.
  Space* SpaceToRead(Term name);
  // Frees its names for another space.
  void Unbind(const Space& space);
  std::deque<Space>& spaces() { return spaces_; }
  size_t space_count() const { return spaces_.size(); }
  void BindSpace(Term name, Space& space) { Record(name).space = &space; }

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
  uint64_t Fingerprint(Term name) const {
    return SymbolId(name) < names_.size() && names_[SymbolId(name)] != nullptr
               ? names_[SymbolId(name)]->fingerprint
               : 0;
  }

  // Every function that has a name.
  std::vector<Function*> Functions() const;

  // A function of the prelude or the engine, which must exist.
  Function& Internal(std::string_view spelling, uint32_t arity) const;
  Function& AddBuiltin(Builtin builtin);
  // Its row is returned, and must outlive the code that may still call it.
  std::unique_ptr<Builtin> RemoveBuiltin(Function& function);
  void AddForm(std::string_view spelling, uint32_t arity);
  // Makes a function callable by name from every scope.
  void Publish(Function& function);
  void AddEquation(Space* space, Term name, uint32_t arity, const Equation& equation);

  // Adding and removing atoms, with what they mean. If that changes the program and the machine
  // is not at rest, these do nothing and return kLeave from Machine::Defer.
  Term Add(Machine& m, Space& space, Term atom, Location where = {}, bool library = false) {
    return RoutesWrites(space) ? router->Add(m, space, atom, where, library)
                               : Store(m, space, atom, where, library);
  }
  Term Remove(Machine& m, Space& space, Term pattern) {
    return RoutesWrites(space) ? router->Remove(m, space, pattern) : Discard(m, space, pattern);
  }
  // The same on the space's own storage, past the router. They say which rows they touch.
  Term Store(Machine& m, Space& space, Term atom, Location where = {}, bool library = false,
             Space::Row* added = nullptr);
  Term Discard(Machine& m, Space& space, Term pattern,
               std::vector<Space::Removed>* removed = nullptr);
  // These two need the machine at rest.
  void Erase(Machine& m, Space& space, const Space::Rows& rows);
  void Restore(Machine& m, Space& space, const std::vector<Space::Removed>& removed);
  static bool IsEquation(Term atom);

  // Something else about a name has changed, which its callers must see.
  void Touch(Term name);
  // Has the entry reset at the next change.
  void NoteLinked(Entry& entry) { linked_.push_back(&entry); }
  void UnlinkAll();
  uint64_t epoch() const { return epoch_; }
  // Has all code lowered again.
  void TouchAll();
  uint64_t regime() const { return regime_; }
  // Counts the changes to what names mean and to the type declarations.
  uint64_t changes() const { return changes_ + spaces_[1].clock(); }

  void Trace(Marker& marker) const;

  SpaceRouter* router = nullptr;
  uint32_t routes_all_writes = 0;  // The number of reasons to.
  // These change how calls and matches are translated, so TouchAll() must follow.
  bool counts_calls = false;
  bool has_providers = false;
  bool has_annotations = false;
  bool keeps_errors = false;  // Some provider's failures are answers of `match`.

 private:
  struct Name {
    absl::InlinedVector<Function*, 1> functions;
    uint64_t fingerprint = 0;
    bool has_arrows = false;  // Some space has declared, at some time, an arrow type for it.
    Space* space = nullptr;
  };

  bool RoutesWrites(const Space& space) const {
    return space.routes_writes || routes_all_writes != 0;
  }
  Space* FindParametric(Term name) const;
  void NoteEquationsChanged(Function& function);
  Name& Record(Term name);
  bool MayBeFunction(Term name) const {
    return IsSymbol(name) && SymbolId(name) < callable_.size() && callable_[SymbolId(name)] != 0;
  }
  // Lower is nearer; negative is out of sight.
  int Distance(Scope scope, const Function& function) const;
  Function& Own(Space* space, Term name, uint32_t arity);
  void NoteExistenceChanged(const Function& function);
  bool AnswersClosure(Scope scope, Term body, Assumptions* assumptions, int depth) const;
  std::vector<Term> NearestTypes(Machine& m, Space* from, Term name, bool arrows);
  void RemoveEquation(Space& space, Space::Row row);
  void NoteDeclaration(Machine& m, Space& space, Term subject, Term type, bool present);

  Runtime& runtime_;
  std::deque<Space> spaces_;
  DeclaredTypes declared_types_;
  std::deque<Name> records_;
  std::vector<Name*> names_;  // By symbol.
  std::vector<uint8_t> callable_;
  std::vector<Entry*> linked_;
  absl::flat_hash_map<Term, Space*> parametric_;
  uint64_t epoch_ = 1;
  uint64_t regime_ = 0;
  uint64_t changes_ = 0;
};

}  // namespace mj
