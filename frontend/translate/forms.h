// The table of special forms. A form is a function that is given its arguments as they are written,
// appends goals through a Translator, and returns the node of its result:
//
//   // (unless CONDITION BODY)
//   Node* Unless(Translator& t, Arguments a) {
//     return t.If(t.Expression(a[0]), [&] { return t.Fail(); }, [&] { return t.Expression(a[1]);
//     });
//   }
//   forms.Add({.name = "unless", .arguments = 2, .translate = Unless});
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <ranges>

#include "ir/goals/goal_builder.h"

namespace mj {

class Translator;
using ir::Block;
using ir::Goal;
using ir::Node;
using ir::NodeSpan;
using Arguments = std::span<const Term>;

struct Form {
  static constexpr uint32_t kAnyNumber = UINT32_MAX;

  bool Takes(size_t count) const { return count >= arguments && count - arguments <= optional; }

  std::string_view name;
  uint32_t arguments = 0;
  uint32_t optional = 0;  // How many more it may be given.
  // Returns null, with nothing appended, to leave the call to an earlier form or to a function.
  std::function<Node*(Translator&, Arguments)> translate;
  bool is_value = false;      // It can be passed, and applied to too few arguments.
  bool is_protected = false;  // No translator rule may take it over.
  // What stands in the place of a call of it as a value, whose arguments are evaluated already.
  Node* (*apply)(Translator&, NodeSpan) = nullptr;
};

class Forms {
 public:
  explicit Forms(Runtime& runtime) : runtime_(runtime) {}

  // A form whose name is taken goes before the earlier ones.
  void Add(Form form);

  bool Has(Term name) const { return forms_.contains(name); }
  // The first that was added under the name, or null.
  const Form* Find(Term name) const;
  auto names() const { return std::views::keys(forms_); }

  // Null if no form takes the call.
  Node* Translate(Translator& t, Term name, Arguments arguments) const;

 private:
  Runtime& runtime_;
  absl::flat_hash_map<Term, absl::InlinedVector<Form, 1>> forms_;
};

}  // namespace mj
