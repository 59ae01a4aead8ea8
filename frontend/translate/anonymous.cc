#include "frontend/translate/anonymous.h"

#include <absl/strings/str_cat.h>

#include "runtime/machine/unify.h"
#include "runtime/terms/lists.h"

namespace mj {
namespace {

std::string_view NameOfLoop(Function::Kind kind) {
  if (kind == Function::Kind::kMap) return "map-atom";
  return kind == Function::Kind::kFilter ? "filter-atom" : "foldl-atom";
}

// A count would show in which order bodies were translated, and that differs between tiers.
std::string NameOfLambda(Machine& m, const Equation& equation) {
  constexpr uint64_t kNumbers = 1'000'000'000;
  const uint64_t hash = Mix(HashTerm(m, equation.parameters, HashBy::kName),
                            HashTerm(m, equation.body, HashBy::kName));
  return absl::StrCat("lambda_", hash % kNumbers);
}

}  // namespace

Function& AnonymousFunctions::Get(Function::Kind kind, Scope scope, const Equation& equation,
                                  bool applies, bool from_eval) {
  Machine& m = *runtime_.running;
  auto& alike = by_hash_[absl::HashOf(scope.space, HashTerm(m, equation.parameters),
                                      HashTerm(m, equation.body))];
  for (Function* function : alike) {
    const Equation& known = function->equations[0];
    if (function->kind == kind && function->space == scope.space && function->applies == applies &&
        function->from_eval == from_eval && known.library == equation.library &&
        Identical(m, known.parameters, equation.parameters) &&
        Identical(m, known.body, equation.body)) {
      return *function;
    }
  }
  const bool lambda = kind == Function::Kind::kEquations;
  const Term name = lambda ? runtime_.symbols.Private(NameOfLambda(m, equation))
                           : runtime_.symbols.Intern(NameOfLoop(kind));
  Terms parameters;
  Elements(equation.parameters, parameters);
  Function& function =
      *alike.emplace_back(runtime_.New<Function>(name, parameters.size(), scope.space));
  function.kind = kind;
  function.applies = applies;
  function.from_eval = from_eval;
  function.anonymous = true;
  function.equations.push_back(equation);
  if (lambda) runtime_.program.Publish(function);
  return function;
}

std::vector<Function*> AnonymousFunctions::All() const {
  std::vector<Function*> all;
  for (const auto& [hash, alike] : by_hash_) all.insert(all.end(), alike.begin(), alike.end());
  return all;
}

void AnonymousFunctions::ForgetUnmarked() {
  absl::erase_if(by_hash_, [](auto& entry) {
    auto& alike = entry.second;
    alike.erase(std::ranges::remove_if(alike, std::not_fn(&Function::marked)).begin(), alike.end());
    return alike.empty();
  });
}

}  // namespace mj
