// Finds and builds the atoms of an image.
#pragma once

#include "library/persistence/image_file.h"
#include "runtime/spaces/backing.h"

namespace mj::image {

class Reader final : public Backing {
 public:
  // The file has been checked. Its first atom is born just after `clock`.
  Reader(std::unique_ptr<File> file, std::string path, uint64_t clock)
      : file_(std::move(file)), path_(std::move(path)), clock_(clock) {}

  size_t size() const override { return AtomCount() - file_->Count(kOtherPlaces); }
  Outcome ForEachCandidate(Machine& m, std::span<const Term> pattern, Visit visit) override;
  bool ForEach(Machine& m, Visit visit) override;

  // These two raise if the file is not sound.
  // The atoms that are not plain, as a list, and when each is born.
  Outcome Others(Machine& m, std::vector<uint64_t>& born);
  // The list of all the atoms.
  Outcome Atoms(Machine& m);
  // When the last is born.
  uint64_t end() const { return clock_ + AtomCount(); }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;
  using Built = absl::flat_hash_map<uint32_t, Term>;
  struct Uses {
    size_t first;
    size_t count;
  };

  size_t AtomCount() const { return std::max<size_t>(file_->Count(kAtomStarts), 1) - 1; }
  bool CheckSound(Machine& m);
  // A term's node, or kAbsent. Nothing if it has a variable, or more than so many cells.
  std::optional<uint32_t> NodeOf(Machine& m, Term term, int& cells);
  uint32_t FindNode(uint64_t hash, absl::FunctionRef<bool(Node)> is_it);
  FlatArray<uint32_t> Layouts();
  // Takes the node's uses if they are fewer. Returns whether any are left.
  bool Narrow(Uses& uses, std::optional<uint32_t> node);
  // The candidates among the whole rows, or those of a layout that is built. False if too many.
  bool VisitRows(Machine& m, std::optional<uint32_t> layout, std::span<const Term> pattern,
                 Built& built, Visit visit);
  Term Build(Machine& m, uint32_t number, Built& built);
  Term StoredLeaf(Machine& m, std::string_view bytes);

  std::unique_ptr<File> file_;
  std::string path_;
  uint64_t clock_;
};

}  // namespace mj::image
