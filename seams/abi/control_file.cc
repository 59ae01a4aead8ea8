#include "seams/abi/control_file.h"

#include "frontend/reader/reader.h"
#include "frontend/reader/sources.h"
#include "runtime/builtins/builtins.h"
#include "runtime/execution/nested_query.h"

namespace mj::abi {
namespace {

// Returns false if it is none of the facts.
bool Take(Control& control, const Words& fact) {
  const std::string& head = fact[0];
  const auto append = [&](Words& to, int from) {
    to.insert(to.end(), fact.begin() + from, fact.end());
    return true;
  };
  if (head == "functions") return append(control.functions, 1);
  if (head == "imports") return append(control.suffixes, 1);
  if (head == "title" && fact.size() == 2) {
    control.title = fact[1];
    return true;
  }
  if (head == "remedy" && fact.size() == 2) {
    control.remedy = fact[1];
    return true;
  }
  if (head == "entry") {
    return control.entry.empty() && (fact.size() == 2 || fact.size() == 3) &&
           append(control.entry, 1);
  }
  if (head != "needs" || fact.size() < 3) return false;
  return (fact[1] == "extension" && append(control.needs_extensions, 2)) ||
         (fact[1] == "platform" && append(control.needs_platform, 2));
}

}  // namespace

Control ReadControl(Machine& m, const std::filesystem::path& path) {
  Control control{.folder = path.parent_path().parent_path()};
  const auto fail = [&](const std::string& why) {
    if (control.fault.empty()) control.fault = "its control file `" + path.string() + "` " + why;
  };
  Source source(path);
  if (const std::error_code failure = source.Open()) fail("cannot be read: " + failure.message());
  Reader reader(m, source.text());
  reader.StartFile();
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    const Terms parts = PartsOf(form->term);
    Words fact;
    for (const Term part : parts) {
      if (std::optional<std::string> word = TextOf(m.runtime.symbols, part)) fact.push_back(*word);
    }
    if (fact.empty() || fact.size() != parts.size() || !Take(control, fact)) {
      fail(absl::StrCat("has the unknown fact ", Quoted(m, form->term), " on line ",
                        source.PositionOf(form->offset).line));
    }
  }
  if (const auto& error = reader.error()) {
    fail(absl::StrCat("has a syntax error on line ", source.PositionOf(error->offset).line, ": ",
                      error->message));
  }
  if (control.entry.empty()) fail("has no `entry`");
  return control;
}

}  // namespace mj::abi
