#include "client/python/messages.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <future>

#include "client/python/streams.h"
#include "client/sdk/bookmark.h"
#include "client/sdk/publisher.h"

namespace portcullis::python {
namespace {

using namespace nb::literals;
using Folder = std::optional<std::filesystem::path>;

struct Message {
  nb::bytes data;
  std::string attrs;
  std::string publisher;
};

// Python may share it between threads.
struct SharedPublisher {
  SharedPublisher(const std::string& proxy, const std::string& authority, const Folder& profile)
      : publisher(std::make_unique<Publisher>(Profile::load(profile ? *profile : Profile::default_folder()),
                                              parse_addresses(proxy), authority)) {}

  void use(const auto& work) {
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex);
    work(*publisher);
  }

  std::mutex mutex;
  std::unique_ptr<Publisher> publisher;
};

struct Callbacks final : Listener {
  Callbacks(nb::handle message, nb::handle loss, Bookmark& bookmark)
      : message(message), loss(loss), bookmark(bookmark) {}

  bool on_message(const ReceivedMessage& received) override {
    const nb::gil_scoped_acquire gil;
    return !message(Message{to_python(received.data), received.attributes, received.publisher}).is(nb::bool_(false));
  }

  void on_checkpoint(const v1::Position& position) override { bookmark.save(position); }

  void on_loss(const std::string& cause) override {
    const nb::gil_scoped_acquire gil;
    if (!loss.is_none()) {
      loss(cause);
    } else if (PyErr_WarnEx(PyExc_RuntimeWarning, cause.c_str(), 1) != 0) {
      throw nb::python_error();
    }
  }

  nb::handle message;
  nb::handle loss;
  Bookmark& bookmark;
};

// The subscriber runs on another thread, so that this one can notice Ctrl-C.
void wait_interruptibly(Subscriber& subscriber, Listener& listener) {
  std::future<void> running = std::async(std::launch::async, [&] { subscriber.run(listener); });
  while (running.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() == 0) continue;
    subscriber.stop();
    throw nb::python_error();
  }
  running.get();
}

void subscribe(const std::string& proxy, const std::string& authority, nb::handle on_message,
               const std::optional<std::string>& policy, bool from_start, const std::string& name, nb::handle on_loss,
               const Folder& folder) {
  const nb::gil_scoped_release release;
  const Profile profile = Profile::load(folder ? *folder : Profile::default_folder());
  Subscription subscription = {authority, policy};
  Bookmark bookmark(profile, subscription, name);
  subscription.start = from_start ? v1::Position() : bookmark.load();
  Subscriber subscriber(profile, parse_addresses(proxy), subscription);
  Callbacks callbacks(on_message, on_loss, bookmark);
  if (!bookmark.is_held()) {
    const nb::gil_scoped_acquire gil;
    constexpr const char* kWarning =
        "another subscriber has this bookmark, so this one keeps none; name its own with `bookmark`";
    if (PyErr_WarnEx(PyExc_RuntimeWarning, kWarning, 1) != 0) throw nb::python_error();
  }
  const auto keep_place = [&] {
    if (subscriber.position() && !subscriber.position()->stream().empty()) bookmark.save(*subscriber.position());
  };
  try {
    wait_interruptibly(subscriber, callbacks);
  } catch (...) {
    keep_place();
    throw;
  }
  keep_place();
}

}  // namespace

void bind_messages(nb::module_& module) {
  nb::class_<Message>(module, "Message")
      .def_ro("data", &Message::data)
      .def_ro("attrs", &Message::attrs)
      .def_ro("publisher", &Message::publisher);
  const auto flush = [](SharedPublisher& self, const nb::args&) {
    self.use([](Publisher& publisher) { publisher.flush(); });
  };
  nb::class_<SharedPublisher>(module, "Publisher")
      .def(nb::init<const std::string&, const std::string&, const Folder&>(), "proxy"_a, "authority"_a, nb::kw_only(),
           "profile"_a = nb::none(), nb::call_guard<nb::gil_scoped_release>())
      .def(
          "publish",
          [](SharedPublisher& self, nb::handle data, const std::string& attrs) {
            const Buffer message(data);
            self.use([&](Publisher& publisher) { publisher.publish(attrs, message.bytes()); });
          },
          "data"_a, nb::kw_only(), "attrs"_a)
      .def("flush", flush)
      .def("__enter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__exit__", flush);
  module.def("subscribe", subscribe, "proxy"_a, "authority"_a, "on_message"_a, nb::kw_only(), "policy"_a = nb::none(),
             "from_start"_a = false, "bookmark"_a = "", "on_loss"_a = nb::none(), "profile"_a = nb::none());
}

}  // namespace portcullis::python
