// The builtins, by subject. Those that need many answers or run backwards continue in the prelude.
#pragma once

#include <optional>
#include <string>

#include "runtime/program/program.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/symbols.h"

namespace mj {

// Adds all of the following, and declares the functions of prelude.metta that the compiler calls.
void AddCoreBuiltins(Runtime& runtime);

void AddLogicBuiltins(Program& program);
void AddTypeBuiltins(Program& program);
void AddMathBuiltins(Program& program);
void AddRelationBuiltins(Program& program);
void AddListBuiltins(Program& program);
void AddSetBuiltins(Program& program);
void AddSpaceBuiltins(Runtime& runtime);
void AddTextBuiltins(Program& program);
void AddSystemBuiltins(Program& program);
void AddCapabilityBuiltins(Program& program);

struct Measure {
  int64_t length;
  Term end;  // As ForEachElement() gives it.
};
Measure MeasureList(Machine& m, Term list);

// (CONSTRUCTOR FIELD...) has the ground `type`, in just one way, exactly when each field has its
// own of these in just one way. Nothing if the declarations leave any doubt of that.
std::optional<Terms> FieldTypes(Machine& m, Term constructor, Term type);

// The characters of a string, a symbol or a number.
std::optional<std::string> TextOf(const Symbols& symbols, Term term);
// The same if the system can take them as a path, and otherwise nothing, after raising.
std::optional<std::string> PathArgument(Machine& m, Term term);
// The space that a term names, made if need be, or null after raising.
Space* SpaceArgument(Machine& m, Term name);

// The cursor for a written pattern. Machine::args holds the space, then `count` columns.
Outcome OpenMatch(Machine& m, uint32_t count);
// Takes a space, a width and a head. Gives the Table::stamp() of the table that OpenMatch() would
// simply read, and otherwise zero.
const Builtin& TableStampBuiltin();
// Adds a copy of an answer to the reversed list in a cell.
void Gather(Machine& m, Term cell, Term answer);

}  // namespace mj
