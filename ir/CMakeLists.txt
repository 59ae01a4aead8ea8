mj_add_folder(ir/code USES runtime/program)
mj_add_folder(ir/goals USES ir/code)
mj_add_folder(ir/analysis USES ir/code)
mj_add_folder(ir/lower USES ir/goals runtime/builtins)
