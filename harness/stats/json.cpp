// The file that `lockstep stats` writes and `lockstep report` reads.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/report/text.h"
#include "harness/stats/figures.h"
#include "support/error.h"

namespace lockstep::harness::stats {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "lockstep-stats";
constexpr int kMaxDepth = 32;  // The library copies values by recursion.

// A missing member is null, and so is every member of what is no object.
const Json& member(const Json& object, const char* name) {
  static const Json kNull;
  return object.contains(name) ? object.at(name) : kNull;
}

std::string text_of(const Json& row, const char* name, bool is_needed) {
  const Json& value = member(row, name);
  if (value.is_null() && !is_needed) return "";
  if (!value.is_string()) invalid("this entry's \"{}\" is missing or is not a string", name);
  return value;
}

// Some tools write 12 back as 12.0.
std::optional<uint64_t> count_of(const Json& value) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  const double number = value.is_number_float() ? value.get<double>() : -1;
  if (number < 0 || number > 0x1p53 || number != std::floor(number)) return std::nullopt;
  return static_cast<uint64_t>(number);
}

isa::Code from_hex(const std::string& text) {
  isa::Code code(text.size() / 2);
  bool is_whole = text.size() % 2 == 0;
  for (size_t i = 0; i < code.size(); ++i) {
    const char* const digits = &text[2 * i];
    is_whole &= std::from_chars(digits, digits + 2, code[i], 16).ptr == digits + 2;
  }
  if (!is_whole) invalid("this entry's \"code\" is not bytes in hexadecimal");
  return code;
}

std::map<uint32_t, uint64_t> stalls_of(const Json& list) {
  std::map<uint32_t, uint64_t> stalls;
  for (const Json& pair : list) {
    const bool is_pair = list.is_array() && pair.is_array() && pair.size() == 2;
    const std::optional<uint64_t> offset = is_pair ? count_of(pair[0]) : std::nullopt;
    const std::optional<uint64_t> cycles = is_pair ? count_of(pair[1]) : std::nullopt;
    if (!offset || !cycles || *offset > UINT32_MAX)
      invalid("this entry's \"stalls\" is not a list of offsets with their cycles");
    stalls[*offset] = *cycles;
  }
  return stalls;
}

// Returns the timing model. Files of version 1 do not name it, and all have the first.
uint64_t read_header(const Json& file) {
  if (member(file, "format") != kFormat) invalid("this was not written by `lockstep stats`");
  const uint64_t version = count_of(member(file, "version")).value_or(0);
  if (version == 0) invalid("its \"version\" is missing or is not a version number");
  if (version > kFormatVersion)
    invalid("its format is version {}, which needs a later Lockstep", version);
  // The entries have been taken out.
  if (member(file, "shaders") != Json::array())
    invalid("its \"shaders\" is missing or is not a list of entries");
  if (version == 1) return 1;
  const std::optional<uint64_t> model = count_of(member(file, "model"));
  if (!model) invalid("its \"model\" is missing or is not a version number");
  return *model;
}

void add_row(const Json& row, uint64_t model, Table& table) {
  const std::string target_name = text_of(row, "target", true);
  const std::optional<isa::Target> target = isa::find_target(target_name);
  if (!target) invalid("there is no target '{}'", target_name);
  const Key key{text_of(row, "shader", true), *target};
  Entry entry{text_of(row, "stage", false),
              {},
              from_hex(text_of(row, "code", false)),
              stalls_of(member(row, "stalls")),
              model};
  const Json& figures = member(row, "figures");
  if (!figures.is_object()) invalid("{} has no \"figures\"", key.text());
  for (const auto& [figure, value] : figures.items()) {
    const std::optional<uint64_t> count = count_of(value);
    if (!count) invalid("\"{}\" of {} is not a count", figure, key.text());
    entry.figures[figure] = *count;
  }
  if (!table.emplace(key, std::move(entry)).second) invalid("{} is here twice", key.text());
}

struct Row {
  size_t offset = 0;  // In the text.
  Json entry;
};

// Moves the entries of "shaders" to `rows`, since a parsed value does not know where it stood.
Json parse(std::string_view text, std::vector<Row>& rows) {
  using Event = Json::parse_event_t;
  std::istringstream stream{std::string(text)};
  bool in_shaders = false;
  return Json::parse(stream, [&](int depth, Event event, Json& parsed) {
    if (depth > kMaxDepth) invalid("it is nested more than {} deep", kMaxDepth);
    if (depth == 1 && event == Event::key) in_shaders = parsed == "shaders";
    if (depth != 2 || !in_shaders) return true;
    if (event == Event::object_start) rows.push_back({static_cast<size_t>(stream.tellg())});
    if (event != Event::object_end) return true;
    rows.back().entry = std::move(parsed);
    return false;
  });
}

std::string cause_of(const Json::parse_error& error, std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) return "the file is empty";
  if (error.byte > text.size()) return "the file ends early";
  const std::string_view message = error.what();
  return fmt::format("this is not JSON{}",
                     message.substr(std::min(message.find(": "), message.size())));
}

}  // namespace

std::string to_json(const Table& table) {
  const uint64_t model = table.empty() ? emu::timing::kModelVersion : table.begin()->second.model;
  std::string text = fmt::format(R"({{"format":"{}","version":{},"model":{},"shaders":[)", kFormat,
                                 kFormatVersion, model);
  for (const char* separator = "\n"; const auto& [key, entry] : table) {
    Json row{{"shader", key.shader},
             {"target", name(key.target)},
             {"stage", entry.stage},
             {"figures", entry.figures}};
    if (!entry.code.empty()) row["code"] = fmt::format("{:02x}", fmt::join(entry.code, ""));
    if (!entry.stalls.empty()) row["stalls"] = entry.stalls;
    text +=
        std::exchange(separator, ",\n") + row.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

Table from_json(std::string_view text, const std::string& origin) {
  size_t offset = 0;
  std::string cause;
  try {
    std::vector<Row> rows;
    const uint64_t model = read_header(parse(text, rows));
    Table table;
    for (const Row& row : rows) {
      offset = row.offset;
      add_row(row.entry, model, table);
    }
    return table;
  } catch (const Json::parse_error& error) {
    offset = error.byte - 1;
    cause = cause_of(error, text);
  } catch (const std::exception& error) {
    cause = error.what();
  }
  const auto line = 1 + std::ranges::count(text.substr(0, offset), '\n');
  invalid("{}:{}: cannot read these figures: {}", origin, line, report::printable(cause));
}

}  // namespace lockstep::harness::stats
