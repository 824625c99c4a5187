// Occlusion queries and timestamps.
#include <bit>
#include <cstring>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/traffic.h"
#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {

struct QueryPool : Object {
  struct Query {
    bool is_available = false;
    uint64_t value = 0;
  };

  std::span<Query> range(uint32_t first, uint32_t count) {
    if (uint64_t{first} + count > queries.size()) invalid("a query lies outside its pool");
    return {queries.data() + first, count};
  }

  std::vector<Query> queries;
};

namespace {

using Query = QueryPool::Query;

VkResult CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo* info, Allocator,
                         VkQueryPool* pool) {
  if (info->queryType != VK_QUERY_TYPE_OCCLUSION && info->queryType != VK_QUERY_TYPE_TIMESTAMP) {
    return VK_ERROR_FEATURE_NOT_PRESENT;
  }
  if (info->queryType == VK_QUERY_TYPE_TIMESTAMP) from(device)->queue->has_timestamps = true;
  return publish(QueryPool{{}, std::vector<Query>(info->queryCount)}, pool);
}

void ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  from(device)->queue->update([&] { std::ranges::fill(from(pool)->range(first, count), Query()); });
}

size_t word_bytes(VkQueryResultFlags flags) { return flags & VK_QUERY_RESULT_64_BIT ? 8 : 4; }

void write_result(const Query& query, VkQueryResultFlags flags, uint8_t* out) {
  const size_t size = word_bytes(flags);
  const uint64_t value = query.is_available ? query.value : 0;
  const uint64_t available = query.is_available;
  if (available || (flags & VK_QUERY_RESULT_PARTIAL_BIT)) std::memcpy(out, &value, size);
  if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) std::memcpy(out + size, &available, size);
}

VkResult GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                             size_t, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const std::span<const Query> queries = from(pool)->range(first, count);
  const uint64_t timeout = flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0;
  const VkResult result = from(device)->queue->wait(timeout, [&] {
    for (uint32_t i = 0; i < count; ++i) {
      write_result(queries[i], flags, static_cast<uint8_t*>(data) + i * stride);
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
void finish(const Execution& run, VkQueryPool pool, uint32_t index, uint64_t value) {
  const auto queries =
      from(pool)->range(index, std::max(std::popcount(run.rendering.view_mask), 1));
  run.device.queue->update([&] {
    std::ranges::fill(queries, Query{true, 0});
    queries[0].value = value;
  });
}

void CmdBeginQuery(VkCommandBuffer buffer, VkQueryPool, uint32_t, VkQueryControlFlags) {
  record(buffer, [](Execution& run) { run.samples_passed = 0; });
}

void CmdEndQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t index) {
  record(buffer, [=](Execution& run) { finish(run, pool, index, run.samples_passed); });
}

// Transfers cost no time, so each timestamp takes a nanosecond lest the clock stand still.
template <class Stage>
void write_timestamp(VkCommandBuffer buffer, Stage, VkQueryPool pool, uint32_t index) {
  record(buffer,
         [=](Execution& run) { finish(run, pool, index, ++run.device.queue->nanoseconds); });
}

void CmdCopyQueryPoolResults(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
                             uint32_t count, VkBuffer target, VkDeviceSize offset,
                             VkDeviceSize stride, VkQueryResultFlags flags) {
  const size_t size = word_bytes(flags) * (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 2 : 1);
  record(buffer, [=](Execution& run) {
    Traffic traffic(run, Traffic::transfer("query copy", VK_PIPELINE_STAGE_2_COPY_BIT));
    const std::span<const Query> queries = from(pool)->range(first, count);
    for (uint32_t i = 0; i < count; ++i) {
      write_result(queries[i], flags, traffic.write(target, offset + i * stride, size).data());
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
      LOCKSTEP_ENTRY_AS(CmdWriteTimestamp, write_timestamp),
      LOCKSTEP_ENTRY_AS(CmdWriteTimestamp2, write_timestamp),
      LOCKSTEP_ENTRY(CmdCopyQueryPoolResults),
  };
  return table;
}

}  // namespace lockstep::harness::driver
