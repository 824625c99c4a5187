// Keeps a program from destroying its own inputs. Only `main` makes a guard; without one, as in the
// driver, the functions here do nothing.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lockstep {

// While it lives, `write_file` refuses any file that this process, or a fork of it, has read.
class InputGuard {
 public:
  InputGuard();
  ~InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;

  // `read_bytes` calls this. So may a caller that has yet to read the file.
  static void add(const std::string& path);
  // Throws if the path leads to an input, however it is spelt.
  static void check_output(const std::string& path);

  // A pipe gives its bytes only once, so `read_bytes` keeps them here. Null without a guard.
  static std::map<std::string, std::vector<uint8_t>>* pipes();

 private:
  int list_;  // A file with no name, to which every process appends.
  std::map<std::string, std::vector<uint8_t>> pipes_;
};

}  // namespace lockstep
