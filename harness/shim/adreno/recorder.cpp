#include "harness/shim/adreno/recorder.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::harness::shim::adreno {
namespace {

// A line ends before so many words that have not changed.
constexpr size_t kLongestGap = 8;

std::string to_text(std::span<const uint32_t> words) {
  std::string text;
  for (auto word = words.begin(); word != words.end();) {
    const auto next = std::find_if(word, words.end(), [&](uint32_t each) { return each != *word; });
    text += next - word == 1 ? fmt::format(" {:x}", *word)
                             : fmt::format(" {:x}*{:x}", *word, next - word);
    word = next;
  }
  return text;
}

}  // namespace

Recorder::Recorder(const Gpu& gpu, const std::string& path) : gpu_(gpu), file_(path) {
  if (!file_) invalid("{}: cannot write the submissions there", path);
}

void Recorder::add_buffer(isa::GpuAddress address) {
  const size_t bytes = gpu_.memory().find(address).size();
  last_seen_[address].resize(bytes / 4);
  file_ << fmt::format("map {:x} {:x}\n", raw(address), bytes);
}

void Recorder::before(std::span<const CommandBuffer> submission) {
  note_changes("write");
  file_ << "run";
  for (const auto& [address, dwords] : submission)
    file_ << fmt::format(" {:x} {:x}", raw(address), dwords);
  file_ << '\n';
}

void Recorder::note_changes(std::string_view verb) {
  std::erase_if(last_seen_,
                [&](const auto& each) { return gpu_.memory().find(each.first).empty(); });
  for (auto& [address, old] : last_seen_) {
    const std::span<const uint32_t> now = gpu_.words(address, old.size());
    for (size_t first = 0; first < old.size(); ++first) {
      if (now[first] == old[first]) continue;
      size_t last = first;
      for (size_t i = first; i < old.size() && i - last <= kLongestGap; ++i) {
        if (now[i] != old[i]) last = i;
      }
      file_ << fmt::format("{} {:x}{}\n", verb, raw(address) + 4 * first,
                           to_text(now.subspan(first, last + 1 - first)));
      first = last;
    }
    std::ranges::copy(now, old.begin());
  }
  file_.flush();
}

}  // namespace lockstep::harness::shim::adreno
