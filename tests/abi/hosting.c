// What a language binding needs of the engine: hosting-test MODE LIBRARY_FOLDER
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "checks.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

static mj_module* own;
static char heard[1024];

#define HOW(...) (&(mj_run){sizeof(mj_run), __VA_ARGS__})

static bool run(const mj_run* how, const char* text) {
  return mj->run_in(e, how, text, strlen(text), "mine.metta");
}
static bool answers(const char* term, const char* all) { return is(mj->eval(e, atom(term)), all); }
static bool failed(mj_cause cause, const char* formal) {
  mj_error error;
  return mj->get_error(e, &error) && error.cause == cause && is(error.formal, formal);
}
static void hear(void* data, const char* text, size_t size) { strncat(heard, text, size); }
static bool has_heard(const char* text) {
  const bool same = strcmp(heard, text) == 0;
  heard[0] = '\0';
  return same;
}

static void takes_terms_apart(void) {
  const char* big = "-123456789abcdef0123456789";
  CHECK(strcmp(mj->digits(e, mj->big_integer(e, big, strlen(big), 16), 16, NULL), big) == 0);
  CHECK(mj->big_integer(e, "42", 2, 10) == mj->integer(e, 42));
  CHECK(mj->big_integer(e, "4 2", 3, 10) == MJ_ERROR && mj->big_integer(e, "", 0, 10) == MJ_ERROR);
  mj_term names;
  const mj_term pair = mj->parse_named(e, "($b $a $_ $b)", 13, &names);
  mj_term parts[4];
  CHECK(is(names, "((\"b\" $_0) (\"a\" $_1))") && mj->elements(pair, parts, 4) == 4);
  CHECK(mj->variable_id(parts[0]) == mj->variable_id(parts[3]));
  CHECK(mj->variable_id(parts[0]) != mj->variable_id(parts[1]) && mj->variable_id(pair) == 0);
  CHECK(mj->elements(atom("((f a (a $x) $y) ((a 1) ($x (g a))))"), parts + 1, 2) == 2);
  CHECK(is(mj->substitute(e, parts[1], parts[2]), "(f 1 (1 (g a)) $_0)"));
  CHECK(mj->substitute(e, parts[1], atom("((1 2))")) == MJ_ERROR);
  mj_term head;
  mj_term tail;
  const mj_term open = mj->cons(e, atom("a"), parts[0]);
  CHECK(mj->kind(open) == MJ_OTHER && mj->get_cons(open, &head, &tail) && tail == parts[0]);
  CHECK(mj->elements(mj->eval(e, atom("(+ 1)")), parts, 1) == 1);
  CHECK(mj->get_closure(parts[0], &head, &tail) && is(head, "+") && is(tail, "(1)"));
  CHECK(!mj->get_closure(head, &head, &tail) && !mj->get_cons(head, &head, &tail));
}

static bool note_answers(mj_engine* engine, void* data, mj_term form, mj_term all) {
  const char* text = mj->print(e, mj->expression(e, (mj_term[]){form, all}, 2), NULL);
  hear(NULL, text, strlen(text));
  return data == NULL && answers("(+ 1 1)", "(2)");
}

static bool note_change(mj_engine* engine, void* data, mj_term space, mj_term changed, bool added) {
  const char* text = mj->print(e, mj->expression(e, (mj_term[]){space, changed}, 2), NULL);
  hear(NULL, text, strlen(text));
  return true;
}

static bool note_atom(mj_engine* engine, void* data, mj_term added) {
  const char* text = mj->print(e, added, NULL);
  hear(NULL, text, strlen(text));
  return true;
}

static void hears_of_a_sources_atoms(void) {
  mj_run* how = HOW(atom("&heard"), .answered = note_answers, .added = note_atom);
  CHECK(run(how, "(a $x) !1 (b)") && has_heard("(a $_0)(1 (1))(b)"));
  how->size = offsetof(mj_run, added);  // As in version 1.1.
  CHECK(run(how, "(c) !1") && has_heard("(1 (1))"));
}

static void steps_through_rows(void) {
  const char* const rows[] = {"(a 1.5 \"s\" (b 2))", "(a $_0 (b $_0) $_1)", "()"};
  const char* all = "(superpose ((a 1.5 \"s\" (b (+ 1 1))) (a $x (b $x) $y) ()))";
  mj_cursor* cursor = mj->query(e, atom(all), 0);
  for (int i = 0; i < 3; ++i) CHECK(is(mj->next(cursor), rows[i]));
  mj->close(cursor);
}

