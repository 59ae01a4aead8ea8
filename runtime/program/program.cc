#include "runtime/program/program.h"

#include <algorithm>

#include "runtime/runtime.h"
#include "runtime/terms/lists.h"

namespace mj {

void Assumptions::AssumeName(const Program& program, Term name) {
  // Repeats are harmless, so only the latest few are searched.
  const auto recent = names_.end() - std::min<ptrdiff_t>(std::ssize(names_), 32);
  if (std::any_of(recent, names_.end(),
                  [name](const auto& known) { return known.first == name; })) {
    return;
  }
  names_.emplace_back(name, program.Fingerprint(name));
}

void Assumptions::AssumeEquations(const Function& function) {
  revisions_.emplace_back(&function, function.revision);
}

bool Assumptions::Hold(const Program& program) const {
  return std::ranges::all_of(revisions_, [](auto r) { return r.first->revision == r.second; }) &&
         std::ranges::all_of(names_,
                             [&](auto n) { return program.Fingerprint(n.first) == n.second; });
}

void Assumptions::Trace(Marker& marker) const {
  for (const auto& [function, revision] : revisions_) marker.Mark(function);
}

Program::Program(Runtime& runtime) : runtime_(runtime) {
  SpaceNamed(sym::kSelf);
  SpaceNamed(runtime.symbols.Private("&declarations"));
}

Program::Name& Program::Record(Term name) {
  if (SymbolId(name) >= names_.size()) names_.resize(SymbolId(name) + 1);
  Name*& record = names_[SymbolId(name)];
  if (record == nullptr) record = &records_.emplace_back();
  return *record;
}

Space& Program::SpaceNamed(Term name) {
  Space*& space = Record(name).space;
  if (space == nullptr) space = &spaces_.emplace_back(runtime_, name);
  return *space;
}

int Program::Distance(Scope scope, const Function& function) const {
  if (function.published) return 0;
  if (function.space == nullptr) {
    if (function.hidden && scope.space != nullptr && !scope.library) return -1;
    return scope.library ? 0 : 3;
  }
  // The prelude's type checks must see what a program adds to `get-type`.
  if (function.name == sym::kGetType && function.space == &spaces_.front()) {
    return function.space == scope.space || scope.library || scope.space == nullptr ? 0 : 2;
  }
  if (scope.space == nullptr) return -1;
  if (function.space == scope.space) return 1;
  return function.space == &spaces_.front() ? 2 : -1;
}

Function* Program::Find(Scope scope, Term name, uint32_t arity) const {
  if (!MayBeFunction(name)) return nullptr;
  Function* nearest = nullptr;
  int least = INT32_MAX;
  for (Function* function : names_[SymbolId(name)]->functions) {
    if (function->arity != arity || !function->Exists()) continue;
    const int distance = Distance(scope, *function);
    if (distance >= 0 && distance <= least) nearest = function, least = distance;
  }
  return nearest;
}

absl::InlinedVector<uint32_t, 4> Program::Arities(Scope scope, Term name) const {
  absl::InlinedVector<uint32_t, 4> arities;
  if (!MayBeFunction(name)) return arities;
  for (const Function* function : names_[SymbolId(name)]->functions) {
    if (function->Exists() && Distance(scope, *function) >= 0) arities.push_back(function->arity);
  }
  std::ranges::sort(arities);
  arities.erase(std::unique(arities.begin(), arities.end()), arities.end());
  return arities;
}

bool Program::AnswersClosure(Scope scope, Term body, Assumptions* assumptions, int depth) const {
  constexpr int kMostDepth = 16;
  Terms parts;
  if (depth > kMostDepth || Elements(body, parts) != kNil || parts.empty()) return false;
  if (!IsSymbol(parts[0])) return false;
  if (parts[0] == sym::kLambda) return true;
  const std::string_view head = runtime_.symbols.Name(parts[0]);
  if (head == "let" || head == "let*" || head == "chain" || head == "progn") {
    return parts.size() > 1 && AnswersClosure(scope, parts.back(), assumptions, depth + 1);
  }
  if (assumptions != nullptr) assumptions->AssumeName(*this, parts[0]);
  const auto arities = Arities(scope, parts[0]);
  const auto count = static_cast<uint32_t>(parts.size() - 1);
  const Function* callee = Find(scope, parts[0], count);
  if (callee == nullptr) return !arities.empty() && arities.back() > count;
  if (assumptions != nullptr) assumptions->AssumeEquations(*callee);
  return callee->equations.size() == 1 &&
         AnswersClosure(scope, callee->equations[0].body, assumptions, depth + 1);
}

Function* Program::FindCurried(Scope scope, Term name, uint32_t arity,
                               Assumptions* assumptions) const {
  Function* longest = nullptr;
  for (const uint32_t fewer : Arities(scope, name)) {
    if (fewer >= arity) break;
    Function* function = Find(scope, name, fewer);
    if (assumptions != nullptr) assumptions->AssumeEquations(*function);
    const Scope home = function->space != nullptr ? Scope{function->space} : scope;
    if (std::ranges::any_of(function->equations, [&](const Equation& equation) {
          return AnswersClosure(home, equation.body, assumptions, 0);
        })) {
      longest = function;
    }
  }
  return longest;
}

Function& Program::Internal(std::string_view spelling, uint32_t arity) const {
  for (Function* function : names_[SymbolId(runtime_.symbols.Intern(spelling))]->functions) {
    if (function->space == nullptr && function->arity == arity) return *function;
  }
  std::abort();
}

Function& Program::Own(Space* space, Term name, uint32_t arity) {
  Name& record = Record(name);
  for (Function* function : record.functions) {
    if (function->space == space && function->arity == arity) return *function;
  }
  auto* function = runtime_.New<Function>(name, arity, space);
  function->hidden = space == nullptr && runtime_.symbols.Name(name).starts_with("__");
  record.functions.push_back(function);
  return *function;
}

void Program::NoteExistenceChanged(const Function& function) {
  Name& record = Record(function.name);
  record.fingerprint ^= Mix(std::bit_cast<uint64_t>(&function), 1);
  if (SymbolId(function.name) >= callable_.size()) callable_.resize(SymbolId(function.name) + 1);
  callable_[SymbolId(function.name)] = std::ranges::any_of(record.functions, &Function::Exists);
  runtime_.machine.callable = callable_.data();
  runtime_.machine.callable_count = callable_.size();
}

Function& Program::AddBuiltin(Builtin builtin) {
  builtin.name = runtime_.symbols.Intern(builtin.spelling);
  Function& function = Own(nullptr, builtin.name, builtin.arity);
  function.kind = Function::Kind::kBuiltin;
  function.builtin = std::make_unique<Builtin>(builtin);
  NoteExistenceChanged(function);
  return function;
}

void Program::AddForm(std::string_view spelling, uint32_t arity) {
  Function& function = Own(nullptr, runtime_.symbols.Intern(spelling), arity);
  function.kind = Function::Kind::kForm;
  NoteExistenceChanged(function);
}

void Program::Publish(Function& function) {
  function.published = true;
  Record(function.name).functions.push_back(&function);
  NoteExistenceChanged(function);
}

void Program::AddEquation(Space* space, Term name, uint32_t arity, const Equation& equation) {
  Function& function = Own(space, name, arity);
  function.equations.push_back(equation);
  ++function.revision;
  if (function.equations.size() == 1) NoteExistenceChanged(function);
  UnlinkAll();
}

void Program::RemoveEquation(Space& space, Space::Row row) {
  const Term head = row.columns()[1];
  Terms parameters;
  Elements(Tail(head), parameters);
  Function& function = Own(&space, Head(head), parameters.size());
  function.equations.erase(
      std::ranges::lower_bound(function.equations, row.born(), {}, &Equation::born));
  ++function.revision;
  if (function.equations.empty()) NoteExistenceChanged(function);
  UnlinkAll();
}

void Program::Touch(Term name) {
  Record(name).fingerprint ^= Mix(epoch_, 2);
  UnlinkAll();
}

void Program::UnlinkAll() {
  ++epoch_;
  for (Entry* entry : linked_) entry->code = entry->relink;
  linked_.clear();
}

void Program::Trace(Marker& marker) const {
  for (const Space& space : spaces_) space.Trace(marker);
  for (const Name& record : records_) {
    for (const Function* function : record.functions) marker.Mark(function);
  }
}

}  // namespace mj
