#include "providers.h"

#include "query.h"

namespace plugin::prolog {
namespace {

Session& SessionOf(void* data) { return *static_cast<Session*>(data); }

// The last argument of each solution of a predicate, found when it is asked for.
class Candidates {
 public:
  Candidates(Session& session, mj_engine* e, const char* name, const std::vector<mj_term>& inputs)
      : session_(session), arity_(static_cast<int>(inputs.size()) + 1) {
    Visit visit(&session, e);
    predicate_ = Own(name, arity_);
    const Frame frame;
    const term_t list = PL_new_term_ref();
    ToProlog(visit, Expression(e, inputs), list);
    inputs_ = PL_record(list);
  }
  Candidates(const Candidates&) = delete;
  Candidates& operator=(const Candidates&) = delete;
  ~Candidates() { PL_erase(inputs_); }

  mj_term Next(mj_engine* e, const mj_term*) {
    if (query_.is_last()) return MJ_NO_ANSWER;
    if (query_.lane() != nullptr) {
      Visit visit(&session_, e, query_.lane());
      return Step(visit);
    }
    // A merge of several spaces asks them in turn, and the turn of an older query has closed this
    // one. It starts again where nothing else runs.
    Visit visit = given_ == 0 ? Visit(&session_, e) : Visit(&session_, e, Lane::Take());
    query_.Open(visit, predicate_, arity_, [&](term_t at) {
      const term_t list = PL_new_term_ref();
      Check(PL_recorded(inputs_, list));
      while (PL_get_list(list, at, list)) ++at;
    });
    for (size_t i = 0; i < given_; ++i) {
      if (!query_.Next(visit, mj->may_run(visit.machine))) return MJ_NO_ANSWER;
    }
    return Step(visit);
  }

 private:
  mj_term Step(Visit& visit) {
    if (!query_.Next(visit, mj->may_run(visit.machine))) return MJ_NO_ANSWER;
    ++given_;
    const mj_term candidate = FromProlog(visit)(query_.argument(arity_ - 1));
    if (query_.is_last()) query_.Close();
    return candidate;
  }

  Session& session_;
  int arity_;
  predicate_t predicate_ = nullptr;
  record_t inputs_ = nullptr;
  size_t given_ = 0;
  Query query_;
};

bool Open(mj_engine* e, void* data, const char* name, const std::vector<mj_term>& inputs,
          mj_stream* stream) {
  return Guard(e, false, [&] {
    return *stream = StreamOver(new Candidates(SessionOf(data), e, name, inputs)), true;
  });
}

mj_term Tell(mj_engine* e, void* data, const char* name, std::initializer_list<mj_term> inputs,
             Output output = Output::kNone) {
  return Guard(e, MJ_ERROR,
               [&] { return Ask(SessionOf(data), e, name, inputs, output, mj->may_run(e)); });
}

bool Match(mj_engine* e, void* data, mj_term space, mj_term pattern, size_t limit, mj_stream* out) {
  const mj_term most =
      limit == SIZE_MAX ? Expression(e, {}) : mj->integer(e, static_cast<int64_t>(limit));
  return Open(e, data, "provider_match", {space, pattern, most}, out);
}

bool Plan(mj_engine* e, void* data, mj_term space, const mj_term* patterns, size_t count,
          bool* claimed, mj_stream* rows) {
  const mj_term all = mj->expression(e, patterns, count);
  const mj_term flags = Tell(e, data, "provider_plan", {space, all}, Output::kLast);
  if (flags == MJ_NO_ANSWER) return false;
  // Planning has no way to fail, so after an error it claims all, and the first row raises it.
  const std::vector<mj_term> each =
      flags == MJ_ERROR ? std::vector(count, mj->boolean(e, true)) : Elements(flags);
  for (size_t i = 0; i < count; ++i) claimed[i] = each[i] == mj->boolean(e, true);
  return Open(e, data, "provider_rows", {space, all}, rows);
}

void OfferReads(mj_provider& provider, const std::set<std::string>& offers) {
  if (offers.contains("match")) provider.match = Match;
  if (offers.contains("plan")) provider.plan = Plan;
  if (offers.contains("enumerate")) {
    provider.enumerate = [](mj_engine* e, void* data, mj_term space, mj_stream* atoms) {
      return Open(e, data, "provider_atoms", {space}, atoms);
    };
  }
  provider.is_exact = [](mj_engine* e, void* data, mj_term space, mj_term pattern) {
    return Tell(e, data, "provider_is_exact", {space, pattern}) == mj->boolean(e, true);
  };
}

void OfferWrites(mj_provider& provider, const std::set<std::string>& offers) {
  if (offers.contains("add")) {
    provider.add = [](mj_engine* e, void* data, mj_term space, mj_term atom) {
      return Tell(e, data, "provider_add", {space, atom}) != MJ_ERROR;
    };
  }
  if (offers.contains("add_many")) {
    provider.add_many = [](mj_engine* e, void* data, mj_term space, const mj_term* atoms,
                           size_t count) {
      return Tell(e, data, "provider_add_many", {space, mj->expression(e, atoms, count)}) !=
             MJ_ERROR;
    };
  }
  if (offers.contains("remove")) {
    provider.remove = [](mj_engine* e, void* data, mj_term space, mj_term atom, bool* found) {
      const mj_term outcome = Tell(e, data, "provider_remove", {space, atom});
      *found = outcome == mj->boolean(e, true);
      return outcome != MJ_ERROR;
    };
  }
  if (offers.contains("clear")) {
    provider.clear = [](mj_engine* e, void* data, mj_term space) {
      return Tell(e, data, "provider_clear", {space}) != MJ_ERROR;
    };
  }
}

void OfferTransactions(mj_provider& provider) {
  provider.begin = [](mj_engine* e, void* data, mj_term space) {
    return Tell(e, data, "provider_begin", {space}) != MJ_ERROR;
  };
  provider.commit = [](mj_engine* e, void* data, mj_term space) {
    return Tell(e, data, "provider_commit", {space}) != MJ_ERROR;
  };
  provider.rollback = [](mj_engine* e, void* data, mj_term space) {
    Tell(e, data, "provider_rollback", {space});
  };
}

}  // namespace

mj_provider ProviderFor(Session& session, const std::set<std::string>& offers) {
  mj_provider provider{.data = &session, .holds_rules = offers.contains("rules"), .runs = true};
  provider.claims = [](mj_engine* e, void* data, mj_term space) {
    return Tell(e, data, "provider_claims", {space}) == mj->boolean(e, true);
  };
  OfferReads(provider, offers);
  OfferWrites(provider, offers);
  if (offers.contains("transactions")) OfferTransactions(provider);
  return provider;
}

}  // namespace plugin::prolog
