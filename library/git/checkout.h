// A folder that is to hold a git repository, for `git-import!`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mj {

// The end of the URL, without `.git`.
std::string RepositoryName(const std::string& url);

// Whatever a program gives stands after `--`, or is checked to be a commit's hexadecimal name.
class Checkout {
 public:
  // What went wrong, as the rest of a sentence that starts with the operation.
  using Fault = std::optional<std::string>;

  // The script and the commit may be empty.
  Checkout(std::string url, std::string script, std::filesystem::path folder, std::string commit)
      : url_(std::move(url)),
        script_(std::move(script)),
        folder_(std::move(folder)),
        commit_(std::move(commit)) {}

  // Clones it, or checks the folder that is there and moves it to the commit. Then runs the script.
  Fault Prepare() const;

 private:
  Fault Clone() const;
  Fault Reuse() const;
  Fault Pin() const;
  Fault Move() const;
  Fault CheckOut(const std::filesystem::path& checkout, const std::string& remote) const;
  Fault Build() const;
  std::string Shown() const { return "`" + folder_.string() + "`"; }

  const std::string url_;
  const std::string script_;
  const std::filesystem::path folder_;
  const std::string commit_;
};

}  // namespace mj
