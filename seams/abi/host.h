// The engine's side of the C interface in metta.h.
//
// An mj_engine is a Machine, and an mj_term is a Term. A module records all that it has defined,
// so that a failed install and an unload are the same undoing. Whatever can still call into a
// plugin (a handle, a stream, a provider) shares its module, and the last of them closes the
// shared object.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "runtime/execution/nested_query.h"
#include "seams/abi/metta.h"
#include "seams/extension/ending.h"
#include "seams/routing/router.h"

namespace mj {
class Engine;
}

struct mj_module : std::enable_shared_from_this<mj_module> {
  explicit mj_module(mj::Machine& m) : runtime(m.runtime) {}
  ~mj_module();

  mj::Machine& machine() const { return *runtime.running; }
  // Undoes one definition; see Undo.
  void TakeBack(const std::string& definition);

  mj::Runtime& runtime;
  mj_extension descriptor{};
  std::string name;
  void* library = nullptr;
  void* data = nullptr;
  bool installed = false;
  bool unloaded = false;
  std::string fault;  // The first definition that failed.

  struct Undo {
    std::function<void(mj::Machine&)> run;
    std::string definition;  // Which one it belongs to, if that can be taken back alone.
  };
  std::vector<Undo> undo;
  std::multimap<uint64_t, mj::Term> handles;  // The living ones that have a hash, by it.
};

namespace mj::abi {

static_assert(Bits(kFail) == MJ_NO_ANSWER && Bits(kUnwind) == MJ_ERROR);

// Code that was built for an earlier ABI may keep any symbol that it has seen.
constexpr uint32_t kFirstMinorThatFreesSymbols = 2;

// A plugin may have kept the engine that another thread's callback was given.
inline Machine& MachineOf(mj_engine* engine) {
  return *reinterpret_cast<Machine*>(engine)->runtime.running;
}
inline mj_engine* EngineOf(Machine& m) { return reinterpret_cast<mj_engine*>(&m); }
inline Term In(mj_term t) { return Deref(Term{t}); }
inline const mj_term* Out(const Term* terms) { return reinterpret_cast<const mj_term*>(terms); }

// A plugin's function. It outlives its definition, since a running frame may still call it.
struct Foreign final : Managed {
  Foreign(const mj_function& function, uint32_t operands, uint32_t written, mj_module* module)
      : function(function),
        operands(operands),
        written(written),
        spelling(function.name),
        module(module) {}
  void Trace(Marker&) const override {}
  size_t Bytes() const override { return sizeof(Foreign) + sizeof(Builtin); }

  mj_function function;
  uint32_t operands;
  uint32_t written;  // How many arguments a program gives it.
  std::string spelling;
  mj_module* module;  // Null once it has been taken back.
  std::unique_ptr<Builtin> retired;
};

// What the C interface offers of features in library/. Each feature fills in its part.
struct Features {
  using Step = std::function<Outcome()>;
  // Runs `step` as one more part of a computation that may make `budget` calls in all and has made
  // `spent`. A step counts as a call itself.
  std::function<Outcome(Machine&, int64_t budget, int64_t& spent, const Step& step)> within_budget;
  // The same for a computation that may take so many seconds in all.
  std::function<Outcome(Machine&, double seconds, double& spent, const Step& step)> within_time;
  // Does evaluating in the space have to go through `evalc`?
  std::function<bool(const Space&)> is_guarded;
  std::function<void(const std::string& function, bool on)> trace;
  // Extensions of other engines that need no loading here.
  std::vector<std::string> built_in;
};

class Callback;
class ExtensionLoader;
class Poller;
struct PluginHandle;
struct Redirections;

class Host final : public Extension {
 public:
  Host(Frontend& front, Router& spaces, Ending& end, const mj_api& table);
  static Host& Of(Machine& m) { return *m.runtime.host; }
  void Trace(Marker& marker) const override {
    for (const auto& [key, term] : kept) marker.Mark(term);
    for (const Foreign* function : functions) marker.Mark(function);
  }
  // Was the engine made before a fork() of which this process is the child? Its threads are then
  // gone, and its files and connections are the parent's.
  bool IsInherited() const;

  Frontend& frontend;
  Router& router;
  Ending& ending;
  const mj_api& api;
  Features features;

  std::vector<std::shared_ptr<mj_module>> modules;
  std::vector<Foreign*> functions;  // Those that are defined.
  struct Owner {
    mj_module* module;
    absl::InlinedVector<uint32_t, 2> arities;
    bool may_be_memoized = false;
  };
  absl::flat_hash_map<Term, Owner> owners;  // Of the functions' names.
  absl::flat_hash_map<std::string, mj_module*> token_owners;
  absl::flat_hash_map<uint64_t, Term> kept;
  uint64_t last_key = 0;
  uint64_t last_handle = 0;
  // Those that have not been released. Each handle shares the set, since it may outlive the Host.
  using Handles = absl::flat_hash_set<PluginHandle*>;
  const std::shared_ptr<Handles> handles = std::make_shared<Handles>();
  std::vector<mj_cursor*> cursors;         // The open ones, oldest first.
  std::vector<mj_cursor*> closed_cursors;  // Where they could not be ended at once.
  int callbacks = 0;
  Callback* innermost = nullptr;
  bool is_pulling = false;  // A cursor is in the middle of asking its stream.
  bool lost_transport = false;
  bool has_matchers = false;  // Some handle that has been made matches for itself.
  std::atomic<bool> interrupted = false;
  std::string text;
  std::string report;        // The last error of run(), with its place.
  Engine* engine = nullptr;  // If create() made it.

