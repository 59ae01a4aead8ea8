// The C interface of metta-jit, for plugins and for programs that embed the engine.
//
// All of the engine is reached through one table, mj_api, so a plugin links against nothing. It
// exports a descriptor named `mj_plugin`, whose `install` is handed the table. A program links
// against libmetta-jit.so and gets the table from mj_get_api().
//
// Terms. A term is one word, and nobody frees it. It is good until the callback that has it
// returns, or until a call that is marked RUNS, since the collector may then move it. keep() holds
// one for longer. Symbols, and integers that fit in 61 bits, never move and compare with ==. Those
// integers, and what symbol() returns, are good for the engine's life. Any other symbol is freed
// once nothing mentions it, and with it the lambda or the anonymous space that it names. (While
// code that was built for ABI 1.1 uses an engine, no symbol is freed.)
//
// Errors. A call that fails has raised: it returns MJ_ERROR, false or null, and the callback should
// return its own such value. A constructor that is given MJ_ERROR returns it. No callback may throw
// or longjmp.
//
// Running code. Calls that are marked RUNS may run MeTTa code or change the program. They are
// allowed outside all callbacks, in `install`, in watchers, in functions that have MJ_RUNS and in
// providers that have `runs`, and raise elsewhere.
//
// An engine is used by one thread at a time; only interrupt() is for any. Text is UTF-8. Text that
// the engine returns is good until the next call that returns text, or for as long as its term if
// it is a term's own.
//
// Versions. Within a major version the table only grows at its end, and so do the structs, whose
// new fields are read only from plugins built for them.
//   1.1  The first.
//   1.2  Callbacks that can be stopped, and providers that share a transaction, have their stored
//        equations compiled, or hand the end of a join back. Caches that are keyed by terms.
//        Interceptors, function events, pattern modifiers, and providers that claim by a condition
//        or run code. Functions that see their caller's space. Importers and cache explainers.
#ifndef METTA_JIT_METTA_H_
#define METTA_JIT_METTA_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MJ_ABI_MAJOR 1
#define MJ_ABI_MINOR 2
#define MJ_EXPORT __attribute__((visibility("default")))

typedef struct mj_engine mj_engine;
typedef struct mj_module mj_module;  // A loaded extension, which owns all that it defines.
typedef struct mj_cursor mj_cursor;
typedef struct mj_alarm mj_alarm;
typedef struct mj_callback mj_callback;
typedef struct mj_api mj_api;

typedef uint64_t mj_term;
#define MJ_NO_ANSWER ((mj_term)0x0D)
#define MJ_ERROR ((mj_term)0x1D)

typedef enum mj_kind {
  MJ_SYMBOL,
  MJ_VARIABLE,
  MJ_INTEGER,  // Of any size.
  MJ_FLOAT,
  MJ_STRING,
  MJ_EXPRESSION,
  MJ_HANDLE,
  MJ_OTHER,  // A closure, or a list whose tail is unknown.
} mj_kind;

// Ranked. Only pure functions may be cached without `unchecked`. Zero is refused.
typedef enum mj_effect {
  MJ_PURE = 1,
  MJ_READS,
  MJ_NONDETERMINISTIC,
  MJ_WRITES,
  MJ_IO,
} mj_effect;

// What a restricted space must have been granted.
typedef enum mj_grant {
  MJ_GRANT_NONE,
  MJ_GRANT_FILE,
  MJ_GRANT_PROCESS,
  MJ_GRANT_NETWORK,
} mj_grant;

typedef enum mj_severity {
  MJ_ORDINARY,
  MJ_TRANSPORT,  // A provider has lost its connection. No `on-error` row hides it.
  MJ_SIGNAL,     // No `catch` takes it.
} mj_severity;

