// A worked plugin: functions of one answer and of many, a handle, and a provider.
//
//   cc -shared -fPIC -I PREFIX/include example.c -o example.so
#include <metta.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The table is the same for every engine. A module is not, so it travels as `data`.
static const mj_api* mj;

static mj_term out_of_memory(mj_engine* e) {
  return mj->raise(e, MJ_ORDINARY, mj->symbol(e, "resource_error", 14), "is out of memory");
}

// (gcd A B)
static mj_term gcd(mj_engine* e, void* data, const mj_term* args) {
  (void)data;
  int64_t a, b;
  if (!mj->get_integer(e, args[0], 1, &a) || !mj->get_integer(e, args[1], 2, &b)) return MJ_ERROR;
  if (a < 0 || b < 0) return mj->bad_argument(e, a < 0 ? 1 : 2, "Natural", args[a < 0 ? 0 : 1]);
  while (b != 0) {
    const int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return mj->integer(e, a);
}

// (divisor N) has one answer for each divisor of N.
static mj_term next_divisor(mj_engine* e, void* state, const mj_term* args) {
  int64_t* last = state;
  int64_t n;
  if (!mj->get_integer(e, args[0], 1, &n)) return MJ_ERROR;
  while (*last < n) {
    if (n % ++*last == 0) return mj->integer(e, *last);
  }
  return MJ_NO_ANSWER;
}

static bool divisor(mj_engine* e, void* data, const mj_term* args, mj_stream* answers) {
  (void)data, (void)args;
  *answers = (mj_stream){.state = calloc(1, sizeof(int64_t)), .next = next_divisor, .close = free};
  return answers->state != NULL || out_of_memory(e) != MJ_ERROR;
}

// (ramp N) is a handle to the numbers 0 to N - 1, and (vector-at V I) reads one.
typedef struct {
  int64_t size;
  double items[];
} Vector;

static int print_vector(void* value, char* buffer, size_t size) {
  return snprintf(buffer, size, "<Vector of %lld>", (long long)((Vector*)value)->size);
}

static const mj_handle_type kVector = {.name = "Vector", .release = free, .print = print_vector};

static mj_term ramp(mj_engine* e, void* module, const mj_term* args) {
  int64_t size;
  if (!mj->get_integer(e, args[0], 1, &size)) return MJ_ERROR;
  if (size < 0 || size > INT32_MAX) return mj->bad_argument(e, 1, "Size", args[0]);
  const size_t bytes = sizeof(Vector) + size * sizeof(double);
  Vector* vector = malloc(bytes);
  if (vector == NULL) return out_of_memory(e);
  vector->size = size;
  for (int64_t i = 0; i < size; ++i) vector->items[i] = (double)i;
  return mj->handle(module, &kVector, vector, bytes);
}

static mj_term vector_at(mj_engine* e, void* data, const mj_term* args) {
  (void)data;
  void* value;
  int64_t i;
  if (!mj->get_handle(e, args[0], 1, &kVector, &value) || !mj->get_integer(e, args[1], 2, &i)) {
    return MJ_ERROR;
  }
  const Vector* vector = value;
  return i >= 0 && i < vector->size ? mj->real(e, vector->items[i]) : MJ_NO_ANSWER;
}

// &shelf keeps its atoms in a list, in their lasting form. It only enumerates, and leaves matching
// to the engine. Entries are marked as removed and never unlinked, so a reader sees the atoms that
// were there when it began.
typedef struct Entry {
  struct Entry* next;
  uint64_t added, removed;
  char text[];
} Entry;
typedef struct {
  Entry* first;
  Entry** end;
  uint64_t clock;
} Shelf;
typedef struct {
  const Entry* next;
  uint64_t time;
} Reading;

static mj_term next_atom(mj_engine* e, void* state, const mj_term* args) {
  (void)args;
  Reading* reading = state;
  while (reading->next != NULL && reading->next->added <= reading->time) {
    const Entry* entry = reading->next;
    reading->next = entry->next;
    if (entry->removed > reading->time) return mj->decode(e, entry->text, strlen(entry->text));
  }
  return MJ_NO_ANSWER;
}

static bool shelf_enumerate(mj_engine* e, void* data, mj_term space, mj_stream* atoms) {
  (void)space;
  const Shelf* shelf = data;
  Reading* reading = malloc(sizeof(Reading));
  if (reading == NULL) return out_of_memory(e), false;
  *reading = (Reading){shelf->first, shelf->clock};
  *atoms = (mj_stream){.state = reading, .next = next_atom, .close = free};
  return true;
}

static bool shelf_add(mj_engine* e, void* data, mj_term space, mj_term atom) {
  (void)space;
  Shelf* shelf = data;
  size_t size;
  const char* text = mj->encode(e, atom, &size);
  if (text == NULL) return false;
  Entry* entry = malloc(sizeof(Entry) + size + 1);
  if (entry == NULL) return out_of_memory(e), false;
  *entry = (Entry){.added = ++shelf->clock, .removed = UINT64_MAX};
  memcpy(entry->text, text, size + 1);
  *shelf->end = entry;
  shelf->end = &entry->next;
  return true;
}

static bool shelf_remove(mj_engine* e, void* data, mj_term space, mj_term atom, bool* found) {
  (void)space;
  Shelf* shelf = data;
  const char* text = mj->encode(e, atom, NULL);
  if (text == NULL) return false;
  for (Entry* entry = shelf->first; entry != NULL && !*found; entry = entry->next) {
    *found = entry->removed == UINT64_MAX && strcmp(entry->text, text) == 0;
    if (*found) entry->removed = ++shelf->clock;
  }
  return true;
}

static void shelf_release(void* data) {
  Shelf* shelf = data;
  while (shelf->first != NULL) {
    Entry* entry = shelf->first;
    shelf->first = entry->next;
    free(entry);
  }
  free(shelf);
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  (void)data;
  mj = api;
  const mj_function functions[] = {
      {"gcd", 2, "(-> Number Number Number)", MJ_PURE, MJ_ALWAYS_ANSWERS, .call = gcd},
      {"divisor", 1, "(-> Number Number)", MJ_PURE, .open = divisor},
      {"ramp", 1, "(-> Number Vector)", MJ_WRITES, .data = module, .call = ramp},
      {"vector-at", 2, .effect = MJ_PURE, .call = vector_at},
  };
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    if (!mj->define(module, &functions[i])) return false;
  }
  Shelf* shelf = calloc(1, sizeof(Shelf));
  if (shelf == NULL) return out_of_memory(e), false;
  shelf->end = &shelf->first;
  const mj_provider provider = {.data = shelf,
                                .release = shelf_release,
                                .enumerate = shelf_enumerate,
                                .add = shelf_add,
                                .remove = shelf_remove,
                                .holds_rules = true};
  return mj->provide(module, "&shelf", false, &provider);
}

MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI, .name = "example", .version = "1.0",
                                          .install = install};
