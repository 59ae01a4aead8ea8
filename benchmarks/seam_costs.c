// Prints what each seam costs, from one run. The cases take turns, and each keeps its best round.
#include <metta.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const mj_api* mj;

static mj_term increment(mj_engine* e, void* data, const mj_term* args) {
  (void)data;
  int64_t n;
  return mj->get_integer(e, args[0], 1, &n) ? mj->integer(e, n + 1) : MJ_ERROR;
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  (void)e, (void)data;
  return api->define(module, &(mj_function){"by-c", 1, NULL, MJ_PURE, .call = increment});
}

static const char kProgram[] =
    "!(import! &self (library example))"
    "(= (by-call $x) (+ $x 1))"
    "(: by-rule (-> Atom %Undefined%)) (= (by-rule $x) (quote (+ $x 1)))"
    "!(add-translator-rule! by-rule)"
    // The remainder keeps LLVM from replacing a loop by its result.
    "(= (written $n $x) (if (== $n 0) $x (written (- $n 1) (% (+ $x 1) 1000))))"
    "(= (ruled $n $x) (if (== $n 0) $x (ruled (- $n 1) (% (by-rule $x) 1000))))"
    "(= (called $n $x) (if (== $n 0) $x (called (- $n 1) (% (by-call $x) 1000))))"
    "(= (foreign $n $x) (if (== $n 0) $x (foreign (- $n 1) (% (by-c $x) 1000))))"
    "(= (reads $n $v) (if (== $n 0) 0 (progn (vector-at $v (% $n 4)) (reads (- $n 1) $v))))"
    "!(let $v (ramp 4) (add-atom &vectors (small $v)))"
    "!(let $v (ramp 4000000) (add-atom &vectors (large $v)))"
    "(= (small $n) (match &vectors (small $v) (reads $n $v)))"
    "(= (large $n) (match &vectors (large $v) (reads $n $v)))"
    "(= (adds $n $s) (if (== $n 0) 0 (progn (add-atom $s (item $n)) (adds (- $n 1) $s))))"
    "(= (anything $x) (accept)) !(declare-pre-add! &hooked anything)"
    "!(add-atom &metta (capacity &few 1000000000)) !(add-atom &metta (capacity &many 1000000000))"
    "!(adds 1000000 &many)";

typedef struct {
  const char *name, *call;
  int steps;
  int against;  // The row to compare with.
  const char* tidy;
  double best;
} Case;

static Case cases[] = {
    {"arithmetic written in place", "(written %d 0)", 10000000, 0},
    {"translator rule", "(ruled %d 0)", 10000000, 0},
    {"compiled MeTTa call", "(called %d 0)", 10000000, 0},
    {"C plugin call", "(foreign %d 0)", 10000000, 2},
    {"handle of 32 bytes", "(small %d)", 3000000, 4},
    {"handle of 32 megabytes", "(large %d)", 3000000, 4},
    {"plain add", "(adds %d &plain)", 100000, 6, "(clear-space! &plain)"},
    {"add past an accept-all hook", "(adds %d &hooked)", 100000, 6, "(clear-space! &hooked)"},
    {"add to a bounded pool, empty", "(adds %d &few)", 20000, 8, "(clear-space! &few)"},
    {"add to a bounded pool of a million", "(adds %d &many)", 20000, 8},
};

static double run(mj_engine* e, const char* text) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  if (mj->eval(e, mj->parse(e, text, strlen(text))) == MJ_ERROR) {
    fprintf(stderr, "%s: %s\n", text, mj->last_error(e));
    exit(1);
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

int main(void) {
  enum { kRounds = 9, kCases = sizeof cases / sizeof *cases };
  mj = mj_get_api(MJ_ABI_MAJOR, MJ_ABI_MINOR);
  mj_engine* e = mj->create(NULL);
  const mj_extension own = {MJ_THIS_ABI, "costs", .install = install};
  if (mj->install(e, &own) == NULL || !mj->run(e, kProgram, "costs")) {
    return fprintf(stderr, "%s\n", mj->last_error(e)), 1;
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Case* one = cases; one != cases + kCases; ++one) {
      char call[64];
      snprintf(call, sizeof call, one->call, one->steps);
      const double each = run(e, call) / one->steps;
      if (round == 0 || each < one->best) one->best = each;
      if (one->tidy != NULL) run(e, one->tidy);
    }
  }
  puts("\n| Case | ns a step | Against | Ratio | ns more |\n|---|---|---|---|---|");
  for (const Case* one = cases; one != cases + kCases; ++one) {
    const Case* base = &cases[one->against];
    printf("| %s | %.1f | %s | %.2f | %.1f |\n", one->name, one->best, base->name,
           one->best / base->best, one->best - base->best);
  }
  mj->destroy(e);
  return 0;
}
