// The binary form is a signature, a version byte, a program for a stack machine that builds the
// atoms, and a CRC-32 of all that. Numbers in it are base-128 varints.
#include "seams/spaces/formats.h"

#include <utf8cpp/utf8/core.h>
#include <zlib.h>

#include "frontend/reader.h"
#include "runtime/terms/numbers.h"
#include "seams/support.h"

namespace mj {
namespace {

constexpr std::string_view kSignature = "\x89MeTTa space\n";
constexpr char kVersion = 1;
// A saved text's first line vouches for the rest, and whoever edits the file removes it. Format 1
// has only a count of the atoms there, and format 2 a checksum too.
constexpr std::string_view kTextHeading = "; metta-jit space, format ";
constexpr std::string_view kAdvice = "; remove this line if you edit the file";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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
};

uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

class Encoder {
 public:
  Encoder(Machine& m, std::string& bytes) : m_(m), bytes_(bytes) {}

  // Returns a part that cannot outlive this process, or kNone.
  Term Atom(Term atom) {
    VariableNumbers variables;
    // An entry with a step stands for a compound whose parts have been written.
    struct Task {
      Term term;
      std::optional<Step> step;
    };
    for (std::vector<Task> work{{atom}}; !work.empty();) {
      const auto [term, step] = work.back();
      work.pop_back();
      const Term t = Deref(term);
      if (step) {
        Put(*step, IntValue(t));
      } else if (IsCons(t)) {
        Terms parts;
        const Term tail = Elements(t, parts);
        work.insert(work.end(), {{Int(std::ssize(parts)), Step::kList}, {tail}});
        for (size_t i = parts.size(); i-- > 0;) work.push_back({parts[i]});
      } else if (IsPartial(t)) {
        work.insert(work.end(),
                    {{Int(0), Step::kPartial}, {PartialArguments(t)}, {PartialName(t)}});
      } else if (IsVariable(t)) {
        Put(Step::kVariable, variables.NumberOf(t));
      } else if (!Leaf(t)) {
        return t;
      }
    }
    Put(Step::kEndAtom, 0);
    return kNone;
  }

 private:
  bool Leaf(Term t) {
    if (t == kNil) {
      Put(Step::kEmpty, 0);
    } else if (IsInt(t)) {
      Put(Step::kInteger, (static_cast<uint64_t>(IntValue(t)) << 1) ^ (IntValue(t) >> 63));
    } else if (IsFloat(t)) {
      Put(Step::kFloat, std::bit_cast<uint64_t>(FloatValue(t)));
    } else if (IsInteger(t)) {
      PutText(Step::kBigInteger, PrintNumber(t));
    } else if (IsString(t)) {
      PutText(Step::kString, StringValue(t));
    } else if (const auto known = symbols_.find(t); known != symbols_.end()) {
      Put(Step::kSymbol, known->second);
    } else {
      // The name of a lambda is not the symbol that is spelled so.
      if (!IsSymbol(t) || Word(m_, WordOf(m_, t)) != t) return false;
      symbols_.emplace(t, symbols_.size());
      PutText(Step::kNewSymbol, WordOf(m_, t));
    }
    return true;
  }

  void Put(Step step, uint64_t number) {
    bytes_ += static_cast<char>(step);
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
  }

  void PutText(Step step, std::string_view text) {
    Put(step, text.size());
    bytes_ += text;
  }

  Machine& m_;
  std::string& bytes_;
  absl::flat_hash_map<Term, size_t> symbols_;
};

// A right checksum does not prove that this program wrote the file, so every step is checked.
class Decoder {
 public:
  Decoder(Machine& m, std::string_view bytes) : m_(m), bytes_(bytes) {}

  // kFail if the bytes make no sense.
  Term Atoms() {
    std::vector<Term> atoms;
    while (!bytes_.empty()) {
      const auto step = static_cast<Step>(Byte());
      const std::optional<uint64_t> number = Number();
      if (!number) return kFail;
      if (step != Step::kEndAtom) {
        const Term made = Make(step, *number);
        if (IsStatus(made)) return kFail;
        stack_.push_back(made);
        continue;
      }
      if (stack_.size() != 1) return kFail;
      atoms.push_back(Pop());
      variables_.clear();
    }
    return stack_.empty() ? m_.List(atoms) : kFail;
  }

 private:
  uint8_t Byte() {
    const char byte = bytes_.front();
    bytes_.remove_prefix(1);
    return byte;
  }

  std::optional<uint64_t> Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
      const uint8_t byte = Byte();
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    return std::nullopt;
  }

  Term Pop() {
    const Term top = stack_.back();
    stack_.pop_back();
    return top;
  }

  Term FromText(Step step, uint64_t size) {
    const std::string_view text = bytes_.substr(0, size);
    if (text.size() != size || !utf8::is_valid(text.begin(), text.end())) return kFail;
    bytes_.remove_prefix(size);
    if (step == Step::kString) return m_.String(text);
    return step == Step::kNewSymbol ? symbols_.emplace_back(Word(m_, text)) : ParseNumber(m_, text);
  }

