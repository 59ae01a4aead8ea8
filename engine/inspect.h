// Questions that an interactive tool asks of an engine. None of them changes the program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace mj {

// Does the text end inside a form or a string, so that more text could complete it?
bool IsUnfinished(Engine& engine, std::string_view text);

// Is the text one atom, with no `!`, that would be a call if it had one?
bool LooksLikeCall(Engine& engine, std::string_view text);

// The functions, special forms and spaces that &self can name, in order.
std::vector<std::string> NamesStartingWith(Engine& engine, std::string_view start);

enum class Listing : uint8_t { kIr, kAssembly };
// Appends the code of each function that &self knows by this name, which may end in /ARITY.
Engine::Failure List(Engine& engine, const std::string& name, Listing listing, std::string& text);

}  // namespace mj
