#include "jit/aot/bundle.h"

#include <absl/strings/str_format.h>

#include "jit/aot/library_file.h"
#include "runtime/base/bytes.h"

namespace mj::aot {

std::string PathKey(std::string_view path) {
  return path.starts_with('/') ? absl::StrFormat("#%08x", Checksum(path)) : std::string(path);
}

Bundle Bundle::Decode(std::string_view image) {
  Bundle bundle;
  Bytes in(image);
  bundle.files.resize(in.Number());
  for (File& file : bundle.files) file = {in.Text(), in.Text(), in.Text()};
  bundle.imports.resize(in.Number());
  for (Import& import : bundle.imports) import = {in.Number(), in.Number(), in.Text(), in.Text()};
  bundle.catalogue = in.Text();
  return bundle;
}

std::string Bundle::Encode() const {
  std::string image;
  PutNumber(image, files.size());
  for (const File& file : files) {
    for (const std::string_view text : {file.path, file.origin, file.text}) PutText(image, text);
  }
  PutNumber(image, imports.size());
  for (const Import& import : imports) {
    PutNumber(image, import.importer);
    PutNumber(image, import.file);
    PutText(image, import.name);
    PutText(image, import.library);
  }
  PutText(image, catalogue);
  return image;
}

}  // namespace mj::aot
