#include "jit/aot/binder.h"

#include <absl/strings/str_format.h>

#include "jit/aot/references.h"
#include "jit/backend/module.h"
#include "jit/interpreter/interpreter.h"
#include "runtime/base/assert.h"
#include "runtime/base/bytes.h"

namespace mj::aot {
namespace {

bool IsLowered(const Program& program, const Version& version) {
  return version.body != nullptr && version.body->Holds(program);
}

void Rebind(Machine& m, Entry& entry) {
  entry.native = nullptr;
  ir::Activate(m, entry);
}

}  // namespace

void BoundCode::NoteDeoptimisation(Machine& m) {
  if (entry.native != this) return;
  const auto has_come = [&m](const Version* callee) {
    return IsLowered(m.runtime.program, *callee);
  };
  if (std::ranges::any_of(awaited, has_come)) return Rebind(m, entry);
  if (++deoptimisations == kMostDeoptimisations) binder_.Retire(m, entry);
}

// One body of a recipe.
struct Binder::Part {
  uint64_t shape;
  uint64_t version;
  uint64_t guard;
  std::string_view uses;
  bool settled = false;
};

Binder::~Binder() {
  if (runtime_.jit == this) runtime_.jit = nullptr;
}

void Binder::Add(Library library) {
  // A program that brings its own native code needs no warning that LLVM is missing.
  if (libraries_.empty() && jit::IsModuleInstalled()) jit_ = runtime_.jit;
  runtime_.jit = this;
  runtime_.warm_at = 0;  // Its code is that of optimised bodies.
  runtime_.runs_compiled_libraries = true;
  Loaded& loaded = libraries_.emplace_back(Loaded{std::move(library)});
  for (Bytes in(loaded.library.catalogue); !in.AtEnd();) {
    const std::string_view shape = loaded.shapes.emplace_back(in.Text());
    // The first library keeps a shape, so that an entry's tables all suit one function.
    if (const std::string_view entries = in.Text(); !entries.empty())
      by_shape_.try_emplace(shape, Entries{&loaded, entries});
  }
}

// False if two references that had one word now differ.
bool Binder::Enter(BoundCode& bound, const Part& part, ir::Code& code) {
  for (Bytes in(part.uses); !in.AtEnd();) {
    const Reference reference{static_cast<Reference::Kind>(in.Number()),
                              static_cast<uint32_t>(in.Number())};
    const uint64_t word = WordFor(reference, code, bound);
    const uint64_t slot = in.Number();
    MJ_ASSERT(slot < bound.slots.size(), "a recipe stays within its table");
    const uint64_t before = std::exchange(bound.slots[slot], word);
    if (before != 0 && before != word) return false;
  }
  return true;
}

bool Binder::Fill(BoundCode& bound, const Loaded& owner, std::string_view recipe) {
  Bytes in(recipe);
  bound.slots.resize(in.Number());
  absl::InlinedVector<Part, 4> parts;
  while (!in.AtEnd()) parts.push_back({in.Number(), in.Number(), in.Number(), in.Text()});

  ir::Code& own = ir::CodeOf(bound.entry);
  if (!Enter(bound, parts[0], own)) return false;
  if (!bound.entry.is_resume_point || parts[0].guard != 0) bound.called.push_back(&own);
  if (parts[0].guard != 0) bound.slots[parts[0].guard - 1] = 1;
  // A callee is known once some body that calls it has been entered.
  for (bool more = true; std::exchange(more, false);) {
    for (Part& part : std::span(parts).subspan(1)) {
      const auto* callee = std::bit_cast<const Version*>(bound.slots[part.version]);
      if (callee == nullptr || std::exchange(part.settled, true)) continue;
      if (!IsLowered(runtime_.program, *callee)) {
        bound.awaited.push_back(callee);
        continue;
      }
      ir::Code& code = ir::CodeOf(*callee);
      TakeShape(runtime_.symbols, code, shape_);
      if (shape_ != owner.shapes[part.shape] || !Enter(bound, part, code)) return false;
      bound.called.push_back(&code);
      bound.slots[part.guard - 1] = 1;
      more = true;
    }
  }
  return bound.Holds(runtime_.program);
}

BoundCode* Binder::Find(Entry& entry) {
  const ir::Code& code = ir::CodeOf(entry);
  if (entry.attempts != 0 || code.version->function->evaluated) return nullptr;
  TakeShape(runtime_.symbols, code, shape_);
  const auto found = by_shape_.find(shape_);
  if (found == by_shape_.end()) return nullptr;
  const Loaded& owner = *found->second.owner;
  for (Bytes in(found->second.bytes); !in.AtEnd();) {
    const uint64_t place = in.Number();
    const uint64_t function = in.Number();
    const std::string_view recipe = in.Text();
    if (place != PlaceOf(entry)) continue;
    auto* bound = runtime_.New<BoundCode>(entry, *this);
    bound->code = owner.library.functions[function];
    bound->memory = owner.library.memory;
    return Fill(*bound, owner, recipe) ? bound : nullptr;
  }
  return nullptr;
}

void Binder::Watch(Entry& entry) {
  MJ_ASSERT(runtime_.running->locked, "binding needs the engine lock");
  if (BoundCode* bound = Find(entry)) {
    ++bound_;
    entry.native = bound;
    entry.table = bound->slots.data();
    ir::Activate(*runtime_.running, entry);
  } else if (jit_ != nullptr) {
    jit_->Watch(entry);
  }
}

// The interpreter takes the entry first, since the JIT needs its profile of the paths that did not
// deoptimise too.
void Binder::Retire(Machine& m, Entry& entry) {
  if (jit_ == nullptr) return;
  ++retired_;
  ++entry.attempts;
  Rebind(m, entry);
}

void Binder::NoteHot(Entry& entry) {
  if (jit_ != nullptr) jit_->NoteHot(entry);
}

void Binder::Poll() {
  if (jit_ != nullptr) jit_->Poll();
}

void Binder::Trace(Marker& marker) {
  if (jit_ != nullptr) jit_->Trace(marker);
}

std::string Binder::Report() const {
  if (libraries_.empty()) return {};
  return absl::StrFormat("precompiled: %d entries bound, %d handed to the JIT\n", bound_, retired_);
}

}  // namespace mj::aot
