// How the command tells its user what went wrong: on stderr, in colour on a terminal.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace mj::command {

// Exit statuses.
constexpr int kError = 1;
constexpr int kWrongCall = 2;

// Is it a terminal that understands escape sequences?
bool IsCapableTerminal(std::FILE* stream);
// Is stderr one, whose user has not set NO_COLOR?
bool UsesColour();

// Writes errors, warnings and notes as the engine words them, after all earlier output.
void Report(std::string_view diagnostics);
// Says what is wrong with the command line, and returns kWrongCall.
int RefuseCall(const std::string& reason);

}  // namespace mj::command
