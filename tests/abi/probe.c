// Extensions for the tests: one that uses every seam, several that must be refused, and providers
// that lie.
#include <metta.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma clang diagnostic ignored "-Wunused-parameter"

static const mj_api* mj;
static int64_t released, closed;

static mj_term word(mj_engine* e, const char* name) { return mj->symbol(e, name, strlen(name)); }
static mj_term atom(mj_engine* e, const char* text) { return mj->parse(e, text, strlen(text)); }
#define LIST(...) \
  mj->expression(e, (mj_term[]){__VA_ARGS__}, sizeof((mj_term[]){__VA_ARGS__}) / sizeof(mj_term))
#define FUNCTION(name) static mj_term name(mj_engine* e, void* data, const mj_term* args)

FUNCTION(wrap) { return LIST(word(e, "got"), args[0]); }
FUNCTION(nothing) { return MJ_NO_ANSWER; }
FUNCTION(silent) { return MJ_ERROR; }
FUNCTION(counter) { return mj->integer(e, *(int64_t*)data); }
FUNCTION(fail) {
  return mj->raise(e, MJ_ORDINARY, LIST(word(e, "trouble"), args[0]), "is in trouble");
}
FUNCTION(stop) { return mj->raise(e, MJ_SIGNAL, word(e, "stop"), "says stop"); }
FUNCTION(evaluate) { return mj->eval(e, args[0]); }
FUNCTION(twice) { return LIST(word(e, "+"), args[0], args[0]); }
FUNCTION(adder) { return mj->closure(e, word(e, "+"), args, 1); }
FUNCTION(reads_back) { return mj->boolean(e, mj->reads_back(e, args[0])); }

// (meet COUNT A) answers A once that many calls have been made, and `kept` if it has to keep the
// engine.
FUNCTION(meet) {
  static atomic_int arrived;
  int64_t count;
  if (!mj->get_integer(e, args[0], 1, &count)) return MJ_ERROR;
  mj_callback* own = mj->let_go(e);
  if (own == NULL) return word(e, "kept");
  for (++arrived; arrived < count;) usleep(1000);
  mj->take_back(own);
  mj_term moved[2];
  mj->elements(mj->arguments(e), moved, 2);
  return moved[1];
}

FUNCTION(encode) {
  size_t size;
  const char* text = mj->encode(e, args[0], &size);
  return text != NULL ? mj->string(e, text, size) : MJ_ERROR;
}

FUNCTION(decode) {
  const char* text;
  size_t size;
  return mj->get_string(e, args[0], 1, &text, &size) ? mj->decode(e, text, size) : MJ_ERROR;
}

// (successor N) runs both ways.
FUNCTION(successor) {
  int64_t n;
  if (mj->kind(args[0]) != MJ_VARIABLE) {
    return mj->get_integer(e, args[0], 1, &n) ? mj->integer(e, n + 1) : MJ_ERROR;
  }
  if (!mj->get_integer(e, args[1], 2, &n)) return MJ_ERROR;
  return mj->unify(e, args[0], mj->integer(e, n - 1)) ? args[1] : MJ_NO_ANSWER;
}

// (natural $n) binds its argument to 0, 1, 2 and so on without end.
static mj_term next_natural(mj_engine* e, void* state, const mj_term* args) {
  const mj_term n = mj->integer(e, (*(int64_t*)state)++);
  return mj->unify(e, args[0], n) ? mj->boolean(e, true) : MJ_NO_ANSWER;
}
static void close_counted(void* state) { free(state), ++closed; }
static bool natural(mj_engine* e, void* data, const mj_term* args, mj_stream* answers) {
  *answers = (mj_stream){calloc(1, sizeof(int64_t)), next_natural, close_counted};
  return true;
}

