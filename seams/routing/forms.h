// `match` and `add-atom` as they are compiled once a program has providers or hooks. Until then
// they give the same code as the core forms.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "frontend/translate/translator.h"
#include "seams/routing/router.h"

namespace mj {

class RoutedForms final : public Extension {
 public:
  // Adds the two forms, and their builtins.
  RoutedForms(Frontend& frontend, Catalog& catalog, Router& router);

  // (SPACE PATTERN RESULT). A provider is told the `limit`, unless that is null. With `ranked`, the
  // answers come best first.
  Node* Match(Translator& t, Arguments a, Node* limit, bool ranked) const;

  void Trace(Marker& marker) const override {
    for (const Term judge : judges_) marker.Mark(judge);
  }

 private:
  Node* MatchIn(Translator& t, Node* space, Arguments a, Node* limit, bool ranked) const;
  Node* AddAtom(Translator& t, Arguments a);
  void NoteRow(Machine& m, const Terms& row);

  ShippedFiles& shipped_;
  const Claims& claims_;
  bool keeps_errors_ = false;  // Some `on-error` row says `keep`.
  // The handlers of hooks. In them (accept), (drop) and (refuse ...) are verdicts, never calls.
  absl::flat_hash_set<Term> judges_;
  Function* only_judge_;
  Function* add_judged_;
  Function* is_provided_;
  Function* match_provided_;
  Function* kept_errors_;
  Function* require_order_;
};

}  // namespace mj