  ExtensionLoader* extension_loader = nullptr;
  // These are made at their first use.
  Poller* poller = nullptr;
  mj_alarm* alarm = nullptr;
  Redirections* redirections = nullptr;

 private:
  unsigned forks_;
};

// Surrounds a call into a plugin, and says what the plugin may do.
class Callback {
 public:
  Callback(Machine& m, bool may_run, const Root* arguments = nullptr, bool blocks = false);
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() { Leave(); }

  static bool MayRunIn(const Host& host) {
    return host.innermost == nullptr || host.innermost->may_run_;
  }
  const Root* arguments() const { return arguments_; }
  // See let_go() in metta.h.
  bool LetGo();
  void TakeBack();

 private:
  void Enter();
  void Leave();

  Machine& m_;
  const bool may_run_;
  const Root* const arguments_;
  const bool blocks_;
  const decltype(Machine::queries) queries_;
  Callback* outer_ = nullptr;
  std::optional<Atomic> alone_;  // Other threads wait, since they would share the Host's state.
};

// A stream's `next`, when its cursor asks: no choice point holds that cursor meanwhile.
inline Term PullForCursor(Machine& m, const mj_stream& stream, const Term* args) {
  bool& is_pulling = Host::Of(m).is_pulling;
  const bool before = std::exchange(is_pulling, true);
  const Term answer = In(stream.next(EngineOf(m), stream.state, Out(args)));
  is_pulling = before;
  return answer;
}

inline bool HasOtherThreads(const Machine& m) { return m.runtime.states.shared; }
// Returns false after raising, if the engine is inherited.
bool IsOwnProcess(Machine& m);
// Returns false after raising, where the calls that are marked RUNS are not allowed.
bool MayRun(Machine& m, std::string_view call);
// Passes on what a callback has raised, or raises if it has failed without a word.
Outcome Failed(Machine& m, std::string_view who = "the plugin");
// Before a callback, so that Failed() can tell.
inline void ForgetError(Machine& m) { m.error.message.clear(); }

// Text for the plugin, which is good until the next.
const char* Lend(Machine& m, std::string text, size_t* size = nullptr);
// Raises a type error for an argument, and returns false.
bool Mismatch(mj_engine* engine, mj_term t, int position, const char* expected);

// running.cc
// What an mj_run asks for, and how much of its limits is used.
struct Run {
  // Nothing after raising.
  static std::optional<Run> Of(Machine& m, const mj_run* how);
  // The function that evaluates a term in the space, with its arguments.
  Function& Prepare(Machine& m, Term term, Terms& arguments) const;
  Outcome Step(Machine& m, const std::function<Outcome()>& step);

  Space* space;
  double seconds = 0;
  int64_t inferences = 0;
  double seconds_spent = 0;
  int64_t inferences_spent = 0;
};

// cursors.cc. Ends all that are open.
void EndCursors(Machine& m);

// The table, but for the calls that make and end an engine, and then its parts.
mj_api MakeApi();
void AddHandleCalls(mj_api& api);
void AddRunningCalls(mj_api& api);
void AddCursorCalls(mj_api& api);
void AddInterruptCalls(mj_api& api);
void AddSurroundingCalls(mj_api& api);
void AddSourceCalls(mj_api& api);
void AddEventCalls(mj_api& api);
void AddTermCalls(mj_api& api);
void AddFunctionCalls(mj_api& api);
void AddProviderCalls(mj_api& api);
void AddModuleCalls(mj_api& api);
// Notes a definition's failure in its module, and returns false.
bool FailDefinition(mj_module& module);
bool MayDefine(mj_module& module, std::string_view call);

// modules.cc
// Lets programs load plugins, and calls the other Install functions of this folder.
void InstallPlugins(Host& host);
mj_module* FindModule(Machine& m, std::string_view name);
// Null after raising. It does not ask what a restricted space has been granted.
mj_module* LoadModule(Machine& m, const std::string& path, const std::string& entry);
// Native code can do anything, so it needs every grant. Returns false after raising.
bool PermitsNativeCode(Machine& m);
// Empty if the platform has that capability.
std::string WhyPlatformLacks(std::string_view name);
// Where the shipped plugins lie, and one of them or "".
const std::string& EngineFolder();
std::string ShippedPlugin(const std::string& name);

// autoload.cc
void InstallAutoloading(Host& host);
// Loads an extension by its control file or as a shipped plugin. Empty if it is then loaded.
std::string WhyMissing(Machine& m, const std::string& name);
bool IsKnownExtension(Machine& m, const std::string& name);

// handles.cc. For a process that ends without destroying its engine.
void ReleaseHandles(Machine& m);
// These are in matchers.cc, handle_names.cc and meters.cc.
void InstallMatchers(Host& host);
void InstallHandleNames(Host& host);
void InstallMeters(Host& host);

// streams.cc
// A cursor with one answer for each PullStream() that the stream may still have one for.
Term OpenRunningStream(Machine& m, mj_module& module, const mj_stream& stream, bool blocks);
// (ANSWER-OF-THAT-CURSOR ARGUMENTS), at a safepoint.
Outcome PullStream(Machine& m, const Term* args);
// (ANSWER-OF-THAT-CURSOR). If it answers True, the cursor must be cut next.
Outcome RetireStream(Machine& m, const Term* args);
// A cursor over a stream, which is given the elements of `arguments` at each step.
Term OpenStream(Machine& m, mj_module& module, const mj_stream& stream, Term arguments,
                Term each = kNone);

// wire.cc. Encode() returns false after raising.
bool Encode(Machine& m, Term term, std::string& out);
Outcome Decode(Machine& m, std::string_view text);

}  // namespace mj::abi
