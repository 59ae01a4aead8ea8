// The builtins that the compiler itself makes calls to. Each field is set where its builtin is
// registered, in runtime/builtins/.
#pragma once

namespace mj {

struct Function;

struct CoreFunctions {
  // The cells behind `collapse` and `foldall`, which survive backtracking.
  Function* new_cell = nullptr;
  Function* get_cell = nullptr;
  Function* set_cell = nullptr;
  Function* count = nullptr;
  Function* gather = nullptr;
  Function* gathered = nullptr;

  // Tests.
  Function* equal = nullptr;
  Function* unifies = nullptr;
  Function* is_variable = nullptr;
  Function* is_number = nullptr;
  Function* is_string = nullptr;
  Function* is_bool = nullptr;
  Function* is_callable = nullptr;
  Function* acyclic = nullptr;
  Function* variables_of = nullptr;

  // Numbers and lists.
  Function* subtract = nullptr;
  Function* cdr = nullptr;
  Function* superpose = nullptr;
  Function* length = nullptr;
  Function* size = nullptr;
  Function* unique = nullptr;
  Function* alpha_unique = nullptr;
  Function* union_of = nullptr;
  Function* intersection = nullptr;
  Function* subtraction = nullptr;

  // Spaces and the world outside.
  Function* add_atom = nullptr;
  Function* remove_atom = nullptr;
  Function* match_atom = nullptr;
  Function* is_conjunction = nullptr;
  Function* match_all = nullptr;
  Function* bind = nullptr;
  Function* print_line = nullptr;
  Function* require = nullptr;

  // Integer relations, as they travel with an answer.
  Function* with_relations = nullptr;
  Function* resume_relations = nullptr;
  Function* set_relations_aside = nullptr;

  // Types. The last five are equations of the prelude.
  Function* expect_kind = nullptr;
  Function* check = nullptr;
  Function* check_any = nullptr;
  Function* is_proved = nullptr;
  Function* type_of = nullptr;
  Function* type_in = nullptr;
  Function* check_in = nullptr;
  Function* checked = nullptr;
  Function* checked_open = nullptr;

  // Other equations of the prelude.
  Function* id = nullptr;
  Function* apply_to_answer = nullptr;
};

}  // namespace mj
