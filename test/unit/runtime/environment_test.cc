#include "runtime/environment.h"

#include "plait/mesh.h"
#include "runtime/ranks.h"

#include <gmock/gmock.h>

#include <map>

namespace plait::runtime {
namespace {

using testing::HasSubstr;
using Variables = std::map<std::string, std::string>;

/// What `read` gives while the environment has only `variables`.
auto under(const Variables &variables, auto read) {
  Launcher::ofProcess(); // It is read once, and must not see these.
  std::vector<std::string> entries;
  for (const auto &[name, value] : variables)
    entries.emplace_back(name).append("=").append(value);
  std::vector<char *> list(entries.size() + 1);
  std::ranges::transform(entries, list.begin(), [](std::string &entry) { return entry.data(); });
  char **own = std::exchange(environ, list.data());
  auto result = read();
  environ = own;
  return result;
}

std::string errorUnder(const Variables &variables) {
  return std::string(under(variables, checkEnvironment).message());
}

std::pair<int, int> rankUnder(const Variables &variables) {
  Launcher launcher = under(variables, Launcher::read);
  EXPECT_EQ(launcher.status, absl::OkStatus());
  return {launcher.ranks.own, launcher.ranks.count};
}

TEST(Environment, AValueThatCannotBeReadIsAnError) {
  for (const char *name : {"PLAIT_NUM_THREADS", "PLAIT_NUM_DEVICES", "PLAIT_RANK_TIMEOUT",
                           "PLAIT_NO_MPI", "PLAIT_POISON_MEMORY"}) {
    for (const char *value : {"two", "-1", "1.5", "8x", "99999999999999999999"})
      EXPECT_THAT(errorUnder({{name, value}}), testing::AllOf(HasSubstr(name), HasSubstr(value)));
    EXPECT_EQ(errorUnder({{name, ""}}), "");
    EXPECT_EQ(errorUnder({{name, "1"}}), "");
  }
  EXPECT_THAT(errorUnder({{"PLAIT_NUM_THREADS", "0"}}), HasSubstr("an integer from 1"));
  EXPECT_FALSE(under({{"PLAIT_NUM_DEVICES", "x"}}, [] { return Mesh::create({2}, {"x"}); }).ok());
}

TEST(Environment, EachLauncherGivesItsRanks) {
  Variables slurm = {{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}};
  EXPECT_EQ(rankUnder(slurm), std::pair(0, 1)) << "a batch script is one process";
  slurm.insert({"SLURM_STEP_NUM_TASKS", "3"});
  EXPECT_EQ(rankUnder(slurm), std::pair(0, 3));
  slurm.insert({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}});
  EXPECT_EQ(rankUnder(slurm), std::pair(1, 2));
  slurm.insert({{"OMPI_COMM_WORLD_RANK", "5"}, {"OMPI_COMM_WORLD_SIZE", "6"}});
  EXPECT_EQ(rankUnder(slurm), std::pair(5, 6));
  slurm.insert({"PLAIT_NO_MPI", "true"});
  EXPECT_EQ(rankUnder(slurm), std::pair(0, 1));
}

TEST(Environment, ALauncherThatMakesNoSenseIsAnError) {
  auto errorOf = [](const Variables &variables) {
    return std::string(under(variables, Launcher::read).status.message());
  };
  EXPECT_THAT(errorOf({{"PMI_RANK", "2"}, {"PMI_SIZE", "2"}}), HasSubstr("from 0 to 1"));
  EXPECT_THAT(errorOf({{"PMIX_RANK", "1"}}), HasSubstr("not the number of ranks"));
}

} // namespace
} // namespace plait::runtime
