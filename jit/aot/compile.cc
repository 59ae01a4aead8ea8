#include "jit/aot/compile.h"

#include <absl/strings/str_format.h>

#include "frontend/reader/diagnostics.h"
#include "jit/aot/builder.h"
#include "jit/aot/libraries.h"
#include "jit/aot/reach.h"
#include "jit/aot/reading.h"
#include "jit/aot/shared_object.h"
#include "jit/backend/module.h"

namespace mj::aot {
namespace {

// LLVM's time grows faster than the code, and such a body is mostly data.
constexpr size_t kMostInstructions = 4000;
// Each resume point has its own copy of what follows it.
constexpr size_t kMostResumedInstructions = 4000;

std::string Fault(const std::string& message) { return "metta-jit: error: " + message + "\n"; }

// Finds lines without counting from the start of the file each time.
class LineFinder {
 public:
  LineFinder(Frontend& frontend, const Reading& reading)
      : m_(frontend.runtime.machine), sources_(frontend.sources), reading_(reading) {}

  Lines Of(const ir::Code& code) {
    const auto first =
        std::ranges::find_if(code.origins, [](Origin o) { return o.top.source != 0; });
    if (first == code.origins.end()) return {};
    const uint32_t number = first->top.source;
    Source& source = sources_[number];
    const auto [path, added] = paths_.try_emplace(number);
    if (added) path->second = reading_.PathInLibrary(source.name());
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
  Sources& sources_;
  const Reading& reading_;
  absl::flat_hash_map<uint32_t, std::string> paths_;  // By source.
  absl::flat_hash_map<const Source*, std::vector<size_t>> ends_;
};

// `spare` is how many instructions may still be copied to resume points.
std::vector<Entry*> EntriesOf(const Subject& subject, size_t& spare) {
  ir::Code& code = *subject.code;
  std::vector<Entry*> entries;
  if (code.instructions.size() > kMostInstructions) return entries;
  if (subject.starts) entries.push_back(code.version);
  spare += code.instructions.size();
  // The last resume point is the innermost loop of a search.
  for (auto point = subject.resume_points.rbegin(); point != subject.resume_points.rend();
       ++point) {
    const size_t copied = code.instructions.size() - *point;
    if (copied > spare) break;
    spare -= copied;
    entries.push_back(&code.ResumePointFor(code.instructions[*point]));
  }
  return entries;
}

// Returns the catalogue.
std::string Generate(Frontend& frontend, const Reading& reading, jit::ObjectWriter& object) {
  Runtime& runtime = frontend.runtime;
  const Runtime::Pin pin(runtime);
  std::vector<Subject> subjects = Reach(frontend, std::vector(reading.forms));
  Guess(subjects);
  Builder builder(runtime, object);
  LineFinder finder(frontend, reading);
  // The groups of a large function repeat its general equations, so they share one allowance.
  absl::flat_hash_map<std::string, size_t> allowances;
  for (const Subject& subject : subjects) {
    const Version& version = *subject.code->version;
    size_t own = kMostResumedInstructions;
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

std::optional<std::string> Compile(Frontend& frontend, const Job& job) {
  Machine& m = frontend.runtime.machine;
  if (!job.output.ends_with(".so"))
    return Fault("`import!` knows a library by `.so`, and `" + job.output + "` does not end so");
  if (IsCompiledLibrary(job.source)) return Fault("`" + job.source + "` is not MeTTa source");
  std::string fault;
  const std::unique_ptr<jit::Backend> backend =
      jit::LoadBackend({.helpers = &jit::RuntimeHelpers(),
                        .lists = m.runtime.options.dump_llvm,
                        .perf = job.has_frame_pointers},
                       fault);
  if (backend == nullptr) return Fault("compiling needs the LLVM module: " + fault);

  m.runtime.warm_at = 0;
  m.runtime.runs_compiled_libraries = true;
  auto& reading = m.runtime.Add<Reading>(frontend);
  if (const std::error_code failure = reading.Start(m, job.source))
    return Fault("cannot read `" + job.source + "`: " + failure.message());
  if (!frontend.loader.RunFile({.scope = m.runtime.program.self_scope()}, job.source)) {
    return Describe(m, frontend.sources, m.error);
  }

  const uint32_t cpu_level = job.for_this_cpu ? HostCpuLevel() : 1;
  const auto object = backend->NewObject(CpuOfLevel(cpu_level), job.for_this_cpu);
  const std::string catalogue = Generate(frontend, reading, *object);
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
