// What names mean: the functions and spaces of one runtime.
//
// The program changes only at rest. A change resets every entry cell that has been linked since
// the last one. At its next use an entry checks what its code assumed, and most carry on as they
// were. A name's fingerprint sums up all that a caller may assume about it, so a function that is
// removed and defined again disturbs nobody.
#pragma once

#include <deque>
#include <vector>

#include "runtime/program/declared_types.h"
#include "runtime/program/function.h"
#include "runtime/spaces/space.h"

namespace mj {

// The facts that a piece of code rests on.
class Assumptions {
 public:
  void AssumeName(const Program& program, Term name);
  void AssumeEquations(const Function& function);
  bool Hold(const Program& program) const;
  void Trace(Marker& marker) const;

 private:
  absl::InlinedVector<std::pair<Term, uint64_t>, 8> names_;
  absl::InlinedVector<std::pair<const Function*, uint64_t>, 1> revisions_;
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
    return IsSymbol(name) && SymbolId(name) < names_.size() && names_[SymbolId(name)] != nullptr
               ? names_[SymbolId(name)]->space
               : nullptr;
  }
  Space& SpaceNamed(Term name);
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
  uint64_t Fingerprint(Term name) const {
    return SymbolId(name) < names_.size() && names_[SymbolId(name)] != nullptr
               ? names_[SymbolId(name)]->fingerprint
               : 0;
  }

  // A function of the prelude or the engine, which must exist.
  Function& Internal(std::string_view spelling, uint32_t arity) const;
  Function& AddBuiltin(Builtin builtin);
  void AddForm(std::string_view spelling, uint32_t arity);
  // Makes a function callable by name from every scope.
  void Publish(Function& function);
  void AddEquation(Space* space, Term name, uint32_t arity, const Equation& equation);

  // Adding and removing atoms, with what they mean. If that changes the program and the machine
  // is not at rest, these do nothing and return kLeave from Machine::Defer.
  Term Add(Machine& m, Space& space, Term atom, Location where = {}, bool library = false);
  Term Remove(Machine& m, Space& space, Term pattern);

  // Something else about a name has changed, which its callers must see.
  void Touch(Term name);
  // Has the entry reset at the next change.
  void NoteLinked(Entry& entry) { linked_.push_back(&entry); }
  void UnlinkAll();
  uint64_t epoch() const { return epoch_; }

  void Trace(Marker& marker) const;

 private:
  struct Name {
    absl::InlinedVector<Function*, 1> functions;
    uint64_t fingerprint = 0;
    bool has_arrows = false;  // Some space has declared, at some time, an arrow type for it.
    Space* space = nullptr;
  };

  Name& Record(Term name);
  bool MayBeFunction(Term name) const {
    return IsSymbol(name) && SymbolId(name) < callable_.size() && callable_[SymbolId(name)] != 0;
  }
  // Lower is nearer; negative is out of sight.
  int Distance(Scope scope, const Function& function) const;
  Function& Own(Space* space, Term name, uint32_t arity);
  void NoteExistenceChanged(const Function& function);
  bool AnswersClosure(Scope scope, Term body, Assumptions* assumptions, int depth) const;
  void RemoveEquation(Space& space, Space::Row row);
  void NoteDeclaration(Machine& m, Space& space, Term subject, Term type, bool present);

  Runtime& runtime_;
  std::deque<Space> spaces_;
  DeclaredTypes declared_types_;
  std::deque<Name> records_;
  std::vector<Name*> names_;  // By symbol.
  std::vector<uint8_t> callable_;
  std::vector<Entry*> linked_;
  uint64_t epoch_ = 1;
};

}  // namespace mj
