// Reading and replacing whole files, which may be compressed with gzip.
#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace mj {

// What is wrong, as the end of a sentence that starts with the file's name.
using FileFault = std::optional<std::string>;

// "cannot be VERB: REASON", in the same words in every locale.
std::string SystemFault(std::string_view verb, int cause = errno);

// Appends the file's bytes as they are, and stops soon after `most_bytes`.
std::error_code ReadFile(const std::string& path, std::string& bytes, size_t most_bytes = SIZE_MAX);

// Unpacks a compressed file, and passes any other through as it is.
FileFault ReadWhole(const std::string& path, size_t most_bytes, std::string& bytes);

// Gives a regular file these bytes, compressed if its name ends in `.gz`. It keeps its owner,
// group, permissions, ACL and links. Whenever the process or the machine stops, the old or the new
// content is whole on the disk.
FileFault ReplaceWhole(const std::string& path, std::span<const std::string_view> pieces);
inline FileFault ReplaceWhole(const std::string& path, std::string_view bytes) {
  return ReplaceWhole(path, std::span(&bytes, 1));
}
// Is it a device, a pipe, a file of the kernel's or a name for an open descriptor?
bool IsSpecialFile(const std::string& path);

// Must what is appended to this file be compressed?
bool AppendsCompressed(const std::string& path);
// One gzip member. Members that follow each other unpack as one text.
std::string Compressed(std::string_view bytes);

}  // namespace mj
