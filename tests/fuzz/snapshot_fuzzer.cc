// Any bytes are either refused as a saved space, or are atoms that can be saved and loaded again.
#include <zlib.h>

#include "library/persistence/formats.h"
#include "runtime/machine/unify.h"
#include "runtime/terms/print.h"
#include "tests/fuzz/fuzzer.h"

namespace mj {
namespace {

// A binary file with this body. Chance would never get past the checksum.
std::string Sealed(Machine& m, std::string_view body) {
  std::string bytes;
  WriteBinary(m, kNil, bytes);
  bytes.resize(bytes.size() - sizeof(uint32_t));
  bytes += body;
  const uint32_t checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(checksum >> shift);
  return bytes;
}

void Load(Machine& m, std::string_view bytes) {
  Term atoms = kNil;
  if (ReadAtoms(m, bytes, atoms)) return;
  for (const auto write : {WriteBinary, WriteText}) {
    std::string saved;
    if (write(m, atoms, saved)) {
      Require(write == WriteText, "the binary form holds whatever was loaded");
      continue;
    }
    Term again = kNil;
    Require(!ReadAtoms(m, saved, again), "what is saved loads");
    Require(Variant(m, again, atoms), "what is saved comes back the same");
  }
}

}  // namespace
}  // namespace mj

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  mj::Machine& m = mj::MachineForInput();
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  mj::Load(m, bytes);
  mj::Load(m, mj::Sealed(m, bytes));
  return 0;
}
