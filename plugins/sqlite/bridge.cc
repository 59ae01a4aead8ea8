// A space over existing tables. plugins/sql has the rules, and this adds streaming and joins.
#include <algorithm>
#include <cmath>

#include "plugins/sql/tables.h"
#include "plugins/sqlite/space.h"

namespace plugin::sqlite {
namespace {

using sql::Bridge;
using sql::Column;

// Its conditions let no other row through, so limits and joins can be left to SQLite.
class ExactConnection final : public sql::Connection {
 public:
  explicit ExactConnection(Database& database) : database_(database) {}

  std::vector<Record> Run(const Sql& sql) override { return database_.Records(sql); }
  bool Holds(const Value& value) const override {
    if (const auto* real = std::get_if<double>(&value)) return !std::isnan(*real);
    return !std::holds_alternative<bool>(value) && !std::holds_alternative<sql::BigInteger>(value);
  }
  std::optional<std::string> Equal(const Column& column, const Value& value, Sql& sql) override {
    return SameAtom(column.Qualified(), sql.Parameter(value));
  }
  std::optional<std::string> Same(const Column& a, const Column& b) override {
    if (a.symbols == b.symbols) return SameAtom(a.Qualified(), b.Qualified());
    const std::string bare = (a.symbols ? a : b).Qualified();
    return SameAtom((a.symbols ? b : a).Qualified(), "iif(typeof(" + bare + ") = 'text', '" +
                                                         std::string(sql::kSymbolMark) + "' || " +
                                                         bare + ", " + bare + ")");
  }

 private:
  // SQL alone takes 1 for 1.0 and 0.0 for -0.0, and may ignore case. The first half lets an index
  // find the candidates.
  static std::string SameAtom(const std::string& a, const std::string& b) {
    return a + " IS " + b + " AND metta_identical(" + a + ", " + b + ")";
  }

  Database& database_;
};

// The rows of one table after another's.
struct ChainedRows final : Rows {
  Row Next(mj_engine* e) override {
    for (; !left.empty(); left.pop_front()) {
      if (const Row row = left.front().Next(e); row.atom != MJ_NO_ANSWER) return row;
    }
    return {};
  }

  std::deque<Selected> left;
};

class BridgedSpace final : public Space {
 public:
  BridgedSpace(std::shared_ptr<Database> file, std::vector<Bridge> bridges)
      : Space(std::move(file)),
        connection_(*database),
        tables_(connection_, /*is_sqlite=*/true, std::move(bridges)) {}

  std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) override {
    auto rows = std::make_unique<ChainedRows>();
    for (const auto& [place, filter] : tables_.Fitting(e, pattern)) {
      const Bridge& bridge = tables_.bridges[place];
      sql::Query query(connection_);
      query.From(bridge, filter);
      rows->left.emplace_back(*database, query.Select(filter.exact ? limit : SIZE_MAX),
                              [this, &bridge](mj_engine* engine, const Record& record) {
                                return Rows::Row{bridge.AtomOf(engine, connection_, record), false};
                              });
    }
    return rows;
  }

  Join Plan(mj_engine* e, const std::vector<mj_term>& patterns) override {
    const auto lacks_column = [](const auto& use) { return use.second == sql::Filter::kNoColumn; };
    sql::Query query(connection_);
    std::vector<const Bridge*> joined;
    for (const mj_term pattern : patterns) {
      const auto fitting = tables_.Fitting(e, pattern);
      if (fitting.size() != 1) return {};
      const auto& [place, filter] = fitting[0];
      if (!filter.exact || std::ranges::any_of(filter.variables, lacks_column)) return {};
      query.From(tables_.bridges[place], filter, "t" + std::to_string(joined.size()));
      joined.push_back(&tables_.bridges[place]);
    }
    const auto read = [this, joined](mj_engine* engine, std::span<const Value> record) {
      std::vector<mj_term> atoms;
      for (const Bridge* bridge : joined) {
        atoms.push_back(bridge->AtomOf(engine, connection_, record));
        record = record.subspan(bridge->columns.size());
      }
      return Rows::Row{Expression(engine, atoms)};
    };
    return [this, sql = query.Select(), read] {
      return std::make_shared<Selected>(*database, sql, read);
    };
  }

  void Add(mj_engine* e, const mj_term* atoms, size_t count) override {
    database->Atomically([&] {
      for (size_t i = 0; i < count; ++i) tables_.Insert(tables_.RowFor(e, atoms[i]));
    });
  }

  bool Remove(mj_engine* e, mj_term atom) override {
    bool found = false;
    database->Atomically([&] { found = tables_.DeleteOne(tables_.Fitting(e, atom)); });
    return found;
  }

  void Clear(mj_engine*) override {
    database->Atomically([&] { tables_.Clear(); });
  }

 private:
  ExactConnection connection_;
  sql::Tables tables_;
};

}  // namespace

std::unique_ptr<Space> OpenBridges(mj_engine* e, std::shared_ptr<Database> database,
                                   const std::vector<mj_term>& declarations) {
  std::vector<Bridge> bridges;
  bridges.reserve(declarations.size());
  for (const mj_term declaration : declarations) bridges.emplace_back(e, declaration);
  return std::make_unique<BridgedSpace>(std::move(database), std::move(bridges));
}

}  // namespace plugin::sqlite
