#include "seams/aot/compile.h"

#include <absl/strings/str_format.h>

#include "frontend/diagnostics.h"
#include "jit/aot/builder.h"
#include "jit/module.h"
#include "seams/aot/libraries.h"
#include "seams/aot/reach.h"
#include "seams/aot/reading.h"
#include "seams/aot/shared_object.h"

namespace mj::aot {
namespace {

// LLVM's time grows faster than the code, and such a body is mostly data.
constexpr size_t kMostInstructions = 4000;
// Each site has its own copy of what follows it.
constexpr size_t kMostInstructionsAtSites = 4000;

std::string Fault(const std::string& message) { return "metta-jit: error: " + message + "\n"; }

// Finds lines without counting from the start of the file each time.
class LineFinder {
 public:
  explicit LineFinder(Machine& m) : m_(m) {}

  Lines Of(const ir::Code& code) {
    const auto first =
        std::ranges::find_if(code.origins, [](Origin o) { return o.top.source != 0; });
    if (first == code.origins.end()) return {};
    const uint32_t number = first->top.source;
    Source& source = Frontend::Of(m_).sources[number];
    const auto [path, added] = paths_.try_emplace(number);
    if (added) path->second = m_.runtime.Get<Reading>().PathInLibrary(source.name());
    Lines lines{path->second};
    absl::flat_hash_map<std::pair<uint64_t, Term>, uint32_t> known;
    for (const Origin& origin : code.origins) {
      uint32_t& line = known[{origin.top.offset, origin.form}];
      if (line == 0 && origin.top.source == number)
        line = LineAt(source, ExtentOf(m_, source, origin).begin);
      lines.numbers.push_back(line);
    }
    if (lines.numbers[0] == 0) lines.numbers[0] = LineAt(source, first->top.offset);
    return lines;
  }

 private:
  uint32_t LineAt(const Source& source, size_t offset) {
    const auto [known, added] = ends_.try_emplace(&source);
    std::vector<size_t>& ends = known->second;
    const std::string_view text = source.text();
    for (size_t i = 0; added && i < text.size(); ++i) {
      if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) ends.push_back(i);
    }
    return std::ranges::lower_bound(ends, offset) - ends.begin() + 1;
  }

  Machine& m_;
  absl::flat_hash_map<uint32_t, std::string> paths_;  // By source.
  absl::flat_hash_map<const Source*, std::vector<size_t>> ends_;
};

// `spare` is how many instructions may still be copied to sites.
std::vector<Entry*> EntriesOf(const Subject& subject, size_t& spare) {
  ir::Code& code = *subject.code;
  std::vector<Entry*> entries;
  if (code.instructions.size() > kMostInstructions) return entries;
  if (subject.starts) entries.push_back(code.version);
  spare += code.instructions.size();
  // The last site is the innermost loop of a search.
  for (auto site = subject.sites.rbegin(); site != subject.sites.rend(); ++site) {
    const size_t copied = code.instructions.size() - *site;
    if (copied > spare) break;
    spare -= copied;
    entries.push_back(&code.SiteFor(code.instructions[*site]));
  }
  return entries;
}

// Returns the catalogue.
std::string Generate(Machine& m, std::span<Function* const> forms, jit::ObjectWriter& object) {
  Runtime& runtime = m.runtime;
  const Runtime::Pin pin(runtime);
  std::vector<Subject> subjects = Reach(m, forms);
  Guess(subjects);
  Builder builder(runtime, object);
  LineFinder finder(m);
  // The groups of a large function repeat its general equations, so they share one allowance.
  absl::flat_hash_map<std::string, size_t> allowances;
  for (const Subject& subject : subjects) {
    const Version& version = *subject.code->version;
    size_t own = kMostInstructionsAtSites;
    size_t& spare =
        version.function->anonymous
            ? own
            : allowances.try_emplace(jit::NameOf(runtime.symbols, version), own).first->second;
    const std::vector<Entry*> entries = EntriesOf(subject, spare);
    if (entries.empty()) continue;
    const Lines lines = finder.Of(*subject.code);
    Assuming* present = std::exchange(subject.code->version->body, subject.code);
    for (Entry* entry : entries) {
      if (const std::string fault = builder.Add(*entry, lines); !fault.empty()) {
        absl::FPrintF(runtime.options.diagnostics, "metta-jit: warning: %s is not compiled: %s\n",
                      jit::NameOf(runtime.symbols, *entry), fault);
      }
    }
    subject.code->version->body = present;
  }
  return builder.Catalogue();
}

}  // namespace

Engine::Failure Compile(Options options, const Job& job) {
  if (!job.output.ends_with(".so"))
    return Fault("`import!` knows a library by `.so`, and `" + job.output + "` does not end so");
  if (IsCompiledLibrary(job.source)) return Fault("`" + job.source + "` is not MeTTa source");
  std::string fault;
  const std::unique_ptr<jit::Backend> backend = jit::LoadBackend(
      {.helpers = &jit::RuntimeHelpers(), .lists = options.dump_llvm, .perf = options.perf}, fault);
  if (backend == nullptr) return Fault("compiling needs the LLVM module: " + fault);

  options.jit = JitMode::kOff;
  options.perf = options.profile = false;
  Engine engine(std::move(options));
  Machine& m = engine.runtime().machine;
  auto& reading = m.runtime.Get<Reading>();
  if (const std::error_code failure = reading.Start(m, job.source))
    return Fault("cannot read `" + job.source + "`: " + failure.message());
  if (Engine::Failure failure = engine.RunFile(job.source)) return failure;

  const uint32_t cpu_level = job.for_this_cpu ? HostCpuLevel() : 1;
  const auto object = backend->NewObject(CpuOfLevel(cpu_level), job.for_this_cpu);
  const std::string catalogue = Generate(m, std::vector(reading.forms), *object);
  reading.bundle.catalogue = catalogue;
  const std::string image = reading.bundle.Encode();
  object->AddData(kImageSymbol, image);
  object->AddNote(kNoteSymbol, NoteFor(image, cpu_level));
  std::string bytes;
  fault = object->Finish(kFunctionsSymbol, bytes);
  if (fault.empty()) fault = WriteSharedObject(bytes, job.output);
  if (!fault.empty()) return Fault("cannot write `" + job.output + "`: " + fault);
  return std::nullopt;
}

}  // namespace mj::aot
