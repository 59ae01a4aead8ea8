// Counts and times the calls of extensions' functions.
//
// While it is on, each function's callbacks are replaced by ones that keep the figures, so code
// that is already compiled is measured too, and nothing is paid while it is off.
#include <absl/cleanup/cleanup.h>

#include <chrono>

#include "seams/abi/host.h"

namespace mj::abi {
namespace {

using Clock = std::chrono::steady_clock;

struct Meter {
  mj_function own{};
  int64_t calls = 0;
  int64_t redos = 0;
  Clock::duration time{};
};

auto Timing(Meter& meter) {
  return absl::Cleanup([&meter, start = Clock::now()] { meter.time += Clock::now() - start; });
}

struct MeteredStream {
  Meter& meter;
  mj_stream own;
  bool begun = false;
};
MeteredStream& StreamOf(void* state) { return *static_cast<MeteredStream*>(state); }

mj_term Call(mj_engine* engine, void* data, const mj_term* args) {
  Meter& meter = *static_cast<Meter*>(data);
  const auto timing = Timing(meter);
  ++meter.calls;
  return meter.own.call(engine, meter.own.data, args);
}

mj_term Next(mj_engine* engine, void* state, const mj_term* args) {
  MeteredStream& stream = StreamOf(state);
  const auto timing = Timing(stream.meter);
  stream.meter.redos += std::exchange(stream.begun, true) ? 1 : 0;
  return stream.own.next(engine, stream.own.state, args);
}

bool IsLast(void* state) {
  const mj_stream& own = StreamOf(state).own;
  return own.is_last != nullptr && own.is_last(own.state);
}

void Close(void* state) {
  const std::unique_ptr<MeteredStream> stream(&StreamOf(state));
  if (stream->own.close != nullptr) stream->own.close(stream->own.state);
}

bool Open(mj_engine* engine, void* data, const mj_term* args, mj_stream* answers) {
  Meter& meter = *static_cast<Meter*>(data);
  const auto timing = Timing(meter);
  ++meter.calls;
  if (!meter.own.open(engine, meter.own.data, args, answers)) return false;
  if (answers->next == nullptr) return true;
  *answers = {
      .state = new MeteredStream{meter, *answers}, .next = Next, .close = Close, .is_last = IsLast};
  return true;
}

class Meters final : public Extension {
 public:
  Outcome Start(Machine& m, const Term*) {
    if (std::exchange(on_, true))
      return Refuse(m, "permission_error", {}, "the meters are on already");
    for (Foreign* foreign : Host::Of(m).functions) {
      mj_function& function = foreign->function;
      function.data = &(meters_[foreign] = {function});
      function.call = function.call != nullptr ? Call : nullptr;
      function.open = function.open != nullptr ? Open : nullptr;
    }
    return kTrue;
  }

  // A list of (NAME ARITY EXTENSION CALLS REDOS SECONDS DETERMINISM).
  Outcome Stop(Machine& m, const Term*) {
    on_ = false;
    Terms rows;
    for (Foreign* foreign : Host::Of(m).functions) {
      const auto found = meters_.find(foreign);
      if (found == meters_.end() || foreign->function.data != &found->second) continue;
      const auto& [own, calls, redos, time] = found->second;
      foreign->function = own;
      const bool always = (own.flags & MJ_ALWAYS_ANSWERS) != 0;
      const char* determinism = own.open != nullptr ? "nondet" : always ? "det" : "semidet";
      const Term name = Word(m, foreign->spelling);
      rows.push_back(m.List(
          {name, Int(foreign->written), Word(m, foreign->module->name), Int(calls), Int(redos),
           m.Float(std::chrono::duration<double>(time).count()), Word(m, determinism)}));
    }
    return m.List(rows);
  }

 private:
  std::map<const Foreign*, Meter> meters_;  // They stay, for the streams that are still open.
  bool on_ = false;
};

}  // namespace

void InstallMeters(Host& host) {
  Program& program = host.frontend.runtime.program;
  auto& meters = host.frontend.runtime.Add<Meters>();
  program.AddBuiltin({.spelling = "start-extension-meters!",
                      .run = Method<&Meters::Start>(meters),
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "stop-extension-meters!",
                      .run = Method<&Meters::Stop>(meters),
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
}

}  // namespace mj::abi
