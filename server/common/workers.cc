#include "server/common/workers.h"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

namespace portcullis {

namespace asio = boost::asio;

class Workers::Pool {
 public:
  Pool(size_t threads, std::move_only_function<bool()> idle_step)
      : idle_step_(std::move(idle_step)), threads_(threads) {}

  void post(Task task) {
    ++waiting_;
    asio::post(threads_, [this, task = std::move(task)] mutable {
      --waiting_;
      task();
      idle_work_wanted_ = true;
      schedule_idle_step();
    });
  }

  void every(std::chrono::milliseconds interval, Task task) {
    auto timer = std::make_shared<asio::steady_timer>(threads_, interval);
    timer->async_wait([this, timer, interval, task = std::move(task)](boost::system::error_code cancelled) mutable {
      if (cancelled) return;
      task();
      every(interval, std::move(task));
    });
  }

  void stop() {
    threads_.stop();
    threads_.join();
  }

 private:
  // One step at a time, so that the other threads stay free for whatever arrives.
  void schedule_idle_step() {
    if (waiting_ != 0 || !idle_work_wanted_ || idle_step_scheduled_.exchange(true)) return;
    asio::post(threads_, [this] {
      if (waiting_ == 0 && idle_work_wanted_.exchange(false) && idle_step_()) idle_work_wanted_ = true;
      idle_step_scheduled_ = false;
      schedule_idle_step();
    });
  }

  std::move_only_function<bool()> idle_step_;
  std::atomic<size_t> waiting_ = 0;
  std::atomic<bool> idle_work_wanted_ = false;
  std::atomic<bool> idle_step_scheduled_ = false;
  asio::thread_pool threads_;
};

Workers::Workers(size_t threads, std::move_only_function<bool()> idle_step)
    : threads_(threads), pool_(std::make_unique<Pool>(threads, std::move(idle_step))) {}

Workers::~Workers() = default;

void Workers::post(Task task) { pool_->post(std::move(task)); }

void Workers::every(std::chrono::milliseconds interval, Task task) { pool_->every(interval, std::move(task)); }

void Workers::stop() { pool_->stop(); }

void wait_for_stop_signal(const std::function<void()>& ready) {
  asio::io_context context;
  asio::signal_set signals(context, SIGINT, SIGTERM);
  signals.async_wait([](boost::system::error_code, int) {});
  ready();
  context.run();
}

}  // namespace portcullis
