#include "client/sdk/device_link.h"

#include <sys/file.h>
#include <zlib.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/serial_port.hpp>
#include <boost/asio/write.hpp>
#include <deque>

#include "lattice/base/error.h"
#include "lattice/base/stream.h"

namespace portcullis {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::string crc_of(ByteView bytes) {
  return ByteView(little_endian(crc32_z(0, bytes.data(), bytes.size()))).string().substr(0, 4);
}

}  // namespace

class DeviceLink::Port {
 public:
  explicit Port(std::string name) : name_(std::move(name)) {
    boost::system::error_code error;
    check(port_.open(name_, error));
    if (flock(port_.native_handle(), LOCK_EX | LOCK_NB) != 0)
      throw Error(Fault::kSystem, name_ + " is in use by another program");
    check(port_.set_option(asio::serial_port::baud_rate(115200), error));
    check(port_.set_option(asio::serial_port::flow_control(), error));
    check(port_.set_option(asio::serial_port::stop_bits(), error));
    fill_public_random({&number_, 1});  // so that an answer to an earlier program is not taken for ours
  }

  std::optional<Frame> ask(PclKind kind, ByteView payload) {
    SecretBytes body = {static_cast<uint8_t>(kind), ++number_};
    body.insert(body.end(), payload.begin(), payload.end());
    std::ranges::copy(crc_of(body), std::back_inserter(body));
    SecretBytes line = {kPclEnd};
    for (const uint8_t byte : body) {
      const bool is_special = byte == kPclEnd || byte == kPclEscape;
      line.push_back(is_special ? uint8_t{kPclEscape} : byte);
      if (is_special) line.push_back(byte == kPclEnd ? kPclEscapedEnd : kPclEscapedEscape);
    }
    line.push_back(kPclEnd);
    boost::system::error_code error;
    asio::write(port_, asio::buffer(line), error);
    check(error);
    // A byte of EEPROM takes 3.4 ms, and seeding may write 3,500.
    const Clock::time_point deadline = Clock::now() + (kind == kPclSeed ? 15s : 3s);
    while (std::optional<Frame> frame = receive(deadline)) {
      if (frame->kind < kPclSeed && frame->number == number_) return frame;
    }
    return std::nullopt;
  }

  std::string next_reading() {
    while (readings_.empty()) receive(Clock::now() + 1h);
    std::string reading = std::move(readings_.front());
    readings_.pop_front();
    return reading;
  }

 private:
  void check(const boost::system::error_code& error) const {
    if (error) throw Error(Fault::kSystem, "cannot use the serial port " + name_ + ": " + error.message());
  }

  std::optional<uint8_t> read_byte(Clock::time_point deadline) {
    uint8_t byte = 0;
    boost::system::error_code outcome;
    port_.async_read_some(asio::buffer(&byte, 1), [&](boost::system::error_code error, size_t) { outcome = error; });
    context_.restart();
    if (context_.run_until(deadline) == 0) {
      port_.cancel();
      context_.restart();
      context_.run();
    }
    if (outcome == asio::error::operation_aborted) return std::nullopt;
    check(outcome);
    return byte;
  }

  std::optional<Frame> receive(Clock::time_point deadline) {
    while (Clock::now() < deadline) {
      const std::optional<uint8_t> byte = read_byte(deadline);
      if (!byte) break;
      const bool escaped = std::exchange(escaped_, byte == kPclEscape);
      if (byte == kPclEnd) {
        if (std::optional<Frame> frame = take_frame()) return frame;
      } else if (!escaped_ && pending_.size() < PCL_LONGEST_PAYLOAD + PCL_FRAME_OVERHEAD) {
        const uint8_t unescaped = byte == kPclEscapedEnd ? kPclEnd : kPclEscape;
        pending_ += static_cast<char>(escaped ? unescaped : *byte);
      }
    }
    return std::nullopt;
  }

  std::optional<Frame> take_frame() {
    const std::string body = std::exchange(pending_, {});
    if (body.size() < PCL_FRAME_OVERHEAD || !body.ends_with(crc_of(ByteView(body).first(body.size() - 4))))
      return std::nullopt;
    Frame frame = {static_cast<uint8_t>(body[0]), static_cast<uint8_t>(body[1]),
                   body.substr(2, body.size() - PCL_FRAME_OVERHEAD)};
    if (frame.kind == kPclReading) readings_.push_back(frame.payload);
    return frame;
  }

  std::string name_;
  asio::io_context context_;
  asio::serial_port port_{context_};
  uint8_t number_ = 0;
  std::string pending_;
  bool escaped_ = false;
  std::deque<std::string> readings_;
};

DeviceLink::DeviceLink(const std::string& port) : port_(std::make_unique<Port>(port)) {}

DeviceLink::~DeviceLink() = default;

std::optional<DeviceLink::Frame> DeviceLink::ask(PclKind kind, ByteView payload) { return port_->ask(kind, payload); }

std::string DeviceLink::next_reading() { return port_->next_reading(); }

}  // namespace portcullis