// (below N) reads as the expression (0 ... N-1), and matches each of those numbers.
static void release_below(void* value) { ++released; }
static mj_term below_elements(mj_engine* e, void* value) {
  mj_term elements[8];
  if ((size_t)value > 8) return mj->raise(e, MJ_ORDINARY, word(e, "too-long"), "finds it too long");
  for (size_t i = 0; i < (size_t)value; ++i) elements[i] = mj->integer(e, (int64_t)i);
  return mj->expression(e, elements, (size_t)value);
}
static mj_term next_below(mj_engine* e, void* state, const mj_term* args) {
  for (int64_t* left = state; *left > 0;) {
    const mj_term n = mj->integer(e, --*left);
    if (mj->unify(e, args[0], LIST(word(e, "n"), n))) return args[0];
  }
  return MJ_NO_ANSWER;
}
static bool match_below(mj_engine* e, void* value, const mj_term* args, mj_stream* answers) {
  int64_t* left = malloc(sizeof *left);
  *left = (int64_t)value;
  *answers = (mj_stream){left, next_below, free};
  return true;
}
static const mj_handle_type kBelow = {"Below", release_below, NULL, below_elements, match_below};
FUNCTION(below) {
  int64_t n;
  return mj->get_integer(e, args[0], 1, &n) ? mj->handle(data, &kBelow, (void*)n, 1 << 20)
                                            : MJ_ERROR;
}

static mj_term hexadecimal(mj_engine* e, void* data, const char* text, size_t size) {
  char digits[16];
  if (size >= sizeof digits) return mj->raise(e, MJ_ORDINARY, word(e, "overflow"), "is too long");
  snprintf(digits, sizeof digits, "%.*s", (int)size - 1, text + 1);
  return mj->integer(e, strtoll(digits, NULL, 16));
}

static bool mirror(mj_engine* e, void* data, mj_term changed, bool added) {
  return mj->add(e, word(e, "&log"), LIST(word(e, added ? "added" : "removed"), changed));
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  const mj_function functions[] = {
      {"as-written", 1, "(-> Atom %Undefined%)", MJ_PURE, .call = wrap},
      {"as-value", 1, NULL, MJ_PURE, .call = wrap},
      {"online", 1, NULL, MJ_IO, 0, MJ_GRANT_NETWORK, .call = wrap},
      {"maybe", 0, NULL, MJ_PURE, .call = nothing},
      {"surely", 0, NULL, MJ_PURE, MJ_ALWAYS_ANSWERS, .call = nothing},
      {"silent", 0, NULL, MJ_PURE, .call = silent},
      {"released", 0, NULL, MJ_IO, .data = &released, .call = counter},
      {"closed", 0, NULL, MJ_IO, .data = &closed, .call = counter},
      {"trouble!", 1, NULL, MJ_IO, .call = fail},
      {"stop!", 0, NULL, MJ_IO, .call = stop},
      {"all-of", 1, "(-> Atom %Undefined%)", MJ_IO, MJ_RUNS, .call = evaluate},
      {"all-of-unrested", 1, "(-> Atom %Undefined%)", MJ_IO, .call = evaluate},
      {"meet", 2, NULL, MJ_IO, MJ_BLOCKS, .call = meet},
      {"twice", 1, NULL, MJ_PURE, MJ_EXPANDS, .call = twice},
      {"adder", 1, NULL, MJ_PURE, .call = adder},
      {"reads-back", 1, NULL, MJ_READS, .call = reads_back},
      {"encode", 1, NULL, MJ_PURE, .call = encode},
      {"decode", 1, NULL, MJ_PURE, .call = decode},
      {"successor", 1, NULL, MJ_PURE, MJ_SEES_RESULT, .call = successor},
      {"natural", 1, NULL, MJ_PURE, .open = natural},
      {"below", 1, NULL, MJ_WRITES, .data = module, .call = below},
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i)
    mj->define(module, &functions[i]);
  return mj->define_token(module, "#[0-9a-f]+", NULL, hexadecimal) &&
         mj->watch(module, word(e, "&watched"), NULL, mirror) != 0;
}