// Answers that are made one at a time. The collector runs between them, so `state` holds no term.
typedef struct mj_stream {
  void* state;
  // The next answer, MJ_NO_ANSWER at the end, or MJ_ERROR. A function's stream is given the call's
  // arguments again, with the bindings of its last answer undone; a provider's is given null.
  mj_term (*next)(mj_engine* engine, void* state, const mj_term* args);
  // Optional. Called once: at the end, or by the next collection after the engine stops asking.
  void (*close)(void* state);
  // Optional. The annotation of a provider's last candidate, for `top` and `(annotation)`.
  double (*annotation)(void* state);
  // Optional, for a function or a matcher. Was that answer the last? Saying so leaves no choice
  // point behind.
  bool (*is_last)(void* state);
  // In place of `annotation`: any term, or MJ_NO_ANSWER for none. It is asked at once, so it may
  // answer a term that `next` made.
  mj_term (*annotation_term)(mj_engine* engine, void* state);
} mj_stream;

enum {
  MJ_ALWAYS_ANSWERS = 1,  // MJ_NO_ANSWER from `call` is an error.
  MJ_SEES_RESULT = 2,     // args[arity] is the result that the caller expects, or a variable.
  MJ_RUNS = 4,            // It, and its stream's `next`, may make the RUNS calls. This is slower.
  MJ_EXPANDS = 8,  // It runs while its caller compiles, on the arguments as written, and its answer
                   // is compiled in the call's place.
  // The rest are since 1.2.
  MJ_BLOCKS = 16,      // It may wait for long, and calls let_go() first.
  MJ_SEES_SPACE = 32,  // args[0] is the space of the code that calls it, and the others follow.
  MJ_MAY_BE_MEMOIZED = 64,  // `memoize` takes it, whatever its effect.
};

typedef struct mj_function {
  const char* name;
  uint32_t arity;
  // Optional, such as "(-> Number Atom Number)". An `Atom` parameter arrives unevaluated.
  const char* type;
  mj_effect effect;
  uint32_t flags;
  mj_grant needs;
  void* data;
  // Exactly one of these: for at most one answer, or for many.
  mj_term (*call)(mj_engine* engine, void* data, const mj_term* args);
  bool (*open)(mj_engine* engine, void* data, const mj_term* args, mj_stream* answers);
} mj_function;

// A kind of opaque value. It must outlive its handles. All but the name is optional.
typedef struct mj_handle_type {
  const char* name;  // What `get-type` answers.
  // Called when the collector finds the handle unused, or with the engine's end.
  void (*release)(void* value);
  // Like snprintf. Without it, or if it is negative, the handle prints as <NAME NUMBER>.
  int (*print)(void* value, char* buffer, size_t size);
  // The expression that the list builtins and `unify` see, or MJ_NO_ANSWER if this value has none.
  mj_term (*elements)(mj_engine* engine, void* value);
  // Matching for `unify`. args[0] is the other term, and each answer is one set of bindings.
  bool (*match)(mj_engine* engine, void* value, const mj_term* args, mj_stream* answers);
  // Does this value use `match`? Without this callback all do.
  bool (*has_match)(void* value);
  // How many elements it has, or a negative number if `elements` must be asked.
  int64_t (*length)(void* value);
  // An expression of its types, which `get-type` answers in place of `name`.
  mj_term (*types)(mj_engine* engine, void* value);
  // The name of a function of two arguments: (HANDLE A B) is then the call (NAME HANDLE (A B)).
  // With MJ_NO_ANSWER the expression stays as it is.
  mj_term (*applier)(mj_engine* engine, void* value);
  // Both or neither. A value that is_number() admits is a `Number`, and an arithmetic builtin that
  // meets one passes its own name and arguments to `operate`: "+", "<", "sqrt-math". The answer is
  // a number, an admitted handle, or a boolean for a test. MJ_NO_ANSWER gives `BadArgType`.
  bool (*is_number)(void* value);
  mj_term (*operate)(mj_engine* engine, const char* operation, const mj_term* args, size_t count);
  // Both or neither. Equal values are one term: handle() releases a value that equals a living one,
  // and returns that one's handle. A value's hash must never change.
  uint64_t (*hash)(void* value);
  bool (*equal)(void* value, void* other);
} mj_handle_type;

