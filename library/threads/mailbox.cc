#include "library/threads/mailbox.h"

#include "runtime/terms/handle.h"

namespace mj {
namespace {

// Roughly what its containers take while they are empty.
constexpr size_t kContainerBytes = 768;

const char* NameOf(Mailbox::Kind kind) {
  return kind == Mailbox::Kind::kChannel ? "Channel" : "Future";
}

class MailboxHandle final : public Handle {
 public:
  MailboxHandle(Machine& m, Mailbox& target, uint64_t number)
      : Handle(Word(m, NameOf(target.kind)), sizeof(MailboxHandle) + kContainerBytes),
        mailbox(target) {
    serial = number;
    state = &target;
  }
  std::string Print() const override {
    return absl::StrCat("<", NameOf(mailbox.kind), " ", serial, ">");
  }

  Mailbox& mailbox;
};

}  // namespace

Term Mailbox::NewHandle(Machine& m, uint64_t number) {
  return m.runtime.store.Adopt(std::make_unique<MailboxHandle>(m, *this, number));
}

Mailbox& Mailbox::Behind(Term handle) {
  return static_cast<MailboxHandle&>(Handle::Of(Deref(handle))).mailbox;
}

Mailbox* Mailbox::Of(Machine& m, Term handle, Kind kind) {
  handle = Deref(handle);
  const auto* own = IsHandle(handle) ? dynamic_cast<MailboxHandle*>(&Handle::Of(handle)) : nullptr;
  if (own != nullptr && own->mailbox.kind == kind) return &own->mailbox;
  RaiseBadArgument(m, 1, NameOf(kind), handle);
  return nullptr;
}

void Mailbox::KeepError(Machine& m) {
  if (has_error()) return;
  error_ = m.error;
  error_.complete &= !IsCyclic(m, m.value);
  formal_ = error_.complete ? m.runtime.store.Intern(m.value) : Word(m, "cyclic_error");
}

Outcome Mailbox::RaiseError(Machine& m) const {
  m.value = Instantiate(m, formal_);
  m.error = error_;
  return m.RaiseAgain();
}

Term Mailbox::ListOfTerms(Machine& m) const {
  Term list = kNil;
  for (size_t i = terms.size(); i-- > 0;) list = m.Cons(Instantiate(m, terms[i]), list);
  return list;
}

size_t Mailbox::Bytes() const {
  return sizeof(Mailbox) + (terms.size() + jobs.size()) * sizeof(Term);
}

void Mailbox::Trace(Marker& marker) const {
  for (const Term term : terms) marker.Mark(term);
  for (const Term job : jobs) marker.Mark(job);
  marker.Mark(formal_);
  error_.Trace(marker);
}

}  // namespace mj
