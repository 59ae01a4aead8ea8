// Extensions for the tests of what another language needs: values that are called, counted with and
// typed, streams that evaluate, imports, rewriters and loading on first use.
#include <metta.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma clang diagnostic ignored "-Wunused-parameter"

static const mj_api* mj;
static mj_module* self;
static int64_t closed;

static mj_term word(mj_engine* e, const char* name) { return mj->symbol(e, name, strlen(name)); }
#define LIST(...) \
  mj->expression(e, (mj_term[]){__VA_ARGS__}, sizeof((mj_term[]){__VA_ARGS__}) / sizeof(mj_term))
#define FUNCTION(name) static mj_term name(mj_engine* e, void* data, const mj_term* args)

// (mod7 N) is a number modulo 7, and one term for each value.
static const mj_handle_type kMod7;
static mj_term make_mod7(int64_t n) { return mj->handle(self, &kMod7, (void*)(n % 7), 0); }
static int print_mod7(void* value, char* buffer, size_t size) {
  return snprintf(buffer, size, "%d~7", (int)(size_t)value);
}
static bool always(void* value) { return true; }
static uint64_t hash_badly(void* value) { return (uint64_t)value % 2; }
static bool same(void* value, void* other) { return value == other; }
static mj_term operate(mj_engine* e, const char* operation, const mj_term* args, size_t count) {
  int64_t n[2] = {0, 0};
  for (size_t i = 0; i < count; ++i) {
    if (mj->is_handle(args[i], &kMod7, (void**)&n[i])) continue;
    if (mj->kind(args[i]) != MJ_INTEGER) return MJ_NO_ANSWER;
    if (!mj->get_integer(e, args[i], (int)i + 1, &n[i])) return MJ_ERROR;
  }
  if (strcmp(operation, "+") == 0) return make_mod7(n[0] + n[1]);
  if (strcmp(operation, "*") == 0) return make_mod7(n[0] * n[1]);
  if (strcmp(operation, "<") == 0) return mj->boolean(e, n[0] < n[1]);
  return strcmp(operation, "sqrt-math") == 0 ? word(e, "no-float") : MJ_NO_ANSWER;
}
static const mj_handle_type kMod7 = {
    "Mod7",       .print = print_mod7, .is_number = always, .operate = operate, .hash = hash_badly,
    .equal = same};
FUNCTION(mod7) {
  int64_t n;
  return mj->get_integer(e, args[0], 1, &n) ? make_mod7(n) : MJ_ERROR;
}

// (object N) behaves by its number.
enum { kPlain, kCallable, kSequence, kEven, kFaulty };
static size_t sort_of(void* value) { return (size_t)value; }
static mj_term object_elements(mj_engine* e, void* value) {
  if (sort_of(value) != kSequence) return MJ_NO_ANSWER;
  return LIST(mj->integer(e, 3), mj->integer(e, 1), mj->integer(e, 2));
}
static int64_t object_length(void* value) { return sort_of(value) == kCallable ? 1000000 : -1; }
static mj_term object_types(mj_engine* e, void* value) {
  if (sort_of(value) == kFaulty) return mj->raise(e, MJ_ORDINARY, word(e, "untyped"), "is lost");
  return sort_of(value) == kPlain ? MJ_NO_ANSWER : LIST(word(e, "Child"), word(e, "Parent"));
}
static mj_term object_applier(mj_engine* e, void* value) {
  if (sort_of(value) == kFaulty) return mj->raise(e, MJ_ORDINARY, word(e, "uncalled"), "is lost");
  return sort_of(value) == kCallable ? word(e, "each-argument") : MJ_NO_ANSWER;
}
static bool is_even(void* value) { return sort_of(value) == kEven; }
static mj_term next_even(mj_engine* e, void* state, const mj_term* args) {
  int64_t n;
  if ((*(int*)state)++ != 0 || mj->kind(args[0]) != MJ_INTEGER) return MJ_NO_ANSWER;
  return mj->get_integer(e, args[0], 1, &n) && n % 2 == 0 ? args[0] : MJ_NO_ANSWER;
}
static bool match_even(mj_engine* e, void* value, const mj_term* args, mj_stream* answers) {
  *answers = (mj_stream){calloc(1, sizeof(int)), next_even, free};
  return true;
}
static const mj_handle_type kObject = {"Object",
                                       .elements = object_elements,
                                       .match = match_even,
                                       .has_match = is_even,
                                       .length = object_length,
                                       .types = object_types,
                                       .applier = object_applier};
FUNCTION(object) {
  int64_t n;
  return mj->get_integer(e, args[0], 1, &n) ? mj->handle(data, &kObject, (void*)n, 0) : MJ_ERROR;
}

// (each-argument ANY (A...)) answers all the answers of each A, evaluated when it is asked for.
static mj_term next_evaluated(mj_engine* e, void* state, const mj_term* args) {
  mj_term head = MJ_NO_ANSWER;
  mj_term rest = args[1];
  const size_t wanted = (*(size_t*)state)++;
  for (size_t i = 0; i <= wanted; ++i) {
    if (!mj->get_cons(rest, &head, &rest)) return MJ_NO_ANSWER;
  }
  return mj->eval(e, head);
}
static void close_counted(void* state) { free(state), ++closed; }
static bool open_evaluated(mj_engine* e, void* data, const mj_term* args, mj_stream* answers) {
  *answers = (mj_stream){calloc(1, sizeof(size_t)), next_evaluated, close_counted};
  return true;
}