// A space whose atoms live elsewhere. A null callback is an operation that it does not offer. The
// engine unifies each candidate again, so a provider may give too many and never too few.
typedef struct mj_provider {
  void* data;
  void (*release)(void* data);

  // The pattern holds what is bound so far. `limit` is SIZE_MAX unless is_exact() holds, and may
  // always be ignored. Either of these two is enough for matching.
  bool (*match)(mj_engine* engine, void* data, mj_term space, mj_term pattern, size_t limit,
                mj_stream* candidates);
  bool (*enumerate)(mj_engine* engine, void* data, mj_term space, mj_stream* atoms);
  // Does every candidate for this pattern unify with it?
  bool (*is_exact)(mj_engine* engine, void* data, mj_term space, mj_term pattern);
  // Takes some patterns of a conjunction by setting claimed[i], or declines by returning false.
  // Each row is an expression of one atom for each claimed pattern. The rows are trusted to be
  // neither missing nor repeated. `explain` plans too, so the work belongs in `next`.
  // Since 1.2 a row may stop short, and the engine then matches the patterns that it leaves.
  bool (*plan)(mj_engine* engine, void* data, mj_term space, const mj_term* patterns, size_t count,
               bool* claimed, mj_stream* rows);

  bool (*add)(mj_engine* engine, void* data, mj_term space, mj_term atom);
  bool (*add_many)(mj_engine* engine, void* data, mj_term space, const mj_term* atoms,
                   size_t count);
  // Removes one copy of an atom, up to the names of its variables.
  bool (*remove)(mj_engine* engine, void* data, mj_term space, mj_term atom, bool* found);
  bool (*clear)(mj_engine* engine, void* data, mj_term space);

  // All three or none. One begin before a transaction's first read or write, then one of the
  // others. A `begin` that raises (metta_transaction_refused SPACE) says that this space has no
  // transactions: a read then goes ahead, and a write does not.
  bool (*begin)(mj_engine* engine, void* data, mj_term space);
  bool (*commit)(mj_engine* engine, void* data, mj_term space);
  void (*rollback)(mj_engine* engine, void* data, mj_term space);

  bool holds_rules;  // It accepts equations, which the engine compiles as they are added.
  // With both it can be watched, and passes changes that are made elsewhere to announce().
  const char* delivery;  // "at-most-once", "at-least-once" or "per-write-exactly"
  const char* order;     // "ordered" or "unordered"
  const char* refusal;   // Optional words for an operation that it does not offer.

  // Since 1.2. Optional. Spaces that name one connection share a transaction: only the first to be
  // used gets `begin`, and `commit` or `rollback`.
  const void* connection;
  // Since 1.2. For provide() with no name: it has each name that this holds for, and that nobody
  // has claimed. It is asked when a space is first used, and whenever the claims change.
  bool (*claims)(mj_engine* engine, void* data, mj_term space);
  // Since 1.2. Its writes, `match`, `enumerate` and their streams may make the RUNS calls, except
  // while it is read through a child or sorted for `top`. This is slower.
  bool runs;
} mj_provider;

// Start it with MJ_THIS_ABI.
typedef struct mj_extension {
  uint32_t abi_major;
  uint32_t abi_minor;
  uint32_t size;
  const char* name;
  const char* version;
  // Optional, and checked before `install`: names with spaces between.
  const char* needs_platform;  // Of those that (platform-capabilities) answers.
  const char* needs_extensions;
  // If it returns false, or any definition in it fails, all that it defined is taken back.
  bool (*install)(const mj_api* api, mj_engine* engine, mj_module* module, void** data);
  // Optional. Runs after unloading, once the last handle and stream are gone.
  void (*uninstall)(void* data);
  // Optional, for (test-extension! NAME). It may make the calls that are marked RUNS.
  bool (*self_test)(mj_engine* engine, void* data);
} mj_extension;
#define MJ_THIS_ABI \
  .abi_major = MJ_ABI_MAJOR, .abi_minor = MJ_ABI_MINOR, .size = sizeof(mj_extension)

typedef enum mj_jit { MJ_JIT_AUTO, MJ_JIT_OFF, MJ_JIT_EAGER } mj_jit;
typedef struct mj_options {
  mj_jit jit;
  bool gc_stress;  // Collects very often, which finds terms that are held too long.
} mj_options;

