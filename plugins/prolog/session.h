// The plugin's state in one MeTTa engine. Prolog itself is one for the whole process.
#pragma once

#include <SWI-Prolog.h>

#include <atomic>
#include <map>
#include <memory>
#include <unordered_map>

#include "names.h"

namespace plugin::prolog {

struct Lane;
struct Session;

// A predicate that is published as a function.
struct Published {
  Session* session;
  predicate_t predicate;
  uint32_t inputs;
  bool det;
  bool is_self_contained = false;  // It is from Prolog's libraries, and calls no goal it is given.
};

// A span of time in which the terms that have been converted are good, and would convert the same.
struct Epoch {
  int64_t session = 0;
  uint64_t collections = 0;
  bool asks_about_values = false;

  bool operator==(const Epoch&) const = default;
};

// Some program's Prolog code mentions setarg/3 or its kin; see twins.pl.
inline std::atomic<bool> has_assigning_code = false;

struct Session {
  mj_module* module = nullptr;
  int64_t id = 0;

  std::vector<Lane*> lanes;  // Those that its machines are using.
  size_t until_sweep = 0;

  Epoch epoch;
  Names names;
  mj_term predicate_symbol = 0;
  // One key from keep() for each Prolog blob that stands for a handle.
  std::unordered_multimap<mj_term, uint64_t> lent;
  bool asks_about_values = false;

  // By predicate and `det`. Never dropped, since a running call may hold one.
  std::map<std::pair<predicate_t, bool>, Published> functions;
  std::multimap<std::string, uint32_t> arities;
  std::map<std::string, Session*> tokens;  // Each entry is the data of its pattern's callback.
  uint64_t watcher = 0;
};

// For calls of SWI-Prolog that fail only for want of memory.
inline void Check(int succeeded) {
  if (succeeded) return;
  PL_clear_exception();
  throw Failure{"resource_error", "has filled Prolog's stacks"};
}

// Frees the term references that are made in its lifetime, and undoes the bindings.
class Frame {
 public:
  Frame() : id_(PL_open_foreign_frame()) { Check(id_ != 0); }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { PL_discard_foreign_frame(id_); }

 private:
  fid_t id_;
};

// For calls of the engine, which have raised if they fail.
inline void Must(bool succeeded) {
  if (!succeeded) throw Failure{};
}
inline mj_term Must(mj_term term) { return Must(term != MJ_ERROR), term; }

// A predicate of the plugin's Prolog half. Like most of SWI-Prolog, it needs a Visit.
inline predicate_t Own(const char* name, int arity) { return PL_predicate(name, arity, "metta"); }

// Starts Prolog if it has not been. system.cc
void Boot();
// services.cc
void RegisterServices();

}  // namespace plugin::prolog
