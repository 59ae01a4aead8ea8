// A space on a Redis server, which many processes can share. scripts.h has its layout.
#pragma once

#include <deque>

#include "plugins/redis/connection.h"
#include "plugins/support.h"

namespace plugin::redis {

class Space final : public Backend {
 public:
  Space(const std::string& name, std::string host, int port);

  // The server would keep removed atoms for the queries that have been cut.
  void Prepare(mj_engine* e) override {
    if (leases_ != 0) mj->sweep(e);
  }
  std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) override;
  void Add(mj_engine* e, const mj_term* atoms, size_t count) override;
  bool Remove(mj_engine* e, mj_term atom) override;
  void Clear(mj_engine* e) override;

  struct Change {
    std::string atom;
    bool added;
  };
  // Waits that long for other writers' changes, unless some are pending. Returns false if the
  // server has dropped any before they could be fetched.
  bool FetchChanges(mj_engine* e, double seconds);
  std::deque<Change> pending;

  bool is_damaged() const { return is_damaged_; }

  // Expires with this, which a watcher may close.
  const std::shared_ptr<Space*> self = std::make_shared<Space*>(this);

 private:
  class Pages;

  Reply Run(const std::string& script, Words words);
  // Runs a script until its scan ends.
  void Scan(const std::string& script, const Words& words = {});
  // Checks the layout, and listens to the events from now on.
  void Open();
  bool ReadEvents();

  Connection connection_;
  std::string name_;
  std::string prefix_;
  std::string writer_;
  std::string last_event_;
  int64_t serial_ = 0;  // As last seen.
  bool is_damaged_ = false;
  uint64_t queries_ = 0;
  size_t leases_ = 0;
};

}  // namespace plugin::redis
