// A plugin's streams of answers, as cursors.
#include "runtime/machine/cursor.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

class Stream : public Iterator {
 public:
  Stream(mj_module& module, const mj_stream& stream)
      : module_(module.shared_from_this()), stream_(stream) {}
  ~Stream() override { Close(); }
  void Abandon() override { Close(); }

  bool IsOpen() const { return stream_.next != nullptr; }

 protected:
  bool GaveLast() const { return stream_.is_last != nullptr && stream_.is_last(stream_.state); }
  const mj_stream& stream() const { return stream_; }
  static Outcome Checked(Machine& m, Outcome answer) {
    return answer == kUnwind ? Failed(m) : IsStatus(answer) ? kFail : answer;
  }
  void Close() {
    const mj_stream stream = std::exchange(stream_, {});
    if (stream.close != nullptr) stream.close(stream.state);
    module_.reset();
  }

 private:
  std::shared_ptr<mj_module> module_;
  mj_stream stream_;
};

class PlainStream final : public Stream {
 public:
  PlainStream(mj_module& module, const mj_stream& stream, Term each)
      : Stream(module, stream), each_(each) {}

  Item Next(Machine& m) override {
    if (!IsOpen()) return {};
    // The cursor holds the arguments, where the collector finds them.
    const Term arguments = m.CursorOf(*this).columns()[1];
    ForgetError(m);
    const Outcome answer = Checked(m, PullForCursor(m, stream(), PartsOf(arguments).data()));
    if (IsStatus(answer)) return {answer};
    return {m.List({each_ != kNone ? each_ : *answer, arguments}), GaveLast()};
  }

 private:
  Term each_;
};

// An iterator cannot run code. So this one only answers its own address for as long as the stream
// lasts, and the builtin that follows it, while its choice point keeps it alive, asks the plugin.
class RunningStream final : public Stream {
 public:
  RunningStream(mj_module& module, const mj_stream& stream, bool blocks)
      : Stream(module, stream), blocks_(blocks) {}

  Item Next(Machine&) override { return {IsOpen() ? Address(*this).term() : kFail}; }
  Outcome Pull(Machine& m, Term arguments) {
    const Root held(m, arguments);
    const Callback callback(m, /*may_run=*/true, &held, blocks_);
    const Outcome answer =
        Checked(m, In(stream().next(EngineOf(m), stream().state, Out(PartsOf(arguments).data()))));
    if (answer == kFail || (answer != kUnwind && GaveLast())) Close();
    return answer;
  }

 private:
  bool blocks_;
};

}  // namespace

Term OpenStream(Machine& m, mj_module& module, const mj_stream& stream, Term arguments, Term each) {
  return OpenIterator(m, *m.runtime.New<PlainStream>(module, stream, each),
                      std::array{kNone, arguments}, /*whole=*/false);
}

Term OpenRunningStream(Machine& m, mj_module& module, const mj_stream& stream, bool blocks) {
  return OpenIterator(m, *m.runtime.New<RunningStream>(module, stream, blocks), std::array{kNone},
                      /*whole=*/true);
}

Outcome PullStream(Machine& m, const Term* args) {
  return m.at_safepoint ? Address<RunningStream>(args[0])->Pull(m, args[1]) : m.Defer();
}

Outcome RetireStream(Machine& m, const Term* args) {
  auto& stream = *Address<RunningStream>(args[0]);
  if (stream.IsOpen()) return kFalse;
  m.EndIteration(stream);
  return kTrue;
}

}  // namespace mj::abi
