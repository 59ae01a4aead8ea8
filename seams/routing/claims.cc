#include "seams/routing/claims.h"

#include "runtime/machine/errors.h"
#include "runtime/machine/symbol_names.h"

namespace mj {
namespace {

std::string Show(const NameRange& names) {
  return (names.prefix ? "the names that start with `" : "`") + names.name + "`";
}

Outcome Clash(Machine& m, const Claim& standing, std::string_view other,
              const std::string& attempt) {
  return Refuse(m, "metta_space_claimed",
                {Word(m, standing.names.name), Word(m, standing.owner), Word(m, other)},
                "`" + std::string(other) + "` cannot " + attempt + ": `" + standing.owner +
                    "` has " + Show(standing.names) + ", and must give that up first");
}

}  // namespace

const Claim* Claims::On(Term name) const {
  if (claims_.empty() || !IsSymbol(name)) return nullptr;
  const auto width = [](const Claim& claim) {
    return std::pair(claim.names.prefix, -std::ssize(claim.names.name));
  };
  const Claim* narrowest = nullptr;
  for (const Claim& claim : claims_) {
    if (!claim.names.Contains(runtime_.symbols.Name(name))) continue;
    if (narrowest == nullptr || width(claim) < width(*narrowest)) narrowest = &claim;
  }
  if (narrowest != nullptr || name == sym::kSelf || name == sym::kMetta ||
      !runtime_.symbols.Name(name).starts_with('&') || runtime_.symbols.IsPrivate(name)) {
    return narrowest;
  }
  const auto found = std::ranges::find_if(
      claims_, [name](const Claim& claim) { return claim.condition && claim.condition(name); });
  return found != claims_.end() ? &*found : nullptr;
}

Outcome Claims::Add(Machine& m, Claim claim) {
  const NameRange& names = claim.names;
  if (!claim.condition &&
      (!names.name.starts_with('&') || names.Contains("&self") || names.Contains("&metta"))) {
    return Refuse(m, "metta_bad_space_name", {Word(m, names.name)},
                  "`" + claim.owner + "` cannot claim " + Show(names) +
                      ": a space's name starts with `&`, and &self and &metta are the engine's");
  }
  for (const Claim& standing : claims_) {
    const bool meet = standing.names.Contains(names.name) || names.Contains(standing.names.name);
    if (meet && !claim.condition && standing.owner != claim.owner) {
      return Clash(m, standing, claim.owner, "claim " + Show(names));
    }
  }
  std::erase_if(claims_, [&](const Claim& standing) {
    return standing.names == names && standing.owner == claim.owner;
  });
  claims_.push_back(std::move(claim));
  changed.Notify(m);
  runtime_.program.Enable(was_used_);
  return kTrue;
}

Outcome Claims::Remove(Machine& m, const NameRange& names, std::string_view owner) {
  const auto found = std::ranges::find_if(claims_, [&](const Claim& claim) {
    return claim.names == names && (!claim.condition || claim.owner == owner);
  });
  if (found == claims_.end()) return kTrue;
  if (found->owner != owner) return Clash(m, *found, owner, "release " + Show(names));
  claims_.erase(found);
  changed.Notify(m);
  return kTrue;
}

}  // namespace mj
