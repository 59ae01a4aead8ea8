#include "standard_streams.h"

#include <SWI-Prolog.h>
#include <SWI-Stream.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

namespace plugin::prolog {
namespace {

std::atomic<bool> has_read = false;

// It stops at the end of a line, since the next may not have been typed. It takes little, since
// what is left has to be given back.
ssize_t Read(void*, char* bytes, size_t room) {
  constexpr size_t kMostBytes = 128;
  has_read = true;
  std::fflush(stdout);
  std::clearerr(stdin);
  size_t size = 0;
  for (int byte = 0; byte != '\n' && size < std::min(room, kMostBytes);) {
    byte = std::getc(stdin);
    if (byte == EOF) break;
    bytes[size++] = static_cast<char>(byte);
  }
  return size == 0 && std::ferror(stdin) != 0 ? -1 : static_cast<ssize_t>(size);
}

ssize_t Write(void*, char* bytes, size_t size) {
  return std::fwrite(bytes, 1, size, stdout) == size ? static_cast<ssize_t>(size) : -1;
}

}  // namespace

void ShareStandardStreams() {
  static IOFUNCTIONS input = *Sinput->functions;
  input.read = Read;
  Sinput->functions = &input;

  static IOFUNCTIONS output = *Soutput->functions;
  static const Scontrol_function kControl = output.control;
  output.write = Write;
  output.control = [](void* handle, int action, void* argument) {
    return action == SIO_FLUSHOUTPUT ? std::fflush(stdout) : kControl(handle, action, argument);
  };
  Soutput->functions = &output;
}

void ReturnUnreadInput() {
  // The lock is taken if one of Prolog's own threads is reading.
  if (!has_read.load(std::memory_order_relaxed) || StryLock(Sinput) != 0) return;
  while (Sinput->limitp > Sinput->bufp) {
    std::ungetc(static_cast<unsigned char>(*--Sinput->limitp), stdin);
  }
  Sunlock(Sinput);
}

}  // namespace plugin::prolog
