#include "library/transactions/install.h"

namespace mj {
namespace {

Outcome Transact(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const Root thunk(m, args[0]);
  const Outcome answers = router.transactions.Run(m, [&] {
    const Outcome all = AllAnswersOf(m, *thunk);
    return all == kNil ? kFail : all;
  });
  return answers == kFail ? kFail : Replay(m, answers, CapturedBy(*thunk));
}

Node* Transaction(Function* transact, Translator& t, Arguments a) {
  return Call(t, transact, {Thunk(t, a[0])});
}

// Only a variable stands for code. In a written body it stands for its value, as everywhere.
Node* Atomically(Function* transact, Translator& t, Arguments a) {
  return Transaction(transact, t, std::array{IsSlot(a[0]) ? Written(t, "eval", {a[0]}) : a[0]});
}

}  // namespace

void InstallTransactions(Seams& seams) {
  // Effect analysis cannot see into what it runs.
  Function* transact = &seams.program.AddBuiltin({.spelling = "__transaction",
                                                  .shown = "transaction",
                                                  .arity = 1,
                                                  .run = Method<Transact>(seams.router),
                                                  .effect = Effect::kIo,
                                                  .answers = Answers::kMany});
  seams.forms.Add(
      {.name = "transaction", .arguments = 1, .translate = std::bind_front(Transaction, transact)});
  seams.forms.Add(
      {.name = "atomically", .arguments = 1, .translate = std::bind_front(Atomically, transact)});
}

}  // namespace mj
