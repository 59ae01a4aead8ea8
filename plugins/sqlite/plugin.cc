// The SQLite plugin's functions, and its spaces as providers. See docs/databases.md.
#include <algorithm>
#include <cstdlib>

#include "plugins/sqlite/space.h"

namespace plugin::sqlite {
namespace {

struct State {
  mj_module* module;
  std::map<std::string, std::weak_ptr<Database>> files;
  std::map<std::string, std::weak_ptr<Database>> spaces;
};

// `explain` plans without asking, so the query waits for the first row to be wanted.
struct JoinedRows final : Rows {
  explicit JoinedRows(Join planned) : start(std::move(planned)) {}
  Row Next(mj_engine* e) override {
    if (rows == nullptr) rows = start();
    return rows->Next(e);
  }

  Join start;
  std::shared_ptr<Selected> rows;
};

std::string RealPath(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr),
                                                         std::free);
  return real != nullptr ? real.get() : "";
}

// Two connections to one file would wait for each other inside a transaction.
std::shared_ptr<Database> Connect(mj_engine* e, State& state, const std::string& path,
                                  bool create) {
  std::erase_if(state.files, [](const auto& file) { return file.second.expired(); });
  if (const auto known = state.files.find(RealPath(path)); known != state.files.end()) {
    if (auto database = known->second.lock(); !database->HasMoved()) return database;
  }
  auto database = std::make_shared<Database>(e, path, create);
  if (const std::string real = RealPath(path); !real.empty()) state.files[real] = database;
  return database;
}

Database& DatabaseOf(mj_engine* e, void* data) { return *Backend::Ready<Space>(e, data).database; }

mj_term Provide(mj_engine* e, State& state, const std::string& name, std::unique_ptr<Space> space,
                bool holds_rules) {
  const std::weak_ptr<Database> database = space->database;
  mj_provider provider = ProviderOf(space.release());
  provider.holds_rules = holds_rules;
  provider.connection = database.lock().get();
  provider.plan = [](mj_engine* engine, void* data, mj_term, const mj_term* patterns, size_t count,
                     bool* claimed, mj_stream* rows) {
    return count > 1 && count <= kMostJoined && Guard(engine, false, [&] {
             Join join =
                 Backend::Ready<Space>(engine, data).Plan(engine, {patterns, patterns + count});
             if (!join) return false;
             std::fill_n(claimed, count, true);
             *rows = StreamOf(new JoinedRows(std::move(join)));
             return true;
           });
  };
  provider.begin = [](mj_engine* engine, void* data, mj_term) {
    return Guard(engine, false, [&] { return DatabaseOf(engine, data).Begin(), true; });
  };
  provider.commit = [](mj_engine* engine, void* data, mj_term) {
    return Guard(engine, false, [&] { return DatabaseOf(engine, data).Commit(), true; });
  };
  provider.rollback = [](mj_engine* engine, void* data, mj_term) {
    DatabaseOf(engine, data).Rollback();
  };
  if (!mj->provide(state.module, name.c_str(), false, &provider)) return MJ_ERROR;
  state.spaces[name] = database;
  return mj->load_rules(e, Symbol(e, name)) ? mj->boolean(e, true) : MJ_ERROR;
}

mj_term Open(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  auto database = Connect(e, state, Text(e, args[1], 2, "String"), /*create=*/true);
  return Provide(e, state, name, OpenAtoms(std::move(database), name), /*holds_rules=*/true);
}

mj_term Bridge(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  std::vector<mj_term> declarations = Elements(args[2]);
  if (declarations.empty()) return mj->bad_argument(e, 3, "Bridge", args[2]);
  if (mj->kind(declarations[0]) != MJ_EXPRESSION) declarations = {args[2]};
  auto database = Connect(e, state, Text(e, args[1], 2, "String"), /*create=*/false);
  return Provide(e, state, name, OpenBridges(e, std::move(database), declarations),
                 /*holds_rules=*/false);
}

// (sqlite-bridge! SPACE PATH), by the rows (bridge SPACE SHAPE ROW) of &metta.
mj_term BridgeAsDeclared(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  const std::string path = Text(e, args[1], 2, "String");
  const mj_term head = Symbol(e, "bridge");
  const mj_term rows =
      mj->atoms(e, Symbol(e, "&metta"),
                Expression(e, {head, Symbol(e, name), mj->variable(e), mj->variable(e)}));
  if (rows == MJ_ERROR) return MJ_ERROR;
  std::vector<mj_term> declarations;
  for (const mj_term row : Elements(rows)) {
    const std::vector<mj_term> parts = Elements(row);
    if (parts.size() == 4) declarations.push_back(Expression(e, {head, parts[2], parts[3]}));
  }
  if (declarations.empty()) {
    throw Failure{"metta_bad_bridge", "finds no (bridge " + name + " SHAPE ROW) in &metta"};
  }
  return Provide(e, state, name,
                 OpenBridges(e, Connect(e, state, path, /*create=*/false), declarations),
                 /*holds_rules=*/false);
}

mj_term Close(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  // A query that has been cut would keep the file open.
  mj->sweep(e);
  state.spaces.erase(name);
  return mj->withdraw(state.module, name.c_str(), false) ? mj->boolean(e, true) : MJ_ERROR;
}

mj_term LastQuery(mj_engine* e, State& state, const mj_term* args) {
  const auto known = state.spaces.find(Text(e, args[0], 1, "Symbol"));
  const auto database = known != state.spaces.end() ? known->second.lock() : nullptr;
  if (database == nullptr) return mj->bad_argument(e, 1, "SqliteSpace", args[0]);
  return mj->string(e, database->last_query.data(), database->last_query.size());
}

bool Install(const mj_api* api, mj_engine*, mj_module* module, void** data) {
  mj = api;
  auto* state = new State{module};
  *data = state;
  const auto define = [&](const char* name, uint32_t arity, const char* type, auto call) {
    const mj_function function{name, arity, type, MJ_IO, MJ_RUNS, MJ_GRANT_FILE, state, call};
    return mj->define(module, &function);
  };
  if (define("sqlite-open!", 2, nullptr, Guarded<State, Open>) &&
      define("sqlite-bridge!", 3, "(-> %Undefined% %Undefined% Atom Bool)",
             Guarded<State, Bridge>) &&
      define("sqlite-bridge!", 2, "(-> %Undefined% %Undefined% Bool)",
             Guarded<State, BridgeAsDeclared>) &&
      define("sqlite-close!", 1, nullptr, Guarded<State, Close>) &&
      define("sqlite-last-query", 1, nullptr, Guarded<State, LastQuery>)) {
    return true;
  }
  delete state;
  return false;
}

}  // namespace
}  // namespace plugin::sqlite

extern "C" MJ_EXPORT const mj_extension mj_plugin = {
    MJ_THIS_ABI, .name = "sqlite", .version = "1.0", .install = plugin::sqlite::Install,
    .uninstall = [](void* data) { delete static_cast<plugin::sqlite::State*>(data); }};
