// How a shipped library gets a native function.
//
// The function is plain C++ whose parameters say what each argument must be. It is registered under
// a hidden name such as `__string-length`, and the library's one-line equation gives it its public
// name, so a program that imports nothing keeps that name as data.
#pragma once

#include <tuple>
#include <vector>

#include "runtime/execution/nested_query.h"

namespace mj {

// Text that the system can take as a file name or as a word of a command.
struct SystemText {
  std::string text;
};

// Each returns false after raising. A symbol or a number serves as text.
bool ReadArgument(Machine& m, Term given, int position, Term& out);
bool ReadArgument(Machine& m, Term given, int position, std::string_view& out);
bool ReadArgument(Machine& m, Term given, int position, SystemText& out);
bool ReadArgument(Machine& m, Term given, int position, int64_t& out);
bool ReadArgument(Machine& m, Term given, int position, double& out);
template <class Element>
bool ReadArgument(Machine& m, Term given, int position, std::vector<Element>& out) {
  std::vector<Term> elements;
  if (Elements(given, elements) != kNil) {
    RaiseBadArgument(m, position, "Expression", given);
    return false;
  }
  return std::ranges::all_of(
      elements, [&](Term one) { return ReadArgument(m, one, position, out.emplace_back()); });
}

// Reads a builtin's arguments as these parameters, and passes them to `call`. `state` may read
// types of its own, with a member Read().
template <class... Parameters>
Outcome CallWithArguments(auto& state, Machine& m, [[maybe_unused]] const Term* args, auto call) {
  int position = 0;
  [[maybe_unused]] const auto read = [&](auto& value) {
    const Term given = Deref(args[position++]);
    if constexpr (requires { state.Read(m, given, position, value); }) {
      return state.Read(m, given, position, value);
    } else {
      return ReadArgument(m, given, position, value);
    }
  };
  std::tuple<std::decay_t<Parameters>...> values;
  return std::apply([&](auto&... each) { return (read(each) && ...) ? call(each...) : kUnwind; },
                    values);
}

template <auto kFunction>
struct Native;

template <class Result, class... Parameters, Result (*kFunction)(Machine&, Parameters...)>
struct Native<kFunction> {
  static constexpr uint32_t kArity = sizeof...(Parameters);
  template <class State>
  static Outcome Run(State& state, Machine& m, const Term* args) {
    return CallWithArguments<Parameters...>(state, m, args,
                                            [&](auto&... each) { return kFunction(m, each...); });
  }
};

// A function that takes its library's state first.
template <class Result, class Own, class... Parameters,
          Result (*kFunction)(Own&, Machine&, Parameters...)>
struct Native<kFunction> {
  static constexpr uint32_t kArity = sizeof...(Parameters);
  template <class State>
  static Outcome Run(State& state, Machine& m, const Term* args) {
    return CallWithArguments<Parameters...>(
        state, m, args, [&](auto&... each) { return kFunction(state, m, each...); });
  }
};

// Fills in the row's arity and code, and adds it. Its errors give the name without the leading
// underscores. It may fail, unless the row says that it has many answers.
template <auto kFunction, class State>
Function& AddNative(Program& program, State& state, Builtin row) {
  row.shown = row.spelling.substr(row.spelling.find_first_not_of('_'));
  row.arity = Native<kFunction>::kArity;
  row.run = Method<Native<kFunction>::template Run<State>>(state);
  row.answers = std::max(row.answers, Answers::kAtMostOne);
  return program.AddBuiltin(row);
}

template <auto kFunction>
Function& AddNative(Program& program, const Builtin& row) {
  return AddNative<kFunction>(program, program, row);
}

// (domain_error EXPECTED CULPRIT). The message continues the operation's name.
Outcome RaiseDomainError(Machine& m, std::string_view expected, Term culprit, std::string message);
// Returns false after raising, if a string of this size is past the memory limit.
bool CheckTextSize(Machine& m, double bytes);
// The same for a list of this many pieces of a text, which takes far more than the text does.
bool CheckListSize(Machine& m, size_t elements);
// A new space that nothing watches or provides yet, or null after raising.
Space* FreshSpace(Machine& m, std::string_view operation);

template <class Texts>
Term StringList(Machine& m, const Texts& texts) {
  std::vector<Term> strings;
  for (const auto& text : texts) strings.push_back(m.String({text.data(), text.size()}));
  return m.List(strings);
}

}  // namespace mj
