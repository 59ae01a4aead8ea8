// Lazy answers, as C sees them.
#include "seams/abi/host.h"

struct mj_cursor {
  mj::Machine& m;
  uint64_t term;  // Kept.
  mj::abi::Run run;
  int callbacks;  // How many were running when it was opened.
  bool ended = false;
  std::optional<mj::Query> query;
};

namespace mj::abi {
namespace {

void EndNewestCursor(Host& host) {
  mj_cursor& cursor = *host.cursors.back();
  host.cursors.pop_back();
  host.kept.erase(cursor.term);
  cursor.query.reset();
  cursor.ended = true;
}

mj_cursor* Open(mj_engine* engine, const mj_run* how, mj_term term) {
  Machine& m = MachineOf(engine);
  const std::optional<Run> run = MayRun(m, "query") ? Run::Of(m, how) : std::nullopt;
  const uint64_t key = run ? Api().keep(engine, term) : 0;
  if (key == 0) return nullptr;
  Host& host = Host::Of(m);
  return host.cursors.emplace_back(
      new mj_cursor{.m = m, .term = key, .run = *run, .callbacks = host.callbacks});
}

mj_term Next(mj_cursor* cursor) {
  Machine& m = cursor->m;
  if (cursor->ended) return MJ_NO_ANSWER;
  if (!MayRun(m, "next")) return MJ_ERROR;
  Host& host = Host::Of(m);
  if (host.cursors.back() != cursor || host.callbacks != cursor->callbacks) {
    return Bits(Refuse(m, "metta_plugin_error", {},
                       "a cursor cannot step while a newer cursor or callback is open"));
  }
  const Term answer = cursor->run.Step(m, [&m, cursor] {
    if (!cursor->query) {
      Terms arguments;
      const Term term = Instantiate(m, Host::Of(m).kept.at(cursor->term));
      Function& function = cursor->run.Prepare(m, term, arguments);
      cursor->query.emplace(m, function.Plain(), arguments);
    }
    const Term next = cursor->query->Next();
    return IsStatus(next) ? next : Copy(m, next);
  });
  if (IsStatus(answer)) EndNewestCursor(host);
  return Bits(answer);
}

void Close(mj_cursor* cursor) {
  if (cursor == nullptr) return;
  while (!cursor->ended) EndNewestCursor(Host::Of(cursor->m));
  delete cursor;
}

}  // namespace

void EndCursorsAbove(Host& host, int callbacks) {
  while (!host.cursors.empty() && host.cursors.back()->callbacks > callbacks) EndNewestCursor(host);
}

void AddCursorCalls(mj_api& api) {
  api.query_in = Open;
  api.query = [](mj_engine* e, mj_term term, int64_t budget) {
    const mj_run how{.size = sizeof(mj_run), .inferences = budget};
    return Open(e, &how, term);
  };
  api.next = Next;
  api.close = Close;
}

}  // namespace mj::abi
