// Which of SWI-Prolog's engines a call runs on.
//
// A lane is a Prolog engine with its stack of open queries. Queries nest strictly, and so do the
// choice points of one MeTTa machine, so a machine keeps one lane for as long as it has a query
// open. A query that MeTTa abandons stays in the stack, dead, until all above it have gone.
//
// Each thread owns the lanes that it has made and takes the first that is free, which keeps
// Prolog's global variables from call to call. Attaching a lane to a thread costs more than a call
// does, so an idle lane stays attached. One with open queries does not, since another thread may
// ask for the next answer.
#pragma once

#include <atomic>
#include <clocale>

#include "twins.h"

namespace plugin::prolog {

class Query;

struct Lane {
  struct Entry {
    fid_t frame;
    qid_t id;
    Query* query;  // Null once it is dead.
  };

  // A free lane of this thread's, which is then busy.
  static Lane* Take();
  // Makes the engine that started Prolog this thread's first lane.
  static void AdoptMain();

  Lane(PL_engine_t its_engine, bool is_main) : engine(its_engine), main(is_main) {}
  ~Lane();
  // These need the lane attached.
  void CloseNewest();
  void CloseDead();
  void CloseDownTo(size_t size);

  const PL_engine_t engine;
  const bool main;
  std::atomic<bool> busy = false;
  std::shared_ptr<Lane> self;  // While it is busy, since it may then outlive its thread.
  Session* session = nullptr;  // The one that lists it, if any.
  const mj_engine* machine = nullptr;
  std::vector<Entry> open;
  size_t floor = 0;  // The entries below it are running, or are under one that is.
  int visits = 0;
  Twins twins;
  // The entry whose query has the twins' variables, and may have bound them.
  std::optional<size_t> twin_variables_holder;
};

// Attaches a lane for its lifetime, and tells the foreign predicates who is calling.
class Visit {
 public:
  // On the machine's lane. Without a machine, on the running lane or a free one.
  Visit(Session* its_session, mj_engine* its_machine);
  Visit(Session* its_session, mj_engine* its_machine, Lane* its_lane);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  // The innermost of this thread, or null.
  static Visit* Current();

  // Before a conversion. Drops the names and twins that a collection may have made stale.
  void DropOutdated();

  // While it exists, the locale and the standard input are the host's again, for a call back.
  class Break {
   public:
    explicit Break(const Visit& visit);
    Break(const Break&) = delete;
    Break& operator=(const Break&) = delete;
    ~Break();
  };

  Session* const session;
  mj_engine* const machine;
  Lane* const lane;
  bool may_run = false;  // May Prolog make the engine's RUNS calls now?
  bool has_run = false;  // Has it made one, which may have moved the caller's terms?
  mj_term space = 0;     // Of the code that has called, if it is a function that Prolog runs.
  mj_callback* away = nullptr;  // While it has let go of the engine.
  term_t operands = 0;          // What `prolog-operands` answers.
  // May one Prolog term stand for several that are equal?
  bool shares_terms = !has_assigning_code.load(std::memory_order_relaxed);
  // A signal that the engine has raised. It goes on whatever Prolog catches.
  record_t signal = nullptr;

 private:
  Visit* outer_;
  PL_engine_t previous_ = nullptr;
  locale_t locale_;
};

}  // namespace plugin::prolog
