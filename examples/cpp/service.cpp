// The shape of a service: several threads answer requests with one model, which is swapped while they work.
//
//     service OLD_MODEL NEW_MODEL
//
// It checks every answer against that model's answer on one thread, and exits with 1 if one differs.

#include <atomic>
#include <future>
#include <iostream>
#include <kid.hpp>
#include <mutex>

using namespace std::chrono_literals;

/// The model that new requests should use. The old one is freed when its last parser moves on.
class CurrentModel {
  public:
    explicit CurrentModel(kid::Model model) { swap(std::move(model)); }

    void swap(kid::Model model) {
        auto next = std::make_shared<const kid::Model>(std::move(model));
        const std::lock_guard lock(mutex_);
        model_.swap(next);
    }

    std::shared_ptr<const kid::Model> get() const {
        const std::lock_guard lock(mutex_);
        return model_;
    }

  private:
    mutable std::mutex mutex_;
    std::shared_ptr<const kid::Model> model_;
};

/// One thread's parser. It follows the current model, and a request in flight ends on the model that it began with.
class Worker {
  public:
    explicit Worker(const CurrentModel &current) : current_(current) {}

    kid::Result answer(std::string_view request) {
        if (auto model = current_.get(); model != model_) {
            kid::Parser parser(*model);
            parser.warm_up(1, 20);
            parser.set_deadline(60s);
            parser_ = std::move(parser);
            model_ = std::move(model);
        }
        return parser_->parse(request);
    }

    std::string model_hash() const { return model_->info().sha256; }

  private:
    const CurrentModel &current_;
    std::shared_ptr<const kid::Model> model_;
    std::optional<kid::Parser> parser_;
};

constexpr std::string_view request = "He received the book. She got a letter.";
constexpr int thread_count = 4, requests_each = 6, request_count = thread_count * requests_each;

int main(int count, char **arguments) try {
    if (count != 3) {
        std::cerr << "usage: service OLD_MODEL NEW_MODEL\n";
        return 2;
    }
    CurrentModel current(kid::Model::open(arguments[1]));
    const kid::Model next = kid::Model::open(arguments[2]);
    const std::string old_answer = kid::Parser(*current.get()).parse(request).json();
    const std::string new_answer = kid::Parser(next).parse(request).json();

    std::atomic<int> begun = 0, from_old = 0, from_new = 0;
    const auto serve = [&] {
        Worker worker(current);
        for (int number = 0; number < requests_each; number++) {
            // Halfway through, while the other threads are in the middle of their requests.
            if (begun++ == request_count / 2) current.swap(next);
            const std::string answer = worker.answer(request).json();
            if (worker.model_hash() == next.info().sha256) from_new += answer == new_answer;
            else from_old += answer == old_answer;
        }
    };
    std::vector<std::future<void>> threads;
    for (int number = 0; number < thread_count; number++) threads.push_back(std::async(std::launch::async, serve));
    for (auto &thread : threads) thread.get();

    std::cout << "Of " << request_count << " requests, the old model answered " << from_old
              << " rightly, and the new one " << from_new << ".\n";
    return from_old + from_new != request_count || from_new == 0;
} catch (const kid::Error &error) {
    std::cerr << "service: " << error.what() << '\n';
    return 1;
}
