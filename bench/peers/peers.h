#ifndef BLOCKCRS_BENCH_PEERS_PEERS_H_
#define BLOCKCRS_BENCH_PEERS_PEERS_H_

#include <vector>

#include "blockcrs/bench/harness/operations.h"

namespace blockcrs::bench {

std::vector<Peer> CusparsePeers();
std::vector<Peer> EigenPeers();
std::vector<Peer> NormalPeers();
std::vector<Peer> ProductPeers();

// Those that every build has, after `more`.
inline std::vector<Peer> Peers(std::vector<Peer> more = {}) {
  for (const auto& peers :
       {CusparsePeers(), EigenPeers(), NormalPeers(), ProductPeers()}) {
    more.insert(more.end(), peers.begin(), peers.end());
  }
  return more;
}

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_PEERS_PEERS_H_
