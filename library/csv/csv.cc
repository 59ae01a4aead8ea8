// Between the rows of a CSV file and atoms.
#include <absl/strings/ascii.h>

#include "frontend/loader/progress.h"
#include "library/csv/install.h"
#include "library/csv/records.h"
#include "runtime/base/whole_files.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/natives.h"
#include "runtime/machine/arithmetic.h"

namespace mj::csv {
namespace {

Outcome RaiseFault(Machine& m, const std::string& path, const std::string& words) {
  return Refuse(m, "csv_error", {m.String(path), m.String(words)}, "`" + path + "` " + words);
}

std::string_view Trimmed(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

// (symbol COLUMN), (string COLUMN) or (number COLUMN), with perhaps a value for an empty field.
struct Column {
  enum class Kind : uint8_t { kSymbol, kString, kNumber };

  Kind kind;
  std::string name;  // Empty if it is given by its position.
  size_t position;
  Term if_empty;
};

// Makes the atom of each record. Nothing is collected while it lives.
class RowReader {
 public:
  explicit RowReader(Machine& m) : m_(m) {}

  // Returns false after raising.
  bool Prepare(Term written) {
    const Outcome shape = IsGround(m_, written) ? Compile(written, 0) : RaiseUnbound(m_);
    if (shape == kUnwind) return false;
    shape_ = *shape;
    if (!columns_.empty()) return true;
    RaiseDomainError(m_, "template", written,
                     "needs a template with a (symbol COLUMN), (string COLUMN) or (number COLUMN)");
    return false;
  }

  // Of the usual ones, that with which the first row has the template's columns, and most fields.
  char DelimiterOf(std::string_view text) {
    char best = ',';
    std::pair<bool, size_t> merit;
    for (const char delimiter : {'\t', ';', ','}) {
      ReadRecords(text, delimiter, [&](const Record& first) {
        const std::pair own(!FindColumns(first), first.fields.size());
        if (own >= merit) best = delimiter;
        merit = std::max(merit, own);
        return false;
      });
    }
    return best;
  }

  // Returns what is wrong with the record, if anything is.
  std::optional<std::string> Take(const Record& record) {
    if (std::exchange(is_first_, false)) {
      width_ = record.fields.size();
      if (auto fault = FindColumns(record)) return fault;
      if (!std::ranges::all_of(columns_, &std::string::empty, &Column::name)) return std::nullopt;
    }
    if (record.fields.size() != width_) {
      return absl::StrCat("this row has ", record.fields.size(), " fields, and the first has ",
                          width_);
    }
    SlotValues slots;
    for (uint32_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      const std::string& field = record.fields[column.position];
      if ((slots[Slot(i)] = ValueOf(column, field)) != kNone) continue;
      return absl::StrCat(
          "column ",
          column.name.empty() ? absl::StrCat(column.position + 1) : "`" + column.name + "`",
          Trimmed(field).empty() ? " is empty"
                                 : " has " + Quoted(m_, m_.String(field)) + ", which is no number");
    }
    atoms.push_back(Instantiate(m_, shape_, slots));
    return std::nullopt;
  }

  std::vector<Term> atoms;

 private:
  // A template with a slot for each column.
  Outcome Compile(Term written, int depth) {
    constexpr int kMostDepth = 100;
    constexpr std::array<std::string_view, 3> kKinds{"symbol", "string", "number"};
    Store& store = m_.runtime.store;
    if (IsCyclic(m_, written)) return RaiseCyclic(m_);
    Terms parts = PartsOf(written);
    if (parts.empty()) return store.Intern(written);
    if (depth == kMostDepth) return RaiseResourceError(m_, "nesting", "this template is too deep");
    const auto* kind = std::ranges::find(kKinds, WordOf(m_, parts[0]));
    if (kind == kKinds.end() || parts.size() == 1) {
      for (Term& part : parts) {
        const Outcome compiled = Compile(part, depth + 1);
        if (compiled == kUnwind) return kUnwind;
        part = *compiled;
      }
      return store.List(parts);
    }
    const bool by_position = IsInt(parts[1]);
    const std::string name = by_position ? "" : TextOf(m_.runtime.symbols, parts[1]).value_or("");
    if (parts.size() > 3 || (by_position ? IntValue(parts[1]) < 1 : name.empty())) {
      return RaiseDomainError(
          m_, "column", written,
          "needs a column's name, or its position from 1, in " + Quoted(m_, written));
    }
    columns_.push_back({static_cast<Column::Kind>(kind - kKinds.begin()), name,
                        by_position ? static_cast<size_t>(IntValue(parts[1]) - 1) : 0,
                        parts.size() == 3 ? parts[2] : kNone});
    return Slot(columns_.size() - 1);
  }

  std::optional<std::string> FindColumns(const Record& first) {
    const auto heading = [](const std::string& field) { return Trimmed(Undefused(field)); };
    for (Column& column : columns_) {
      if (column.name.empty()) {
        if (column.position < first.fields.size()) continue;
        return absl::StrCat("there is no column ", column.position + 1);
      }
      const auto count = std::ranges::count(first.fields, column.name, heading);
      if (count != 1) {
        return absl::StrCat(count == 0 ? "no column is" : "several columns are", " named `",
                            column.name, "`; the header must be the first row, which has ",
                            Quoted(m_, StringList(m_, first.fields)));
      }
      column.position =
          std::ranges::find(first.fields, column.name, heading) - first.fields.begin();
    }
    return std::nullopt;
  }

  // kNone if the field does not fit.
  Term ValueOf(const Column& column, std::string_view field) {
    const std::string_view trimmed = Trimmed(field);
    if (column.kind == Column::Kind::kString) {
      return field.empty() && column.if_empty != kNone ? column.if_empty
                                                       : m_.String(Undefused(field));
    }
    if (trimmed.empty()) return column.if_empty;
    if (column.kind == Column::Kind::kSymbol) {
      if (trimmed == "True" || trimmed == "False") return Bool(trimmed == "True");
      return m_.runtime.symbols.InternTransient(Undefused(trimmed));
    }
    const Outcome number = ParseNumber(m_, trimmed);
    return IsStatus(number) ? kNone : *number;
  }

  Machine& m_;
  Term shape_ = kNil;
  std::vector<Column> columns_;
  bool is_first_ = true;
  size_t width_ = 0;
};

// (SPACE PATH TEMPLATE)
Outcome Load(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const std::optional<std::string> path = PathArgument(m, args[1]);
  Space* space = path ? SpaceArgument(m, args[0]) : nullptr;
  RowReader reader(m);
  if (space == nullptr || !reader.Prepare(args[2])) return kUnwind;
  std::string text;
  if (const FileFault fault = ReadWhole(*path, m.runtime.options.limits.memory_bytes, text)) {
    return RaiseFault(m, *path, *fault);
  }
  Progress progress(m.runtime, *path, text.size());
  progress.Begin("loading");
  std::optional<Fault> fault;
  const auto take = [&](const Record& record) {
    progress.Reach(record.offset);
    if (auto words = reader.Take(record)) fault = {record.line, std::move(*words)};
    return !fault;
  };
  if (auto unreadable = ReadRecords(text, reader.DelimiterOf(text), take)) fault = unreadable;
  if (fault) return RaiseFault(m, *path, absl::StrCat("line ", fault->line, ": ", fault->message));
  const Term atoms = m.List(reader.atoms);
  return router.transactions.RunIfAble(m, *space,
                                       [&] { return router.writer.AddAll(m, *space, atoms); });
}

// Returns false after raising.
bool AppendRow(Machine& m, std::span<const Term> cells, char delimiter, std::string& out) {
  for (const Term& cell : cells) {
    if (&cell != cells.data()) out += delimiter;
    std::optional<std::string> text = TextOf(m.runtime.symbols, cell);
    if (!text && !(text = PrintWithinLimit(m, cell))) return false;
    AppendField(IsNumber(cell) ? *text : Defused(*text), delimiter, out);
  }
  out += '\n';
  return CheckTextSize(m, static_cast<double>(out.size()));
}

Outcome Save(Machine& m, const SystemText& path, const std::vector<Term>& header,
             const std::vector<Term>& rows) {
  const std::string& name = path.text;
  const char delimiter = name.ends_with(".tsv") || name.ends_with(".tsv.gz") ? '\t' : ',';
  std::string text;
  if (!header.empty() && !AppendRow(m, header, delimiter, text)) return kUnwind;
  size_t width = header.size();
  for (const Term row : rows) {
    const Terms cells = IsList(row) ? PartsOf(row) : Terms{row};
    if (width == 0) width = cells.size();
    if (cells.size() != width) {
      return RaiseFault(
          m, name, absl::StrCat("is to have ", width, " columns, and a row is ", Quoted(m, row)));
    }
    if (!AppendRow(m, cells, delimiter, text)) return kUnwind;
  }
  const FileFault fault = ReplaceWhole(name, text);
  return fault ? RaiseFault(m, name, *fault) : kTrue;
}

}  // namespace
}  // namespace mj::csv

void mj::InstallCsv(Seams& seams) {
  seams.program.AddBuiltin({.spelling = "__load-csv!",
                            .shown = "load-csv!",
                            .arity = 3,
                            .run = Method<csv::Load>(seams.router),
                            .result = Type::kBool,
                            .effect = Effect::kIo,
                            .needs = Capability::kFile});
  AddNative<csv::Save>(seams.program, {.spelling = "__save-csv!",
                                       .result = Type::kBool,
                                       .effect = Effect::kIo,
                                       .needs = Capability::kFile});
}
