// What the C programs that embed an engine share.
#pragma once

#include <metta.h>
#include <stdio.h>
#include <string.h>

static const mj_api* mj;
static mj_engine* e;
static int failures;

#define CHECK(holds) \
  ((holds) ||        \
   (++failures, fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #holds, mj->last_error(e))))

static mj_term atom(const char* text) { return mj->parse(e, text, strlen(text)); }
static bool is(mj_term term, const char* text) {
  const char* printed = mj->print(e, term, NULL);
  return printed != NULL && strcmp(printed, text) == 0;
}

static mj_engine* engine_in_mode(const char* mode) {
  return mj->create(&(mj_options){strcmp(mode, "eager") == 0 ? MJ_JIT_EAGER : MJ_JIT_OFF,
                                  strcmp(mode, "gc-stress") == 0});
}
