// The metta-jit command.
#include <iostream>
#include <iterator>

#include "engine/engine.h"
#include "tools/call.h"
#include "tools/process.h"
#include "tools/repl.h"
#include "tools/report.h"

namespace mj::command {
namespace {

Engine::Failure RunProgram(Engine& engine, const Call& call) {
  Engine::Failure failure;
  if (!call.options.arguments.empty()) {
    const std::string& file = call.options.arguments[0];
    failure = file == "-"
                  ? engine.RunText({std::istreambuf_iterator<char>(std::cin), {}}, "<stdin>")
                  : engine.RunFile(file);
  }
  for (const std::string& expression : call.expressions) {
    if (failure) break;
    failure =
        engine.RunText(expression.starts_with('!') ? expression : "!" + expression, "<expression>");
  }
  return failure;
}

[[noreturn]] void Run(const Call& call) {
  if (call.subcommand != nullptr) {
    const std::vector<std::string>& words = call.options.arguments;
    Exit(call.subcommand->run(call.options, {words.begin() + 1, words.end()}));
  }
  Engine engine(call.options);
  const StopOnClosedOutput stop(engine);
  const Engine::Failure failure = RunProgram(engine, call);
  if (failure) Report(*failure);
  if (call.interactive && !engine.ExitStatus()) {
    RunRepl(engine);
  } else if (!failure) {
    for (const std::string& name : engine.TracedButNotCalled()) {
      Report("metta-jit: warning: --trace " + name + ": no equation of that name was called\n");
    }
  }
  std::fflush(stdout);
  std::fputs(engine.ProfileReport().c_str(), stderr);
  if (call.stats) std::fputs(engine.Statistics().c_str(), stderr);
  const int status = engine.ExitStatus().value_or(failure && !call.interactive ? kError : 0);
  const Engine::Failure unseen = engine.Close();
  if (unseen) Report(*unseen);
  Exit(unseen && status == 0 ? kError : status);
}

}  // namespace
}  // namespace mj::command

int main(int argc, char** argv) {
  using mj::command::Exit;
  mj::command::SetUpProcess();
  try {
    const auto call = mj::command::ParseCall(argc, argv);
    if (const int* status = std::get_if<int>(&call)) Exit(*status);
    mj::command::Run(std::get<mj::command::Call>(call));
  } catch (const std::exception& error) {
    mj::command::Report(std::string("metta-jit: error: ") + error.what() + "\n");
    Exit(mj::command::kError);
  }
}
