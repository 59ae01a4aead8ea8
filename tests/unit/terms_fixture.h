// A runtime with no front end, and ways to write its terms as text.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>
#include <string_view>

#include "frontend/reader/reader.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/print.h"

namespace mj {

class TermsTest : public testing::Test {
 protected:
  Term Read(std::string_view text) {
    const std::optional<Term> atom = Reader(m, text).OnlyAtom();
    EXPECT_TRUE(atom.has_value()) << text;
    return atom.value_or(kNil);
  }

  // Several atoms that share their variables.
  Terms ReadAll(const std::string& text) {
    Terms atoms;
    Elements(Read("(" + text + ")"), atoms);
    return atoms;
  }

  std::string Show(Term term) const { return Print(runtime.symbols, term); }

  size_t Below(size_t bound) { return random() % bound; }

  // Few leaves, so that two random atoms often have something in common.
  std::string RandomText(int depth, bool ground = false) {
    constexpr std::array kLeaves{"$x", "$y", "$z",  "a",     "b",    "1",
                                 "-2", "()", "1.0", "\"s\"", "true", "1152921504606846976"};
    const size_t first = ground ? 3 : 0;
    if (depth == 0 || Below(3) == 0) return kLeaves[first + Below(kLeaves.size() - first)];
    std::string text = "(" + RandomText(depth - 1, ground);
    for (size_t more = Below(3); more > 0; --more) text += " " + RandomText(depth - 1, ground);
    return text + ")";
  }

  // (S (S ... leaf))
  Term Nest(size_t depth, Term leaf) {
    const Term successor = runtime.symbols.Intern("S");
    for (; depth > 0; --depth) leaf = m.List({successor, leaf});
    return leaf;
  }

  Runtime runtime{Options{}};
  Machine& m = runtime.machine;
  std::mt19937 random{1};
};

}  // namespace mj