static void runs_in_spaces(void) {
  const mj_term space = atom("&mine");
  CHECK(run(HOW(space, .answered = note_answers), "(= (f) 1) (= (f) 2) !(f) !(empty)"));
  CHECK(has_heard("((f) (1 2))((empty) ())"));
  CHECK(!run(HOW(space, .data = e, .answered = note_answers), "!1 !2") && has_heard("(1 (1))"));
  CHECK(is(mj->eval_in(e, HOW(space), atom("(f)")), "(1 2)") && answers("(f)", "((f))"));
  CHECK(mj->has_function(e, space, atom("f"), 0) && !mj->has_function(e, space, atom("f"), 1));
  CHECK(!mj->has_function(e, atom("&self"), atom("f"), -1));
  mj_cursor* cursor = mj->query_in(e, HOW(space), atom("(f)"));
  CHECK(is(mj->next(cursor), "1") && is(mj->next(cursor), "2"));
  mj->close(cursor);
  const uint64_t watcher = mj->watch_all(own, NULL, note_change);
  CHECK(mj->add_many(e, space, atom("((n 1) (n 2))")) && mj->count(e, space) == 4);
  CHECK(has_heard("(&mine (n 1))(&mine (n 2))"));
  mj->unwatch(own, watcher);
  CHECK(mj->add_many(e, atom("&one"), atom("((b $x $x) a)")) &&
        mj->add_many(e, atom("&other"), atom("(a (b $y $y))")));
  char digest[65];
  snprintf(digest, sizeof digest, "%s", mj->digest(e, atom("&one")));
  CHECK(strcmp(digest, mj->digest(e, atom("&other"))) == 0);
  CHECK(strcmp(digest, mj->digest(e, space)) != 0);
  CHECK(mj->clear(e, space) && mj->count(e, space) == 0);
  CHECK(strcmp(mj->digest(e, space),  // That of no bytes.
               "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855") == 0);
  CHECK(is(mj->spaces(e), "(&self &mine &one &other)"));

  CHECK(answers("(new-space &box (restricted))", "(&box)"));
  const char* denied = "(metta_space_capability_required &box exists_file file)";
  CHECK(mj->eval_in(e, HOW(atom("&box")), atom("(exists_file \"/\")")) == MJ_ERROR);
  CHECK(failed(MJ_CAUSE_ERROR, denied));
  CHECK(!run(HOW(atom("&box")), "!(exists_file \"/\")") && failed(MJ_CAUSE_ERROR, denied));
}

static void describes_errors(void) {
  mj_error error;
  CHECK(!run(NULL, "(= (half $x) (/ 2 $x))\n!(+ 1 (half 0))") && mj->get_error(e, &error));
  CHECK(error.line == 1 && strcmp(error.file, "mine.metta") == 0);
  CHECK(strcmp(error.message, "`/` divides by zero") == 0 && strstr(error.report, ":2:7: note"));
  CHECK(is(error.formal, "(evaluation_error zero_divisor)") && is(error.context, "(context /)"));
  CHECK(!run(NULL, "\n(a") && mj->get_error(e, &error));
  CHECK(error.cause == MJ_CAUSE_SYNTAX && error.line == 2);
  CHECK(!run(NULL, "!(test 1 2)") && failed(MJ_CAUSE_TEST, "assertion_failed"));
  CHECK(has_heard("is 1, should 2. ❌\n"));
  CHECK(mj->eval(e, atom("(catch (half 0))")) != MJ_ERROR && !mj->get_error(e, &error));
}

static bool spin(mj_engine* engine, void* data) { return mj->eval(e, atom("(spin)")) != MJ_ERROR; }

static atomic_bool spinning;
static mj_term start_spinning(mj_engine* engine, void* data, const mj_term* args) {
  spinning = true;
  return mj->boolean(e, true);
}
static void* ring(void* alarm) {
  while (!spinning) sched_yield();
  mj->interrupt(alarm);
  return NULL;
}
static bool poll_thrice(mj_engine* engine, void* count) {
  return ++*(int*)count < 3 || mj->raise(e, MJ_SIGNAL, atom("enough"), "enough") != MJ_ERROR;
}