// What the command's --max-memory, --max-depth and --max-threads set. Start it with
// `sizeof(mj_limits)`; zero elsewhere is the default.
typedef struct mj_limits {
  uint32_t size;
  size_t memory_bytes;
  size_t depth;
  uint32_t threads;
} mj_limits;

// Where code runs, and within what. Start it with `sizeof(mj_run)`; zero elsewhere is the default.
typedef struct mj_run {
  uint32_t size;
  mj_term space;       // &self by default. It is made if need be.
  double seconds;      // Limits on the whole run, or on all the steps of a cursor together.
  int64_t inferences;  // Passing one raises a signal.
  // For a source. Is given each `!` form that finishes, and an expression of its answers, which
  // are then not printed. It may make the calls that are marked RUNS. False ends the run.
  void* data;
  bool (*answered)(mj_engine* engine, void* data, mj_term form, mj_term answers);
  // Since 1.2. The same for each of the source's own atoms, once it has been added.
  bool (*added)(mj_engine* engine, void* data, mj_term atom);
} mj_run;

typedef enum mj_cause {
  MJ_CAUSE_ERROR,   // Any that `catch` takes, but for the next.
  MJ_CAUSE_SYNTAX,  // Text that cannot be read.
  MJ_CAUSE_TEST,    // A `test` or an assertion that does not hold.
  MJ_CAUSE_SIGNAL,  // A limit, an interrupt or an MJ_SIGNAL.
} mj_cause;

// `catch` would answer (Error FORMAL CONTEXT).
typedef struct mj_error {
  mj_cause cause;
  mj_term formal;
  mj_term context;      // (context OPERATION), or `none`.
  const char* message;  // One sentence.
  const char* report;   // With the place, the source line and the callers, as the command prints.
  const char* file;     // Empty if the place is unknown.
  size_t line;
} mj_error;

typedef enum mj_channel { MJ_OUTPUT, MJ_DIAGNOSTICS } mj_channel;

// How far a provider's candidates for a pattern can be relied on.
typedef enum mj_trust { MJ_REFUSE, MJ_INEXACT, MJ_EXACT } mj_trust;

// How long a list's first cell, or a variable, stays as it is.
typedef enum mj_age {
  MJ_TRANSIENT,  // It holds a bound variable, or is on the heap of a thread or a cursor.
  MJ_YOUNG,
  MJ_OLD,
  MJ_STORED,  // It has no variables, and equal terms are the same word.
} mj_age;

typedef enum mj_event {
  MJ_FUNCTION_CHANGED,  // It gained or lost an equation.
  MJ_FUNCTION_REMOVED,  // It lost its last.
  MJ_EQUATION_COMPILED,
  MJ_CALLEES_CHANGED,
  MJ_COMPILATION_SETTLED,   // It is compiled, and nothing else half is.
  MJ_CACHE_POLICY_CHANGED,  // The space is ().
  MJ_SOURCE_ENDED,          // So is the name.
} mj_event;

struct mj_api {
  uint32_t abi_major;
  uint32_t abi_minor;

  // Making terms. Bytes that are not UTF-8 become U+FFFD.
  mj_term (*symbol)(mj_engine*, const char* name, size_t size);
  mj_term (*string)(mj_engine*, const char* text, size_t size);
  mj_term (*integer)(mj_engine*, int64_t value);
  mj_term (*real)(mj_engine*, double value);
  mj_term (*boolean)(mj_engine*, bool value);
  mj_term (*variable)(mj_engine*);
  mj_term (*expression)(mj_engine*, const mj_term* elements, size_t count);
  // The engine owns `value` from here on. `bytes` is roughly its size, which paces the collector.
  // A handle's term never moves, so it is good until its `release` runs.
  mj_term (*handle)(mj_module*, const mj_handle_type* type, void* value, size_t bytes);
  // A function with its first arguments, which can stand as the head of a call.
  mj_term (*closure)(mj_engine*, mj_term function, const mj_term* args, size_t count);

