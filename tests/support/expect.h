#pragma once

#include <gtest/gtest.h>

#include "lattice/base/error.h"

namespace portcullis {

inline testing::AssertionResult is_error(const Error& error, Fault fault, std::string_view cause) {
  if (error.fault() == fault && std::string_view(error.what()).find(cause) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got fault " << static_cast<int>(error.fault()) << ": " << error.what();
}

// Whether `action` throws an Error of this kind whose message holds `cause`.
testing::AssertionResult fails(Fault fault, std::string_view cause, auto action) {
  try {
    action();
  } catch (const Error& error) {
    return is_error(error, fault, cause);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace portcullis
