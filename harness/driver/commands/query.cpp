// Occlusion queries, pipeline statistics, counts of primitives and timestamps.
#include <bit>
#include <cstring>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/traffic.h"
#include "harness/driver/resources/resources.h"
#include "support/bits.h"

namespace lockstep::harness::driver {

struct QueryPool : Object {
  struct Query {
    bool is_available = false;
    std::array<uint64_t, kCounters> values{};
  };

  std::span<Query> range(uint32_t first, uint32_t count) {
    if (uint64_t{first} + count > queries.size()) invalid("a query lies outside its pool");
    return {queries.data() + first, count};
  }

  uint32_t values_per_query() const { return std::max(std::popcount(counters), 1); }

  std::vector<Query> queries;
  uint32_t counters = 0;  // A bit for each. A timestamp has none.
};

namespace {

using Query = QueryPool::Query;

VkResult CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo* info, Allocator,
                         VkQueryPool* pool) {
  uint32_t counters = 0;
  switch (info->queryType) {
    case VK_QUERY_TYPE_OCCLUSION: counters = 1U << kSamplesPassed; break;
    case VK_QUERY_TYPE_PIPELINE_STATISTICS:
      counters = info->pipelineStatistics & low_bits(kSamplesPassed);
      break;
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT: counters = 3U << kFirstStream; break;
    case VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT: counters = 1U << kFirstGenerated; break;
    case VK_QUERY_TYPE_TIMESTAMP: from(device)->scheduler->has_timestamps = true; break;
    default: return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  return publish(QueryPool{{}, std::vector<Query>(info->queryCount), counters}, pool);
}

void ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  from(device)->scheduler->update(
      [&] { std::ranges::fill(from(pool)->range(first, count), Query()); });
}

size_t word_bytes(VkQueryResultFlags flags) { return flags & VK_QUERY_RESULT_64_BIT ? 8 : 4; }

void write_result(const QueryPool& pool, const Query& query, VkQueryResultFlags flags,
                  uint8_t* out) {
  const size_t size = word_bytes(flags);
  const uint64_t available = query.is_available;
  for (uint32_t i = 0; i < pool.values_per_query(); ++i, out += size) {
    if (available || (flags & VK_QUERY_RESULT_PARTIAL_BIT))
      std::memcpy(out, &query.values[i], size);
  }
  if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) std::memcpy(out, &available, size);
}

VkResult GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                             size_t, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const std::span<const Query> queries = from(pool)->range(first, count);
  const uint64_t timeout = flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0;
  const VkResult result = from(device)->scheduler->wait(timeout, [&] {
    for (uint32_t i = 0; i < count; ++i) {
      write_result(*from(pool), queries[i], flags, static_cast<uint8_t*>(data) + i * stride);
    }
    return std::ranges::all_of(queries, &Query::is_available);
  });
  return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

void CmdResetQueryPool(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
  record(buffer,
         [=](Execution& run) { ResetQueryPool(to_handle(&run.device), pool, first, count); });
}

// Under multiview each view has a query, and the first may hold the total.
void finish(const Execution& run, VkQueryPool pool, uint32_t index, const Query& result) {
  const auto queries =
      from(pool)->range(index, std::max(std::popcount(run.rendering.view_mask), 1));
  run.device.scheduler->update([&] {
    std::ranges::fill(queries, Query{true});
    queries[0] = result;
  });
}

uint32_t counters_of(VkQueryPool pool, uint32_t stream) {
  if (stream >= isa::kStreams) invalid("there are {} vertex streams", isa::kStreams);
  // A query of streams has the counters of the first, and each other stream's follow those.
  return from(pool)->counters << from(pool)->values_per_query() * stream;
}

// Only one query of each type and stream is active at a time.
void CmdBeginQueryIndexedEXT(VkCommandBuffer buffer, VkQueryPool pool, uint32_t,
                             VkQueryControlFlags, uint32_t stream) {
  record(buffer, [=](Execution& run) {
    for_each_bit(counters_of(pool, stream), [&](unsigned counter) { run.counts[counter] = 0; });
  });
}

void CmdEndQueryIndexedEXT(VkCommandBuffer buffer, VkQueryPool pool, uint32_t index,
                           uint32_t stream) {
  record(buffer, [=](Execution& run) {
    Query result{true};
    size_t next = 0;
    for_each_bit(counters_of(pool, stream),
                 [&](unsigned counter) { result.values[next++] = run.counts[counter]; });
    finish(run, pool, index, result);
  });
}

void CmdBeginQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t index,
                   VkQueryControlFlags flags) {
  CmdBeginQueryIndexedEXT(buffer, pool, index, flags, 0);
}

void CmdEndQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t index) {
  CmdEndQueryIndexedEXT(buffer, pool, index, 0);
}

// Transfers cost no time, so each timestamp takes a nanosecond lest the clock stand still.
template <class Stage>
void write_timestamp(VkCommandBuffer buffer, Stage, VkQueryPool pool, uint32_t index) {
  record(buffer, [=](Execution& run) {
    finish(run, pool, index, {true, {++run.device.scheduler->nanoseconds}});
  });
}

void CmdCopyQueryPoolResults(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
                             uint32_t count, VkBuffer target, VkDeviceSize offset,
                             VkDeviceSize stride, VkQueryResultFlags flags) {
  const size_t size = word_bytes(flags) * (from(pool)->values_per_query() +
                                           (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 1 : 0));
  record(buffer, [=](Execution& run) {
    Traffic traffic(run, Traffic::transfer("query copy", VK_PIPELINE_STAGE_2_COPY_BIT));
    const std::span<const Query> queries = from(pool)->range(first, count);
    for (uint32_t i = 0; i < count; ++i) {
      write_result(*from(pool), queries[i], flags,
                   traffic.write(target, offset + i * stride, size).data());
    }
    traffic.finish();
  });
}

}  // namespace

EntryPoints query_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateQueryPool),
      LOCKSTEP_ENTRY_AS(DestroyQueryPool, destroy),
      LOCKSTEP_ENTRY(ResetQueryPool),
      LOCKSTEP_ENTRY(GetQueryPoolResults),
      LOCKSTEP_ENTRY(CmdResetQueryPool),
      LOCKSTEP_ENTRY(CmdBeginQuery),
      LOCKSTEP_ENTRY(CmdEndQuery),
      LOCKSTEP_ENTRY(CmdBeginQueryIndexedEXT),
      LOCKSTEP_ENTRY(CmdEndQueryIndexedEXT),
      LOCKSTEP_ENTRY_AS(CmdWriteTimestamp, write_timestamp),
      LOCKSTEP_ENTRY_AS(CmdWriteTimestamp2, write_timestamp),
      LOCKSTEP_ENTRY(CmdCopyQueryPoolResults),
  };
  return table;
}

}  // namespace lockstep::harness::driver
