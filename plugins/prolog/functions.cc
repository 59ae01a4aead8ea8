#include "functions.h"

#include <random>
#include <utility>

namespace plugin::prolog {
namespace {

// The engine closes an abandoned stream late, when the query is already under live ones. Asking
// just before a new query opens finds it on top. The interval is random, since a fixed one could
// keep step with a loop and always fall where a live query is on top.
void SweepSometimes(Visit& visit) {
  Session& session = *visit.session;
  if (visit.lane->open.size() <= visit.lane->floor || session.until_sweep-- > 0) return;
  mj->sweep(visit.machine);
  visit.lane->CloseDead();
  thread_local std::minstd_rand random;
  session.until_sweep = random() % (16 + visit.lane->open.size());
}

bool OpenSolutions(mj_engine*, void* data, const mj_term*, mj_stream* answers) {
  *answers = StreamOver(new Solutions(*static_cast<Published*>(data), /*may_run=*/true));
  answers->is_last = [](void* state) { return static_cast<Solutions*>(state)->HasEnded(); };
  return true;
}

mj_term CallOnce(mj_engine* e, Published& predicate, const mj_term* args) {
  // An expected result that does not fit is no fault of the predicate's.
  const bool must_answer = mj->variable_id(args[predicate.inputs + 1]) != 0;
  Solutions solutions(predicate, /*may_run=*/true);
  const mj_term answer = solutions.Next(e, args);
  if (answer == MJ_NO_ANSWER && must_answer) {
    throw Failure{"determinism_error", "has no answer, though it is declared `det`"};
  }
  if (!solutions.HasEnded()) {
    throw Failure{"determinism_error", "leaves a choice point, though it is declared `det`"};
  }
  return answer;
}

}  // namespace

mj_term Solutions::Next(mj_engine* e, const mj_term* args) {
  const size_t inputs = predicate_.inputs;
  if (HasEnded()) return MJ_NO_ANSWER;
  if (started_ && query_.lane() == nullptr) {
    throw Failure{"permission_error", "is asked for Prolog's answers out of their order"};
  }
  Visit visit =
      started_ ? Visit(predicate_.session, e, query_.lane()) : Visit(predicate_.session, e);
  visit.space = *args++;
  if (!std::exchange(started_, true)) {
    if (may_run_) SweepSometimes(visit);
    visit.shares_terms |= predicate_.is_self_contained;
    Lane& lane = *visit.lane;
    variables_.may_use_twins = !lane.twin_variables_holder;
    query_.Open(visit, predicate_.predicate, static_cast<int>(inputs + 1), [&](term_t at) {
      for (size_t i = 0; i < inputs; ++i) ToProlog(visit, args[i], at + i, variables_);
      binds_ = !variables_.by_id.empty() || mj->variable_id(args[inputs]) == 0;
      if (binds_) ToProlog(visit, args[inputs], at + inputs, variables_);
    });
    if (variables_.has_used_twins) lane.twin_variables_holder = lane.open.size() - 1;
  }
  while (query_.Next(visit, may_run_)) {
    const mj_term answer = Deliver(visit, args);
    if (query_.is_last()) query_.Close();
    if (answer != MJ_NO_ANSWER) return answer;
  }
  return MJ_NO_ANSWER;
}

mj_term Solutions::Deliver(Visit& visit, const mj_term* args) {
  const size_t inputs = predicate_.inputs;
  FromProlog convert(visit);
  if (!binds_) return convert.WithRelations(query_.argument(static_cast<int>(inputs)));
  std::vector<mj_term> moved;
  if (visit.has_run) args = (moved = Elements(mj->arguments(visit.machine))).data() + 1;
  return convert.Bind({args, inputs + 1}, variables_) ? args[inputs] : MJ_NO_ANSWER;
}

void Define(Session& session, const std::string& name, Published predicate, const char* type,
            const std::string& effect) {
  static const std::map<std::string, mj_effect> kEffects = {
      {"pureStructural", MJ_PURE},
      {"readOnlyLookup", MJ_READS},
      {"nondeterministicReadOnly", MJ_NONDETERMINISTIC},
      {"writesState", MJ_WRITES},
      {"oracleIO", MJ_IO},
      {"undeclared", MJ_IO},
      {"sandboxed", MJ_IO}};
  const auto known = kEffects.find(effect);
  if (known == kEffects.end()) throw Failure{"domain_error", "`" + effect + "` is no effect class"};
  constexpr uint32_t kFlags = MJ_RUNS | MJ_SEES_RESULT | MJ_SEES_SPACE | MJ_BLOCKS;
  const bool needs_grant = known->second != MJ_PURE && effect != "sandboxed";
  mj_function function = {name.c_str(),
                          predicate.inputs,
                          type,
                          known->second,
                          kFlags | (effect == "undeclared" ? MJ_MAY_BE_MEMOIZED : 0),
                          needs_grant ? MJ_GRANT_PROCESS : MJ_GRANT_NONE,
                          &(session.functions[{predicate.predicate, predicate.det}] = predicate)};
  if (predicate.det) {
    function.call = Guarded<Published, CallOnce>;
  } else {
    function.open = OpenSolutions;
  }
  Must(mj->define(session.module, &function));
  session.arities.emplace(name, predicate.inputs);
}

void Undefine(Session& session, const std::string& name) {
  while (const auto row = session.arities.extract(name)) {
    Must(mj->undefine(session.module, name.c_str(), row.mapped()));
  }
}

}  // namespace plugin::prolog
