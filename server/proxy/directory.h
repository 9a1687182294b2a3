#pragma once

#include <map>

#include "client/sdk/client.h"
#include "lattice/base/cache.h"

namespace portcullis {

// What a proxy asks the authority, remembered. It may be used from many threads.
class Directory {
 public:
  struct Permit {
    std::string principal;
    v1::Grant grant;
  };

  // Throws kDenied unless the profile has the proxy role.
  explicit Directory(const Profile& profile);

  // These go by an answer of the last ten seconds, and throw kUnavailable if there is none to be had.
  std::string principal(const std::string& certificate_id);
  Permit permit(const std::string& certificate_id, const std::string& authority, v1::Grant::Kind kind);

  SharedParameters parameters(const std::string& authority, uint32_t version);

  // Throws if the authority cannot be asked.
  void check_reachable() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Answer {
    std::mutex asking;
    std::shared_ptr<const v1::Principal> caller;
    Clock::time_point asked_at;
  };

  std::shared_ptr<const v1::Principal> caller(const std::string& certificate_id, Clock::duration oldest);

  Client authority_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Answer>> answers_;
  Cache versions_;
};

}  // namespace portcullis