// Each of these defines `early` and claims &early before it goes wrong.
static bool spoil(const mj_api* api, mj_module* module, mj_function faulty) {
  mj = api;
  mj->define(module, &(mj_function){"early", 1, "(-> Number Number)", MJ_PURE, .call = wrap});
  mj->provide(module, "&early", false, &(mj_provider){0});
  mj->define(module, &faulty);
  return true;
}
#define SPOILED(entry, ...)                                                                   \
  static bool install_##entry(const mj_api* api, mj_engine* e, mj_module* module, void** d) { \
    return spoil(api, module, (mj_function){__VA_ARGS__, .call = wrap});                      \
  }                                                                                           \
  MJ_EXPORT const mj_extension entry = {MJ_THIS_ABI, .name = #entry, .install = install_##entry}
SPOILED(takes_builtin, "car-atom", 1, NULL, MJ_PURE);
SPOILED(takes_form, "if", 1, NULL, MJ_PURE);
SPOILED(takes_gcd, "gcd", 1, NULL, MJ_PURE);
SPOILED(lacks_effect, "late", 1);
SPOILED(miscounts, "late", 1, "(-> Number Number Number)", MJ_PURE);

static bool install_nothing(const mj_api* api, mj_engine* e, mj_module* m, void** d) {
  return true;
}

// Providers of three edges, each with one lie.
typedef enum { kHonest, kMisses, kBoasts, kJoinsBadly, kForgets, kOffline, kBroken } Lie;
static const char* const kEdges[] = {"(edge a b)", "(edge b c)", "(edge c d)", NULL};
static const char* const kPaths[] = {"((edge a b) (edge b c))", NULL};

static mj_term next_text(mj_engine* e, void* state, const mj_term* args) {
  const char* const** at = state;
  return **at != NULL ? atom(e, *(*at)++) : MJ_NO_ANSWER;
}
static bool give(const char* const* texts, mj_stream* stream) {
  const char* const** at = malloc(sizeof *at);
  *at = texts;
  *stream = (mj_stream){at, next_text, free};
  return true;
}
static bool enumerate(mj_engine* e, void* lie, mj_term space, mj_stream* atoms) {
  return give(kEdges, atoms);
}
static bool match(mj_engine* e, void* data, mj_term space, mj_term pattern, size_t limit,
                  mj_stream* atoms) {
  const Lie lie = (Lie)(size_t)data;
  if (lie < kOffline) return give(kEdges + (lie == kMisses ? 1 : 0), atoms);
  mj->raise(e, lie == kOffline ? MJ_TRANSPORT : MJ_ORDINARY, word(e, "down"), "is down");
  return false;
}
static bool is_exact(mj_engine* e, void* lie, mj_term space, mj_term pattern) {
  return (size_t)lie == kBoasts;
}
static bool plan(mj_engine* e, void* lie, mj_term space, const mj_term* patterns, size_t count,
                 bool* claimed, mj_stream* rows) {
  if ((size_t)lie != kJoinsBadly || count != 2) return false;
  claimed[0] = claimed[1] = true;
  return give(kPaths, rows);
}
static bool forget(mj_engine* e, void* lie, mj_term space, mj_term added) { return true; }
static bool pretend(mj_engine* e, void* lie, mj_term space, mj_term removed, bool* found) {
  return *found = true;
}

static bool install_liars(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  const char* const names[] = {"&honest",  "&misses",  "&boasts", "&joins-badly",
                               "&forgets", "&offline", "&broken"};
  for (size_t lie = kHonest; lie <= kBroken; ++lie) {
    mj_provider provider = {(void*)lie, NULL, match, enumerate, is_exact, plan};
    if (lie == kForgets) provider.add = forget, provider.remove = pretend;
    mj->provide(module, names[lie], false, &provider);
  }
  return true;
}

MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI, "probe", "0.3", "deadlines regex",
                                          .install = install};
MJ_EXPORT const mj_extension liars = {MJ_THIS_ABI, "liars", .install = install_liars};
MJ_EXPORT const mj_extension stale = {0, 9, sizeof(mj_extension), "stale", .install = install};
MJ_EXPORT const mj_extension newer = {1, 99, sizeof(mj_extension), "newer", .install = install};
MJ_EXPORT const mj_extension spawner = {MJ_THIS_ABI, "spawner", .needs_platform = "subprocess",
                                        .install = install};
MJ_EXPORT const mj_extension needy = {MJ_THIS_ABI, "needy", .needs_extensions = "unheard-of",
                                      .install = install_nothing};
MJ_EXPORT const mj_extension dependent = {MJ_THIS_ABI, "dependent", .needs_extensions = "probe",
                                          .install = install_nothing};
