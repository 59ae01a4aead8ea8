// The names that `bind!` has given to handles, which the reader then reads as those handles.
#include <absl/strings/ascii.h>

#include "runtime/builtins/capabilities.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

class HandleNames final : public Extension {
 public:
  void Trace(Marker& marker) const override {
    for (const auto& [name, handle] : handles_) {
      marker.Mark(name);
      marker.Mark(handle);
    }
  }

  Outcome Bind(Machine& m, const Term* args) {
    if (!Permits(m, Capability::kProcess, "bind!")) return kUnwind;
    if (!m.at_safepoint) return m.Defer();
    // A name that is bound already has been read as its handle.
    const auto is_meant = [&](const auto& one) {
      return one.first == args[0] || one.second == args[0];
    };
    if (std::ranges::count_if(handles_, is_meant) > 1) {
      return RaiseTypeError(m, "unambiguous_name", args[0]);
    }
    const auto known = std::ranges::find_if(handles_, is_meant);
    const Term name = known != handles_.end() ? known->first : args[0];
    if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
    handles_[name] = args[1];
    std::string pattern;
    for (const char c : WordOf(m, name)) {
      if (absl::ascii_ispunct(c) && c != '_') pattern += '\\';
      pattern += c;
    }
    Host::Of(m).frontend.tokens.Register(
        pattern, kNone, [this, name](Machine&, std::string_view) { return handles_.at(name); });
    NoteSyntaxChanged(m);
    return kTrue;
  }

 private:
  absl::flat_hash_map<Term, Term> handles_;
};

}  // namespace

void InstallHandleNames(Host& host) {
  Program& program = host.frontend.runtime.program;
  auto& names = host.frontend.runtime.Add<HandleNames>();
  Builtin& bind = *program.core.bind->builtin;
  bind.fallback = &program.AddBuiltin({.spelling = "__bind-handle",
                                       .shown = "bind!",
                                       .arity = 2,
                                       .run = Method<&HandleNames::Bind>(names),
                                       .result = Type::kBool,
                                       .effect = Effect::kWrites});
  bind.relation = bind.fallback->builtin->spelling;
}

}  // namespace mj::abi
