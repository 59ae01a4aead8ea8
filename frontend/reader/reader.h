// Text to terms. tests/grammar/metta.pl is its specification.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/reader/outline.h"
#include "runtime/machine/machine.h"

namespace mj {

class TokenClasses;

struct SyntaxError {
  size_t offset;
  std::string message;
};

class Reader {
 public:
  struct Form {
    Term term;  // On the heap, with real variables.
    bool runs;  // It had a `!` in front.
    size_t offset;
  };
  struct Span {
    Term term;
    size_t begin;
    size_t end;
  };

  Reader(Machine& m, std::string_view text, const TokenClasses* tokens = nullptr)
      : m_(m), text_(text), tokens_(tokens) {}

  // Skips a byte order mark and a `#!` line. If the file is a saved space, SkipForm() checks at its
  // end that it is whole.
  void StartFile();
  // In what a person has written, a no-break space in a symbol is a mistake. The engine writes one
  // only where the symbol has it.
  void AllowInvisibleCharacters() { allows_invisible_ = true; }
  void Seek(size_t offset) { at_ = offset; }
  size_t offset() const { return at_; }
  // Moves to the start of the next form.
  size_t NextOffset() {
    SkipBlanks();
    return at_;
  }
  std::string_view text() const { return text_; }
  bool HasTokenClasses() const;
  // A reader of a part of the text, whose SkipForm() any thread may call. It also refuses what
  // only the machine could judge.
  Reader Aside(size_t begin, size_t end, Outline* outline) const;

  // Each of these returns nothing, or false, at the end of the text or after an error.
  std::optional<Form> NextForm();
  // Checks the next form as fast as it can, building nothing.
  bool SkipForm();
  // Passes over forms that such a reader has checked.
  bool SkipChecked(size_t end, size_t forms);
  // The one atom that is the whole text.
  std::optional<Term> OnlyAtom();

  const std::optional<SyntaxError>& error() const { return error_; }
  // Those of the last form, by their names with the `$`.
  using Variables = absl::flat_hash_map<std::string_view, Term>;
  const Variables& variables() const { return variables_; }
  // Has the place of every expression noted there.
  void RecordSpans(std::vector<Span>* spans) { spans_ = spans; }

 private:
  struct Open {
    size_t first_item;
    size_t offset;
  };

  template <bool kBuild>
  std::optional<Form> ReadForm();
  // These return kFail after an error.
  template <bool kBuild>
  Outcome ReadAtom();
  template <bool kBuild>
  Outcome ReadString();
  template <bool kBuild>
  Outcome ReadToken();
  bool ReadUnicodeEscape(std::string& content);
  std::optional<char32_t> ReadCodeUnit();
  bool SkipToken();
  Term Variable(std::string_view name);
  bool SkipBlanks();
  bool CheckEncoding(size_t begin, size_t end);
  Outcome Refuse(size_t offset, std::string message);

  Machine& m_;
  std::string_view text_;
  const TokenClasses* tokens_;
  size_t at_ = 0;
  size_t checked_ = 0;
  size_t skipped_forms_ = 0;
  std::optional<size_t> heading_;  // Where the first line of a saved space starts.
  bool allows_invisible_ = false;
  bool is_aside_ = false;
  Outline* outline_ = nullptr;
  std::optional<SyntaxError> error_;
  std::vector<Span>* spans_ = nullptr;
  absl::InlinedVector<Term, 32> items_;
  absl::InlinedVector<Open, 8> open_;
  Variables variables_;
};

}  // namespace mj
