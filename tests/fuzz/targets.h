// Parsers under test. Each takes any bytes, and either refuses them with an Error or keeps its promises.
#pragma once

#include <string>
#include <vector>

namespace portcullis {

struct FuzzTarget {
  std::string name;
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();

  // False if the input was refused. A broken promise, or any exception but an Error, is thrown on.
  bool accepts(std::string_view input) const;
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace portcullis
