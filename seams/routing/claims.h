// Which provider has which names of spaces.
#pragma once

#include "runtime/program/runtime.h"
#include "seams/routing/provider.h"

namespace mj {

struct NameRange {
  bool operator==(const NameRange&) const = default;
  bool Contains(std::string_view other) const {
    return prefix ? other.starts_with(name) : other == name;
  }

  std::string name;     // It starts with `&`.
  bool prefix = false;  // It stands for every name that starts so.
};

struct Claim {
  NameRange names;
  std::string owner;
  std::shared_ptr<SpaceProvider> provider;
  // With no name, it has those for which this holds, unless another claim names them.
  std::function<bool(Term name)> condition;
};

// Add() and Remove() need the machine at a safepoint, and return kTrue, or kUnwind after raising.
class Claims {
 public:
  explicit Claims(Runtime& runtime) : runtime_(runtime) {}

  // Refuses names that meet another owner's.
  Outcome Add(Machine& m, Claim claim);
  // Passes if there is no such claim, and refuses if it is another owner's.
  Outcome Remove(Machine& m, const NameRange& names, std::string_view owner);

  // The narrowest claim that has the name, or null.
  const Claim* On(Term name) const;
  const std::vector<Claim>& all() const { return claims_; }
  bool was_used() const { return was_used_; }

  Handlers<void(Machine&)> changed;

 private:
  Runtime& runtime_;
  std::vector<Claim> claims_;
  bool was_used_ = false;
};

}  // namespace mj