  // Reading terms. Those that take a `position` raise a type error that names that argument.
  mj_kind (*kind)(mj_term);
  // Of a symbol or a string, and else null. It does not end in a zero byte.
  const char* (*text)(mj_engine*, mj_term, size_t* size);
  // Copies at most `room` elements of an expression, and returns how many it has.
  size_t (*elements)(mj_term, mj_term* elements, size_t room);
  bool (*get_integer)(mj_engine*, mj_term, int position, int64_t* value);
  bool (*get_real)(mj_engine*, mj_term, int position, double* value);  // Takes any number.
  bool (*get_string)(mj_engine*, mj_term, int position, const char** text, size_t* size);
  bool (*get_handle)(mj_engine*, mj_term, int position, const mj_handle_type*, void** value);
  bool (*is_ground)(mj_engine*, mj_term);
  bool (*equal)(mj_engine*, mj_term, mj_term);
  bool (*unifiable)(mj_engine*, mj_term, mj_term);
  // How a function fills an output argument. Backtracking undoes it, and a failure binds nothing.
  bool (*unify)(mj_engine*, mj_term, mj_term);

  // Holding terms. keep() returns a key to a copy, recall() makes a term of it with new variables,
  // and each keep() needs one forget().
  uint64_t (*keep)(mj_engine*, mj_term);
  mj_term (*recall)(mj_engine*, uint64_t key);
  void (*forget)(mj_engine*, uint64_t key);

  // Text. It ends in a zero byte, and `size` may be null.
  mj_term (*parse)(mj_engine*, const char* text, size_t size);
  const char* (*print)(mj_engine*, mj_term, size_t* size);
  // Would parse() make the same term of what print() gives?
  bool (*reads_back)(mj_engine*, mj_term);
  // A lasting form for any atom without handles or closures, the same bytes for atoms that differ
  // only in the names of their variables.
  const char* (*encode)(mj_engine*, mj_term, size_t* size);
  mj_term (*decode)(mj_engine*, const char* text, size_t size);

  // Errors. `formal` is what `catch` shows. The message continues a sentence that starts with the
  // function's name, or the space's: "needs a square matrix".
  mj_term (*raise)(mj_engine*, mj_severity, mj_term formal, const char* message);
  mj_term (*bad_argument)(mj_engine*, int position, const char* expected, mj_term culprit);
  const char* (*last_error)(mj_engine*);

  // Defining. All RUNS. The structs are copied.
  bool (*define)(mj_module*, const mj_function*);
  // Tokens that match the whole regular expression are read as what `build` makes of them.
  bool (*define_token)(mj_module*, const char* pattern, void* data,
                       mj_term (*build)(mj_engine*, void* data, const char* text, size_t size));
  // Claims a space's name, or with `prefix` all that start so. `release` runs even if this fails.
  bool (*provide)(mj_module*, const char* name, bool prefix, const mj_provider*);
  // Writes to its spaces then raise, until they are provided again or made with `new-space`.
  bool (*withdraw)(mj_module*, const char* name, bool prefix);
  // Calls `changed` after each write to a space. Returns an id for unwatch(), or zero.
  uint64_t (*watch)(mj_module*, mj_term space, void* data,
                    bool (*changed)(mj_engine*, void* data, mj_term atom, bool added));
  void (*unwatch)(mj_module*, uint64_t id);

  // Spaces. All RUNS.
  bool (*add)(mj_engine*, mj_term space, mj_term atom);
  bool (*remove)(mj_engine*, mj_term space, mj_term atom, bool* found);  // One copy.
  // An expression of the space's own atoms that unify with the pattern.
  mj_term (*atoms)(mj_engine*, mj_term space, mj_term pattern);
  // Tells watchers and reactions of a change that a provider has heard of.
  bool (*announce)(mj_engine*, mj_term space, mj_term atom, bool added);
  // Undoes the body's writes if it returns false.
  bool (*transaction)(mj_engine*, void* data, bool (*body)(mj_engine*, void* data));

