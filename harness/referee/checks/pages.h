// A note for each piece of host memory that has been touched.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace lockstep::harness::referee {

template <class Note>
class Pages {
 public:
  // A piece has 2^shift bytes.
  explicit Pages(unsigned shift) : shift_(shift) {}

  Note& at(uintptr_t address) {
    const uintptr_t piece = address >> shift_;
    Recent& recent = recent_[piece / kPieces % std::size(recent_)];
    if (recent.page != piece / kPieces) {
      std::unique_ptr<Note[]>& notes = pages_[piece / kPieces];
      if (!notes) notes = std::make_unique<Note[]>(kPieces);
      recent = {piece / kPieces, notes.get()};
    }
    return recent.notes[piece % kPieces];
  }

  // Null if nothing near it has been touched.
  const Note* find(uintptr_t address) const {
    const auto page = pages_.find((address >> shift_) / kPieces);
    return page == pages_.end() ? nullptr : &page->second[(address >> shift_) % kPieces];
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [page, notes] : pages_) {
      for (uintptr_t i = 0; i < kPieces; ++i) visit((page * kPieces + i) << shift_, notes[i]);
    }
  }

 private:
  static constexpr uintptr_t kPieces = 256;

  struct Recent {
    uintptr_t page = ~uintptr_t{0};
    Note* notes = nullptr;
  };

  unsigned shift_;
  std::unordered_map<uintptr_t, std::unique_ptr<Note[]>> pages_;
  Recent recent_[256];
};

}  // namespace lockstep::harness::referee
