#include "runtime/program/program.h"

#include <algorithm>

#include "runtime/program/runtime.h"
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

void Assumptions::AssumeSettings(const Program& program) {
  settings_epoch_ = program.settings_epoch();
}

void Assumptions::AssumeNoChange(const Program& program) { revision_ = program.revision(); }

void Assumptions::Include(const Assumptions& other) {
  names_.insert(names_.end(), other.names_.begin(), other.names_.end());
  revisions_.insert(revisions_.end(), other.revisions_.begin(), other.revisions_.end());
  if (!settings_epoch_) settings_epoch_ = other.settings_epoch_;
  if (!revision_) revision_ = other.revision_;
}

bool Assumptions::Hold(const Program& program) const {
  return settings_epoch_.value_or(program.settings_epoch()) == program.settings_epoch() &&
         revision_.value_or(program.revision()) == program.revision() &&
         std::ranges::all_of(revisions_, [](auto r) { return r.first->revision == r.second; }) &&
         std::ranges::all_of(names_,
                             [&](auto n) { return program.Fingerprint(n.first) == n.second; });
}

void Assumptions::Trace(Marker& marker) const {
  for (const auto& [function, revision] : revisions_) marker.Mark(function);
  for (const auto& [name, fingerprint] : names_) marker.Mark(name);
}

Program::Program(Runtime& runtime) : runtime_(runtime) {
  SpaceNamed(sym::kSelf);
  SpaceNamed(runtime.symbols.Private("&declarations")).KeepRowsWhole();
}

Program::Name& Program::Record(Term name) {
  if (SymbolId(name) >= names_.size()) names_.resize(SymbolId(name) + 1);
  Name*& record = names_[SymbolId(name)];
  if (record == nullptr) record = records_.emplace_back(std::make_unique<Name>(Name{name})).get();
  return *record;
}

Space* Program::FindParametric(Term name) const {
  const bool is_expression = IsCons(name) || name == kNil;
  if (parametric_.empty() || !is_expression || (IsStored(name) && IsOpen(name))) return nullptr;
  const auto found = parametric_.find(runtime_.store.Find(name));
  return found != parametric_.end() ? found->second : nullptr;
}

Space& Program::SpaceNamed(Term name) {
  if (Space* known = FindSpace(name)) return *known;
  name = runtime_.store.Intern(name);
  Space& space = *spaces_.emplace_back(runtime_.New<Space>(runtime_, name, ++last_serial_));
  if (IsSymbol(name)) {
    BindSpace(name, space);
  } else {
    parametric_[name] = &space;
  }
  runtime_.hooks.space_created.Notify(space);
  if (router != nullptr) router->NoteCreated(space);
  return space;
}

Space& Program::NewSpace() { return SpaceNamed(runtime_.symbols.NewReference()); }

Space* Program::SpaceToRead(Term name) {
  Space* space = FindSpace(name);
  if (space != nullptr || router == nullptr || !router->Provides(name)) return space;
  return &SpaceNamed(name);
}

void Program::BindSpace(Term name, Space& space) {
  Space* before = std::exchange(Record(name).space, &space);
  if (before == &space) return;
  if (before != nullptr) {
    before->aliases.erase(std::ranges::find(before->aliases, name));
    ++runtime_.space_changes;
  }
  space.aliases.push_back(name);
}

void Program::Unbind(Space& space) {
  parametric_.erase(space.name());
  for (const Term name : std::exchange(space.aliases, {})) Record(name).space = nullptr;
}

int Program::Distance(Scope scope, const Function& function) const {
  constexpr int kSelf = INT32_MAX - 2;
  constexpr int kBuiltin = INT32_MAX - 1;
  if (function.published) return 0;
  if (function.withdrawn) return -1;
  if (function.space == nullptr) {
    if (function.hidden && scope.space != nullptr && !scope.library) return -1;
    return scope.library ? 0 : kBuiltin;
  }
  const bool in_self = function.space == &self();
  // The prelude's type checks must see what a program adds to `get-type`.
  if (function.name == sym::kGetType && in_self) {
    return function.space == scope.space || scope.library || scope.space == nullptr ? 0 : kSelf;
  }
  int distance = 1;
  for (const Space* space = scope.space; space != nullptr; space = space->parent, ++distance) {
    if (space == function.space) return distance;
    if (space->restricted) return -1;
  }
  return in_self && scope.space != nullptr ? kSelf : -1;
}

