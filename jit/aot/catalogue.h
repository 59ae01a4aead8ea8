// The catalogue of a library's native code, in the numbers and strings of bytes.h.
//
//   catalogue  (SHAPE ENTRIES)...                    shapes are numbered in this order
//   entries    (place function RECIPE)...            `function` is a number in the library's array
//   recipe     slots (shape version guard USES)...   the entry's own body, then the inlined ones
//   uses       (kind index slot)...                  the references that fill the table
//
// `version` is the slot that holds the body's version. `guard` is one more than the slot that says
// whether the body is the version's present one, or zero if the code does not ask.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/machine/entry.h"

namespace mj::aot {

// Where in its body an entry is.
inline uint32_t PlaceOf(const Entry& entry) {
  return entry.is_resume_point ? static_cast<const ResumePoint&>(entry).instruction + 1 : 0;
}

// A library that has been loaded.
struct Library {
  std::string_view catalogue;
  const EntryCode* functions = nullptr;
  std::shared_ptr<void> memory;  // Both are unmapped with this.
};

}  // namespace mj::aot
