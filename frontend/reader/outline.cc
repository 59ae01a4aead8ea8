#include "frontend/reader/outline.h"

#include <absl/hash/hash.h>

#include <algorithm>

namespace mj {

void Outline::BeginForm(bool runs) {
  is_recording_ = !runs;
  stack_.clear();
  starts_.clear();
}

void Outline::Open() {
  // Each list's text is hashed whole, so depth multiplies the cost.
  constexpr size_t kMostDepth = 16;
  is_recording_ &= starts_.size() < kMostDepth;
  if (is_recording_) starts_.push_back(stack_.size());
}

bool Outline::Push(std::string_view text) {
  constexpr size_t kRecent = 1024;
  recent_.resize(kRecent);
  Leaf& recent = recent_[absl::HashOf(absl::string_view(text.data(), text.size())) % kRecent];
  const bool is_new = recent.text != text;
  if (is_new) {
    recent = {static_cast<Part>(parts()), text};
    heights_.push_back(0);
  }
  stack_.push_back(recent.part);
  return is_new;
}

void Outline::AddLeaf(std::string_view text, bool is_symbol) {
  is_recording_ &= !starts_.empty() && text[0] != '$';
  if (is_recording_ && Push(text)) {
    (is_symbol ? symbols : other_leaves).push_back({stack_.back(), text});
  }
}

Outline::Elements Outline::Keep(std::span<const Part> parts) {
  const Elements kept{static_cast<uint32_t>(elements_.size()), static_cast<uint32_t>(parts.size())};
  elements_.insert(elements_.end(), parts.begin(), parts.end());
  return kept;
}

void Outline::Close(std::string_view text) {
  // The elements of a whole form stay on the stack.
  if (!is_recording_ || starts_.size() == 1) return;
  const size_t start = starts_.back();
  starts_.pop_back();
  const size_t count = stack_.size() - start;
  if (Push(text)) {
    const std::span<const Part> parts = std::span(stack_).subspan(start, count);
    size_t height = 0;
    for (const Part part : parts) height = std::max<size_t>(height, heights_[part]);
    heights_.back() = height + 1;
    if (lists.size() <= height) lists.resize(height + 1);
    lists[height].push_back({stack_.back(), Keep(parts)});
  }
  stack_[start] = stack_.back();
  stack_.resize(start + 1);
}

void Outline::EndForm(size_t begin, size_t end) {
  forms.push_back({begin, end, is_recording_ ? Keep(stack_) : Elements{}});
}

}  // namespace mj