std::vector<Function*> Program::Functions() const {
  std::vector<Function*> all;
  for (const auto& record : records_) {
    for (Function* function : record->functions) {
      if (function->Exists() && !function->anonymous) all.push_back(function);
    }
  }
  return all;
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

Function& Program::Declare(std::string_view spelling, uint32_t arity) {
  return Own(nullptr, runtime_.symbols.Intern(spelling), arity);
}

Function& Program::Own(Space* space, Term name, uint32_t arity) {
  Name& record = Record(name);
  for (Function* function : record.functions) {
    if (function->space == space && function->arity == arity) return *function;
  }
  auto* function = runtime_.New<Function>(name, arity, space);
  function->serial = ++last_serial_;
  function->hidden = space == nullptr && runtime_.symbols.Name(name).starts_with("__");
  record.functions.push_back(function);
  return *function;
}

void Program::NoteExistenceChanged(Function& function) {
  Name& record = Record(function.name);
  record.fingerprint ^= Mix(function.serial, 1);
  NoteCallable(record);
  // No code can have assumed anything of a new lambda's name.
  if (function.published) return;
  ++changes_;
  if (function.space == nullptr) return;
  if (function.Exists()) {
    function.space->functions.insert(&function);
  } else {
    function.space->functions.erase(&function);
    function.withdrawn = false;
  }
}

void Program::NoteCallable(const Name& record) {
  const uint32_t id = SymbolId(record.symbol);
  if (id >= callable_.size()) {
    callable_.resize(id + 1);
    for (Machine* m : runtime_.machines) {
      m->callable = callable_.data();
      m->callable_count = callable_.size();
    }
  }
  callable_[id] = std::ranges::any_of(record.functions, &Function::Exists);
}

Function& Program::AddBuiltin(Builtin builtin) {
  builtin.name = runtime_.symbols.Intern(builtin.shown.empty() ? builtin.spelling : builtin.shown);
  if (!builtin.relation.empty()) builtin.fallback = &Declare(builtin.relation, builtin.arity);
  Function& function = Declare(builtin.spelling, builtin.Written());
  function.kind = Function::Kind::kBuiltin;
  function.builtin = std::make_unique<Builtin>(builtin);
  NoteExistenceChanged(function);
  return function;
}

std::unique_ptr<Builtin> Program::RemoveBuiltin(Function& function) {
  function.kind = Function::Kind::kEquations;
  NoteExistenceChanged(function);
  NoteEquationsChanged(function);
  return std::move(function.builtin);
}

void Program::AddForm(std::string_view spelling, uint32_t arity) {
  Function& function = Declare(spelling, arity);
  function.kind = Function::Kind::kForm;
  NoteExistenceChanged(function);
}

void Program::Publish(Function& function) {
  function.published = true;
  function.serial = ++last_serial_;
  Record(function.name).functions.push_back(&function);
  NoteExistenceChanged(function);
}

void Program::SetWithdrawn(Function& function, bool withdrawn) {
  if (std::exchange(function.withdrawn, withdrawn) != withdrawn) Touch(function.name);
}

void Program::AddEquation(Space* space, Term name, uint32_t arity, const Equation& equation) {
  MJ_ASSERT(space == nullptr || IsAtSafepoint(), "a program's equations change at a safepoint");
  Function& function = Own(space, name, arity);
  // Only a rollback brings an equation that is not the newest.
  function.restorations += equation.born <= function.newest ? 1 : 0;
  function.newest = std::max(function.newest, equation.born);
  function.equations.insert(
      std::ranges::upper_bound(function.equations, equation.born, {}, &Equation::born), equation);
  if (function.equations.size() == 1) NoteExistenceChanged(function);
  NoteEquationsChanged(function);
}

void Program::NoteEquationsChanged(Function& function) {
  ++function.revision;
  ++equation_changes_;
  UnlinkAll();
  runtime_.hooks.function_changed.Notify(function);
  if (function.equations.empty()) runtime_.hooks.function_removed.Notify(function);
}

std::pair<Function&, std::vector<Equation>::iterator> Program::EquationOf(Space& space,
                                                                          Space::Row row) {
  const Term head = row.columns()[1];
  Terms parameters;
  Elements(Tail(head), parameters);
  Function& function = Own(&space, Head(head), parameters.size());
  return {function, std::ranges::lower_bound(function.equations, row.born(), {}, &Equation::born)};
}

void Program::RemoveEquation(Space& space, Space::Row row) {
  MJ_ASSERT(IsAtSafepoint(), "a program's equations change at a safepoint");
  const auto [function, equation] = EquationOf(space, row);
  function.equations.erase(equation);
  if (function.equations.empty()) NoteExistenceChanged(function);
  NoteEquationsChanged(function);
}

void Program::Touch(Term name) {
  MJ_ASSERT(IsAtSafepoint(), "what a name means changes at a safepoint");
  Record(name).fingerprint ^= Mix(epoch_, 2);
  ++changes_;
  UnlinkAll();
}

void Program::TouchAll() {
  MJ_ASSERT(IsAtSafepoint(), "how code is translated changes at a safepoint");
  ++settings_epoch_;
  UnlinkAll();
}

void Program::UnlinkAll() {
  ++epoch_;
  for (Entry* entry : linked_) entry->code = entry->relink;
  linked_.clear();
}

void Program::Trace(Marker& marker) const {
  for (const auto& [name, space] : parametric_) marker.Mark(space);
  for (const Watch& watch : watches_) marker.Mark(watch.head);
  for (const auto& record : records_) {
    if (record->space != nullptr && !runtime_.symbols.IsReference(record->symbol)) {
      marker.Mark(record->space);
    }
    for (const Function* function : record->functions) {
      if (function->space == nullptr && !function->published) marker.Mark(function);
    }
  }
}

void Program::TraceMeaning(Marker& marker, Term symbol) const {
  const Name* record = FindRecord(symbol);
  if (record == nullptr) return;
  marker.Mark(record->space);
  for (const Function* function : record->functions) {
    if (function->published) marker.Mark(function);
  }
}

void Program::ForgetUnmarked(const Marker& marker) {
  std::erase_if(spaces_, [](const Space* space) { return !space->marked; });
  std::erase_if(watches_,
                [&](const Watch& watch) { return !marker.HasSymbol(SymbolId(watch.name)); });
  std::erase_if(records_, [&](const std::unique_ptr<Name>& record) {
    auto& functions = record->functions;
    const auto freed = std::ranges::remove_if(functions, std::not_fn(&Function::marked));
    if (!freed.empty()) {
      functions.erase(freed.begin(), freed.end());
      NoteCallable(*record);
    }
    if (marker.HasSymbol(SymbolId(record->symbol))) return false;
    names_[SymbolId(record->symbol)] = nullptr;
    return true;
  });
}

}  // namespace mj
