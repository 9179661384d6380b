// The schedules of all ranks, played in one process. test/python/test_cluster.py uses real ranks.
#include "runtime/cluster/collectives.h"
#include "runtime/cluster/lockstep.h"
#include "runtime/execution/exchange.h"
#include "test/unit/runtime/plans.h"

#include <deque>
#include <random>

namespace plait::runtime {
namespace {

using Cluster = RuntimeTest;
using Kind = Collective::Kind;
using Bytes = std::vector<std::byte>;

struct Traffic {
  int64_t bytesBetweenHosts = 0, messages = 0;
  size_t rounds = 0;
};

/// Runs `collective` as the ranks would. `buffers` has an operand and a result for each device,
/// part after part. With `releases`, operands are spoilt once the collective has started.
Traffic play(const Collective &collective, int64_t devices, const std::vector<int> &hosts,
             std::vector<Bytes> &buffers, bool releases = false) {
  std::vector<Schedule> schedules;
  std::deque<Bytes> scratch;
  std::vector<std::vector<std::byte *>> tables;
  Traffic traffic;
  for (Ranks ranks{0, int(hosts.size())}; ranks.own < ranks.count; ++ranks.own) {
    schedules.push_back(scheduleCollective(collective, devices, ranks, hosts, releases));
    traffic.rounds = std::max(traffic.rounds, schedules.back().rounds().size());
    tables.push_back({scratch.emplace_back(schedules.back().scratchBytes()).data()});
    DeviceRange own = ranks.ownDevices(devices);
    for (int64_t part = 0; part < std::ssize(collective.parts); ++part)
      for (int64_t i = 2 * own.first; i < 2 * own.end; ++i)
        tables.back().push_back(buffers[2 * part * devices + i].data());
  }
  for (size_t number = 0; number < traffic.rounds; ++number) {
    auto forEachRank = [&](auto visit) {
      for (int rank = 0; rank < std::ssize(hosts); ++rank)
        if (number < schedules[rank].rounds().size())
          visit(rank, schedules[rank].rounds()[number]);
    };
    forEachRank([&](int rank, const Schedule::Round &round) { round.work(tables[rank], nullptr); });
    for (size_t i = 0; releases && i < buffers.size(); i += 2)
      std::memset(buffers[i].data(), 0x55, buffers[i].size());
    std::map<std::pair<int, int>, std::deque<Bytes>> wires;
    forEachRank([&](int rank, const Schedule::Round &round) {
      for (const auto &[peer, place, bytes] : round.sends) {
        wires[{rank, peer}].emplace_back(place.in(tables[rank]), place.in(tables[rank]) + bytes);
        traffic.bytesBetweenHosts += hosts[rank] != hosts[peer] ? bytes : 0;
        ++traffic.messages;
      }
    });
    forEachRank([&](int rank, const Schedule::Round &round) {
      for (const auto &[peer, place, bytes] : round.receives) {
        std::deque<Bytes> &wire = wires[{peer, rank}];
        ASSERT_TRUE(!wire.empty() && std::ssize(wire.front()) == bytes);
        std::memcpy(place.in(tables[rank]), wire.front().data(), bytes);
        wire.pop_front();
      }
    });
    for (const auto &[ends, wire] : wires)
      EXPECT_TRUE(wire.empty());
  }
  return traffic;
}

Collective randomCollective(std::mt19937 &random, int64_t groupSize, int64_t devices) {
  Collective collective{Kind(random() % 5), Collective::Combiner(random() % 7),
                        int64_t(random() % 2), int64_t(random() % 2)};
  std::vector<int64_t> order = counting<int64_t>(devices);
  if (random() % 2)
    std::ranges::shuffle(order, random);
  for (auto at = order.begin(); collective.kind != Kind::Permute && at != order.end();
       at += groupSize)
    collective.groups.emplace_back(at, at + groupSize);
  for (int64_t target : order)
    if (collective.kind == Kind::Permute && random() % 4)
      collective.groups.push_back({int64_t(random() % devices), target});
  for (int64_t part = 0, parts = 1 + int64_t(random() % 3); part < parts; ++part) {
    // Now and then a part is empty, or too large to be bundled or sent whole.
    Shape shape = {int64_t(random() % 8), random() % 8 ? 2 : 1 + 3001 / groupSize};
    shape[collective.splitDim] *= groupSize;
    collective.parts.push_back(
        {arena(part << 21), arena((2 * part + 1) << 20), {DType::I32, shape}});
  }
  return collective;
}

TEST_F(Cluster, SchedulesGiveWhatOneProcessDoes) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    int64_t groupSize = 2 + int64_t(random() % 11), devices = groupSize * int64_t(1 + random() % 3);
    std::vector<int> hosts(random() % 2 ? devices : 2 + random() % (devices - 1));
    for (size_t rank = 0, perHost = 1 + random() % 4; rank < hosts.size(); ++rank)
      hosts[rank] = int(seed % 3 ? rank / perHost : rank % perHost);
    Collective collective = randomCollective(random, groupSize, devices);

