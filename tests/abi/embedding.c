// A C program that embeds the engine: embedding-test MODE EXAMPLE_PLUGIN
#include "checks.h"

static int releases, uninstalls;

static bool said(const char* words) { return strstr(mj->last_error(e), words) != NULL; }

static void evaluates(void) {
  CHECK(mj->run(e, "(= (from $n) (superpose ($n (from (+ $n 1)))))\n(= (spin) (spin))", NULL));
  CHECK(is(mj->eval(e, atom("(+ 1 (superpose (1 2)))")), "(2 3)"));
  CHECK(mj->eval(e, atom("(/ 1 0)")) == MJ_ERROR && said("divides by zero"));
  CHECK(!mj->run(e, "\n!(/ 1 0)", "mine.metta") && said("mine.metta:2:2: error:"));
  CHECK(!mj->run_file(e, "absent.metta") && said("cannot read `absent.metta`"));
  CHECK(atom("(a") == MJ_ERROR);
  CHECK(is(mj->string(e, "caf\xE9", 4), "\"caf\uFFFD\""));
  CHECK(is(mj->symbol(e, "caf\xE9", 4), "caf\uFFFD"));
}

static void cursors_are_lazy(void) {
  mj_cursor* outer = mj->query(e, atom("(from 0)"), 0);
  for (int64_t i = 0; i < 3000; ++i) CHECK(mj->next(outer) == mj->integer(e, i));
  mj_cursor* inner = mj->query(e, atom("(superpose (a b))"), 0);
  CHECK(is(mj->next(inner), "a") && is(mj->next(outer), "3000"));
  CHECK(is(mj->next(inner), "b") && mj->next(inner) == MJ_NO_ANSWER);
  mj->close(inner);
  CHECK(is(mj->next(outer), "3001"));
  inner = mj->query(e, atom("(from 0)"), 0);
  CHECK(is(mj->next(inner), "0"));
  mj->close(outer);
  CHECK(is(mj->next(inner), "1"));
  mj->close(inner);
}

static void budgets_stop_cursors(void) {
  mj_cursor* silent = mj->query(e, atom("(catch (spin))"), 5000);
  CHECK(mj->next(silent) == MJ_ERROR && said("budget of 5000 inferences"));
  mj->close(silent);
  mj_cursor* endless = mj->query(e, atom("(from 0)"), 100);
  int answers = 0;
  while (answers <= 100 && mj->next(endless) != MJ_ERROR) ++answers;
  CHECK(answers > 10 && answers <= 100 && said("budget of 100 inferences"));
  mj->close(endless);
  CHECK(is(mj->eval(e, atom("(take 1 (from 7))")), "(7)"));
}

static bool add_then(mj_engine* engine, void* commits) {
  return mj->add(engine, atom("&s"), atom("(n 3)")) && commits != NULL;
}

static void changes_spaces(void) {
  const mj_term space = atom("&s");
  bool found = false;
  CHECK(mj->add(e, space, atom("(n 1)")) && mj->add(e, space, atom("(n 2)")));
  CHECK(mj->remove(e, space, atom("(n 1)"), &found) && found);
  CHECK(mj->remove(e, space, atom("(n 1)"), &found) && !found);
  CHECK(!mj->transaction(e, NULL, add_then) && mj->transaction(e, &found, add_then));
  CHECK(is(mj->atoms(e, space, atom("(n $x)")), "((n 2) (n 3))"));
  const uint64_t key = mj->keep(e, atom("(pair $x $x \"text\")"));
  CHECK(is(mj->eval(e, atom("(length (collapse (take 2000 (from 0))))")), "(2000)"));
  CHECK(is(mj->recall(e, key), "(pair $_0 $_0 \"text\")"));
  mj->forget(e, key);
  CHECK(mj->recall(e, key) == MJ_ERROR);
}

static void count(void* counter) { ++*(int*)counter; }
static bool install(const mj_api* api, mj_engine* engine, mj_module* module, void** data) {
  static const mj_handle_type kToken = {"Token", count};
  *data = &uninstalls;
  return api->add(engine, atom("&tokens"), api->handle(module, &kToken, &releases, 0));
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  mj = mj_get_api(MJ_ABI_MAJOR, MJ_ABI_MINOR);
  e = engine_in_mode(argv[1]);
  CHECK(mj_get_api(MJ_ABI_MAJOR + 1, 0) == NULL && mj_get_api(MJ_ABI_MAJOR, 99) == NULL);
  evaluates();
  cursors_are_lazy();
  budgets_stop_cursors();
  changes_spaces();
  CHECK(mj->load(e, argv[2], NULL) != NULL && is(mj->eval(e, atom("(gcd 4 6)")), "(2)"));
  CHECK(mj->load(e, "absent.so", NULL) == NULL && said("cannot load `absent.so`"));
  const mj_extension own = {MJ_THIS_ABI, "own", .install = install, .uninstall = count};
  CHECK(mj->install(e, &own) != NULL && mj->unload(e, "own") && uninstalls == 0);

  mj_engine* first = e;
  e = mj->create(NULL);
  CHECK(is(mj->eval(e, atom("(gcd 4 6)")), "((gcd 4 6))"));
  mj->destroy(first);
  CHECK(releases == 1 && uninstalls == 1);
  mj->destroy(e);
  return failures != 0;
}
