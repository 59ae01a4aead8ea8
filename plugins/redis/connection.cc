#include "plugins/redis/connection.h"

#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <ctime>

#include "plugins/support.h"

namespace plugin::redis {
namespace {

// hiredis writes without MSG_NOSIGNAL, and a dead server must not end the process.
class QuietPipe {
 public:
  QuietPipe() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  ~QuietPipe() {
    const timespec at_once{};
    if (sigismember(&before_, SIGPIPE) == 0) sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

// Between commands, only a connection that the server has closed has anything to read.
bool HasHungUp(const redisContext& context) {
  pollfd socket{.fd = context.fd, .events = POLLIN};
  return poll(&socket, 1, 0) > 0;
}

}  // namespace

void Connection::Connect() {
  const timeval patience{.tv_sec = 30};
  context_.reset(redisConnectWithTimeout(host_.c_str(), port_, patience));
  if (context_ == nullptr || context_->err != 0) Lose();
  redisSetTimeout(context_.get(), patience);
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
}

void Connection::Lose() {
  const std::string why = context_ != nullptr ? context_->errstr : "out of memory";
  context_.reset();
  throw Failure{"redis_error", "cannot reach " + Server() + ": " + why, MJ_TRANSPORT};
}

Reply Connection::Send(const Words& words) {
  // A child would read its parent's replies.
  if (getpid() != process_) {
    throw Failure{"redis_error", "was opened before this process was forked", MJ_TRANSPORT};
  }
  const QuietPipe quiet;
  if (context_ == nullptr || HasHungUp(*context_)) Connect();
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  Reply reply(static_cast<redisReply*>(redisCommandArgv(
                  context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data())),
              freeReplyObject);
  if (reply == nullptr) Lose();
  return reply;
}

Reply Connection::Evaluate(const std::string& script, Words words) {
  std::string& digest = digests_[&script];
  if (digest.empty()) digest = TextOf(Check(Send({"SCRIPT", "LOAD", script})).get());
  words.insert(words.begin(), {"EVALSHA", digest});
  Reply reply = Send(words);
  if (reply->type != REDIS_REPLY_ERROR || !TextOf(reply.get()).starts_with("NOSCRIPT"))
    return reply;
  words[0] = "EVAL";
  words[1] = script;
  return Send(words);
}

Reply Connection::Check(Reply reply) const {
  if (reply->type != REDIS_REPLY_ERROR) return reply;
  throw Failure{"redis_error", "is refused by " + Server() + ": " + TextOf(reply.get())};
}

}  // namespace plugin::redis
