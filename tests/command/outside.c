// A plugin that does to the process what Python and Prolog can do.
#include <errno.h>
#include <locale.h>
#include <metta.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#pragma clang diagnostic ignored "-Wunused-parameter"

static const mj_api* mj;

static mj_term word(mj_engine* e, const char* name) { return mj->symbol(e, name, strlen(name)); }

static mj_term leave(mj_engine* e, void* data, const mj_term* args) {
  const mj_term parts[] = {word(e, "metta_control_signal"), word(e, "exit"), args[0]};
  return mj->raise(e, MJ_SIGNAL, mj->expression(e, parts, 3), "asks for an exit");
}

static mj_term write_to_nobody(mj_engine* e, void* data, const mj_term* args) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return MJ_ERROR;
  close(ends[1]);
  const bool broken = write(ends[0], "x", 1) < 0 && errno == EPIPE;
  close(ends[0]);
  return word(e, broken ? "broken" : "written");
}

// The signal that ends a child which sends itself SIGPIPE, or zero.
static mj_term signal_of_child(mj_engine* e, void* data, const mj_term* args) {
  const int status = system("kill -PIPE $$");
  return mj->integer(e, WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

static mj_term use_locale(mj_engine* e, void* data, const mj_term* args) {
  return setlocale(LC_ALL, "") != NULL ? word(e, localeconv()->decimal_point) : MJ_ERROR;
}

static bool install(const mj_api* api, mj_engine* e, mj_module* module, void** data) {
  mj = api;
  const mj_function functions[] = {
      {.name = "leave", .arity = 1, .effect = MJ_IO, .call = leave},
      {.name = "write-to-nobody", .effect = MJ_IO, .call = write_to_nobody},
      {.name = "signal-of-child", .effect = MJ_IO, .call = signal_of_child},
      {.name = "use-locale", .effect = MJ_IO, .call = use_locale}};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    if (!mj->define(module, &functions[i])) return false;
  }
  return true;
}

static void uninstall(void* data) { fputs("closed\n", stderr); }

MJ_EXPORT const mj_extension mj_plugin = {MJ_THIS_ABI, .name = "outside", .install = install,
                                          .uninstall = uninstall};