  // Evaluating. All RUNS.
  // These two load a program into &self, and print the answers of its `!` forms.
  bool (*run)(mj_engine*, const char* source, const char* name);
  bool (*run_file)(mj_engine*, const char* path);
  // An expression of all the answers of a term, in &self.
  mj_term (*eval)(mj_engine*, mj_term);
  // The same, lazily. A positive budget bounds the calls and answers of all its steps together.
  // Any number of cursors may be open, and step in any order. Each needs one close().
  mj_cursor* (*query)(mj_engine*, mj_term, int64_t budget);
  mj_term (*next)(mj_cursor*);
  void (*close)(mj_cursor*);

  // Engines and extensions. `options` may be null. All RUNS.
  mj_engine* (*create)(const mj_options* options);
  void (*destroy)(mj_engine*);
  // `entry` names the descriptor, and is "mj_plugin" if null.
  mj_module* (*load)(mj_engine*, const char* path, const char* entry);
  // The same for a descriptor of the program's own. A module is good until it is unloaded.
  mj_module* (*install)(mj_engine*, const mj_extension*);
  bool (*unload)(mj_engine*, const char* name);

  // Terms. None of the four that return bool or an id raises.
  // An integer of any size from its digits, with an optional `-`, and back. The base is 2 to 36.
  mj_term (*big_integer)(mj_engine*, const char* digits, size_t size, int base);
  const char* (*digits)(mj_engine*, mj_term integer, int base, size_t* size);
  // A list from its first element and the rest, which may be a variable, and back.
  mj_term (*cons)(mj_engine*, mj_term head, mj_term tail);
  bool (*get_cons)(mj_term, mj_term* head, mj_term* tail);
  // A closure's function, and an expression of the arguments that it has.
  bool (*get_closure)(mj_term, mj_term* function, mj_term* args);
  // Is it a handle of this type? `value` may be null.
  bool (*is_handle)(mj_term, const mj_handle_type*, void** value);
  // The same for one variable wherever the collector moves it, and zero for any other term.
  uint64_t (*variable_id)(mj_term);

  // The term with each symbol or variable replaced that has a pair in ((OLD NEW)...).
  mj_term (*substitute)(mj_engine*, mj_term, mj_term pairs);

  // As parse(). `names` is an expression with ("x" $x) for each named variable, in order.
  mj_term (*parse_named)(mj_engine*, const char* text, size_t size, mj_term* names);

  // An expression of the `args` that the running MJ_RUNS function, or its stream's `next`, was
  // given, wherever the collector has moved them since. Also for one that has let go of the engine.
  mj_term (*arguments)(mj_engine*);

  // The error of the call that has just failed. Its terms are good until the next RUNS call.
  // Returns false if there is none.
  bool (*get_error)(mj_engine*, mj_error*);

  // Defining. All RUNS. These two take back one definition of the module's, with its type, and
  // pass if there is none. The name is data again once it has no arity left.
  bool (*undefine)(mj_module*, const char* name, uint32_t arity);
  bool (*undefine_token)(mj_module*, const char* pattern);
  // Takes each `import!` of a file whose name ends in `suffix`, such as ".py". The engine has found
  // the file, and `path` is absolute. The callback may make the calls that are marked RUNS.
  bool (*claim_import)(mj_module*, const char* suffix, void* data,
                       bool (*import)(mj_engine*, void* data, mj_term space, const char* path));
  // Sees each form of a source after it is read; `runs` says that it has a `!`. Answers the form to
  // use in its place, or MJ_NO_ANSWER to keep it. It may make the calls that are marked RUNS.
  bool (*define_rewriter)(mj_module*, void* data,
                          mj_term (*rewrite)(mj_engine*, void* data, mj_term form, bool runs));
  // Is asked before each query of a provider, and can only lower the trust in it. It may set
  // `reason` to a text that lasts until its next call.
  bool (*define_advisor)(mj_module*, void* data,
                         mj_trust (*advise)(mj_engine*, void* data, mj_term space, mj_term pattern,
                                            const char** reason));
  // As watch(), for every space.
  uint64_t (*watch_all)(mj_module*, void* data,
                        bool (*changed)(mj_engine*, void* data, mj_term space, mj_term atom,
                                        bool added));
  // Would a call of that name in the space reach a function? A negative arity stands for any.
  bool (*has_function)(mj_engine*, mj_term space, mj_term name, int arity);

