#include "frontend/reader/read_ahead.h"

#include <list>

#include "runtime/base/thread.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

constexpr size_t kSegmentBytes = size_t{1} << 17;
constexpr size_t kSegmentsPerCore = 8;
constexpr size_t kLeastBytes = size_t{1} << 20;
// So many lookups are started before the first is finished, and their cache misses overlap.
constexpr size_t kAhead = 16;

}  // namespace

struct ReadAhead::Segment {
  size_t begin;
  size_t end;
  bool is_sound = false;
  size_t forms = 0;
  Outline outline;
};

// Segments that other threads start on at once.
class ReadAhead::Batch {
 public:
  Batch(const Reader& reader, std::vector<Segment> cut, bool outlines)
      : segments(std::move(cut)), start_(reader), outlines_(outlines) {
    try {
      while (helpers_.size() + 1 < std::min<size_t>(CoreCount(), segments.size())) {
        helpers_.emplace_back([this] { Work(); });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): Finish() does the rest.
    }
  }
  ~Batch() { taken_ = segments.size(); }

  void Finish() {
    Work();
    helpers_.clear();
  }

  std::vector<Segment> segments;

 private:
  void Work() {
    for (size_t i = 0; (i = taken_++) < segments.size();) {
      Segment& segment = segments[i];
      // An outline is several times the size of its text.
      if (segment.end - segment.begin > kLeastBytes) continue;
      Reader reader =
          start_.Aside(segment.begin, segment.end, outlines_ ? &segment.outline : nullptr);
      while (reader.SkipForm()) ++segment.forms;
      segment.is_sound = !reader.error();
    }
  }

  const Reader start_;
  bool outlines_;
  std::atomic<size_t> taken_ = 0;
  std::list<Thread> helpers_;
};

ReadAhead::ReadAhead(Machine& m, Reader& reader, const Space* taker)
    : m_(m),
      reader_(reader),
      taker_(taker),
      uncut_(reader.text().size() < kLeastBytes ? reader.text().size() : reader.NextOffset()) {}

ReadAhead::~ReadAhead() = default;

std::unique_ptr<ReadAhead::Batch> ReadAhead::NewBatch(bool outlines) {
  const std::string_view text = reader_.text();
  if (uncut_ == text.size()) return nullptr;
  std::vector<Segment> segments;
  for (size_t left = kSegmentsPerCore * CoreCount(); left > 0 && uncut_ < text.size(); --left) {
    const size_t line = text.find("\n(", uncut_ + kSegmentBytes);
    const size_t end = line != std::string_view::npos ? line + 1 : text.size();
    segments.push_back({.begin = std::exchange(uncut_, end), .end = end});
  }
  return std::make_unique<Batch>(reader_, std::move(segments), outlines);
}

ReadAhead::Segment* ReadAhead::TakeSegment(bool outlines) {
  if (coming_ == nullptr) coming_ = NewBatch(outlines);
  while (!reader_.error()) {
    if (ready_ == nullptr || segments_passed_ == ready_->segments.size()) {
      if (coming_ == nullptr) break;
      coming_->Finish();
      ready_ = std::exchange(coming_, NewBatch(outlines));
      segments_passed_ = 0;
    }
    Segment& segment = ready_->segments[segments_passed_];
    if (segment.begin > reader_.NextOffset()) break;
    ++segments_passed_;
    if (segment.begin == reader_.offset() && segment.is_sound) return &segment;
  }
  return nullptr;
}

bool ReadAhead::SkipForms() {
  const Segment* segment = TakeSegment(/*outlines=*/false);
  return segment != nullptr ? reader_.SkipChecked(segment->end, segment->forms)
                            : reader_.SkipForm();
}

// They are built in step, from their last elements to their first.
void ReadAhead::InternLists(const Outline& outline, std::span<const Outline::List> lists) {
  Store& store = m_.runtime.store;
  size_t longest = 0;
  for (const Outline::List& list : lists) longest = std::max<size_t>(longest, list.elements.count);
  for (size_t step = 1; step <= longest; ++step) {
    const auto for_each_cell = [&](auto visit) {
      for (const Outline::List& list : lists) {
        if (step > list.elements.count) continue;
        visit(terms_[outline.PartsOf(list.elements)[list.elements.count - step]],
              terms_[list.part]);
      }
    };
    for_each_cell([&](Term head, Term tail) { store.PrefetchAnchor(head, tail); });
    for_each_cell([&](Term head, Term tail) { store.PrefetchCell(head, tail); });
    for_each_cell([&](Term head, Term& tail) { tail = store.Cons(head, tail); });
  }
}

// If the space stored few for the last segment, its layouts will cover those of the next too.
bool ReadAhead::AreListsWanted() {
  constexpr size_t kMostFormsForEach = 4;
  if (taker_ == nullptr) return true;
  const uint64_t before = std::exchange(expressions_stored_, taker_->expressions_stored());
  return (expressions_stored_ - before) * kMostFormsForEach > forms_given_;
}

void ReadAhead::Intern(const Outline& outline) {
  terms_.assign(outline.parts(), kNil);
  Symbols& symbols = m_.runtime.symbols;
  for (size_t i = 0; i < outline.symbols.size(); ++i) {
    if (i + kAhead < outline.symbols.size()) symbols.Prefetch(outline.symbols[i + kAhead].text);
    terms_[outline.symbols[i].part] = symbols.InternTransient(outline.symbols[i].text);
  }
  // Reading a float starts its miss.
  for (const auto& [part, text] : outline.other_leaves) {
    reader_.Seek(text.data() - reader_.text().data());
    terms_[part] = reader_.NextForm().value_or(Reader::Form{kNil}).term;
  }
  for (const auto& [part, text] : outline.other_leaves) {
    terms_[part] = m_.runtime.store.Intern(terms_[part]);
  }
  unbuilt_.assign(outline.parts(), {});
  const bool stores_lists = AreListsWanted();
  for (const std::span<const Outline::List> lists : outline.lists) {
    if (!stores_lists) {
      for (const Outline::List& list : lists) unbuilt_[list.part] = list.elements;
      continue;
    }
    for (size_t first = 0; first < lists.size(); first += kAhead) {
      InternLists(outline, lists.subspan(first, std::min(kAhead, lists.size() - first)));
    }
  }
}

Term ReadAhead::ListOf(Outline::Elements elements) {
  Terms items;
  for (const Outline::Part part : outline_->PartsOf(elements))
    items.push_back(unbuilt_[part].count != 0 ? ListOf(unbuilt_[part]) : terms_[part]);
  return m_.List(items);
}

std::optional<Reader::Form> ReadAhead::NextForm() {
  if (outline_ == nullptr || forms_given_ == outline_->forms.size() || reader_.HasTokenClasses()) {
    outline_ = nullptr;
    // A token class may take any token, and its builder may have effects.
    const Segment* segment = reader_.HasTokenClasses() ? nullptr : TakeSegment(/*outlines=*/true);
    if (segment == nullptr) return reader_.NextForm();
    outline_ = &segment->outline;
    Intern(*outline_);
    forms_given_ = 0;
  }
  const Outline::Form& form = outline_->forms[forms_given_++];
  if (form.elements.count == 0) {
    reader_.Seek(form.begin);
    return reader_.NextForm();
  }
  reader_.Seek(form.end);
  return Reader::Form{ListOf(form.elements), /*runs=*/false, form.begin};
}

void ReadAhead::Trace(Marker& marker) const {
  for (const Term term : terms_) marker.Mark(term);
}

}  // namespace mj
