#include "tools/line_editor.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <iostream>

#include "tools/report.h"

namespace mj::command {
namespace {

namespace fs = std::filesystem;

constexpr int kHistoryEntries = 2000;
// Encloses the parts of a prompt that take no room.
constexpr char kInvisible = '\1';

fs::path HistoryFile() {
  if (isatty(STDIN_FILENO) == 0) return {};
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state != '\0') return fs::path(state) / "metta-jit/history";
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".local/state/metta-jit/history" : fs::path();
}

std::string CommonStart(const std::string& first, const std::string& last) {
  size_t length = std::ranges::mismatch(first, last).in1 - first.begin();
  while (length > 0 && (first[length] & 0xC0) == 0x80) --length;
  return first.substr(0, length);
}

}  // namespace

LineEditor::LineEditor(Completer completer)
    : completer_(std::move(completer)), history_file_(HistoryFile()), history_(history_init()) {
  // Source text is UTF-8 in every locale, and libedit drops what its locale cannot decode.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  HistEvent event;
  history(history_, &event, H_SETSIZE, kHistoryEntries);
  history(history_, &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) history(history_, &event, H_LOAD, history_file_.c_str());

  // Prompts go to stderr, so that the answers alone can be sent elsewhere.
  editor_ = el_init("metta-jit", stdin, stderr, stderr);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_PROMPT_ESC, Prompt, kInvisible);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_ADDFN, "complete", "Complete a name", Complete);
  for (const auto& [keys, action] : {std::pair{"^I", "complete"},
                                     {"^R", "em-inc-search-prev"},
                                     {"^W", "ed-delete-prev-word"},
                                     {"\\e[1~", "ed-move-to-beg"},
                                     {"\\e[3~", "ed-delete-next-char"},
                                     {"\\e[4~", "ed-move-to-end"},
                                     {"\\e[1;5C", "em-next-word"},
                                     {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor_, EL_BIND, keys, action, nullptr);
  }
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor::Outcome LineEditor::Read(const std::string& prompt, std::string& text) {
  // libedit would drop the bytes that are not UTF-8, and end a line at a carriage return.
  if (isatty(STDIN_FILENO) == 0) {
    std::string line;
    if (!std::getline(std::cin, line)) return Outcome::kEnd;
    text += line + '\n';
    return Outcome::kLine;
  }
  // libedit drops an invisible part that ends the prompt, so the last space stays outside.
  prompt_ = UsesColour() ? "\1\033[1;34m\1" + prompt + "\1\033[0m\1 " : prompt + " ";
  int count = 0;
  const char* line = el_gets(editor_, &count);
  if (line == nullptr) {
    if (count < 0 && errno == EINTR) return Outcome::kCancelled;
    std::fputs("\n", stderr);
    return Outcome::kEnd;
  }
  text += line;
  if (!text.ends_with('\n')) text += '\n';
  return Outcome::kLine;
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  history(history_, &event, H_ENTER, entry.c_str());
  if (history_file_.empty()) return;
  std::error_code ignored;
  fs::create_directories(history_file_.parent_path(), ignored);
  if (history(history_, &event, H_SAVE, history_file_.c_str()) >= 0) return;
  Report("metta-jit: warning: cannot keep the history in `" + history_file_.string() + "`\n");
  history_file_.clear();
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

char* LineEditor::Prompt(EditLine* editor) { return Of(editor).prompt_.data(); }

unsigned char LineEditor::Complete(EditLine* editor, int) {
  const LineInfo* line = el_line(editor);
  const std::string before(line->buffer, line->cursor);
  const std::string start = before.substr(before.find_last_of(" \t\n()") + 1);
  // Where no word has begun, a tab is indentation, as in pasted code.
  if (start.empty()) return el_insertstr(editor, "  ") == 0 ? CC_REFRESH : CC_ERROR;

  const std::vector<std::string> words = Of(editor).completer_(start);
  if (words.empty()) return CC_REFRESH_BEEP;
  const std::string known =
      words.size() == 1 ? words[0] + " " : CommonStart(words[0], words.back());
  if (known.size() > start.size()) {
    return el_insertstr(editor, known.c_str() + start.size()) == 0 ? CC_REFRESH : CC_ERROR;
  }
  Of(editor).List(words);
  return CC_REDISPLAY;
}

void LineEditor::List(const std::vector<std::string>& words) {
  constexpr size_t kMostListed = 100;
  int columns = 80;
  el_get(editor_, EL_GETTC, "co", &columns, nullptr);
  std::string listing = "\n";
  size_t used = 0;
  for (size_t i = 0; i < std::min(words.size(), kMostListed); ++i) {
    if (used != 0 && used + words[i].size() + 2 > static_cast<size_t>(columns)) {
      listing += '\n';
      used = 0;
    }
    listing += words[i] + "  ";
    used += words[i].size() + 2;
  }
  if (words.size() > kMostListed) {
    listing += "\nand " + std::to_string(words.size() - kMostListed) + " more";
  }
  std::fprintf(stderr, "%s\n", listing.c_str());
}

}  // namespace mj::command
