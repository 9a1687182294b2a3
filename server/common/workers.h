#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace portcullis {

// The threads that do a server's computing. No task may throw.
class Workers {
 public:
  using Task = std::move_only_function<void()>;

  // For threads whose tasks may take seconds.
  struct Background {
    size_t most_each;  // threads that one owner may have at once
  };

  // `idle_step` does one small piece of background work, and says whether there is more. It runs only while no task
  // is waiting, and is tried again after every task.
  explicit Workers(size_t threads, std::move_only_function<bool()> idle_step = [] { return false; });

  // These threads give way to the process's others.
  Workers(size_t threads, Background background);

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  size_t threads() const { return threads_; }
  // Owners take turns, and each one's tasks start in order.
  void post(const std::string& owner, Task task);
  void post(Task task) { post("", std::move(task)); }

  void after(std::chrono::milliseconds delay, Task task);
  void every(std::chrono::milliseconds interval, Task task);

  // Waits for running tasks and drops the rest.
  void stop();

 private:
  class Pool;

  size_t threads_;
  std::unique_ptr<Pool> pool_;
};

// Catches SIGINT and SIGTERM from now on, calls `ready`, and returns when one arrives.
void wait_for_stop_signal(const std::function<void()>& ready);

}  // namespace portcullis
