#include "runtime/spaces/table_set.h"

#include <queue>

#include "runtime/machine/shared_state.h"

namespace mj {

void TableSet::OfLength::AppendTo(List& list) const {
  if (mixed != nullptr) list.push_back(mixed);
  std::ranges::remove_copy(by_head, std::back_inserter(list), nullptr);
}

Table& TableSet::Make(size_t length, Term head, Term layout) {
  // With more, the first column is likelier to be a subject than the name of a relation.
  constexpr size_t kMostHeads = 128;
  if (length >= by_length_.size()) by_length_.resize(length + 1);
  OfLength& tables = by_length_[length];
  if (!IsSymbol(head) || tables.heads == kMostHeads) {
    Mix(length);
    return *tables.mixed;
  }
  List all{shared_->New<Table>(length, head, layout)};
  if (std::has_single_bit(++tables.heads)) {
    tables.AppendTo(all);
    tables.by_head.assign(4 * tables.heads, nullptr);
  }
  for (Table* table : all) tables.by_head[tables.PlaceOf(table->head())] = table;
  return *all[0];
}

void TableSet::Mix(size_t length) {
  MJ_ASSERT(HoldsEngineLock(), "tables are mixed under the engine lock");
  List parts;
  std::exchange(by_length_[length], {}).AppendTo(parts);
  Table& mixed = *shared_->New<Table>(length);
  ForEachByAge(parts, 0, [&](const Table& part, uint32_t row) {
    mixed.AppendFrom(shared_->store, part, row);
  });
  Replace(mixed);
}

Table& TableSet::CopyOf(const Table& table, Term layout) const {
  Table& copy = *shared_->New<Table>(table.length(), table.head(), layout);
  for (uint32_t row = table.first_live(); row < table.rows(); ++row) {
    if (!table.IsDead(row)) copy.AppendFrom(shared_->store, table, row);
  }
  return copy;
}

// A layout only grows more general, so a table is copied a few times at most.
Table& TableSet::PackToFit(const Table& table, std::span<const Term> elements) {
  Store& store = shared_->store;
  Term layout = CommonLayout(store, elements, elements);
  if (table.is_packed()) layout = CommonLayout(store, PartsOf(table.layout()), elements);
  for (uint32_t row = table.first_live(); !table.is_packed() && row < table.rows(); ++row) {
    Fields fields;
    if (!Pack(layout, table.Row(row), fields.data()))
      layout = CommonLayout(store, PartsOf(layout), table.Row(row));
  }
  Table& packed = CopyOf(table, layout);
  Replace(packed);
  return packed;
}

Table& TableSet::Add(std::span<Term> elements, uint64_t born) {
  // A smaller table is a poor sample, and gives its answers without building them.
  constexpr uint32_t kLeastRowsToPack = 128;
  Table* table = &For(elements.size(), HeadOf(elements));
  Fields fields;
  if (table->is_packed() ? !Pack(table->layout(), elements, fields.data())
                         : table->rows() >= kLeastRowsToPack && packs &&
                               MayHaveLayout(table->head(), table->length())) {
    table = &PackToFit(*table, elements);
    Pack(table->layout(), elements, fields.data());
  }
  const std::span<Term> row =
      table->is_packed() ? std::span(fields.data(), table->width()) : elements;
  shared_->store.InternAll(row);
  expressions_stored += std::ranges::count_if(row, IsCons);
  table->Append(row, born);
  return *table;
}

void TableSet::AddRow(Term layout, std::span<const Term> row, uint64_t born) {
  if (layout != kWhole) {
    size_t length = 0;
    ForEachElement(layout, [&length](Term) { ++length; });
    Table* table = Find(length, Head(layout));
    if (table == nullptr) table = &Make(length, Head(layout), layout);
    if (table->layout() == layout) return table->Append(row, born);
  }
  Terms elements = Repack(shared_->store, layout, row, kWhole);
  Add(elements, born);
}

void TableSet::Replace(Table& table) {
  OfLength& tables = by_length_[table.length()];
  (table.head() != kNone ? tables.by_head[tables.PlaceOf(table.head())] : tables.mixed) = &table;
  table.disturbed_at = ++shared_->space_changes;
  shared_->NoteGrowth(table.Bytes());
}

TableSet::List TableSet::All() const {
  List all;
  for (const OfLength& tables : by_length_) tables.AppendTo(all);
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
