#include "twin_table.h"

#include <ranges>

namespace plugin::prolog {

void TwinTable::MakeReferences() {
  if (list_ != 0) return;
  list_ = PL_new_term_refs(4);
  Check(list_ != 0);
  bottom_ = list_ + 1;
  rest_ = list_ + 2;
  element_ = list_ + 3;
}

void TwinTable::Clear() {
  PL_put_nil(list_);
  PL_put_nil(bottom_);
  twins_.clear();
  by_original_ = decltype(by_original_)();
  by_address_ = decltype(by_address_)();
}

void TwinTable::Start() {
  Check(PL_put_list(bottom_) && PL_put_term(list_, bottom_));
  list_address_ = _PL_get_atomic(list_);
}

// Prolog's collector slides terms down and keeps their order. The list's first cell is newer than
// any twin, so none has moved unless it has.
void TwinTable::FollowCollector() {
  if (list_address_ == _PL_get_atomic(list_)) return;
  list_address_ = _PL_get_atomic(list_);
  by_address_.clear();
  Check(PL_put_term(rest_, list_));
  for (Twin& twin : std::views::reverse(twins_)) {
    Check(PL_get_list(rest_, element_, rest_));
    twin.address = _PL_get_atomic(element_);
    by_address_[twin.address] = &twin;
  }
  PL_put_nil(rest_);
  PL_put_nil(element_);
}

const Twin* TwinTable::Of(mj_term original) {
  if (twins_.empty()) return nullptr;
  const auto found = by_original_.find(original);
  if (found == by_original_.end()) return nullptr;
  FollowCollector();
  return found->second;
}

const Twin* TwinTable::At(term_t term) {
  if (!MayHold(term)) return nullptr;
  FollowCollector();
  const auto found = by_address_.find(_PL_get_atomic(term));
  return found != by_address_.end() ? found->second : nullptr;
}

void TwinTable::Add(Twin twin, term_t term) {
  const term_t longer = PL_new_term_ref();
  Check(longer != 0 && PL_cons_list(longer, term, list_));
  FollowCollector();
  Check(PL_put_term(list_, longer));
  PL_reset_term_refs(longer);
  list_address_ = _PL_get_atomic(list_);
  twin.address = _PL_get_atomic(term);
  const Twin& added = twins_.emplace_back(std::move(twin));
  by_original_[added.original] = &added;
  by_address_[added.address] = &added;
}

bool TwinTable::MayHold(term_t compound) const {
  if (twins_.empty()) return false;
  const Twin::Address address = _PL_get_atomic(compound);
  return address < _PL_get_atomic(list_) && address > _PL_get_atomic(bottom_);
}

}  // namespace plugin::prolog