  // Spaces. All RUNS. add_many() takes an expression of atoms, and count() is negative on failure.
  bool (*add_many)(mj_engine*, mj_term space, mj_term atoms);
  bool (*clear)(mj_engine*, mj_term space);
  int64_t (*count)(mj_engine*, mj_term space);
  mj_term (*spaces)(mj_engine*);  // An expression of their names.
  // The SHA-256, in hex, of its own atoms, whatever their order and the names of their variables.
  const char* (*digest)(mj_engine*, mj_term space);

  // Closes now the streams that nothing will ask again, for a provider whose open streams are in
  // the way of its next operation. Inside a `next` that may not run code it does nothing.
  void (*sweep)(mj_engine*);

  // Evaluating, as run(), run_file(), eval() and query() do. All RUNS. `how` may be null.
  bool (*run_in)(mj_engine*, const mj_run* how, const char* source, size_t size, const char* name);
  bool (*run_file_in)(mj_engine*, const mj_run* how, const char* path);
  mj_term (*eval_in)(mj_engine*, const mj_run* how, mj_term);
  mj_cursor* (*query_in)(mj_engine*, const mj_run* how, mj_term);
  // Holds all that the body runs to the limits of `how`.
  bool (*within)(mj_engine*, const mj_run* how, void* data, bool (*body)(mj_engine*, void* data));

  // Stopping. The alarm is good for the engine's life. interrupt() may be called from any thread
  // or a signal handler, and ends the running code with the signal (metta_control_signal interrupt
  // none). One that comes while nothing runs is dropped.
  mj_alarm* (*alarm)(mj_engine*);
  void (*interrupt)(mj_alarm*);
  // Has running code call `poll` about every so many seconds, on its own thread. To stop the code,
  // it raises and returns false. There is one for an engine, and null removes it.
  void (*set_poll)(mj_engine*, double seconds, void* data, bool (*poll)(mj_engine*, void* data));

  // Surroundings.
  // Sends what the engine prints to `write`, in whole lines, or with null to the process's stream
  // again. `write` must not call the engine.
  void (*set_output)(mj_engine*, mj_channel, void* data,
                     void (*write)(void* data, const char* text, size_t size));
  // What `argv` answers.
  void (*set_arguments)(mj_engine*, const char* const* arguments, size_t count);
  // A folder for (library FILE), or with an alias for (library ALIAS FILE).
  bool (*add_library_path)(mj_engine*, const char* folder, const char* alias);
  // The name of the source that is being loaded, or null.
  const char* (*current_file)(mj_engine*);
  // The absolute path of the file of that name, looked for as `import!` does, or null after
  // raising.
  const char* (*locate)(mj_engine*, const char* path);
  // What `--stats` prints, or null if create() did not make the engine.
  const char* (*statistics)(mj_engine*);
  // Starts or stops showing the calls and answers of the functions of that name, as `--trace` does.
  // RUNS.
  bool (*trace)(mj_engine*, const char* name, bool on);

  // All that follows is since 1.2.

  // For a callback that works or waits for long, to call now and then. Raises and returns false
  // once a time limit has passed or the code has been interrupted.
  bool (*may_continue)(mj_engine*);
  // Compiles the equations and type declarations that the space's provider has now, in place of
  // those that were compiled from it before. RUNS.
  bool (*load_rules)(mj_engine*, mj_term space);

  // For a cache that is keyed by terms and does not keep them alive. A term stays where it is for
  // as long as the count of collections for its age stays the same, and a symbol for that of
  // MJ_STORED. recall() gives a stored term for one without variables.
  mj_age (*age)(mj_engine*, mj_term);
  uint64_t (*collections)(mj_engine*, mj_age);