  Term Make(Step step, uint64_t number) {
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
      default:
        return kFail;
    }
  }

  Machine& m_;
  std::string_view bytes_;
  std::vector<Term> stack_;
  std::vector<Term> symbols_;
  std::vector<Term> variables_;
};

FormatFault ReadBinary(Machine& m, std::string_view bytes, Term& atoms) {
  const size_t start = kSignature.size() + 1;
  if (bytes.size() < start + sizeof(uint32_t)) return "is cut short";
  if (const int version = static_cast<uint8_t>(bytes[start - 1]); version != kVersion) {
    return absl::StrCat("has format ", version, ", and this engine reads format ", int{kVersion});
  }
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  uint32_t checksum = 0;
  for (size_t i = bytes.size(); i-- > body.size();)
    checksum = checksum << 8 | static_cast<uint8_t>(bytes[i]);
  if (checksum != Checksum(body)) return "is damaged: its checksum is wrong";
  atoms = Decoder(m, body.substr(start)).Atoms();
  return atoms == kFail ? FormatFault("is damaged: it does not describe atoms") : std::nullopt;
}

// Line ends do not count, since editors and version control change them.
std::string HeadingFor(size_t atoms, std::string_view body) {
  std::string plain(body);
  std::erase(plain, '\r');
  if (!plain.empty() && !plain.ends_with('\n')) plain += '\n';
  return absl::StrCat(std::string(kTextHeading), "2, atoms: ", atoms,
                      ", crc32: ", absl::Hex(Checksum(plain), absl::kZeroPad8),
                      std::string(kAdvice));
}

FormatFault CheckHeading(std::string_view text, size_t atoms) {
  std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view body = text.substr(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  // Either end of the line tells it, even if the other is damaged.
  constexpr size_t kLongestHeading = 128;
  if (!line.starts_with(kTextHeading) &&
      text.substr(0, kLongestHeading).find(kAdvice) == text.npos) {
    return std::nullopt;
  }
  const std::string first = absl::StrCat(std::string(kTextHeading), "1, atoms: ", atoms);
  // With no checksum, only the last line break shows that the last atom is whole.
  if (line == first ? text.back() == '\n' : line == HeadingFor(atoms, body)) return std::nullopt;
  const std::string_view version = line.substr(std::min(line.size(), kTextHeading.size()), 2);
  if (line.starts_with(kTextHeading) && version.ends_with(',') && version > "2," &&
      version <= "9,") {
    return "has format " + std::string(1, version[0]) + ", and this engine reads formats 1 and 2";
  }
  return absl::StrCat("is damaged: its ", atoms,
                      " atoms are not those that its first line vouches for; remove that line "
                      "from a file that you edit");
}

FormatFault ReadText(Machine& m, std::string_view text, Term& atoms) {
  const auto line = [&](size_t offset) {
    return 1 + std::ranges::count(text.substr(0, offset), '\n');
  };
  if (!utf8::is_valid(text.begin(), text.end())) return "is neither UTF-8 text nor a saved space";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // So little of a heading, or of gzip's signature, would pass for a comment or a symbol.
  if (!text.empty() && (kTextHeading.starts_with(text) || text == "\x1F")) return "is cut short";
  Reader reader(m, text);
  reader.StartFile();
  std::vector<Term> all;
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    if (form->runs) {
      return absl::StrCat("has a `!` form on line ", line(form->offset),
                          "; `import!` runs programs");
    }
    all.push_back(form->term);
  }
  if (const auto& error = reader.error()) {
    return absl::StrCat("is damaged on line ", line(error->offset), ": ", error->message);
  }
  if (FormatFault fault = CheckHeading(text, all.size())) return fault;
  atoms = m.List(all);
  return std::nullopt;
}

}  // namespace

FormatFault WriteText(Machine& m, Term atoms, std::string& bytes) {
  const Terms all = PartsOf(atoms);
  bytes.clear();
  for (const Term atom : all) {
    const std::string text = Print(m.runtime.symbols, atom);
    const std::optional<Term> again = Reader(m, text).OnlyAtom();
    if (!again || text.starts_with('!') || !Variant(m, *again, atom)) {
      return "cannot hold " + Quoted(m, atom) + " as text, which would read back as another atom";
    }
    bytes.append(text).push_back('\n');
  }
  bytes.insert(0, HeadingFor(all.size(), bytes) + '\n');
  return std::nullopt;
}

FormatFault WriteBinary(Machine& m, Term atoms, std::string& bytes) {
  bytes = std::string(kSignature) + kVersion;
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
  return bytes.starts_with(kSignature) ? ReadBinary(m, bytes, atoms) : ReadText(m, bytes, atoms);
}

}  // namespace mj
