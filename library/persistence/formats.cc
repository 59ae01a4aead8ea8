// The binary form is a signature, a version byte, a program for a stack machine that builds the
// atoms, and a CRC-32 of all that. Numbers in it are base-128 varints.
//
// Version 2 adds the step kRepeat, so that a term which shares its parts is written in proportion
// to the distinct ones. A file that does not use it says version 1. Version 3 is in image.h.
#include "library/persistence/formats.h"

#include <utf8cpp/utf8/core.h>
#include <zlib.h>

#include "frontend/reader/read_ahead.h"
#include "frontend/reader/saved_text.h"
#include "library/persistence/image.h"
#include "runtime/base/bytes.h"
#include "runtime/execution/nested_query.h"
#include "runtime/machine/arithmetic.h"

namespace mj {
namespace {

constexpr char kNewestVersion = 2;

enum class Step : char {
  kEndAtom,
  kInteger,  // Zigzagged.
  kBigInteger,
  kFloat,
  kString,
  kNewSymbol,
  kSymbol,  // By the order in which they were new.
  kVariable,
  kEmpty,
  kList,     // Of this many elements, under its tail.
  kPartial,  // Of a name, under its arguments.
  kRepeat,   // An earlier part, by the order in which the parts were made.
};

bool MakesPart(Step step) {
  return step == Step::kBigInteger || step == Step::kString || step == Step::kList ||
         step == Step::kPartial;
}

uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void PutStep(std::string& bytes, Step step, uint64_t number) {
  bytes += static_cast<char>(step);
  PutNumber(bytes, number);
}

class Encoder {
 public:
  Encoder(Machine& m, std::string& bytes) : m_(m), bytes_(bytes) {}

  // Returns a part that cannot outlive this process, or kNone.
  Term Atom(Term atom) {
    VariableNumbers variables;
    // Variables are numbered within an atom.
    if (!open_parts_.empty()) open_parts_ = {};
    for (std::vector<Task> work{{atom}}; !work.empty();) {
      const Task task = work.back();
      work.pop_back();
      const Term t = Deref(task.term);
      const size_t start = bytes_.size();
      if (task.closing) {
        Put(*task.closing, task.elements);
        // A whole atom seldom comes again, and there may be millions.
        if (!work.empty()) Remember(t, task.start);
      } else if (const std::optional<uint64_t> part = Recall(t)) {
        Put(Step::kRepeat, *part);
        bytes_[kSnapshotSignature.size()] = kNewestVersion;
      } else if (IsCons(t)) {
        PlanList(t, work);
      } else if (IsPartial(t)) {
        work.insert(work.end(),
                    {{t, Step::kPartial, 0, start}, {PartialArguments(t)}, {PartialName(t)}});
      } else if (IsVariable(t)) {
        Put(Step::kVariable, variables.NumberOf(t));
      } else if (!Leaf(t)) {
        return t;
      } else if (IsBox(t) && !IsFloat(t)) {
        Remember(t, start);
      }
    }
    Put(Step::kEndAtom, 0);
    return kNone;
  }

 private:
  struct Task {
    Term term;
    // For a compound whose parts have been written, from the offset `start`.
    std::optional<Step> closing;
    size_t elements = 0;
    size_t start = 0;
  };

  void PlanList(Term list, std::vector<Task>& work) {
    Terms elements;
    Term tail = list;
    do {
      elements.push_back(Head(tail));
      tail = Deref(Tail(tail));
    } while (IsCons(tail) && !Recall(tail));
    work.insert(work.end(), {{list, Step::kList, elements.size(), bytes_.size()}, {tail}});
    for (size_t i = elements.size(); i-- > 0;) work.push_back({elements[i]});
  }

  // The part that has just been written. A short one costs less to write again than to remember.
  void Remember(Term part, size_t start) {
    constexpr size_t kLeastBytes = 64;
    if (bytes_.size() - start < kLeastBytes) return;
    (IsOpen(part) ? open_parts_ : ground_parts_).emplace(part, parts_made_ - 1);
  }

  std::optional<uint64_t> Recall(Term t) const {
    const auto& parts = IsOpen(t) ? open_parts_ : ground_parts_;
    if (parts.empty() || IsImmediate(t)) return std::nullopt;
    const auto found = parts.find(t);
    return found != parts.end() ? std::optional(found->second) : std::nullopt;
  }

  bool Leaf(Term t) {
    if (IsSymbol(t)) {
      const auto [known, added] = symbols_.emplace(t, symbols_.size());
      if (!added) {
        Put(Step::kSymbol, known->second);
        return true;
      }
    }
    const size_t start = bytes_.size();
    if (!PutLeaf(m_, t, bytes_)) return false;
    parts_made_ += MakesPart(static_cast<Step>(bytes_[start])) ? 1 : 0;
    return true;
  }

