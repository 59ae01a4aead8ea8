// The forms of a stretch of text, as any thread can find them without touching the engine.
//
// A ground expression is recorded by its parts, and one that comes again soon is recorded once.
// Any other form has only its place.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace mj {

class Outline {
 public:
  using Part = uint32_t;
  struct Elements {
    uint32_t first = 0;  // Among `elements`.
    uint32_t count = 0;  // Zero for a form that is not recorded.
  };
  struct Form {
    size_t begin;
    size_t end;
    Elements elements;
  };
  struct Leaf {
    Part part;
    std::string_view text;
  };
  struct List {
    Part part;
    Elements elements;
  };

  // What the reader meets, in its order.
  void BeginForm(bool runs);
  void Open();
  void AddLeaf(std::string_view text, bool is_symbol);
  void Close(std::string_view text);
  void EndForm(size_t begin, size_t end);

  std::span<const Part> PartsOf(Elements range) const {
    return std::span(elements_).subspan(range.first, range.count);
  }
  size_t parts() const { return heights_.size(); }

  std::vector<Form> forms;
  std::vector<Leaf> symbols;
  std::vector<Leaf> other_leaves;
  std::vector<std::vector<List>> lists;  // By height. Their elements are all lower.

 private:
  // Puts it on the stack, and returns whether it is new.
  bool Push(std::string_view text);
  Elements Keep(std::span<const Part> parts);

  std::vector<Leaf> recent_;  // Parts, by the hash of their text.
  std::vector<Part> elements_;
  std::vector<uint8_t> heights_;  // Of each part.
  bool is_recording_ = false;
  std::vector<Part> stack_;
  std::vector<size_t> starts_;  // Of the open lists, on the stack.
};

}  // namespace mj
