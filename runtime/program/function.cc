#include "runtime/program/function.h"

#include "runtime/program/runtime.h"

namespace mj {
namespace {

// The entry of a version that is new, or that has not run since the program changed.
MJ_ENTRY Outcome LinkAndCall(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                             Term a5) {
  const Term* a = m.args;
  m.PassArguments(a0, a1, a2, a3, a4, a5);
  if (!m.exclusive) return m.UnwindToCall(static_cast<Version*>(entry));
  if (!m.runtime.linker->Link(m, static_cast<Version&>(*entry))) return kUnwind;
  [[clang::musttail]] return entry->code(m, entry, a[0], a[1], a[2], a[3], a[4], a[5]);
}

}  // namespace

Version& Function::In(const Mode& mode) {
  if (versions.empty() && mode != Mode{}) Plain();
  if (Version* known = Existing(mode)) return *known;
  Version& version = *versions.emplace_back(std::make_unique<Version>());
  version.code = version.relink = LinkAndCall;
  version.function = this;
  version.mode = mode;
  return version;
}

void Function::Trace(Marker& marker) const {
  marker.Mark(name);
  marker.Mark(space);
  marker.Mark(outer);
  marker.Mark(wrapper);
  marker.Mark(in_space);
  for (const Function* twin : inner) marker.Mark(twin);
  for (const Function* part : parts) marker.Mark(part);
  for (const Equation& equation : equations) {
    marker.Mark(equation.parameters);
    marker.Mark(equation.body);
    marker.Mark(equation.where);
  }
  for (const std::unique_ptr<Version>& version : versions) {
    marker.Mark(version->body);
    marker.Mark(version->native);
    marker.Mark(version->mode.shape);
    marker.Mark(version->mode.check);
    marker.Mark(version->mode.proved);
    marker.Mark(version->mode.callees);
  }
}

size_t Function::Bytes() const {
  return sizeof(Function) + equations.size() * sizeof(Equation) + versions.size() * sizeof(Version);
}

}  // namespace mj
