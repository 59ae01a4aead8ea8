// An engine that a child of fork() has inherited refuses to run, and a new one works.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/abi/checks.h"

static const char* const kBranches = "(timeout 600 (foldall + (hyperpose (1 2)) 0))";

static bool was_refused(void) { return strstr(mj->last_error(e), "make a new one") != NULL; }

static int in_child(mj_cursor* cursor) {
  CHECK(mj->eval(e, atom(kBranches)) == MJ_ERROR && was_refused());
  CHECK(!mj->run(e, "(fact)", "child") && was_refused());
  CHECK(!mj->add(e, atom("&s"), atom("fact")) && was_refused());
  CHECK(mj->count(e, atom("&s")) < 0 && was_refused());
  CHECK(mj->next(cursor) == MJ_ERROR && was_refused());
  CHECK(mj->statistics(e) == NULL && was_refused());
  mj->close(cursor);
  mj->destroy(e);

  e = engine_in_mode("off");
  CHECK(is(mj->eval(e, atom(kBranches)), "(3)"));
  mj->destroy(e);
  return failures;
}

int main(void) {
  mj = mj_get_api(MJ_ABI_MAJOR, MJ_ABI_MINOR);
  e = engine_in_mode("off");
  CHECK(is(mj->eval(e, atom(kBranches)), "(3)"));
  mj_cursor* cursor = mj->query(e, atom("(superpose (1 2))"), 0);
  CHECK(is(mj->next(cursor), "1"));

  const pid_t child = fork();
  if (child == 0) _exit(in_child(cursor));
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);

  CHECK(is(mj->next(cursor), "2"));
  mj->close(cursor);
  CHECK(is(mj->eval(e, atom(kBranches)), "(3)"));
  mj->destroy(e);
  return failures;
}
