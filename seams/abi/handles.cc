// Handles, as C sees them.

#include "runtime/terms/numbers.h"
#include "seams/abi/plugin_handle.h"

namespace mj::abi {
namespace {

mj_term MakeHandle(mj_module* module, const mj_handle_type* type, void* value, size_t bytes) {
  Machine& m = module->machine();
  const auto instead = [&](Outcome other) {
    if (type->release != nullptr) type->release(value);
    return Bits(other);
  };
  if (type->name == nullptr || *type->name == '\0') {
    return instead(Refuse(m, "metta_plugin_error", {}, "a handle's type needs a name"));
  }
  std::optional<uint64_t> hash;
  if (type->hash != nullptr && type->equal != nullptr) {
    for (auto [at, end] = module->handles.equal_range(hash.emplace(type->hash(value))); at != end;
         ++at) {
      const PluginHandle& known = *PluginHandle::Of(at->second);
      if (&known.callbacks == type && type->equal(known.value, value)) return instead(at->second);
    }
  }
  const Term handle =
      m.runtime.store.Adopt(std::make_unique<PluginHandle>(*module, *type, value, bytes));
  if (hash) PluginHandle::Of(handle)->listed = module->handles.emplace(*hash, handle);
  if (type->elements != nullptr) m.runtime.handles_have_elements = true;
  if (type->match != nullptr) Host::Of(m).has_matchers = true;
  // A loop that makes only handles would never fill the heap.
  if (!m.runtime.IsPinned() && m.heap.old_bytes + m.runtime.SharedBytes() >= m.heap.full_at) {
    m.heap.wants_collection = true;
    m.RequestSafepoint();
  }
  return Bits(handle);
}

mj_term MakeStandIn(mj_engine* engine, mj_term number, mj_term handle) {
  if (IsStatus(In(number)) || IsStatus(In(handle))) return MJ_ERROR;
  const Term plain = Plain(In(number));
  if (!IsFloat(plain) && !(IsInteger(plain) && mpz_size(BigView(plain).get()) <= 1)) {
    Mismatch(engine, number, 1, "a float, or an integer of up to 64 bits");
    return MJ_ERROR;
  }
  if (PluginHandle::Of(In(handle)) == nullptr) {
    Mismatch(engine, handle, 2, "Handle");
    return MJ_ERROR;
  }
  Term* box = MachineOf(engine).Allocate(kStandInWords);
  if (IsInt(plain)) {
    const int64_t value = IntValue(plain);
    const uint64_t limbs = value != 0 ? 1 : 0;
    box[0] = Header(Box::kBigInt, (limbs << 1) | (value < 0 ? 1 : 0));
    box[1] = static_cast<Term>(std::abs(value));
  } else {
    std::copy_n(Words(plain), 2, box);
  }
  box[0] = Term{Bits(box[0]) | kStandInFlag};
  box[2] = plain;
  box[3] = In(handle);
  return Bits(Tagged(box, tag::kBox));
}

bool IsOwnHandle(mj_term term, const mj_handle_type* type, void** value) {
  const PluginHandle* handle = PluginHandle::Of(Original(In(term)));
  if (handle == nullptr || &handle->callbacks != type) return false;
  if (value != nullptr) *value = handle->value;
  return true;
}

}  // namespace

// Streams go first, since one may use its
// handle, and then the newest handle, since it may need an older one.
void ReleaseHandles(Machine& m) {
  EndCursors(m);
  m.AbandonIterations();
  const Host::Handles& living = *Host::Of(m).handles;
  std::vector<PluginHandle*> handles(living.begin(), living.end());
  std::ranges::sort(handles, std::greater(), &PluginHandle::serial);
  for (PluginHandle* handle : handles) handle->Release();
}

void AddHandleCalls(mj_api& api) {
  api.handle = MakeHandle;
  api.stand_in = MakeStandIn;
  api.is_handle = IsOwnHandle;
  api.get_handle = [](mj_engine* e, mj_term t, int position, const mj_handle_type* type,
                      void** value) {
    return IsOwnHandle(t, type, value) || Mismatch(e, t, position, type->name);
  };
}

}  // namespace mj::abi
