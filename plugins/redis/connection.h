// One connection to a Redis server.
#pragma once

#include <hiredis/hiredis.h>
#include <unistd.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace plugin::redis {

using Words = std::vector<std::string>;
using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

inline std::string TextOf(const redisReply* reply) {
  return reply->str != nullptr ? std::string(reply->str, reply->len) : "";
}

// A command that fails is never sent again, since it may have run. The next one reconnects.
class Connection {
 public:
  Connection(std::string host, int port) : host_(std::move(host)), port_(port) {}

  // These two return the server's errors as replies, and throw if they cannot reach it.
  Reply Send(const Words& words);
  // `script` must outlive the connection. `words` are what follows it in an EVAL.
  Reply Evaluate(const std::string& script, Words words);

  // Throws if the reply is an error.
  Reply Check(Reply reply) const;
  std::string Server() const {
    return "the Redis server at " + host_ + ":" + std::to_string(port_);
  }

 private:
  void Connect();
  [[noreturn]] void Lose();

  std::string host_;
  int port_;
  pid_t process_ = getpid();
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
  std::map<const std::string*, std::string> digests_;  // Of the scripts that have been loaded.
};

}  // namespace plugin::redis
