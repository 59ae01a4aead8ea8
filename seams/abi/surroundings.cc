// What a program that embeds the engine puts around it: output and paths.
#include <filesystem>

#include "seams/abi/host.h"

namespace mj::abi {
namespace {

// Stands in for one of the runtime's streams while it exists.
class Redirection {
 public:
  using Write = void (*)(void*, const char*, size_t);

  Redirection(std::FILE*& stream, void* data, Write write)
      : stream_(stream), before_(stream), data_(data), write_(write) {
    std::fflush(stream);
    stream = fopencookie(this, "w", {.write = Take});
    std::setvbuf(stream, nullptr, _IONBF, 0);
  }
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection() { std::fclose(std::exchange(stream_, before_)); }

 private:
  // Whole lines never end inside a character.
  static ssize_t Take(void* cookie, const char* text, size_t size) {
    auto& self = *static_cast<Redirection*>(cookie);
    self.line_.append(text, size);
    if (self.line_.ends_with('\n')) {
      self.write_(self.data_, self.line_.data(), self.line_.size());
      self.line_.clear();
    }
    return static_cast<ssize_t>(size);
  }

  std::FILE*& stream_;
  std::FILE* before_;
  void* data_;
  Write write_;
  std::string line_;
};

}  // namespace

struct Redirections final : Extension {
  std::optional<Redirection> output;
  std::optional<Redirection> diagnostics;
};

namespace {

void SetOutput(mj_engine* engine, mj_channel channel, void* data, Redirection::Write write) {
  Runtime& runtime = MachineOf(engine).runtime;
  Redirections*& all = runtime.host->redirections;
  if (all == nullptr) all = &runtime.Add<Redirections>();
  const bool output = channel == MJ_OUTPUT;
  std::optional<Redirection>& own = output ? all->output : all->diagnostics;
  own.reset();
  if (write == nullptr) return;
  own.emplace(output ? runtime.options.output : runtime.options.diagnostics, data, write);
}

bool AddLibraryPath(mj_engine* engine, const char* folder, const char* alias) {
  Machine& m = MachineOf(engine);
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) {
    Refuse(m, "existence_error", {Word(m, "directory"), m.String(folder)},
           absl::StrCat("`", folder, "` is not a folder"));
    return false;
  }
  std::string path = std::filesystem::absolute(folder, ignored);
  if (alias != nullptr) {
    Host::Of(m).frontend.importer.library_aliases.emplace_back(alias, std::move(path));
  } else {
    m.runtime.options.library_paths.push_back(std::move(path));
  }
  return true;
}

const char* Locate(mj_engine* engine, const char* name) {
  Machine& m = MachineOf(engine);
  Frontend& frontend = Host::Of(m).frontend;
  std::vector<std::filesystem::path> neighbours;
  if (const std::vector<uint32_t>& loading = frontend.loader.loading(); !loading.empty()) {
    neighbours = {frontend.sources[loading.back()].name(),
                  frontend.sources[loading.front()].name()};
  }
  neighbours.emplace_back();
  for (const std::filesystem::path& neighbour : neighbours) {
    std::error_code ignored;
    const std::filesystem::path path = neighbour.parent_path() / name;
    if (!is_regular_file(path, ignored)) continue;
    return Lend(m, absolute(path, ignored).lexically_normal());
  }
  m.Raise(Formal(m, "existence_error", {Word(m, "file"), m.String(name)}),
          absl::StrCat("finds no file `", name,
                       "` beside this file, beside the entry file or in the working directory"));
  return nullptr;
}

}  // namespace

void AddSurroundingCalls(mj_api& api) {
  api.set_output = SetOutput;
  api.set_arguments = [](mj_engine* e, const char* const* arguments, size_t count) {
    Machine& m = MachineOf(e);
    m.runtime.options.arguments.assign(arguments, arguments + count);
  };
  api.get_arguments = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    Terms words;
    for (const std::string& word : m.runtime.options.arguments) {
      words.push_back(In(Host::Of(m).api.string(e, word.data(), word.size())));
    }
    return Bits(m.List(words));
  };
  api.add_library_path = AddLibraryPath;
  api.current_file = [](mj_engine* e) {
    Frontend& frontend = Host::Of(MachineOf(e)).frontend;
    const std::vector<uint32_t>& loading = frontend.loader.loading();
    return loading.empty() ? nullptr : frontend.sources[loading.back()].name().c_str();
  };
  api.locate = Locate;
  api.trace = [](mj_engine* e, const char* name, bool on) {
    Machine& m = MachineOf(e);
    return MayRun(m, "trace") && (Host::Of(m).features.trace(name, on), true);
  };
}

}  // namespace mj::abi