    std::vector<Bytes> buffers;
    bool joins = collective.kind == Kind::AllGather;
    for (const Collective::Part &part : collective.parts) {
      for (int64_t i = 0; i < 2 * devices; ++i) {
        // One word more, which must stay as it is.
        Bytes &buffer = buffers.emplace_back(
            part.operandType.byteSize() * (joins && i % 2 ? groupSize : 1) + 4);
        auto *words = reinterpret_cast<uint32_t *>(buffer.data());
        for (uint32_t at = 0, end = buffer.size() / 4, word = random(); at < end; ++at)
          words[at] = word += 0x9e3779b9;
      }
    }
    std::vector<Bytes> expected = buffers;
    Crew crew(1);
    Exchange(collective, devices).run({crew, 0}, [&](int64_t device, const BufferRef &buffer) {
      return expected[2 * ((buffer.position >> 21) * devices + device) +
                      (buffer.position >> 20) % 2]
          .data();
    });
    play(collective, devices, hosts, buffers, random() % 2);
    for (size_t i = 1; i < buffers.size(); i += 2)
      ASSERT_EQ(std::memcmp(buffers[i].data(), expected[i].data(), buffers[i].size()), 0)
          << "seed " << seed << ", " << nameOf(collective.kind) << ", buffer " << i;
  }
}

/// Of one collective over all devices, with `parts` operands of `bytes` each.
Traffic trafficOf(Kind kind, int64_t bytes, int64_t devices, int ranks, int ranksPerHost,
                  int parts = 1) {
  Collective collective{.kind = kind, .groups = {counting<int64_t>(devices)}};
  collective.parts.assign(parts, {.operandType = f32({bytes / 4})});
  std::vector<int> hosts = counting<int>(ranks);
  for (int &host : hosts)
    host /= ranksPerHost;
  std::vector<Bytes> buffers(2 * devices * parts,
                             Bytes(kind == Kind::AllGather ? bytes * devices : bytes));
  return play(collective, devices, hosts, buffers);
}

TEST_F(Cluster, HostsCombineTheirOwnDataFirst) {
  // 4 hosts of 3 ranks of 2 devices send each other what 4 single devices would.
  constexpr int64_t kBytes = 24 << 10;
  EXPECT_EQ(trafficOf(Kind::AllReduce, kBytes, 24, 12, 3).bytesBetweenHosts, 2 * 3 * kBytes);
  EXPECT_EQ(trafficOf(Kind::ReduceScatter, kBytes, 24, 12, 3).bytesBetweenHosts, 3 * kBytes);
  EXPECT_EQ(trafficOf(Kind::AllGather, kBytes / 24, 24, 12, 3).bytesBetweenHosts, 3 * kBytes);
}

