#include "lanes.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "query.h"
#include "signals.h"
#include "standard_streams.h"

namespace plugin::prolog {
namespace {

struct Thread {
  SignalStack signal_stack;
  std::vector<std::shared_ptr<Lane>> lanes;
  Visit* visit = nullptr;
  PL_engine_t parked = nullptr;  // Attached, though no visit is running.
};

// Not an object with a destructor, which would run before the handlers of exit() that need it.
thread_local Thread* this_thread = nullptr;

Thread& ThisThread() {
  if (this_thread != nullptr) return *this_thread;
  static const pthread_key_t kAtEnd = [] {
    pthread_key_t key;
    pthread_key_create(&key, [](void* thread) {
      if (static_cast<Thread*>(thread)->parked != nullptr) PL_set_engine(nullptr, nullptr);
      delete static_cast<Thread*>(thread);
      this_thread = nullptr;
    });
    return key;
  }();
  this_thread = new Thread;
  pthread_setspecific(kAtEnd, this_thread);
  return *this_thread;
}

// SWI-Prolog encodes the names of files as the locale says, and MeTTa's text is always UTF-8.
locale_t Utf8() {
  static const locale_t kLocale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return kLocale;
}

Lane* LaneFor(Session* session, mj_engine* machine) {
  if (machine == nullptr)
    return Visit::Current() != nullptr ? Visit::Current()->lane : Lane::Take();
  for (Lane* lane : session->lanes) {
    if (lane->machine == machine) return lane;
  }
  Lane* lane = session->lanes.emplace_back(Lane::Take());
  lane->session = session;
  lane->machine = machine;
  return lane;
}

}  // namespace

Lane::~Lane() {
  if (!main) PL_destroy_engine(engine);
}

Lane* Lane::Take() {
  std::vector<std::shared_ptr<Lane>>& own = ThisThread().lanes;
  auto free = std::ranges::find_if(
      own, [](const auto& lane) { return !lane->busy.load(std::memory_order_acquire); });
  if (free == own.end()) {
    const PL_engine_t engine = PL_create_engine(nullptr);
    ThisThread().signal_stack.Reinstall();
    if (engine == nullptr) throw Failure{"resource_error", "cannot make another Prolog engine"};
    free = own.insert(own.end(), std::make_shared<Lane>(engine, /*is_main=*/false));
  }
  Lane& lane = **free;
  lane.busy.store(true, std::memory_order_relaxed);
  lane.self = *free;
  return &lane;
}

void Lane::AdoptMain() {
  Thread& thread = ThisThread();
  PL_set_engine(PL_ENGINE_CURRENT, &thread.parked);
  thread.lanes.push_back(std::make_shared<Lane>(thread.parked, /*is_main=*/true));
}

void Lane::CloseNewest() {
  const Entry entry = open.back();
  if (entry.query != nullptr) entry.query->NoteClosed();
  // Cleanup handlers run now, perhaps inside the collector.
  Visit& visit = *Visit::Current();
  const bool could_run = std::exchange(visit.may_run, false);
  const size_t outer_floor = std::exchange(floor, open.size());
  if (!PL_cut_query(entry.id)) PL_clear_exception();
  PL_discard_foreign_frame(entry.frame);
  floor = outer_floor;
  visit.may_run = could_run;
  open.pop_back();
  if (twin_variables_holder == open.size()) twin_variables_holder.reset();
}

void Lane::CloseDead() {
  while (open.size() > floor && open.back().query == nullptr) CloseNewest();
}

void Lane::CloseDownTo(size_t size) {
  while (open.size() > size) CloseNewest();
}

Visit* Visit::Current() { return this_thread != nullptr ? this_thread->visit : nullptr; }

Visit::Visit(Session* its_session, mj_engine* its_machine)
    : Visit(its_session, its_machine, LaneFor(its_session, its_machine)) {}

Visit::Visit(Session* its_session, mj_engine* its_machine, Lane* its_lane)
    : session(its_session), machine(its_machine), lane(its_lane) {
  if (PL_set_engine(lane->engine, &previous_) != PL_ENGINE_SET) {
    throw Failure{"permission_error", "needs a Prolog query that another thread is running"};
  }
  lane->twins.MakeReferences();
  Thread& thread = ThisThread();
  if (previous_ == thread.parked) previous_ = thread.parked = nullptr;
  outer_ = std::exchange(thread.visit, this);
  locale_ = uselocale(Utf8());
  ++lane->visits;
}

void Visit::DropOutdated() {
  const Epoch now{session->id, mj->collections(machine, MJ_STORED), session->asks_about_values};
  if (std::exchange(session->epoch, now) != now) session->names.Clear();
  lane->twins.DropOutdated(*this);
}

Visit::Break::Break(const Visit& visit) {
  ReturnUnreadInput();
  uselocale(visit.locale_);
}

Visit::Break::~Break() { uselocale(Utf8()); }

Visit::~Visit() {
  lane->CloseDead();
  ReturnUnreadInput();
  if (signal != nullptr) PL_erase(signal);
  uselocale(locale_);
  Thread& thread = *this_thread;
  thread.visit = outer_;
  const bool idle = --lane->visits == 0 && lane->open.empty();
  if (idle && previous_ == nullptr && std::ranges::count(thread.lanes, lane->self) != 0) {
    thread.parked = lane->engine;
  } else {
    PL_set_engine(previous_, nullptr);
  }
  if (!idle) return;
  if (lane->session != nullptr) std::erase(std::exchange(lane->session, nullptr)->lanes, lane);
  const std::shared_ptr<Lane> last_use = std::move(lane->self);
  lane->busy.store(false, std::memory_order_release);
}

}  // namespace plugin::prolog
