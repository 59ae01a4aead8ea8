#include "query.h"

#include <utility>

namespace plugin::prolog {
namespace {

// Raises what Prolog has thrown.
[[noreturn]] void RaiseBall(Visit& visit, record_t record) {
  const std::unique_ptr<std::remove_pointer_t<record_t>, void (*)(record_t)> ball(record, PL_erase);
  thread_local bool describing = false;
  if (visit.machine == nullptr || describing) {
    throw Failure{"prolog_error", "raises an error in Prolog that cannot be shown"};
  }
  const std::unique_ptr<bool, void (*)(bool*)> mark(&(describing = true),
                                                    [](bool* flag) { *flag = false; });
  Query query;
  query.Open(visit, Own("describe", 4), 4, [&](term_t at) { Check(PL_recorded(record, at)); });
  Check(query.Next(visit, /*may_run=*/false));
  const mj_term formal = FromProlog(visit, /*plainly=*/true)(query.argument(1));
  const std::string message = TextOf(query.argument(2));
  const std::string severity = TextOf(query.argument(3));
  mj->raise(visit.machine,
            severity == "signal"      ? MJ_SIGNAL
            : severity == "transport" ? MJ_TRANSPORT
                                      : MJ_ORDINARY,
            formal, message.c_str());
  throw Failure{};
}

}  // namespace

fid_t Query::Begin(int arity) {
  const fid_t frame = PL_open_foreign_frame();
  Check(frame != 0);
  arguments_ = PL_new_term_refs(arity);
  if (arguments_ == 0) PL_discard_foreign_frame(frame);
  Check(arguments_ != 0);
  return frame;
}

void Query::Start(Visit& visit, fid_t frame, predicate_t predicate) {
  static const module_t kUser = PL_new_module(PL_new_atom("user"));
  const qid_t id =
      PL_open_query(kUser, PL_Q_CATCH_EXCEPTION | PL_Q_EXT_STATUS, predicate, arguments_);
  Check(id != nullptr);
  lane_ = visit.lane;
  index_ = lane_->open.size();
  last_ = false;
  lane_->open.push_back({frame, id, this});
}

bool Query::Next(Visit& visit, bool may_run) {
  Lane& lane = *visit.lane;
  if (last_) return Close(), false;
  if (index_ < lane.floor) throw Failure{"permission_error", "asks a running query for an answer"};
  lane.CloseDownTo(index_ + 1);
  const qid_t id = lane.open.back().id;
  const size_t floor = std::exchange(lane.floor, lane.open.size());
  const bool could_run = std::exchange(visit.may_run, may_run);
  const int status = PL_next_solution(id);
  visit.may_run = could_run;
  lane.floor = floor;

  last_ = status != PL_S_TRUE;
  record_t ball = std::exchange(visit.signal, nullptr);
  if (ball == nullptr && status == PL_S_EXCEPTION) ball = PL_record(PL_exception(id));
  if (ball != nullptr || status == PL_S_FALSE) Close();
  if (ball != nullptr) RaiseBall(visit, ball);
  return status != PL_S_FALSE;
}

void Query::Close() {
  if (lane_ == nullptr) return;
  Lane* lane = std::exchange(lane_, nullptr);
  lane->open[index_].query = nullptr;
  if (const Visit* visit = Visit::Current(); visit != nullptr && visit->lane == lane) {
    lane->CloseDead();
  } else if (lane->visits == 0 && lane->open.back().query == nullptr) {
    const Visit closing(lane->session, nullptr, lane);
  }
}

bool Succeeds(Visit& visit, predicate_t predicate, std::initializer_list<term_t> arguments) {
  // The conversion's frame may lie above dead queries, which must then stay. A signal that is on
  // its way belongs to the query that is running.
  struct Interlude {
    Visit& visit;
    size_t floor = std::exchange(visit.lane->floor, visit.lane->open.size());
    record_t signal = std::exchange(visit.signal, nullptr);

    ~Interlude() {
      visit.lane->floor = floor;
      visit.signal = signal;
    }
  };
  const Interlude interlude{visit};
  Query query;
  query.Open(visit, predicate, static_cast<int>(arguments.size()), [&](term_t at) {
    for (const term_t argument : arguments) Check(PL_put_term(at++, argument));
  });
  return query.Next(visit, /*may_run=*/false);
}

mj_term Ask(Session& session, mj_engine* e, const char* name, std::initializer_list<mj_term> inputs,
            Output output, bool may_run) {
  Visit visit(&session, e);
  const int arity = static_cast<int>(inputs.size()) + (output == Output::kLast ? 1 : 0);
  Query query;
  query.Open(visit, Own(name, arity), arity, [&](term_t at) {
    Variables variables;
    for (const mj_term input : inputs) ToProlog(visit, input, at++, variables);
  });
  if (!query.Next(visit, may_run)) return MJ_NO_ANSWER;
  return output == Output::kNone ? mj->boolean(e, true)
                                 : FromProlog(visit)(query.argument(arity - 1));
}

}  // namespace plugin::prolog
