// The "C" locale, for numbers and dates. A host such as Python may have set another.
#pragma once

#include <clocale>

namespace mj {

inline locale_t PlainLocale() {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  return kPlain;
}

}  // namespace mj
