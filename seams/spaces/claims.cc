// Which provider has which names, and what it can do.
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

using Extent = Spaces::Extent;

std::string Show(const Extent& extent) {
  return (extent.prefix ? "the names that start with `" : "`") + extent.name + "`";
}

Term Clash(Machine& m, const Spaces::Claimed& standing, std::string_view other,
           const std::string& attempt) {
  return Refuse(m, "metta_space_claimed",
                {Word(m, standing.extent.name), Word(m, standing.owner), Word(m, other)},
                "`" + std::string(other) + "` cannot " + attempt + ": `" + standing.owner +
                    "` has " + Show(standing.extent) + ", and must give that up first");
}

}  // namespace

const Spaces::Claimed* Spaces::ClaimOn(Term name) const {
  if (claims_.empty() || !IsSymbol(name)) return nullptr;
  const auto width = [](const Claimed& claim) {
    return std::pair(claim.extent.prefix, -std::ssize(claim.extent.name));
  };
  const Claimed* narrowest = nullptr;
  for (const Claimed& claim : claims_) {
    if (!claim.extent.Contains(runtime_.symbols.Name(name))) continue;
    if (narrowest == nullptr || width(claim) < width(*narrowest)) narrowest = &claim;
  }
  return narrowest;
}

Term Spaces::Claim(Machine& m, Claimed claim) {
  const Extent& extent = claim.extent;
  if (!extent.name.starts_with('&') || extent.Contains("&self") || extent.Contains("&metta")) {
    return Refuse(m, "metta_bad_space_name", {Word(m, extent.name)},
                  "`" + claim.owner + "` cannot claim " + Show(extent) +
                      ": a space's name starts with `&`, and &self and &metta are the engine's");
  }
  for (const Claimed& standing : claims_) {
    const bool meet =
        standing.extent.Contains(extent.name) || extent.Contains(standing.extent.name);
    if (meet && standing.owner != claim.owner) {
      return Clash(m, standing, claim.owner, "claim " + Show(extent));
    }
  }
  std::erase_if(claims_, [&](const Claimed& standing) { return standing.extent == extent; });
  claims_.push_back(std::move(claim));
  RefreshAll();
  if (!std::exchange(runtime_.program.has_providers, true)) runtime_.program.TouchAll();
  return kTrue;
}

Term Spaces::Disclaim(Machine& m, const Extent& extent, std::string_view owner) {
  const auto found = std::ranges::find(claims_, extent, &Claimed::extent);
  if (found == claims_.end()) return kTrue;
  if (found->owner != owner) return Clash(m, *found, owner, "release " + Show(extent));
  claims_.erase(found);
  for (Space& space : runtime_.program.spaces()) {
    if (space.foreign && ClaimOn(space.name()) == nullptr) {
      ForgetRules(m, space);
      policies_[&space].closed = true;
    }
    Refresh(space);
  }
  return kTrue;
}

void Spaces::Reopen(Space& space) {
  if (!PolicyOf(space).closed) return;
  policies_[&space].closed = false;
  Refresh(space);
}

std::shared_ptr<SpaceProvider> Spaces::ProviderOf(const Space& space) const {
  return PolicyOf(space).provider;
}

std::optional<SpaceProvider::Delivery> Spaces::DeliveryOf(const Space& space) const {
  Machine& m = *runtime_.running;
  for (const Terms& row : catalog_.About("events", space)) {
    if (row.size() == 4) return {{std::string(WordOf(m, row[2])), std::string(WordOf(m, row[3]))}};
  }
  if (space.foreign) return ProviderOf(space)->Delivers(space.name());
  return {{"per-write-exactly", "ordered"}};
}

bool Spaces::Requires(Machine& m, const Space& space, SpaceProvider::Ability ability) const {
  constexpr std::array<std::string_view, 9> kNames{
      "match", "enumerate", "add", "add-many", "remove", "clear", "plan", "rules", "transactions"};
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  if (provider->Can(space.name(), ability)) return true;
  const Term name = Word(m, kNames[static_cast<size_t>(ability)]);
  const std::string words = provider->Refusal(space.name(), ability);
  Refuse(m, "permission_error", {name, Word(m, "foreign_space"), space.name()},
         "the provider of " + Quoted(m, space.name()) + " does not offer " + Quoted(m, name) +
             (words.empty() ? "" : ": " + words));
  return false;
}

bool Spaces::RequiresEvents(Machine& m, const Space& space) const {
  if (DeliveryOf(space)) return true;
  Refuse(m, "permission_error", {Word(m, "subscribe"), Word(m, "foreign_space"), space.name()},
         "cannot watch " + Quoted(m, space.name()) +
             ": its provider promises no events, so a watcher would miss writes");
  return false;
}

}  // namespace mj