static void stops(void) {
  const char* late = "(metta_control_signal time_limit 0.02)";
  const char* spent = "(metta_control_signal inference_limit 500)";
  CHECK(run(NULL, "(= (spin) (spin))"));
  CHECK(!run(HOW(.seconds = 0.02), "!(catch (spin))") && failed(MJ_CAUSE_SIGNAL, late));
  CHECK(!run(HOW(.inferences = 500), "!(catch (spin))") && failed(MJ_CAUSE_SIGNAL, spent));
  CHECK(!mj->within(e, HOW(.inferences = 500), NULL, spin) && failed(MJ_CAUSE_SIGNAL, spent));
  mj_cursor* cursor = mj->query_in(e, HOW(.seconds = 0.02), atom("(superpose (1 (spin)))"));
  while (mj->next(cursor) != MJ_ERROR) continue;
  CHECK(failed(MJ_CAUSE_SIGNAL, late));
  mj->close(cursor);

  mj_alarm* alarm = mj->alarm(e);
  mj->interrupt(alarm);
  CHECK(answers("(half 1)", "(2)"));
  CHECK(mj->define(own, &(mj_function){"start", 0, NULL, MJ_IO, .call = start_spinning}));
  pthread_t thread;
  pthread_create(&thread, NULL, ring, alarm);
  CHECK(mj->eval(e, atom("(catch (progn (start) (spin)))")) == MJ_ERROR);
  CHECK(failed(MJ_CAUSE_SIGNAL, "(metta_control_signal interrupt none)"));
  pthread_join(thread, NULL);

  int polls = 0;
  mj->set_poll(e, 0.001, &polls, poll_thrice);
  CHECK(!spin(e, NULL) && polls == 3 && failed(MJ_CAUSE_SIGNAL, "enough"));
  mj->set_poll(e, 0, NULL, NULL);
}

static mj_term first(mj_engine* engine, void* data, const mj_term* args) { return args[0]; }
static mj_term token(mj_engine* engine, void* data, const char* text, size_t size) {
  return mj->integer(e, (int64_t)size);
}

static void takes_definitions_back(void) {
  const mj_function one = {"pick", 1, "(-> Number Number)", MJ_PURE, .call = first};
  CHECK(mj->define(own, &one));
  CHECK(mj->define(own, &(mj_function){"pick", 2, NULL, MJ_PURE, .call = first}));
  CHECK(run(NULL, "(= (user) (pick 7))") && answers("(user)", "(7)"));
  CHECK(mj->undefine(own, "pick", 1) &&
        answers("((pick 1 2) (get-type pick))", "((1 %Undefined%))"));
  CHECK(mj->undefine(own, "pick", 2) && answers("(user)", "((pick 7))"));
  CHECK(mj->undefine(own, "pick", 2) && mj->define(own, &one) && answers("(user)", "(7)"));
  CHECK(mj->define_token(own, "@+", NULL, token) && is(atom("@@@"), "3"));
  CHECK(mj->undefine_token(own, "@+") && is(atom("@@@"), "@@@"));
}

static void has_surroundings(const char* folder) {
  CHECK(run(NULL, "!(println! \"a\") !(+ 1 2)") && has_heard("\"a\"\ntrue\n3\n"));
  mj->set_output(e, MJ_DIAGNOSTICS, NULL, hear);
  CHECK(run(NULL, "(= (twice $x) (* 2 $x))") && mj->trace(e, "twice", true));
  CHECK(answers("(twice 4)", "(8)") && strstr(heard, "(twice 4)") != NULL);
  heard[0] = '\0';
  CHECK(mj->trace(e, "twice", false) && answers("(twice 5)", "(10)") && has_heard(""));
  mj->set_output(e, MJ_DIAGNOSTICS, NULL, NULL);
  mj->set_arguments(e, (const char*[]){"program", "word"}, 2);
  CHECK(answers("(argv 1)", "(word)"));
  CHECK(!mj->add_library_path(e, "absent", NULL) && mj->add_library_path(e, folder, "orchard"));
  CHECK(answers("(import! &fruit (library orchard forbidden))", "(true)"));
  CHECK(mj->count(e, atom("&fruit")) == 1 &&
        mj->eval(e, atom("(library meadow forbidden)")) == MJ_ERROR);
  CHECK(mj->add_library_path(e, folder, NULL) && answers("(repr (mod7 8))", "(\"1~7\")"));
  CHECK(mj->current_file(e) == NULL && strstr(mj->statistics(e), "lowered") != NULL);
}

static bool install(const mj_api* api, mj_engine* engine, mj_module* module, void** data) {
  return true;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  mj = mj_get_api(1, 1);
  e = engine_in_mode(argv[1]);
  own = mj->install(e, &(mj_extension){MJ_THIS_ABI, "own", .install = install});
  mj->set_output(e, MJ_OUTPUT, NULL, hear);
  takes_terms_apart();
  runs_in_spaces();
  hears_of_a_sources_atoms();
  steps_through_rows();
  describes_errors();
  stops();
  takes_definitions_back();
  has_surroundings(argv[2]);
  mj->destroy(e);
  return failures != 0;
}
