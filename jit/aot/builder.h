// Compiles entries into an object file, and writes the catalogue that a Binder will read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "jit/backend/plan.h"

namespace mj::aot {

// Where a body was written.
struct Lines {
  std::string file;
  std::vector<uint32_t> numbers;  // Of each instruction; zero is unknown.
};

class Builder {
 public:
  Builder(Runtime& runtime, jit::ObjectWriter& object) : runtime_(runtime), object_(object) {}

  // Compiles the entry on its body's profile, unless one of that shape has been. Returns the fault,
  // or nothing.
  std::string Add(Entry& entry, const Lines& lines);
  std::string Catalogue() const;

 private:
  class Table;
  struct Shape {
    std::string bytes;
    std::vector<uint32_t> places;
    std::string entries;
  };

  uint32_t NumberOf(const ir::Code& code);
  std::string Recipe(const jit::Plan& plan, Table& table);

  Runtime& runtime_;
  jit::ObjectWriter& object_;
  std::vector<Shape> shapes_;
  absl::flat_hash_map<std::string, uint32_t> numbers_;
};

}  // namespace mj::aot