TEST_F(Cluster, RoundsAndMessagesAreFew) {
  // Three levels of four, down and up, and a last round without messages for a small one.
  EXPECT_EQ(trafficOf(Kind::AllReduce, 32 << 10, 64, 64, 1).rounds, 6);
  EXPECT_EQ(trafficOf(Kind::AllReduce, 4, 64, 64, 1).rounds, 4);
  EXPECT_EQ(trafficOf(Kind::AllReduce, 400, 4, 2, 1, 20).messages, 2);
}

TEST_F(Cluster, EveryDeviceHasOneRank) {
  for (Ranks ranks{0, 2}; ranks.count < 9; ++ranks.count) {
    for (int64_t devices = ranks.count; devices < 20; ++devices)
      for (int64_t device = 0; device < devices; ++device)
        for (int rank = 0; rank < ranks.count; ++rank)
          ASSERT_EQ(ranks.devicesOf(rank, devices).contains(device),
                    ranks.rankOf(device, devices) == rank);
    EXPECT_EQ(ranks.devicesOf(1, 1).size(), 1);
  }
  EXPECT_THAT(errorOf(Ranks{0, 4}.checkSpread(2)), HasSubstr("cannot be spread over 4 ranks"));
}

TEST_F(Cluster, ACollectiveIsUnderWayUntilItsResultIsNeeded) {
  auto at = [](int64_t offset, int64_t bytes) {
    return BufferRef{BufferRef::Space::Arena, offset, bytes};
  };
  auto windowBefore = [&](const Step &step) {
    Collective sum{.parts = {{at(64, 64), at(256, 64)}}};
    Launch unrelated{0, 1, {argument(0), at(0, 64), at(128, 128), at(320, -1)}};
    Window window = windowOf({.steps = {{sum}, {unrelated}, step, {unrelated}}}, 0);
    return std::pair(int(window.end), window.losesOperands);
  };
  EXPECT_EQ(windowBefore({Copy{result(0), at(0, 64)}}), std::pair(4, false));
  EXPECT_EQ(windowBefore({Copy{result(0), at(0, 65)}}), std::pair(4, true));
  EXPECT_EQ(windowBefore({Copy{at(319, 1), result(0)}}), std::pair(2, false));
  EXPECT_EQ(windowBefore({CallRoutine{0, {at(128, -1)}}}), std::pair(2, false));
  EXPECT_EQ(windowBefore({Jump{0}}), std::pair(2, false));
}

TEST_F(Cluster, ReshardingMovesEachElementToItsPlace) {
  std::mt19937 random(0);
  auto randomPlacement = [&] {
    Placement placement{{1 + int64_t(random() % 4), 1 + int64_t(random() % 5)}};
    int64_t tiles = placement.tileCounts[0] * placement.tileCounts[1];
    for (int64_t device = 0, count = tiles * int64_t(1 + random() % 2); device < count; ++device)
      placement.tileOfDevice.push_back(device % tiles);
    std::ranges::shuffle(placement.tileOfDevice, random);
    if (random() % 4 == 0)
      placement.termOfDevice = counting<int64_t>(std::ssize(placement.tileOfDevice));
    return placement;
  };
  for (int round = 0; round < 200; ++round) {
    ArrayType type = f32({int64_t(random() % 9), int64_t(random() % 9)});
    std::vector<float> values = counting<float>(type.elementCount(), 1);
    DeviceArray array = must(DeviceArray::fromHost({type, values.data()}, randomPlacement()));
    if (std::vector<Array> shards; round % 3 == 0) {
      for (size_t device = 0; device < array.placement().tileOfDevice.size(); ++device)
        shards.push_back(must(array.shard(int64_t(device))));
      array = must(DeviceArray::fromShards(type, array.placement(), shards));
    }
    ASSERT_EQ(valuesOf<float>(must(array.reshard(randomPlacement()))), values) << round;
  }
}

} // namespace
} // namespace plait::runtime
