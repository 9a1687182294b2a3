#include "server/common/workers.h"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace portcullis {

namespace asio = boost::asio;

class Workers::Pool {
 public:
  Pool(size_t threads, std::move_only_function<bool()> idle_step, std::optional<Background> background)
      : idle_step_(std::move(idle_step)), background_(background), threads_(threads) {}

  void post(const std::string& name, Task task) {
    ++waiting_;
    {
      const std::lock_guard lock(mutex_);
      Owner& owner = *owners_.try_emplace(name).first;
      owner.second.tasks.push_back(std::move(task));
      line_up(owner);
    }
    asio::post(threads_, [this] { run_next(); });
  }

  void after(std::chrono::milliseconds delay, Task task) {
    auto timer = std::make_shared<asio::steady_timer>(threads_, delay);
    timer->async_wait([timer, task = std::move(task)](boost::system::error_code cancelled) mutable {
      if (!cancelled) task();
    });
  }

  void every(std::chrono::milliseconds interval, Task task) {
    after(interval, [this, interval, task = std::move(task)] mutable {
      task();
      every(interval, std::move(task));
    });
  }

  void stop() {
    threads_.stop();
    threads_.join();
  }

 private:
  struct Work {
    std::deque<Task> tasks;
    size_t running = 0;
    bool is_in_line = false;
  };
  using Owner = std::pair<const std::string, Work>;

  void line_up(Owner& owner) {
    Work& work = owner.second;
    if (work.is_in_line || work.tasks.empty() || (background_ && work.running == background_->most_each)) return;
    work.is_in_line = true;
    line_.push_back(&owner);
  }

  // Each task posts one call of this, which runs whichever task has its turn.
  void run_next() {
    constexpr int kBackgroundNiceness = 10;
    std::unique_lock lock(mutex_);
    if (line_.empty()) {
      ++put_off_;
      return;
    }
    Owner& owner = *line_.front();
    line_.pop_front();
    Work& work = owner.second;
    work.is_in_line = false;
    Task task = std::move(work.tasks.front());
    work.tasks.pop_front();
    ++work.running;
    line_up(owner);
    lock.unlock();

    --waiting_;
    if (background_) setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + kBackgroundNiceness);
    std::exchange(task, nullptr)();

    lock.lock();
    --work.running;
    line_up(owner);
    if (work.running == 0 && work.tasks.empty()) owners_.erase(owners_.find(owner.first));
    if (put_off_ != 0 && !line_.empty()) {
      --put_off_;
      asio::post(threads_, [this] { run_next(); });
    }
    lock.unlock();
    idle_work_wanted_ = true;
    schedule_idle_step();
  }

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
  std::optional<Background> background_;
  std::mutex mutex_;
  std::unordered_map<std::string, Work> owners_;
  std::deque<Owner*> line_;  // those who have a task that may start
  size_t put_off_ = 0;       // calls of `run_next` that found none
  std::atomic<size_t> waiting_ = 0;
  std::atomic<bool> idle_work_wanted_ = false;
  std::atomic<bool> idle_step_scheduled_ = false;
  asio::thread_pool threads_;
};

Workers::Workers(size_t threads, std::move_only_function<bool()> idle_step)
    : threads_(threads), pool_(std::make_unique<Pool>(threads, std::move(idle_step), std::nullopt)) {}

Workers::Workers(size_t threads, Background background)
    : threads_(threads), pool_(std::make_unique<Pool>(threads, [] { return false; }, background)) {}

Workers::~Workers() = default;

void Workers::post(const std::string& owner, Task task) { pool_->post(owner, std::move(task)); }

void Workers::after(std::chrono::milliseconds delay, Task task) { pool_->after(delay, std::move(task)); }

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
