// The SQLite plugin's functions, and its spaces as providers. See docs/databases.md.
#include <algorithm>
#include <cstdlib>

#include "plugins/sqlite/database.h"

namespace plugin::sqlite {
namespace {

struct State {
  mj_module* module;
  std::map<std::string, std::weak_ptr<Database>> files;
  std::map<std::string, std::weak_ptr<Database>> spaces;
};

struct JoinedRows final : Rows {
  JoinedRows(Database& file, Join planned) : database(file), join(std::move(planned)) {}
  void Fill(mj_engine* e) override {
    database.last_query = join.sql.text;
    database.Run(join.sql,
                 [&](sqlite3_stmt* row) { return texts.push_back(join.read(e, row)), true; });
  }

  Database& database;
  Join join;
};

std::string RealPath(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr),
                                                         std::free);
  return real != nullptr ? real.get() : "";
}

// Two connections to one file would wait for each other inside a transaction.
std::shared_ptr<Database> Connect(State& state, const std::string& path, bool create) {
  if (auto known = state.files[RealPath(path)].lock()) return known;
  auto database = std::make_shared<Database>(path, create);
  if (const std::string real = RealPath(path); !real.empty()) state.files[real] = database;
  return database;
}

Database& DatabaseOf(void* data) { return *Backend::Of<Space>(data).database; }

mj_term Provide(mj_engine* e, State& state, const std::string& name, std::unique_ptr<Space> space,
                bool holds_rules) {
  const std::weak_ptr<Database> database = space->database;
  mj_provider provider = ProviderOf(space.release());
  provider.holds_rules = holds_rules;
  provider.plan = [](mj_engine* engine, void* data, mj_term, const mj_term* patterns, size_t count,
                     bool* claimed, mj_stream* rows) {
    return count > 1 && count <= kMostJoined && Guard(engine, false, [&] {
             auto join = Backend::Of<Space>(data).Plan(engine, {patterns, patterns + count});
             if (!join) return false;
             std::fill_n(claimed, count, true);
             return *rows = StreamOf(new JoinedRows(DatabaseOf(data), std::move(*join))), true;
           });
  };
  provider.begin = [](mj_engine* engine, void* data, mj_term) {
    return Guard(engine, false, [&] { return DatabaseOf(data).Begin(), true; });
  };
  provider.commit = [](mj_engine* engine, void* data, mj_term) {
    return Guard(engine, false, [&] { return DatabaseOf(data).Commit(), true; });
  };
  provider.rollback = [](mj_engine*, void* data, mj_term) { DatabaseOf(data).Rollback(); };
  if (!mj->provide(state.module, name.c_str(), false, &provider)) return MJ_ERROR;
  state.spaces[name] = database;
  return mj->boolean(e, true);
}

mj_term Open(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  auto database = Connect(state, Text(e, args[1], 2, "String"), /*create=*/true);
  return Provide(e, state, name, OpenAtoms(std::move(database), name), /*holds_rules=*/true);
}

mj_term Bridge(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  std::vector<mj_term> declarations = Elements(args[2]);
  if (declarations.empty()) return mj->bad_argument(e, 3, "Bridge", args[2]);
  if (mj->kind(declarations[0]) != MJ_EXPRESSION) declarations = {args[2]};
  auto database = Connect(state, Text(e, args[1], 2, "String"), /*create=*/false);
  return Provide(e, state, name, OpenBridges(e, std::move(database), declarations),
                 /*holds_rules=*/false);
}

mj_term Close(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  state.spaces.erase(name);
  return mj->withdraw(state.module, name.c_str(), false) ? mj->boolean(e, true) : MJ_ERROR;
}

mj_term LastQuery(mj_engine* e, State& state, const mj_term* args) {
  const auto database = state.spaces[Text(e, args[0], 1, "Symbol")].lock();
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
