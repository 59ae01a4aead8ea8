#include "runtime/builtins/builtins.h"

#include "runtime/program/runtime.h"

namespace mj {

void AddCoreBuiltins(Runtime& runtime) {
  Program& program = runtime.program;
  AddLogicBuiltins(program);
  AddMathBuiltins(program);
  AddRelationBuiltins(program);
  AddListBuiltins(program);
  AddSetBuiltins(program);
  AddTypeBuiltins(program);
  AddSpaceBuiltins(runtime);
  AddTextBuiltins(program);
  AddSystemBuiltins(program);
  AddCapabilityBuiltins(program);
  program.core.id = &program.Declare("id", 1);
  program.core.match_all = &program.Declare("__match-all", 2);
  program.core.apply_to_answer = &program.Declare("__apply-to-answer", 2);
}

}  // namespace mj
