// How a shipped library gets a native function.
//
// The function is plain C++ whose parameters say what each argument must be. It is registered under
// a hidden name such as `__string-length`, and the library's one-line equation gives it its public
// name, so a program that imports nothing keeps that name as data.
#pragma once

#include <tuple>
#include <vector>

#include "seams/support.h"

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

template <auto kFunction>
struct Native;
template <class... Parameters, Term (*kFunction)(Machine&, Parameters...)>
struct Native<kFunction> {
  static constexpr uint32_t kArity = sizeof...(Parameters);
  static Term Run(Machine& m, [[maybe_unused]] const Term* args) {
    const auto call = [&](auto&... values) {
      [[maybe_unused]] int position = 0;
      const bool fit =
          ((++position, ReadArgument(m, Deref(args[position - 1]), position, values)) && ...);
      return fit ? kFunction(m, values...) : kLeave;
    };
    std::tuple<std::decay_t<Parameters>...> values;
    return std::apply(call, values);
  }
};

// Its errors give the name without the leading underscores.
void AddNative(Runtime& runtime, const Builtin& row);
template <auto kFunction>
void AddNative(Runtime& runtime, std::string_view spelling, Effect effect = Effect::kPure,
               Capability needs = Capability::kNone) {
  AddNative(runtime, {.spelling = spelling,
                      .arity = Native<kFunction>::kArity,
                      .run = Native<kFunction>::Run,
                      .effect = effect,
                      .answers = Answers::kAtMostOne,
                      .needs = needs});
}

// (domain_error EXPECTED CULPRIT). The message continues the operation's name.
Term RaiseDomainError(Machine& m, std::string_view expected, Term culprit, std::string message);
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

void AddStringNatives(Runtime& runtime);
void AddRegexNatives(Runtime& runtime);
void AddFileNatives(Runtime& runtime);
void AddJsonNatives(Runtime& runtime);
void AddDateNatives(Runtime& runtime);
void AddReflectionNatives(Runtime& runtime);
void AddGitImport(Runtime& runtime);
void AddKeyedSort(Runtime& runtime);

}  // namespace mj
