#include "runtime/memory/managed.h"

#include <utility>

#include "runtime/memory/store.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/symbols.h"

namespace mj {

Marker::Marker(const Symbols& names) : names_(&names), enabled_(true), symbols_(names.count()) {}

void Marker::MarkSpelled(std::string_view text) {
  if (enabled_) names_->ForEachReferenceIn(text, [this](Term reference) { MarkSymbol(reference); });
}

void Marker::Mark(Location where) {
  if (!enabled_) return;
  if (where.source >= sources_.size()) sources_.resize(where.source + 1);
  sources_[where.source] = true;
}

void Marker::MarkStored(Term term) {
  while (true) {
    for (; IsStored(term) && Store::SetMark(term); term = SecondPart(term)) {
      if (!IsCompound(term)) {
        if (IsString(term)) MarkSpelled(StringValue(term));
        if (IsHandle(term)) Mark(Handle::Of(term).state);
        break;
      }
      const Term first = FirstPart(term);
      if (IsStored(first)) terms_.push_back(first);
      if (IsSymbol(first)) MarkSymbol(first);
    }
    if (IsSymbol(term)) MarkSymbol(term);
    if (terms_.empty()) return;
    term = terms_.back();
    terms_.pop_back();
  }
}

// Returns whether any was due.
bool Marker::MarkDependents() {
  bool marked_any = false;
  for (auto& [owner, mark] : std::exchange(dependents_, {})) {
    marked_any |= owner->marked;
    owner->marked ? mark() : MarkWith(*owner, std::move(mark));
  }
  return marked_any;
}

void Marker::Finish(const std::function<void(Term)>& mark_meaning) {
  while (true) {
    if (!objects_.empty()) {
      const Managed* object = objects_.back();
      objects_.pop_back();
      object->Trace(*this);
    } else if (!new_symbols_.empty()) {
      const Term symbol = new_symbols_.back();
      new_symbols_.pop_back();
      MarkSpelled(names_->Name(symbol));
      mark_meaning(symbol);
    } else if (!MarkDependents()) {
      return;
    }
  }
}

}  // namespace mj
