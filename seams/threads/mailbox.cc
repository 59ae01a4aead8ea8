#include "seams/threads/mailbox.h"

namespace mj {

// A handle may outlive this, so each mailbox shares the set that it must leave.
class Mailboxes final : public Extension {
 public:
  explicit Mailboxes(Runtime&) {}
  void Trace(Marker& marker) const override {
    for (const Mailbox* mailbox : *all) mailbox->Trace(marker);
  }

  std::shared_ptr<Mailbox::Set> all = std::make_shared<Mailbox::Set>();
  uint64_t handles = 0;
};

namespace {

const char* NameOf(Mailbox::Kind kind) {
  return kind == Mailbox::Kind::kChannel ? "Channel" : "Future";
}

class MailboxHandle final : public Handle {
 public:
  MailboxHandle(Machine& m, std::shared_ptr<Mailbox> target)
      : Handle(Word(m, NameOf(target->kind)), sizeof(Mailbox) + 1024), mailbox(std::move(target)) {
    serial = ++m.runtime.Get<Mailboxes>().handles;
  }
  std::string Print() const override {
    return absl::StrCat("<", NameOf(mailbox->kind), " ", serial, ">");
  }
  Term Elements(Machine&) const override { return kNone; }
  int64_t Length() const override { return -1; }
  bool HasOneType() const override { return true; }
  Term Types(Machine&) const override { return kNone; }
  Term Applier(Machine&) const override { return kNone; }
  bool IsNumber() const override { return false; }
  Term Operate(Machine&, std::string_view, std::span<const Term>) const override { return kNone; }

  const std::shared_ptr<Mailbox> mailbox;
};

}  // namespace

Mailbox::Mailbox(Runtime& runtime, Kind of, size_t most)
    : kind(of), capacity(most), all_(runtime.Get<Mailboxes>().all) {
  all_->insert(this);
}

Mailbox::~Mailbox() { all_->erase(this); }

Term Mailbox::NewHandle(Machine& m) {
  return m.runtime.store.Adopt(std::make_unique<MailboxHandle>(m, shared_from_this()));
}

Mailbox& Mailbox::Behind(Term handle) {
  return *static_cast<MailboxHandle&>(Handle::Of(Deref(handle))).mailbox;
}

std::shared_ptr<Mailbox> Mailbox::Of(Machine& m, Term handle, Kind kind) {
  handle = Deref(handle);
  const auto* own = IsHandle(handle) ? dynamic_cast<MailboxHandle*>(&Handle::Of(handle)) : nullptr;
  if (own != nullptr && own->mailbox->kind == kind) return own->mailbox;
  RaiseBadArgument(m, 1, NameOf(kind), handle);
  return nullptr;
}

void Mailbox::KeepError(Machine& m) {
  if (has_error()) return;
  error_ = m.error;
  error_.complete &= !IsCyclic(m, m.value);
  formal_ = error_.complete ? m.runtime.store.Intern(m.value) : Word(m, "cyclic_error");
}

Term Mailbox::RaiseError(Machine& m) {
  m.value = Instantiate(m, formal_);
  m.error = error_;
  return m.RaiseAgain();
}

void Mailbox::Trace(Marker& marker) const {
  for (const Term term : terms) marker.Mark(term);
  for (const Term job : jobs) marker.Mark(job);
  marker.Mark(formal_);
  marker.Mark(error_.origin.form);
  for (const Error::Caller& caller : error_.callers) marker.Mark(caller.origin.form);
}

}  // namespace mj