  void Put(Step step, uint64_t number) {
    parts_made_ += MakesPart(step) ? 1 : 0;
    PutStep(bytes_, step, number);
  }

  Machine& m_;
  std::string& bytes_;
  absl::flat_hash_map<Term, size_t> symbols_;
  uint64_t parts_made_ = 0;
  absl::flat_hash_map<Term, uint64_t> ground_parts_;
  absl::flat_hash_map<Term, uint64_t> open_parts_;
};

// A right checksum does not prove that this program wrote the file, so every step is checked.
class Decoder {
 public:
  Decoder(Machine& m, std::string_view bytes) : m_(m), bytes_(bytes) {}

  // kFail if the bytes make no sense.
  Outcome Atoms() {
    std::vector<Term> atoms;
    while (!bytes_.AtEnd()) {
      const auto step = static_cast<Step>(bytes_.Take(1)[0]);
      const uint64_t number = bytes_.Number();
      if (bytes_.is_damaged()) return kFail;
      if (step != Step::kEndAtom) {
        const Outcome made = Make(step, number);
        if (IsStatus(made)) return kFail;
        stack_.push_back(*made);
        if (MakesPart(step)) parts_.push_back(*made);
        if (step == Step::kNewSymbol) symbols_.push_back(*made);
        continue;
      }
      if (stack_.size() != 1) return kFail;
      atoms.push_back(Pop());
      variables_.clear();
      first_part_of_atom_ = parts_.size();
    }
    return stack_.empty() ? m_.List(atoms) : kFail;
  }

  Outcome OnlyLeaf() {
    if (bytes_.AtEnd()) return kFail;
    const auto step = static_cast<Step>(bytes_.Take(1)[0]);
    const Outcome made = Make(step, bytes_.Number());
    const bool is_whole = bytes_.AtEnd() && !bytes_.is_damaged();
    return is_whole && !IsStatus(made) && step != Step::kVariable ? made : kFail;
  }

 private:
  Term Pop() {
    const Term top = stack_.back();
    stack_.pop_back();
    return top;
  }

  Outcome FromText(Step step, uint64_t size) {
    const std::string_view text = bytes_.Take(size);
    if (bytes_.is_damaged() || !utf8::is_valid(text.begin(), text.end())) return kFail;

    if (step == Step::kString) return m_.String(text);
    return step == Step::kNewSymbol ? TransientWord(m_, text) : ParseNumber(m_, text);
  }

  Outcome Make(Step step, uint64_t number) {
    switch (step) {
      case Step::kInteger: {
        const auto value = static_cast<int64_t>((number >> 1) ^ -(number & 1));
        return FitsInt(value) ? Int(value) : kFail;
      }
      case Step::kFloat:
        return m_.Float(std::bit_cast<double>(number));
      case Step::kBigInteger:
      case Step::kString:
      case Step::kNewSymbol:
        return FromText(step, number);
      case Step::kSymbol:
        return number < symbols_.size() ? symbols_[number] : kFail;
      case Step::kVariable:
        if (number == variables_.size()) variables_.push_back(m_.NewVariable());
        return number < variables_.size() ? variables_[number] : kFail;
      case Step::kEmpty:
        return kNil;
      case Step::kList: {
        if (number >= stack_.size()) return kFail;
        const Term tail = Pop();
        const Term list = m_.List(std::span<const Term>(stack_).last(number), tail);
        stack_.resize(stack_.size() - number);
        return list;
      }
      case Step::kPartial: {
        if (stack_.size() < 2) return kFail;
        const Term arguments = Pop();
        const Term name = Pop();
        return IsSymbol(name) && IsList(arguments) ? m_.Partial(name, arguments) : kFail;
      }
      case Step::kRepeat: {
        if (number >= parts_.size()) return kFail;
        // Two atoms share no variable.
        return number >= first_part_of_atom_ || !IsOpen(parts_[number]) ? parts_[number] : kFail;
      }
      default:
        return kFail;
    }
  }

