// The plugin's state in one MeTTa engine. Prolog itself is one for the whole process.
#pragma once

#include <SWI-Prolog.h>

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "../support.h"

namespace plugin::prolog {

struct Lane;
struct Session;

// A predicate that is published as a function.
struct Published {
  Session* session;
  predicate_t predicate;
  uint32_t inputs;
  bool det;
};

struct Session {
  mj_module* module = nullptr;
  int64_t id = 0;

  std::vector<Lane*> lanes;  // Those that its machines are using.
  size_t until_sweep = 0;

  std::unordered_map<mj_term, atom_t> atoms;
  std::unordered_map<atom_t, mj_term> symbols;
  mj_term predicate_symbol = 0;
  // One key from keep() for each Prolog blob that stands for a handle.
  std::unordered_multimap<mj_term, uint64_t> lent;
  bool asks_about_values = false;

  std::deque<Published> functions;  // Never dropped, since a running call may hold one.
  std::multimap<std::string, uint32_t> arities;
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
