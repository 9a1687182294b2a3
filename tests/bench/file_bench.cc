#include <benchmark/benchmark.h>

#include "client/sdk/encrypted_file.h"
#include "tests/support/local_authority.h"

namespace portcullis {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

// One long stream, of which each mebibyte is an iteration.
class TimedSource final : public Source {
 public:
  explicit TimedSource(benchmark::State& state) : state_(state) {}

  ByteView read(size_t count) override {
    if (rest_.empty() && state_.KeepRunning()) rest_ = memory_;
    const ByteView piece = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(piece.size());
    return piece;
  }

 private:
  benchmark::State& state_;
  Bytes memory_ = Bytes(kMebibyte, 7);
  ByteView rest_;
};

class WrappingSink final : public Sink {
 public:
  void write(ByteView bytes) override {
    if (filled_ + bytes.size() > memory_.size()) filled_ = 0;
    std::memcpy(&memory_[filled_], bytes.data(), bytes.size());
    filled_ += bytes.size();
  }

 private:
  Bytes memory_ = Bytes(kMebibyte);
  size_t filled_ = 0;
};

void encrypt_mib(benchmark::State& state) {
  const LocalAuthority authority("ibe");
  TimedSource in(state);
  WrappingSink out;
  encrypt(*authority.parameters, Audience::identities({"ops@example.org"}), in, out);
}
BENCHMARK(encrypt_mib)->Name("file/encrypt_mib");

void encrypt_byte(benchmark::State& state) {
  const LocalAuthority authority("ibe");
  for (auto _ : state) {
    MemorySource in(std::string_view("x"));
    MemorySink out;
    encrypt(*authority.parameters, Audience::identities({"ops@example.org"}), in, out);
  }
}
BENCHMARK(encrypt_byte)->Name("file/encrypt_byte");

}  // namespace
}  // namespace portcullis
