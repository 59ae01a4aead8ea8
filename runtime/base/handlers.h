// A list of callbacks, which is how one part lets others extend it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace mj {

// Names a handler, for removal. Later handlers have greater ids, and zero is none.
using HandlerId = uint64_t;

// Handlers may be added and removed at any time, also by a handler that is running.
template <class Signature>
class Handlers {
 public:
  using Answer = std::function<Signature>::result_type;

  struct Handler {
    HandlerId id;
    std::function<Signature> run;
  };

  HandlerId Add(std::function<Signature> run) {
    handlers_.push_back(std::make_shared<Handler>(Handler{++last_id_, std::move(run)}));
    return last_id_;
  }
  void Remove(HandlerId id) {
    std::erase_if(handlers_, [id](const auto& handler) { return handler->id == id; });
  }
  bool empty() const { return handlers_.empty(); }

  // Visits the handlers after `id` in order, until `visit` returns true.
  template <class Visit>
  bool Any(Visit visit, HandlerId id = 0) const {
    while (true) {
      const auto next = std::ranges::find_if(handlers_, [id](const auto& h) { return h->id > id; });
      if (next == handlers_.end()) return false;
      const std::shared_ptr<const Handler> handler = *next;
      id = handler->id;
      if (visit(*handler)) return true;
    }
  }
  // The first answer that is not `declined`.
  template <class... Arguments>
  Answer Ask(auto declined, Arguments&&... arguments) const {
    Answer answer = declined;
    Any([&](const Handler& handler) { return (answer = handler.run(arguments...)) != declined; });
    return answer;
  }

  template <class... Arguments>
  void Notify(Arguments&&... arguments) const {
    if (!empty())
      Any([&](const Handler& handler) {
        handler.run(arguments...);
        return false;
      });
  }

 private:
  std::vector<std::shared_ptr<Handler>> handlers_;
  HandlerId last_id_ = 0;
};

}  // namespace mj
