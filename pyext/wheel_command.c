// bin/metta-jit of an installed wheel, which passes control to the command inside the package.
// A console script would take several times as long to start as the engine does.
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  (void)argc;
  // Where pip puts packages, from where it puts scripts. The last is for `--target`.
  const char* const folders[] = {"../lib/" MJ_PYTHON "/site-packages",
                                 "../lib64/" MJ_PYTHON "/site-packages",
                                 "../lib/" MJ_PYTHON "/dist-packages", ".."};
  char own[PATH_MAX];
  if (realpath("/proc/self/exe", own) != NULL) {
    const char* scripts = dirname(own);
    for (size_t i = 0; i < sizeof folders / sizeof *folders; ++i) {
      char command[2 * PATH_MAX];
      snprintf(command, sizeof command, "%s/%s/metta/native/metta-jit", scripts, folders[i]);
      execv(command, argv);
    }
  }
  fputs("metta-jit: error: cannot run the command in the package `metta`; try `python -m metta`\n",
        stderr);
  return 1;
}
