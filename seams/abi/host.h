// The engine's side of the C interface in metta.h.
//
// An mj_engine is a Machine, and an mj_term is a Term. A module records all that it has defined,
// so that a failed install and an unload are the same undoing. Whatever can still call into a
// plugin (a handle, a stream, a provider) shares its module, and the last of them closes the
// shared object.
#pragma once

#include <deque>

#include "runtime/machine/query.h"
#include "seams/abi/metta.h"
#include "seams/support.h"

namespace mj {
class Engine;
}

struct mj_module : std::enable_shared_from_this<mj_module> {
  explicit mj_module(mj::Machine& owner) : m(owner) {}
  ~mj_module();

  mj::Machine& m;
  mj_extension descriptor{};
  std::string name;
  void* library = nullptr;
  void* data = nullptr;
  bool installed = false;
  bool unloaded = false;
  std::string fault;  // The first definition that failed.
  std::vector<std::function<void()>> undo;
};

struct mj_cursor {
  mj::Machine& m;
  uint64_t term;  // Kept.
  int64_t budget;
  int64_t spent = 0;
  int callbacks;  // How many were running when it was opened.
  bool ended = false;
  std::optional<mj::Query> query;
};

namespace mj::abi {

static_assert(Bits(kFail) == MJ_NO_ANSWER && Bits(kLeave) == MJ_ERROR);

inline Machine& MachineOf(mj_engine* engine) { return *reinterpret_cast<Machine*>(engine); }
inline mj_engine* EngineOf(Machine& m) { return reinterpret_cast<mj_engine*>(&m); }
inline Term In(mj_term t) { return Deref(Term{t}); }
inline const mj_term* Out(const Term* terms) { return reinterpret_cast<const mj_term*>(terms); }

// A plugin's function. It outlives its module, since a running frame may still call it.
struct Foreign {
  mj_function function;
  uint32_t operands;
  std::string spelling;
  mj_module* module;
  std::unique_ptr<Builtin> retired;
};

class Host final : public Extension {
 public:
  explicit Host(Runtime&) {}
  static Host& Of(Machine& m) { return m.runtime.Get<Host>(); }
  void Trace(Marker& marker) const override {
    for (const auto& [key, term] : kept) marker.Mark(term);
  }

  std::vector<std::shared_ptr<mj_module>> modules;
  std::deque<Foreign> functions;
  absl::flat_hash_map<Term, mj_module*> owners;  // Of the functions' names.
  absl::flat_hash_map<std::string, mj_module*> token_owners;
  absl::flat_hash_map<uint64_t, Term> kept;
  uint64_t last_key = 0;
  uint64_t last_handle = 0;
  std::vector<mj_cursor*> cursors;  // The open ones, oldest first.
  int callbacks = 0;
  bool may_run = true;
  bool lost_transport = false;
  std::string text;
  std::string report;        // The last error of run(), with its place.
  Engine* engine = nullptr;  // If create() made it.
};

// Surrounds a call into a plugin that the machine may be at rest for, and says whether the plugin
// may run code.
class Callback {
 public:
  Callback(Machine& m, bool may_run);
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback();

 private:
  Host& host_;
  bool could_run_;
};

// Returns false after raising, where the calls that are marked RUNS are not allowed.
bool MayRun(Machine& m, std::string_view call);
// Passes on what a callback has raised, or raises if it has failed without a word.
Term Failed(Machine& m, std::string_view who = "the plugin");
// Before a callback, so that Failed() can tell.
inline void ForgetError(Machine& m) { m.error.message.clear(); }

// embedding.cc
const mj_api& Api();
void AddTermCalls(mj_api& api);
void AddFunctionCalls(mj_api& api);
void AddProviderCalls(mj_api& api);
void AddModuleCalls(mj_api& api);
// Notes a definition's failure in its module, and returns false.
bool Spoil(mj_module& module);
bool MayDefine(mj_module& module, std::string_view call);

// (unify-value A B)
Term UnifyValue(Machine& m, const Term* args);
// A cursor over a stream, which is given the elements of `arguments` at each step.
Term OpenStream(Machine& m, mj_module& module, const mj_stream& stream, Term arguments,
                Term each = kNone);

// wire.cc. Encode() returns false after raising.
bool Encode(Machine& m, Term term, std::string& out);
Term Decode(Machine& m, std::string_view text);

}  // namespace mj::abi
