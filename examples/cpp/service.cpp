// The shape of a service: several threads answer requests with one model, which is swapped while they work.
//
//     service OLD_MODEL NEW_MODEL
//
// It checks every answer against that model's answer on one thread, and exits with 1 if one differs.

#include <atomic>
#include <future>
#include <iostream>
#include <kid.hpp>
#include <map>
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
constexpr int thread_count = 4;

int main(int count, char **arguments) try {
    if (count != 3) {
        std::cerr << "usage: service OLD_MODEL NEW_MODEL\n";
        return 2;
    }
    std::map<std::string, std::string> expected;
    for (const char *path : {arguments[1], arguments[2]}) {
        const kid::Model model = kid::Model::open(path);
        expected[model.info().sha256] = kid::Parser(model).parse(request).json();
    }

    CurrentModel current(kid::Model::open(arguments[1]));
    std::atomic<int> answered = 0, wrong = 0;
    std::atomic<bool> stopping = false;
    const auto serve = [&](std::promise<void> started) {
        Worker worker(current);
        const auto answer_one = [&] {
            const std::string json = worker.answer(request).json();
            wrong += json != expected.at(worker.model_hash());
            answered++;
        };
        answer_one();
        started.set_value();
        while (!stopping) answer_one();
        answer_one();
        return worker.model_hash();
    };

    std::vector<std::future<std::string>> threads;
    // Declared after the threads, so that however this function ends, they are told to stop before they are joined.
    const std::shared_ptr<void> stop_on_exit(nullptr, [&](void *) { stopping = true; });
    for (int number = 0; number < thread_count; number++) {
        std::promise<void> started;
        const std::future<void> ready = started.get_future();
        threads.push_back(std::async(std::launch::async, serve, std::move(started)));
        ready.wait();
    }

    current.swap(kid::Model::open(arguments[2]));
    stopping = true;
    for (auto &thread : threads) wrong += thread.get() != current.get()->info().sha256;
    std::cout << answered << " requests on " << thread_count << " threads, " << wrong << " wrong\n";
    return wrong != 0;
} catch (const kid::Error &error) {
    std::cerr << "service: " << error.what() << '\n';
    return 1;
}
