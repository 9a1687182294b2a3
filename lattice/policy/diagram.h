#pragma once

#include <cstdint>
#include <vector>

namespace portcullis {

// A decision diagram over bit slots. References 0 and 1 are the terminals, and reference 2 + i is node i. A node
// comes after those that it refers to, and the last one is the root. With no nodes it accepts everything.
struct Diagram {
  using Reference = uint16_t;
  static constexpr Reference kReject = 0;
  static constexpr Reference kAccept = 1;
  static constexpr Reference kFirstNode = 2;

  struct Node {
    uint16_t slot;
    Reference if_clear;
    Reference if_set;

    auto operator<=>(const Node&) const = default;
  };

  std::vector<Node> nodes;

  Reference root() const { return static_cast<Reference>(kAccept + nodes.size()); }
  bool operator==(const Diagram&) const = default;
};

// The indices of the nodes that some input passes through.
using Path = std::vector<uint16_t>;

}  // namespace portcullis
