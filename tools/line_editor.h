// Reading lines with libedit: editing, history that outlasts the session, and completion.
#pragma once

#include <histedit.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace mj::command {

class LineEditor {
 public:
  // Gives, in order, the words that start with `start`.
  using Completer = std::function<std::vector<std::string>(const std::string& start)>;

  explicit LineEditor(Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  enum class Outcome : uint8_t { kLine, kCancelled, kEnd };
  // Appends one line to `text`, with its line break.
  Outcome Read(const std::string& prompt, std::string& text);
  void Remember(const std::string& entry);

 private:
  static LineEditor& Of(EditLine* editor);
  static char* Prompt(EditLine* editor);
  static unsigned char Complete(EditLine* editor, int key);
  void List(const std::vector<std::string>& words);

  Completer completer_;
  std::string prompt_;
  std::filesystem::path history_file_;  // Empty if history is not kept.
  History* history_;
  EditLine* editor_;
};

}  // namespace mj::command