// (expected) answers, once, what its caller expects, and says that it has no more.
static mj_term next_expected(mj_engine* e, void* state, const mj_term* args) {
  mj_term expected;
  if (mj->eval(e, LIST(word(e, "churn"), mj->integer(e, 20))) == MJ_ERROR) return MJ_ERROR;
  mj->elements(mj->arguments(e), &expected, 1);
  return mj->is_ground(e, expected) ? expected : MJ_NO_ANSWER;
}
static bool open_expected(mj_engine* e, void* data, const mj_term* args, mj_stream* answers) {
  *answers = (mj_stream){NULL, next_expected, close_counted, .is_last = always};
  return true;
}

FUNCTION(count_closed) { return mj->integer(e, closed); }
FUNCTION(wrap) { return LIST(word(e, "got"), args[0]); }
FUNCTION(quoted) { return LIST(word(e, "quote"), args[0]); }

static const char* last_part(const char* path) {
  return strchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
}
static bool import_note(mj_engine* e, void* data, mj_term space, const char* path) {
  const char* from = mj->current_file(e);
  const char* found = mj->locate(e, "parts/shopping.note");
  return found != NULL && strcmp(found, path) == 0 &&
         mj->add(e, space,
                 LIST(word(e, "imported"), word(e, last_part(path)),
                      word(e, from != NULL ? last_part(from) : "nowhere")));
}

// (fact X) is loaded as (known X), and (forbidden X) is refused.
static mj_term rewrite(mj_engine* e, void* data, mj_term form, bool runs) {
  mj_term head;
  mj_term rest;
  if (runs || !mj->get_cons(form, &head, &rest)) return MJ_NO_ANSWER;
  if (head == word(e, "forbidden")) return mj->raise(e, MJ_ORDINARY, head, "is forbidden");
  return head == word(e, "fact") ? mj->cons(e, word(e, "known"), rest) : MJ_NO_ANSWER;
}

static mj_trust advise(mj_engine* e, void* data, mj_term space, mj_term pattern,
                       const char** reason) {
  mj_term head;
  mj_term rest;
  *reason = "it is secret";
  return mj->get_cons(pattern, &head, &rest) && head == word(e, "secret") ? MJ_REFUSE : MJ_EXACT;
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  self = module;
  const mj_function functions[] = {
      {"mod7", 1, NULL, MJ_PURE, .call = mod7},
      {"object", 1, NULL, MJ_WRITES, .data = module, .call = object},
      {"each-argument", 2, NULL, MJ_IO, MJ_RUNS, .open = open_evaluated},
      {"expected", 0, NULL, MJ_IO, MJ_RUNS | MJ_SEES_RESULT, .open = open_expected},
      {"streams-closed", 0, NULL, MJ_IO, .call = count_closed},
      {"held", 1, NULL, MJ_PURE, MJ_EXPANDS, .call = quoted},
      {"guarded", 1, NULL, MJ_IO, 0, MJ_GRANT_PROCESS, .call = wrap},
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i)
    mj->define(module, &functions[i]);
  return mj->claim_import(module, ".note", NULL, import_note) &&
         mj->define_rewriter(module, NULL, rewrite) && mj->define_advisor(module, NULL, advise);
}

static bool test_self(mj_engine* e, void* data) {
  return mj->equal(e, mj->eval(e, LIST(word(e, "mod7"), mj->integer(e, 9))), LIST(make_mod7(2)));
}

static bool install_caller(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  return mj->define(module, &(mj_function){"call-foreign", 1, NULL, MJ_IO, .call = wrap});
}

// Two spaces that would share a transaction if the field of ABI 1.2 were read.
static int begins;
static bool count_begin(mj_engine* e, void* data, mj_term space) { return ++begins > 0; }
static bool commit_nothing(mj_engine* e, void* data, mj_term space) { return true; }
static void undo_nothing(mj_engine* e, void* data, mj_term space) {}
static bool add_nothing(mj_engine* e, void* data, mj_term space, mj_term atom) { return true; }
FUNCTION(begins_so_far) { return mj->integer(e, begins); }

static bool install_older(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  const mj_provider provider = {.add = add_nothing,
                                .begin = count_begin,
                                .commit = commit_nothing,
                                .rollback = undo_nothing,
                                .connection = &begins};
  return mj->provide(module, "&older-", true, &provider) &&
         mj->define(module, &(mj_function){"begins", 0, NULL, MJ_IO, .call = begins_so_far});
}

static bool install_greedy(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  return api->claim_import(module, "big.note", NULL, import_note);
}

MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI, "guest", .install = install,
                                          .self_test = test_self};
MJ_EXPORT const mj_extension caller = {MJ_THIS_ABI, "caller", .install = install_caller};
MJ_EXPORT const mj_extension greedy = {MJ_THIS_ABI, "greedy", .install = install_greedy};
// What lies past the end of the structs of ABI 1.1 must not be read.
MJ_EXPORT const mj_extension older = {1, 1, sizeof(mj_extension), "older",
                                      .install = install_older};
MJ_EXPORT const mj_extension oldest = {1, 0, sizeof(mj_extension), "oldest",
                                       .install = install_older};