  Machine& m_;
  Bytes bytes_;
  std::vector<Term> stack_;
  std::vector<Term> symbols_;
  std::vector<Term> variables_;
  std::vector<Term> parts_;
  size_t first_part_of_atom_ = 0;
};

FormatFault ReadBinary(Machine& m, std::string_view bytes, Term& atoms) {
  const size_t start = kSnapshotSignature.size() + 1;
  if (bytes.size() < start + sizeof(uint32_t)) return "is cut short";
  const int version = static_cast<uint8_t>(bytes[start - 1]);
  if (version == 0 || version > kNewestVersion) {
    return absl::StrCat("has format ", version, ", and this engine reads formats 1 to ",
                        int{image::kVersion});
  }
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  uint32_t checksum = 0;
  for (size_t i = bytes.size(); i-- > body.size();)
    checksum = checksum << 8 | static_cast<uint8_t>(bytes[i]);
  if (checksum != Checksum(body)) return "is damaged: its checksum is wrong";
  const Outcome decoded = Decoder(m, body.substr(start)).Atoms();
  if (decoded == kFail) return "is damaged: it does not describe atoms";
  atoms = *decoded;
  return std::nullopt;
}

FormatFault ReadText(Machine& m, std::string_view text, Term& atoms) {
  const auto line = [&](size_t offset) {
    return 1 + std::ranges::count(text.substr(0, offset), '\n');
  };
  if (!utf8::is_valid(text.begin(), text.end())) return "is neither UTF-8 text nor a saved space";
  // So little of a heading, or of gzip's signature, would pass for a comment or a symbol.
  if (text == ";" || text == "; " || text == "\x1F") return "is cut short";
  Reader checker(m, text);
  checker.StartFile();
  for (ReadAhead ahead(m, checker); ahead.SkipForms();) {
  }
  if (const auto& error = checker.error()) {
    return absl::StrCat("is damaged on line ", line(error->offset), ": ", error->message);
  }
  Reader reader(m, text);
  reader.StartFile();
  std::vector<Term> all;
  ReadAhead ahead(m, reader);
  while (const std::optional<Reader::Form> form = ahead.NextForm()) {
    if (form->runs) {
      return absl::StrCat("has a `!` form on line ", line(form->offset),
                          "; `import!` runs programs");
    }
    all.push_back(form->term);
  }
  atoms = m.List(all);
  return std::nullopt;
}

}  // namespace

Outcome RaiseFileFault(Machine& m, const std::string& path, const std::string& fault) {
  return Refuse(m, "metta_space_file", {m.String(path), m.String(fault)},
                "`" + path + "` " + fault);
}

bool PutLeaf(Machine& m, Term leaf, std::string& bytes) {
  const auto put_text = [&bytes](Step step, std::string_view text) {
    PutStep(bytes, step, text.size());
    bytes += text;
  };
  if (leaf == kNil) {
    PutStep(bytes, Step::kEmpty, 0);
  } else if (IsInt(leaf)) {
    PutStep(bytes, Step::kInteger,
            (static_cast<uint64_t>(IntValue(leaf)) << 1) ^ (IntValue(leaf) >> 63));
  } else if (IsFloat(leaf)) {
    PutStep(bytes, Step::kFloat, std::bit_cast<uint64_t>(FloatValue(leaf)));
  } else if (IsInteger(leaf)) {
    put_text(Step::kBigInteger, PrintNumber(leaf));
  } else if (IsString(leaf)) {
    put_text(Step::kString, StringValue(leaf));
  } else if (IsSymbol(leaf) && !m.runtime.symbols.IsPrivate(leaf)) {
    // The name of a lambda is not the symbol that is spelled so.
    put_text(Step::kNewSymbol, WordOf(m, leaf));
  } else {
    return false;
  }
  return true;
}

Outcome ReadLeaf(Machine& m, std::string_view bytes) { return Decoder(m, bytes).OnlyLeaf(); }

FormatFault WriteText(Machine& m, Term atoms, std::string& bytes) {
  const Terms all = PartsOf(atoms);
  bytes.clear();
  for (const Term atom : all) {
    const std::string text = Print(m.runtime.symbols, atom);
    Reader reader(m, text);
    reader.AllowInvisibleCharacters();
    const std::optional<Term> again = reader.OnlyAtom();
    if (!again || text.starts_with('!') || !Variant(m, *again, atom)) {
      return "cannot hold " + Quoted(m, atom) + " as text, which would read back as another atom";
    }
    bytes.append(text).push_back('\n');
  }
  bytes.insert(0, SavedTextHeading(all.size(), bytes) + '\n');
  return std::nullopt;
}

FormatFault WriteBinary(Machine& m, Term atoms, std::string& bytes) {
  bytes = std::string(kSnapshotSignature) + '\1';
  Encoder encoder(m, bytes);
  for (const Term atom : PartsOf(atoms)) {
    if (const Term part = encoder.Atom(atom); part != kNone) {
      return "cannot hold " + Quoted(m, part) + ", which exists only in this process";
    }
  }
  const uint32_t checksum = Checksum(bytes);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(checksum >> shift);
  return std::nullopt;
}

FormatFault ReadAtoms(Machine& m, std::string_view bytes, Term& atoms) {
  return bytes.starts_with(kSnapshotSignature) ? ReadBinary(m, bytes, atoms)
                                               : ReadText(m, bytes, atoms);
}

}  // namespace mj
