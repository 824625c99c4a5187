#include <elf.h>

#include <cstring>
#include <map>

#include "isa/gcn/text/llvm.h"

namespace lockstep::isa::gcn {
namespace {

// From LLVM's AMDGPUUsage.
constexpr uint32_t kChipMask = 0xff;
constexpr uint32_t kRel32Low = 10, kRel32High = 11;

class Object {
 public:
  Object(CodeView file, const Model& model) : file_(file), header_(read<Elf64_Ehdr>(0)) {
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_machine != EM_AMDGPU)
      invalid("this is an ELF file for another machine than AMDGPU");
    if ((header_.e_flags & kChipMask) != model.elf_machine) {
      unsupported("this is an ELF file for the chip {:#x}, not for {}", header_.e_flags & kChipMask,
                  model.name);
    }
  }

  Code code() {
    for (uint32_t index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr each = section(index);
      if (each.sh_type != SHT_PROGBITS || (each.sh_flags & SHF_EXECINSTR) == 0) continue;
      starts_[index] = code_.size();
      const CodeView contents = bytes(each.sh_offset, each.sh_size);
      code_.insert(code_.end(), contents.begin(), contents.end());
      if (code_.size() > file_.size()) invalid("the sections of this ELF file overlap");
    }
    for (uint32_t index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr each = section(index);
      if (each.sh_type == SHT_RELA && starts_.contains(each.sh_info)) relocate(each);
    }
    return std::move(code_);
  }

 private:
  CodeView bytes(uint64_t offset, uint64_t size) const {
    if (offset > file_.size() || size > file_.size() - offset)
      invalid("this is an ELF file that is cut short");
    return file_.subspan(offset, size);
  }

  template <class T>
  T read(uint64_t offset, uint64_t index = 0) const {
    T result;
    std::memcpy(&result, bytes(offset + index * sizeof(T), sizeof(T)).data(), sizeof(T));
    return result;
  }

  Elf64_Shdr section(uint32_t index) const { return read<Elf64_Shdr>(header_.e_shoff, index); }

  // Literals that name anything but this file's code stay zero.
  void relocate(const Elf64_Shdr& table) {
    for (uint64_t n = 0; n < table.sh_size / sizeof(Elf64_Rela); ++n) {
      const auto entry = read<Elf64_Rela>(table.sh_offset, n);
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      const auto symbol =
          read<Elf64_Sym>(section(table.sh_link).sh_offset, ELF64_R_SYM(entry.r_info));
      if ((type != kRel32Low && type != kRel32High) || !starts_.contains(symbol.st_shndx)) continue;
      const uint64_t place = starts_[table.sh_info] + entry.r_offset;
      if (place >= code_.size() || place + 4 > code_.size())
        invalid("a relocation lies outside the code");
      const uint64_t distance = starts_[symbol.st_shndx] + symbol.st_value + entry.r_addend - place;
      const uint32_t half = type == kRel32High ? distance >> 32 : distance;
      std::memcpy(&code_[place], &half, sizeof half);
    }
  }

  const CodeView file_;
  const Elf64_Ehdr header_;
  Code code_;
  std::map<uint32_t, uint64_t> starts_;  // By section: where it is in `code_`.
};

}  // namespace

Code code_of_elf(CodeView file, const Model& model) { return Object(file, model).code(); }

}  // namespace lockstep::isa::gcn
