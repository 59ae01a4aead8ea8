// A handle whose behaviour is a plugin's table of callbacks.
#pragma once

#include "runtime/terms/handle.h"
#include "seams/abi/host.h"

namespace mj::abi {

struct PluginHandle final : Handle {
  PluginHandle(mj_module& owner, const mj_handle_type& its_type, void* its_value, size_t size)
      : Handle(Word(owner.machine(), its_type.name), size),
        module(owner.shared_from_this()),
        callbacks(its_type),
        value(its_value),
        living(owner.runtime.host->handles) {
    living->insert(this);
    serial = ++Host::Of(owner.machine()).last_handle;
  }
  ~PluginHandle() override {
    if (listed) module->handles.erase(*listed);
    Release();
  }

  void Release() {
    if (living->erase(this) != 0 && callbacks.release != nullptr) callbacks.release(value);
  }

  static PluginHandle* Of(Term t) {
    return IsHandle(t) ? dynamic_cast<PluginHandle*>(&Handle::Of(t)) : nullptr;
  }

  std::string Print() const override {
    std::string text(64, '\0');
    int size = callbacks.print != nullptr ? callbacks.print(value, text.data(), text.size()) : -1;
    if (size >= std::ssize(text)) {
      text.resize(size_t{1} + size);
      size = std::min(size, callbacks.print(value, text.data(), text.size()));
    }
    return size < 0 ? absl::StrCat("<", callbacks.name, " ", serial, ">") : text.substr(0, size);
  }

  Outcome Elements(Machine& m) const override {
    const Outcome view = Ask(m, callbacks.elements, value);
    return view == kUnwind || IsList(*view) ? view : kNone;
  }
  int64_t Length() const override {
    return callbacks.length != nullptr ? std::min(callbacks.length(value), kMaxInt) : -1;
  }

  bool HasOneType() const override { return callbacks.types == nullptr && !IsNumber(); }
  Outcome Types(Machine& m) const override {
    const Outcome given = Ask(m, callbacks.types, value);
    if (given == kUnwind) return kUnwind;
    Terms types = PartsOf(*given);
    if (types.empty()) types.push_back(type);
    if (IsNumber() && std::ranges::count(types, sym::kNumber) == 0) types.push_back(sym::kNumber);
    return m.List(types);
  }

  Outcome Applier(Machine& m) const override { return Ask(m, callbacks.applier, value); }

  bool IsNumber() const override {
    return callbacks.is_number != nullptr && callbacks.operate != nullptr &&
           callbacks.is_number(value);
  }
  Outcome Operate(Machine& m, std::string_view operation,
                  std::span<const Term> arguments) const override {
    return Ask(m, callbacks.operate, std::string(operation).c_str(), Out(arguments.data()),
               arguments.size());
  }

  bool Matches() const {
    return callbacks.match != nullptr &&
           (callbacks.has_match == nullptr || callbacks.has_match(value));
  }

  template <class... Parameters, class... Arguments>
  static Outcome Ask(Machine& m, mj_term (*run)(mj_engine*, Parameters...),
                     Arguments... arguments) {
    if (run == nullptr) return kNone;
    m.Lock();
    const Callback callback(m, /*may_run=*/false);
    const Outcome answer = In(run(EngineOf(m), arguments...));
    return answer == kUnwind ? Failed(m) : IsStatus(answer) ? kNone : answer;
  }

  std::shared_ptr<mj_module> module;
  const mj_handle_type& callbacks;
  void* value;
  const std::shared_ptr<Host::Handles> living;
  std::optional<decltype(mj_module::handles)::iterator> listed;
};

}  // namespace mj::abi
