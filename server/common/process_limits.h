#pragma once

#include <sys/resource.h>

namespace portcullis {

// Raises one of this process's soft limits to its hard limit, and returns that.
inline rlim_t raise_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace portcullis
