// Runs many programs, each in a new engine: run-programs [OPTION OF THE COMMAND...]
//
// A process for each would spend most of its time in loading LLVM. A zero byte ends each program on
// stdin, and all that the program printed, its diagnostics too, on stdout.
#include <cstdio>
#include <iostream>
#include <string>

#include "engine/engine.h"
#include "tools/call.h"

int main(int argc, char** argv) {
  const auto call = mj::command::ParseCall(argc, argv);
  if (const int* status = std::get_if<int>(&call)) return *status;
  mj::Options options = std::get<mj::command::Call>(call).options;
  options.diagnostics = stdout;

  std::ios::sync_with_stdio(false);
  for (std::string program; std::getline(std::cin, program, '\0');) {
    const mj::Engine::Failure failure = mj::Engine(options).RunText(program);
    std::fputs(failure.value_or("").c_str(), stdout);
    std::fputc('\0', stdout);
    std::fflush(stdout);
  }
}
