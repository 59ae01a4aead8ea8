// Starting SWI-Prolog as a guest, which leaves the process's signals and locale alone.
#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

#include "query.h"
#include "signals.h"
#include "standard_streams.h"

namespace plugin::prolog {
namespace {

constexpr std::string_view kPrologHalf =
#include "prolog_half.inc"
    ;

// The foreign parts of Prolog's libraries link against nothing and expect its symbols to be there.
void ShareSymbols() {
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(&PL_initialise), &library) != 0) {
    dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  }
}

void Initialise() {
  static const char* arguments[] = {"metta-jit", "-q",   "--sigalert=0", "--no-tty",
                                    "-f",        "none", nullptr};
  const std::string locale = std::setlocale(LC_ALL, nullptr);
  SaveHostSignals();
  const bool started = PL_initialise(std::size(arguments) - 1, const_cast<char**>(arguments));
  RestoreHostSignals();
  std::setlocale(LC_ALL, locale.c_str());
  if (!started) throw Failure{"prolog_error", "SWI-Prolog does not start"};
  ShareStandardStreams();
  Lane::AdoptMain();
}

void LoadPrologHalf() {
  const Visit visit(nullptr, nullptr);
  const Frame frame;
  const term_t text = PL_new_term_refs(2);
  PutText(text, PL_STRING, kPrologHalf);
  const term_t goal = text + 1;
  const term_t load = PL_new_term_ref();
  if (!PL_chars_to_term(
          "Text-(open_string(Text, In), load_files(user:metta, [stream(In)]), close(In))", goal) ||
      !PL_unify_arg(1, goal, text) || !PL_get_arg(2, goal, load) || !PL_call(load, nullptr)) {
    throw Failure{"prolog_error", "its Prolog half does not load"};
  }
}

void EndProlog() { TryOnce(nullptr, "end_prolog"); }

}  // namespace

void Boot() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (PL_is_initialised(nullptr, nullptr)) {
      throw Failure{"prolog_error", "another part of this process has started SWI-Prolog"};
    }
    ShareSymbols();
    RegisterServices();
    Initialise();
    LoadPrologHalf();
    std::atexit(EndProlog);
    std::at_quick_exit(EndProlog);
  });
}

}  // namespace plugin::prolog
