// A recording is a gzip stream of little-endian 64-bit numbers and of strings with their lengths.
#include "harness/runner/recording.h"

#include <zlib.h>

#include <memory>

#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::runner {
namespace {

constexpr uint64_t kMagic = 0x70657473'6b636f6c;  // "lockstep"
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

class Writer {
 public:
  Writer() {
    deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
  }
  ~Writer() { deflateEnd(&stream_); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  void number(uint64_t value) { add(&value, sizeof(value), Z_NO_FLUSH); }

  template <class Bytes>
  void bytes(const Bytes& data) {
    number(data.size());
    add(data.data(), data.size(), Z_NO_FLUSH);
  }

  std::string finish() {
    add(nullptr, 0, Z_FINISH);
    return std::move(output_);
  }

 private:
  void add(const void* data, size_t size, int flush) {
    stream_.next_in = static_cast<Bytef*>(const_cast<void*>(data));
    stream_.avail_in = size;
    do {
      char chunk[16384];
      stream_.next_out = reinterpret_cast<Bytef*>(chunk);
      stream_.avail_out = sizeof(chunk);
      deflate(&stream_, flush);
      output_.append(chunk, sizeof(chunk) - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  z_stream stream_{};
  std::string output_;
};

class Reader {
 public:
  explicit Reader(const std::string& path)
      : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) invalid("{}: cannot read the recording", path);
  }

  uint64_t number(uint64_t most = UINT64_MAX) {
    uint64_t value = 0;
    take(&value, sizeof(value));
    if (value > most) damaged();
    return value;
  }

  template <class Bytes>
  void bytes(Bytes& data) {
    data.resize(number(script::kMaxResourceBytes));
    take(data.data(), data.size());
  }

  // Reading past the end makes zlib check the stream's sum.
  void finish() {
    int status = Z_OK;
    if (gzgetc(file_.get()) != -1 || (gzerror(file_.get(), &status), status != Z_OK)) damaged();
  }

 private:
  void take(void* data, size_t size) {
    if (size != 0 && gzread(file_.get(), data, size) != static_cast<int>(size)) damaged();
  }

  [[noreturn]] void damaged() const {
    invalid("{}: the recording is damaged: record it again", path_);
  }

  const std::string& path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

}  // namespace

void save_recording(const std::string& path, uint64_t fingerprint, const DeviceIdentity& device,
                    const Execution& execution) {
  Writer out;
  for (const uint64_t number : {kMagic, kRecordingVersion, fingerprint}) out.number(number);
  for (const std::string* text : {&device.name, &device.driver, &device.build, &execution.problem})
    out.bytes(*text);
  out.number(static_cast<uint64_t>(execution.outcome));
  out.number(execution.expectations);
  out.number(execution.failed_expectations);
  out.number(execution.expectation_messages.size());
  for (const std::string& message : execution.expectation_messages) out.bytes(message);
  out.number(execution.contents.size());
  for (const script::Bytes& contents : execution.contents) out.bytes(contents);
  rewrite_file(path, out.finish());
}

Recording load_recording(const std::string& path) {
  constexpr uint64_t kMaxListLength = 1 << 20;
  Reader in(path);
  if (in.number() != kMagic) invalid("{}: this is not a recording", path);
  if (in.number() != kRecordingVersion)
    invalid("{}: another version of Lockstep made this recording: record it again", path);
  Recording recording{.fingerprint = in.number()};
  DeviceIdentity& device = recording.device;
  Execution& execution = recording.execution;
  for (std::string* text : {&device.name, &device.driver, &device.build, &execution.problem})
    in.bytes(*text);
  execution.outcome =
      static_cast<Execution::Outcome>(in.number(static_cast<uint64_t>(Execution::Outcome::kLost)));
  execution.expectations = in.number();
  execution.failed_expectations = in.number();
  execution.expectation_messages.resize(in.number(kMaxListLength));
  for (std::string& message : execution.expectation_messages) in.bytes(message);
  execution.contents.resize(in.number(kMaxListLength));
  for (script::Bytes& contents : execution.contents) in.bytes(contents);
  in.finish();
  return recording;
}

bool fits(const Recording& recording, const script::Test& test) {
  const std::vector<script::Bytes>& contents = recording.execution.contents;
  if (recording.execution.outcome != Execution::Outcome::kRan) return true;
  if (contents.size() != test.resources.size()) return false;
  for (size_t i = 0; i < contents.size(); ++i) {
    if (!contents[i].empty() && contents[i].size() != test.resources[i].size) return false;
  }
  return true;
}

}  // namespace lockstep::harness::runner
