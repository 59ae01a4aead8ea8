#include "runtime/base/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace mj {
namespace {

class Cgroup : public testing::Test {
 protected:
  ~Cgroup() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << "\n";
  }
  size_t LimitFor(const std::string& membership) const {
    Write("membership", membership);
    return CgroupMemoryLimit(root_ / "membership", root_);
  }

 private:
  const std::filesystem::path root_ = testing::TempDir() + "cgroup-" + std::to_string(getpid());
};

TEST_F(Cgroup, TheLeastLimitAboveTheProcessCounts) {
  Write("a/memory.max", "3000");
  Write("a/b/memory.max", "max");
  Write("a/b/c/memory.max", "5000");
  Write("a/other/memory.max", "1000");
  EXPECT_EQ(LimitFor("0::/a/b/c"), 3000);
  EXPECT_EQ(LimitFor("0::/a/other"), 1000);
  EXPECT_EQ(LimitFor("0::/"), SIZE_MAX);
}

TEST_F(Cgroup, VersionOneHasATreeForMemory) {
  Write("memory/memory.limit_in_bytes", "9223372036854771712");
  Write("memory/job:7/memory.limit_in_bytes", "2000");
  Write("memory/cpus/memory.limit_in_bytes", "1000");
  EXPECT_EQ(LimitFor("5:cpu,cpuacct:/cpus\n4:memory:/job:7\n0::/"), 2000);
}

TEST_F(Cgroup, AContainerMaySeeItsOwnGroupAsTheRoot) {
  Write("memory/memory.limit_in_bytes", "4000");
  EXPECT_EQ(LimitFor("4:memory:/containers/one"), 4000);
}

}  // namespace
}  // namespace mj
