#include "harness/exec/watcher.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "harness/gate/artifacts.h"
#include "harness/process/message.h"

namespace lockstep::harness::exec {
namespace {

constexpr size_t kLongestName = 120;  // It becomes part of a file's.

void require(bool holds) {
  if (!holds) invalid("cannot listen to the program: {}", std::strerror(errno));
}

}  // namespace

Watcher::Watcher(const Settings& settings, Report report)
    : settings_(settings),
      report_(std::move(report)),
      choice_(settings),
      figures_(settings.stats.empty() ? nullptr : std::make_unique<Figures>(settings)),
      review_(settings, settings.replays_on_mesa() ? figures_.get() : nullptr, report_),
      ready_(epoll_create1(EPOLL_CLOEXEC)),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_un address = events::socket_address(socket_path());
  require(bind(listener_.descriptor(), reinterpret_cast<const sockaddr*>(&address),
               sizeof address) == 0 &&
          listen(listener_.descriptor(), SOMAXCONN) == 0);
  watch(listener_.descriptor());
}

void Watcher::watch(int descriptor) const {
  epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
  require(epoll_ctl(ready_.descriptor(), EPOLL_CTL_ADD, descriptor, &event) == 0);
}

void Watcher::accept_device() {
  const int socket = accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  require(socket >= 0);
  watch(socket);
  const bool on_mesa = settings_.replays_on_mesa();
  devices_.try_emplace(socket, socket)
      .first->second.channel.send(process::encode(events::Terms{
          .counts_cycles = figures_ && !on_mesa,
          .may_capture = on_mesa || settings_.compares() || !settings_.capture.empty()}));
}

bool Watcher::serve() {
  std::array<epoll_event, 16> events{};
  const int count = std::max(epoll_wait(ready_.descriptor(), events.data(), events.size(), 0), 0);
  for (const epoll_event& event : std::span(events).first(count)) {
    const int socket = event.data.fd;
    if (socket == listener_.descriptor()) {
      accept_device();
    } else if (const std::optional<std::string> bytes = devices_.at(socket).channel.receive()) {
      std::visit([&](auto message) { receive(devices_.at(socket), std::move(message)); },
                 process::decode<events::DeviceMessage>(*bytes));
    } else {
      epoll_ctl(ready_.descriptor(), EPOLL_CTL_DEL, socket, nullptr);
      devices_.erase(socket);
    }
  }
  return count != 0;
}

// One with no name is numbered by its first launch, which no edit of a shader changes.
void Watcher::receive(Device& /*device*/, events::PipelineSeen seen) {
  if (!by_key_.emplace(seen.key, pipelines_.size()).second) return;
  std::string name = gate::file_name(seen.name.substr(0, kLongestName));
  if (name.empty()) {
    const char* const kind =
        seen.shaders.at(0).compiled.stage == isa::Stage::kCompute ? "compute" : "graphics";
    name = fmt::format("{}-{}", kind, ++name_counts_[fmt::format("/{}", kind)]);
  }
  // It must not pass for an option.
  if (name[0] == '-') name[0] = '_';
  if (const unsigned earlier = name_counts_[name]++; earlier != 0)
    name += fmt::format("+{}", earlier);
  pipelines_.push_back({std::move(seen), std::move(name)});
}

Launch Watcher::next_launch(uint64_t key, uint64_t frame) {
  const size_t index = by_key_.at(key);
  Pipeline& pipeline = pipelines_[index];
  return {index, pipeline.name, ++launches_, ++pipeline.launches, frame};
}

void Watcher::receive(Device& device, const events::LaunchBegins& begins) {
  Launch& launch = device.launch.emplace(next_launch(begins.pipeline, begins.frame));
  choice_.choose(launch);
  events::Order order;
  if (review_.wants(launch)) {
    device.ticket = review_.order(launch, pipelines_[launch.pipeline].seen);
    order = {device.ticket->path, launch.name,
             fmt::format("{}, on {}", launch.text(), isa::name(settings_.target))};
  }
  device.channel.send(process::encode(order));
}

void Watcher::receive(Device& device, events::LaunchEnded ended) {
  const Launch launch =
      device.launch ? *std::exchange(device.launch, {}) : next_launch(ended.pipeline, ended.frame);
  if (figures_ && !settings_.replays_on_mesa()) {
    for (const events::SeenShader& shader : pipelines_[launch.pipeline].seen.shaders)
      figures_->add_shader(launch, shader);
    figures_->add_launch(launch, ended.runs);
  }
  if (device.ticket) review_.take(*std::exchange(device.ticket, {}), std::move(ended));
}

void Watcher::finish() {
  while (serve()) continue;
  review_.finish(launches_);
}

void Watcher::write_figures() {
  if (figures_ && !figures_->write())
    report_(true, "no shader was measured, so nothing was written");
}

}  // namespace lockstep::harness::exec