  // For a function that carries variables to another language and back. pack_relations() gives the
  // `#` relations that wait on a term's variables as a term, or (). resume_relations() makes those
  // of a copy of it wait, and is false if they cannot hold. After set_relations_aside() none of
  // those that wait now is packed or checked. Backtracking undoes the last two.
  mj_term (*pack_relations)(mj_engine*, mj_term);
  bool (*resume_relations)(mj_engine*, mj_term packed);
  void (*set_relations_aside)(mj_engine*);

  // An expression of the strings that set_arguments() or the command was given.
  mj_term (*get_arguments)(mj_engine*);

  // A term that is `number`, a float or an integer of up to 64 bits, in all but two
  // ways: is_handle() finds `handle` in it, and arithmetic goes to that handle's `operate`. Spaces,
  // caches, keep() and whatever else stores a term keep only the number.
  mj_term (*stand_in)(mj_engine*, mj_term number, mj_term handle);
  // Collects garbage if that is due, as the calls on spaces and cursors do. It is for a program
  // that makes many terms and runs nothing. RUNS.
  bool (*collect)(mj_engine*);
  // As symbol(), for a name that comes from data: it is good only for as long as other terms are.
  mj_term (*transient_symbol)(mj_engine*, const char* name, size_t size);

  // Taking part in compiling. These three are RUNS, and last until the module is unloaded. Their
  // callbacks may not run code, and an error in one ends the run.
  // `intercept` is asked about each function as it is compiled, with a list of variables for its
  // parameters. It answers code to run in the function's place, in which (__proceed) runs the
  // function itself, or MJ_NO_ANSWER.
  bool (*define_interceptor)(mj_module*, void* data,
                             mj_term (*intercept)(mj_engine*, void* data, mj_term space,
                                                  mj_term name, mj_term parameters));
  bool (*watch_functions)(mj_module*, void* data,
                          bool (*happened)(mj_engine*, void* data, mj_event, mj_term space,
                                           mj_term name));
  // `guard_of` is asked about each expression inside a written pattern. It answers MJ_NO_ANSWER, or
  // the name of a function: the part then matches each atom for which (NAME ATOM PART) is True.
  bool (*define_modifier)(mj_module*, void* data,
                          mj_term (*guard_of)(mj_engine*, void* data, mj_term part));
  // For when those callbacks would now answer otherwise. RUNS.
  bool (*compile_again)(mj_engine*);
  // The row of &metta, of a kind that is routed by shape, that governs a query. Or MJ_NO_ANSWER.
  mj_term (*shape_route)(mj_engine*, const char* kind, mj_term space, mj_term query);

  // For a function with MJ_BLOCKS, and its stream's `next` if it has MJ_RUNS too. Between these two
  // the program's other threads run, and no other call may be made. Afterwards terms are as after a
  // RUNS call. let_go() answers null if the engine must be kept, or nothing else has a use for it.
  mj_callback* (*let_go)(mj_engine*);
  void (*take_back)(mj_callback*);

  // Are the RUNS calls allowed now?
  bool (*may_run)(mj_engine*);
  // Raises, naming the operation, unless the running code has that grant.
  bool (*permits)(mj_engine*, mj_grant, const char* operation);
  // As claim_import(), for each file that nothing has claimed. The callback answers MJ_NO_ANSWER to
  // leave the file to the engine.
  bool (*define_importer)(mj_module*, void* data,
                          mj_term (*import)(mj_engine*, void* data, mj_term space,
                                            const char* path));
  // For an interceptor that caches. `explain` answers the (CHOICE REASON) that the form of that
  // name is to show of a function, or MJ_NO_ANSWER. RUNS.
  bool (*define_cache_explainer)(mj_module*, void* data,
                                 mj_term (*explain)(mj_engine*, void* data, mj_term space,
                                                    mj_term name));

  // As create(), with limits, which may be null.
  mj_engine* (*create_within)(const mj_options* options, const mj_limits* limits);
};

// Null unless the library has that major version, and that minor one or a later.
MJ_EXPORT const mj_api* mj_get_api(uint32_t major, uint32_t minor);

#ifdef __cplusplus
}
#endif

#endif  // METTA_JIT_METTA_H_
