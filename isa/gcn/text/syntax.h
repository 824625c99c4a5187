// The words of LLVM's syntax, which the printer and the parser share.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "isa/gcn/formats.h"
#include "isa/gcn/instruction.h"
#include "support/error.h"

namespace lockstep::isa::gcn::syntax {

template <size_t kCount>
using Names = std::array<std::string_view, kCount>;

// A pair is written by its name, and its halves with _lo and _hi.
struct NamedOperand {
  Operand operand;
  std::string_view name;
  bool pair = false;
};

inline constexpr std::array<NamedOperand, 15> kNamedOperands{{
    {Operand::kFlatScratch, "flat_scratch", true},
    {Operand::kXnackMask, "xnack_mask", true},
    {Operand::kVcc, "vcc", true},
    {Operand::kExec, "exec", true},
    {Operand::kM0, "m0"},
    {Operand::kNull, "null"},
    {Operand::kSharedBase, "src_shared_base"},
    {Operand::kSharedBase + 1, "src_shared_limit"},
    {Operand::kSharedBase + 2, "src_private_base"},
    {Operand::kSharedBase + 3, "src_private_limit"},
    {Operand::kPopsExitingWaveId, "src_pops_exiting_wave_id"},
    {Operand::kVccz, "src_vccz"},
    {Operand::kExecz, "src_execz"},
    {Operand::kScc, "src_scc"},
    {Operand::kLdsDirect, "src_lds_direct"},
}};

struct RegisterFile {
  std::string_view prefix;
  Operand first;
  unsigned count;
};

constexpr std::array<RegisterFile, 3> register_files(const Model& model) {
  return {{{"v", Operand::kVgpr0, kVgprCount},
           {"s", sgpr(0), model.sgprs},
           {"ttmp", Operand::kTtmp0, 16}}};
}

// In the order of printing. The first two come before an offset.
inline constexpr std::array<std::pair<Flag, std::string_view>, 18> kFlags{{
    {kIdxen, "idxen"},
    {kOffen, "offen"},
    {kGds, "gds"},
    {kUnorm, "unorm"},
    {kGlc, "glc"},
    {kSlc, "slc"},
    {kDlc, "dlc"},
    {kLds, "lds"},
    {kA16, "a16"},
    {kTfe, "tfe"},
    {kLwe, "lwe"},
    {kDa, "da"},
    {kD16, "d16"},
    {kDone, "done"},
    {kCompr, "compr"},
    {kValidMask, "vm"},
    {kRowEn, "row_en"},
    {kClamp, "clamp"},
}};

// A control with a distance stands for sixteen.
struct DppControl {
  std::string_view name;
  uint16_t control;
  bool has_distance = false;
};

inline constexpr std::array<DppControl, 13> kDppControls{{
    {"row_shl:", Dpp::kRowShl, true},
    {"row_shr:", Dpp::kRowShr, true},
    {"row_ror:", Dpp::kRowRor, true},
    {"row_share:", Dpp::kRowShare, true},
    {"row_xmask:", Dpp::kRowXmask, true},
    {"wave_shl:1", Dpp::kWaveShl},
    {"wave_rol:1", Dpp::kWaveRol},
    {"wave_shr:1", Dpp::kWaveShr},
    {"wave_ror:1", Dpp::kWaveRor},
    {"row_mirror", Dpp::kRowMirror},
    {"row_half_mirror", Dpp::kRowHalfMirror},
    {"row_bcast:15", Dpp::kRowBcast15},
    {"row_bcast:31", Dpp::kRowBcast31},
}};

// These are indexed by the value that they name. Unnamed values are empty.
inline constexpr Names<5> kFormSuffixes{"_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp"};
inline constexpr Names<8> kDims{"1D",       "2D",       "3D",      "CUBE",
                                "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
inline constexpr Names<12> kDelays{"NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",
                                   "VALU_DEP_3",    "VALU_DEP_4",    "TRANS32_DEP_1",
                                   "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1",
                                   "SALU_CYCLE_1",  "SALU_CYCLE_2",  "SALU_CYCLE_3"};
inline constexpr Names<6> kSkips{"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
inline constexpr Names<4> kOmods{"", "mul:2", "mul:4", "div:2"};
inline constexpr Names<7> kSels{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                "WORD_0", "WORD_1", "DWORD"};
inline constexpr Names<3> kUnused{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
inline constexpr Names<3> kParams{"p10", "p20", "p0"};
inline constexpr Names<4> kChannels{"x", "y", "z", "w"};
inline constexpr Names<4> kGprIdxModes{"SRC0", "SRC1", "SRC2", "DST"};
inline constexpr Names<16> kDataFormats{"INVALID",     "8",          "16",          "8_8",
                                        "32",          "16_16",      "10_11_11",    "11_11_10",
                                        "10_10_10_2",  "2_10_10_10", "8_8_8_8",     "32_32",
                                        "16_16_16_16", "32_32_32",   "32_32_32_32", "RESERVED_15"};
inline constexpr Names<8> kNumFormats{"UNORM", "SNORM", "USCALED",    "SSCALED",
                                      "UINT",  "SINT",  "RESERVED_6", "FLOAT"};
inline constexpr uint8_t kDefaultTypedFormat = 1;
inline constexpr std::array<Names<30>, kGenerationCount> kHwRegs{
    {{"",       "MODE",   "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS",
      "",       "",       "",       "",        "",      "",          "",          "SH_MEM_BASES",
      "TBA_LO", "TBA_HI", "TMA_LO", "TMA_HI"},
     {"",
      "MODE",
      "STATUS",
      "TRAPSTS",
      "",
      "GPR_ALLOC",
      "LDS_ALLOC",
      "IB_STS",
      "",
      "",
      "",
      "",
      "",
      "",
      "",
      "SH_MEM_BASES",
      "",
      "",
      "",
      "",
      "FLAT_SCR_LO",
      "FLAT_SCR_HI",
      "",
      "HW_ID1",
      "HW_ID2",
      "",
      "",
      "",
      "",
      "SHADER_CYCLES"}}};
inline constexpr Names<16> kMessages{"",
                                     "MSG_INTERRUPT",
                                     "MSG_GS",
                                     "MSG_GS_DONE",
                                     "MSG_SAVEWAVE",
                                     "MSG_STALL_WAVE_GEN",
                                     "MSG_HALT_WAVES",
                                     "MSG_ORDERED_PS_DONE",
                                     "MSG_EARLY_PRIM_DEALLOC",
                                     "MSG_GS_ALLOC_REQ",
                                     "MSG_GET_DOORBELL",
                                     "",
                                     "",
                                     "",
                                     "",
                                     "MSG_SYSMSG"};
inline constexpr unsigned kMessageGs = 2, kMessageGsDone = 3, kMessageSystem = 15;
inline constexpr Names<8> kGsOperations{"GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"};
inline constexpr Names<8> kSystemOperations{"", "SYSMSG_OP_ECC_ERR_INTERRUPT", "SYSMSG_OP_REG_RD",
                                            "", "SYSMSG_OP_TTRACE_PC"};

// gfx11 gives a message eight bits, and no operation.
inline constexpr std::array<std::pair<unsigned, std::string_view>, 12> kPlainMessages{{
    {1, "MSG_INTERRUPT"},
    {2, "MSG_HS_TESSFACTOR"},
    {kDeallocVgprs, "MSG_DEALLOC_VGPRS"},
    {5, "MSG_STALL_WAVE_GEN"},
    {6, "MSG_HALT_WAVES"},
    {9, "MSG_GS_ALLOC_REQ"},
    {128, "MSG_RTN_GET_DOORBELL"},
    {129, "MSG_RTN_GET_DDID"},
    {130, "MSG_RTN_GET_TMA"},
    {131, "MSG_RTN_GET_REALTIME"},
    {132, "MSG_RTN_SAVE_WAVE"},
    {133, "MSG_RTN_GET_TBA"},
}};

struct NamedField {
  std::string_view name;
  Field field;
  std::span<const std::string_view> values;  // If they have names.
};

inline constexpr std::array<NamedField, 7> kDependencyFields{{
    {"depctr_hold_cnt", depctr::kHold},
    {"depctr_sa_sdst", depctr::kSaluSgprs},
    {"depctr_va_vdst", depctr::kValuVgprs},
    {"depctr_va_sdst", depctr::kValuSgprs},
    {"depctr_va_ssrc", depctr::kValuScalarSources},
    {"depctr_va_vcc", depctr::kValuVcc},
    {"depctr_vm_vsrc", depctr::kMemorySources},
}};
inline constexpr unsigned kDependencyBits = 0xff9f;  // Those that lie in a field.

inline constexpr std::array<NamedField, 3> kDelayFields{{
    {"instid0", delay::kFirst, kDelays},
    {"instskip", delay::kSkip, kSkips},
    {"instid1", delay::kSecond, kDelays},
}};

// As in BUF_FMT_32_32_FLOAT. Empty for a format that buffers lack.
inline std::string unified_format_name(unsigned code) {
  if (code == 0) return "BUF_FMT_INVALID";
  if (code > kLastUnifiedBufferFormat) return {};
  const FormatCode format = split_format(code);
  return fmt::format("BUF_FMT_{}_{}", kDataFormats[format.data], kNumFormats[format.number]);
}

// Whether the mnemonic says which form it is in.
constexpr bool has_forms(const OpcodeInfo& row) {
  return row.encoding >= Encoding::kVop2 && row.encoding <= Encoding::kVintrp && !row.has(kShort);
}

// What op_sel_hi is when the text leaves it out.
constexpr uint8_t default_op_sel_hi(const OpcodeInfo& row) {
  if (row.encoding != Encoding::kVop3p || is_mixed(row)) return 0;
  return row.src[2] == Type::kNone ? 3 : 7;
}

// An operand's place in the text: a slot of `src`, or one of these.
inline constexpr uint8_t kDst = 4, kSdst = 5;

struct Order {
  void add(uint8_t place) { places[count++] = place; }
  const uint8_t* begin() const { return places.data(); }
  const uint8_t* end() const { return places.data() + count; }

  std::array<uint8_t, 6> places{};
  unsigned count = 0;
};

// The operands that are written, left to right. It depends on the opcode, kGlc and kLds.
inline Order operand_order(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  Order order;
  const auto add_sources = [&](std::initializer_list<uint8_t> slots) {
    for (const uint8_t slot : slots) {
      if (row.src[slot] != Type::kNone) order.add(slot);
    }
  };
  const bool data_first =
      row.encoding == Encoding::kSmem || (is_vmem(row.encoding) && !is_flat_family(row.encoding));
  if (dst_dwords(instruction) != 0 && !(data_first && row.has(kAtomic))) order.add(kDst);
  if (row.has(kMaskOut)) order.add(kSdst);
  if (!data_first) {
    add_sources({0, 1, 2});
  } else if (row.src[kBase] != Type::kNone) {
    add_sources({kData, kAddress, kBase});
    if (row.encoding != Encoding::kMimg || row.has(kSampler)) order.add(kExtra);
  }
  if (row.encoding == Encoding::kExp) order.add(3);
  return order;
}

}  // namespace lockstep::isa::gcn::syntax
