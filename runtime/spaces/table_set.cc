#include "runtime/spaces/table_set.h"

#include <queue>

#include "runtime/machine/shared_state.h"

namespace mj {

void TableSet::OfWidth::AppendTo(List& list) const {
  if (mixed != nullptr) list.push_back(mixed);
  std::ranges::remove_copy(by_head, std::back_inserter(list), nullptr);
}

Table& TableSet::Make(size_t width, Term head) {
  // With more, the first column is likelier to be a subject than the name of a relation.
  constexpr size_t kMostHeads = 128;
  if (width >= by_width_.size()) by_width_.resize(width + 1);
  OfWidth& tables = by_width_[width];
  if (!IsSymbol(head) || tables.heads == kMostHeads) {
    Mix(width);
    return *tables.mixed;
  }
  List all{shared_->New<Table>(width, head)};
  if (std::has_single_bit(++tables.heads)) {
    tables.AppendTo(all);
    tables.by_head.assign(4 * tables.heads, nullptr);
  }
  for (Table* table : all) tables.by_head[tables.PlaceOf(table->head())] = table;
  return *all[0];
}

void TableSet::Mix(size_t width) {
  MJ_ASSERT(HoldsEngineLock(), "tables are mixed under the engine lock");
  List parts;
  std::exchange(by_width_[width], {}).AppendTo(parts);
  Table& mixed = *shared_->New<Table>(width);
  ForEachByAge(parts, 0, [&](const Table& part, uint32_t row) {
    mixed.Append({part.Columns(row), width}, part.Born(row));
  });
  Replace(mixed);
}

void TableSet::Replace(Table& table) {
  OfWidth& tables = by_width_[table.width()];
  (table.head() != kNone ? tables.by_head[tables.PlaceOf(table.head())] : tables.mixed) = &table;
  table.disturbed_at = ++shared_->space_changes;
  shared_->NoteGrowth(table.Bytes());
}

TableSet::List TableSet::All() const {
  List all;
  for (const OfWidth& tables : by_width_) tables.AppendTo(all);
  return all;
}

void ForEachByAge(std::span<Table* const> tables, uint64_t time,
                  absl::FunctionRef<void(Table&, uint32_t)> visit) {
  using Next = std::tuple<uint64_t, Table*, uint32_t>;  // When a row was born, and the row.
  std::priority_queue<Next, absl::InlinedVector<Next, 8>, std::greater<>> queue;
  const auto offer = [&](Table* table, uint32_t row) {
    if (row < table->rows()) queue.emplace(table->Born(row), table, row);
  };
  for (Table* table : tables) offer(table, table->FirstBornAfter(time));
  while (!queue.empty()) {
    auto [born, table, row] = queue.top();
    queue.pop();
    const uint64_t until = queue.empty() ? UINT64_MAX : std::get<0>(queue.top());
    for (; row < table->rows() && table->Born(row) < until; ++row) {
      if (!table->IsDead(row)) visit(*table, row);
    }
    offer(table, row);
  }
}

}  // namespace mj
