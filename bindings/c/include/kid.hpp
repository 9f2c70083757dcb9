// kid.hpp: the C++17 interface of kid-infer, a frame-semantic parser. It is a header over kid.h, whose rules for
// threads and offsets hold here too.
//
//     kid::Parser parser(kid::Model::bundled());
//     for (const kid::Sentence &sentence : parser.parse("He received the book."))
//         for (const kid::Frame &frame : sentence.frames)
//             for (const kid::Element &element : frame.elements)
//                 std::cout << frame.name << '.' << element.name << ": " << element.text << '\n';
//
// Every failure throws kid::Error. A Result, and each Sentence, Frame and range read from it, keeps the parse alive.
// A string_view does not, and neither does a Token, a Target, an Element, a Speaker or an EventRow, which are made
// of them.

#ifndef KID_HPP
#define KID_HPP

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "kid.h"

namespace kid {

/// Why a call failed.
class Error : public std::runtime_error {
  public:
    Error(kid_status status, const std::string &message) : std::runtime_error(message), status_(status) {}

    /// Tells bad input from a missed deadline, a lost device and the rest.
    kid_status status() const noexcept { return status_; }

  private:
    kid_status status_;
};

namespace detail {

template <class T, void (*Free)(T *)> struct Deleter {
    void operator()(T *object) const noexcept { Free(object); }
};
template <class T, void (*Free)(T *)> using Owned = std::unique_ptr<T, Deleter<T, Free>>;

/// Calls a function whose last parameter is its error, and throws that.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    kid_error *error = nullptr;
    const kid_status status = function(arguments..., &error);
    const Owned<kid_error, kid_error_free> owned(error);
    if (status != KID_OK) throw Error(status, kid_error_message(error));
}

/// Calls a function that makes an object.
template <class T, class Function, class... Arguments> T *make(Function function, Arguments... arguments) {
    T *object = nullptr;
    call(function, arguments..., &object);
    return object;
}

/// Calls an accessor.
template <class T, class Function, class... Arguments> T read(Function function, Arguments... arguments) {
    T value{};
    const kid_status status = function(arguments..., &value);
    if (status != KID_OK) throw Error(status, "an index is out of range, or the object was moved from");
    return value;
}

/// A name or a path for C, where a NUL would silently end it.
inline const char *terminated(const std::string &text) {
    if (text.find('\0') != std::string::npos) throw Error(KID_BAD_ARGUMENT, "a name or a path contains a NUL");
    return text.c_str();
}

inline const char *terminated_or_null(const std::string &text) { return text.empty() ? nullptr : terminated(text); }

inline std::string_view view(kid_string text) noexcept { return {text.data, text.length}; }

/// The part of a result that a range's items belong to.
struct Place {
    std::shared_ptr<const kid_result> result;
    std::size_t sentence = 0, frame = 0;
};

template <class T> T item(const Place &place, std::size_t index);

} // namespace detail

/// Items of a result, each read when it is asked for.
template <class T> class Range {
  public:
    class iterator {
      public:
        using iterator_category = std::input_iterator_tag;
        using value_type = T;
        using difference_type = std::ptrdiff_t;
        using reference = T;
        struct pointer {
            T value;
            const T *operator->() const noexcept { return &value; }
        };

        iterator() = default;
        T operator*() const { return detail::item<T>(place_, index_); }
        pointer operator->() const { return {**this}; }
        iterator &operator++() noexcept { return ++index_, *this; }
        iterator operator++(int) noexcept { return iterator(place_, index_++); }
        bool operator==(const iterator &other) const noexcept { return index_ == other.index_; }
        bool operator!=(const iterator &other) const noexcept { return index_ != other.index_; }

      private:
        friend class Range;
        iterator(detail::Place place, std::size_t index) noexcept : place_(std::move(place)), index_(index) {}
        detail::Place place_;
        std::size_t index_ = 0;
    };

    Range() = default;
    Range(detail::Place place, std::size_t first, std::size_t count) noexcept
        : place_(std::move(place)), first_(first), count_(count) {}

    std::size_t size() const noexcept { return count_; }
    bool empty() const noexcept { return count_ == 0; }
    iterator begin() const noexcept { return iterator(place_, first_); }
    iterator end() const noexcept { return iterator({}, first_ + count_); }

    /// Throws if the index is out of range.
    T operator[](std::size_t index) const {
        if (index >= count_) throw Error(KID_BAD_ARGUMENT, "the index " + std::to_string(index) + " is out of range");
        return detail::item<T>(place_, first_ + index);
    }

  protected:
    detail::Place place_;

  private:
    friend struct Sentence;
    std::size_t first_ = 0, count_ = 0;
};

/// A word or a punctuation mark.
struct Token {
    std::string_view text;
    std::size_t start, end; ///< Its bytes in the sentence's text.
    std::string_view lemma;
    std::string_view pos;            ///< Its Penn Treebank tag.
    std::optional<std::size_t> head; ///< The token that it depends on; none for the root.
};

/// The words that evoke a frame.
struct Target {
    std::string_view text;
    std::size_t start, end;          ///< Its bytes in the sentence's text, from its first token to its last.
    std::vector<std::size_t> tokens; ///< Ascending. They may have gaps: "turned the offer down".
};

/// One of the two roles that frames share, whatever each calls them.
enum class Macrorole {
    actor = KID_ACTOR,         ///< The one who does, causes or experiences it.
    undergoer = KID_UNDERGOER, ///< What is acted on, changed, moved or perceived.
};

/// How a sentence presents a frame. It is the sentence's claim, and says nothing of the truth.
enum class Status {
    stated = KID_STATED,         ///< As so.
    negated = KID_NEGATED,       ///< As not so. It wins over `unrealised`.
    unrealised = KID_UNREALISED, ///< As possible, future, wished, planned, asked about, requested, or a condition.
};

/// The name that the JSON has for it.
constexpr std::string_view to_string(Macrorole role) noexcept {
    return role == Macrorole::actor ? "actor" : "undergoer";
}

/// The name that the JSON has for it.
constexpr std::string_view to_string(Status status) noexcept {
    return status == Status::stated ? "stated" : status == Status::negated ? "negated" : "unrealised";
}

/// The phrase that names who says or believes something.
struct Speaker {
    std::size_t span_start, span_end; ///< Its tokens.
    std::string_view text;
    std::size_t start, end; ///< Its bytes in the sentence's text.
};

/// In whose words or thoughts a frame stands.
struct Reported {
    std::size_t cue;                ///< The index of the word of saying or believing.
    std::optional<Speaker> speaker; ///< None if the sentence does not name them.
};

/// A frame element: a phrase and the role that it plays.
struct Element {
    std::string_view name;
    bool core; ///< Whether FrameNet counts the role as essential to its frame.
    float score;
    std::size_t span_start, span_end; ///< Its tokens.
    std::size_t head;                 ///< The index of its main word, past any preposition.
    std::string_view text;
    std::size_t start, end; ///< Its bytes in the sentence's text.
    std::optional<Macrorole> macrorole{};
};

/// A situation that a target evokes.
struct Frame {
    std::string_view name;
    std::string_view lu; ///< The lexical unit, such as "receive.v".
    float score;
    Target target;
    Range<Element> elements;
    bool listed = true; ///< Whether FrameNet itself lists this unit in this frame.
    bool event = false; ///< Whether it is something that happens or is done: a verb, or a noun such as "attack".
    Status status = Status::stated;
    std::optional<Reported> reported{}; ///< The nearest saying or believing in whose content it stands.
};

/// A frame as a row of the command line's `--format events`, after the record's id. As there, offsets count code
/// points, an empty cell is "", and several phrases in one cell have " | " between them.
struct EventRow {
    std::size_t sentence; ///< Its number within the record.
    std::string_view frame, lu, target;
    double score; ///< To four decimals.
    Status status;
    std::string_view reported_by; ///< The speaker's words, or "(unnamed)"; "" if the frame is not reported.
    std::string_view actor, undergoer, time, place, other_roles;
    std::size_t target_start, target_end; ///< In `text`.
    std::size_t offset;                   ///< Where `text` starts in the record.
    std::string_view text;
};

/// One sentence and the frames that it evokes.
struct Sentence {
    std::size_t record; ///< The index of the record that it is from.
    std::size_t index;  ///< Its number within that record.
    std::size_t offset; ///< The byte of the record at which `text` starts.
    std::string_view text;
    Range<Token> tokens;
    Range<Frame> frames;

    /// A row of the events table for each frame, in order.
    Range<EventRow> event_rows() const noexcept { return {frames.place_, 0, frames.size()}; }
};

/// What became of one record of a batch.
struct Record {
    std::optional<Error> error; ///< Why it is bad, if it is.
    Range<Sentence> sentences;
};

namespace detail {

template <> inline Token item(const Place &place, std::size_t index) {
    const auto token = read<kid_token>(kid_result_token, place.result.get(), place.sentence, index);
    const auto head = token.head == KID_ROOT ? std::nullopt : std::optional(static_cast<std::size_t>(token.head));
    return {view(token.text), token.start, token.end, view(token.lemma), view(token.pos), head};
}

template <> inline Element item(const Place &place, std::size_t index) {
    const kid_result *result = place.result.get();
    const auto e = read<kid_element>(kid_result_element, result, place.sentence, place.frame, index);
    const auto role = read<kid_macrorole>(kid_result_element_macrorole, result, place.sentence, place.frame, index);
    Element element{view(e.name), e.core, e.score, e.span_start, e.span_end, e.head, view(e.text), e.start, e.end};
    if (role != KID_NO_MACROROLE) element.macrorole = static_cast<Macrorole>(role);
    return element;
}

inline std::optional<Reported> reported(const kid_reported &source) {
    if (!source.is_reported) return std::nullopt;
    if (!source.has_speaker) return Reported{source.cue, std::nullopt};
    const kid_speaker &s = source.speaker;
    return Reported{source.cue, Speaker{s.span_start, s.span_end, view(s.text), s.start, s.end}};
}

template <> inline Frame item(const Place &place, std::size_t index) {
    const kid_result *result = place.result.get();
    const auto frame = read<kid_frame>(kid_result_frame, result, place.sentence, index);
    const kid_target &words = frame.target;
    Target target{view(words.text), words.start, words.end, {words.tokens, words.tokens + words.token_count}};
    Range<Element> elements({place.result, place.sentence, index}, 0, frame.element_count);
    Frame whole{view(frame.name), view(frame.lu), frame.score, std::move(target), std::move(elements)};
    whole.listed = read<bool>(kid_result_frame_listed, result, place.sentence, index);
    whole.event = read<bool>(kid_result_frame_event, result, place.sentence, index);
    whole.status = static_cast<Status>(read<kid_frame_status>(kid_result_frame_status, result, place.sentence, index));
    whole.reported = reported(read<kid_reported>(kid_result_frame_reported, result, place.sentence, index));
    return whole;
}

template <> inline EventRow item(const Place &place, std::size_t index) {
    const auto r = read<kid_event_row>(kid_result_event_row, place.result.get(), place.sentence, index);
    return {r.sentence, view(r.frame), view(r.lu), view(r.target), r.score, static_cast<Status>(r.status),
            view(r.reported_by), view(r.actor), view(r.undergoer), view(r.time), view(r.place), view(r.other_roles),
            r.target_start, r.target_end, r.offset, view(r.text)};
}

template <> inline Sentence item(const Place &place, std::size_t index) {
    const auto s = read<kid_sentence>(kid_result_sentence, place.result.get(), index);
    const Place inside{place.result, index, 0};
    return {s.record, s.index, s.offset, view(s.text), {inside, 0, s.token_count}, {inside, 0, s.frame_count}};
}

template <> inline Record item(const Place &place, std::size_t index) {
    const auto record = read<kid_record>(kid_result_record, place.result.get(), index);
    const auto error = record.status == KID_OK ? std::nullopt : std::optional(Error(record.status, record.message));
    return {error, {place, record.first_sentence, record.sentence_count}};
}

} // namespace detail

/// The sentences of one call, in input order. Copies share them.
class Result : public Range<Sentence> {
  public:
    /// The sentences by record, with each bad record's error.
    Range<Record> records() const noexcept { return {place_, 0, kid_result_record_count(place_.result.get())}; }

    /// The command line's JSON Lines.
    std::string json() const { return kid_result_json(place_.result.get()); }

  private:
    friend class Parser;
    explicit Result(kid_result *result) : Result(std::shared_ptr<kid_result>(result, kid_result_free)) {}
    explicit Result(const std::shared_ptr<kid_result> &result)
        : Range({result, 0, 0}, 0, kid_result_sentence_count(result.get())) {}
};

/// How a model is opened.
struct ModelOptions {
    std::string device = "auto";    ///< "auto", "cpu", "cuda", "cuda:N" or "reference".
    std::string precision = "auto"; ///< "auto", "f32", "f16" or "int8".
    std::string frames{};           ///< A JSON file of your own frames; empty for none.
    std::string bert{};             ///< For KID (BERT), BERT's folder; empty for KID_BERT, or else the cache.
};

/// Which model it is, and what it runs on.
struct Info {
    std::string version, sha256, device, precision, hardware;
    std::optional<std::string> fallback; ///< Why "auto" did not take CUDA.
};

/// A trained model on a device. Copies share it, and any number of threads may use it at once.
class Model {
  public:
    /// The model that is built into the library.
    static Model bundled(const ModelOptions &options = {}) { return Model(options, kid_model_open_with, nullptr); }

    /// Opens a model file. Once this returns, the file may be changed or removed.
    static Model open(const std::string &path, const ModelOptions &options = {}) {
        return Model(options, kid_model_open_with, detail::terminated(path));
    }

    /// Opens a model from the bytes of its file, and keeps no pointer to them.
    static Model from_memory(const void *bytes, std::size_t length, const ModelOptions &options = {}) {
        return Model(options, kid_model_open_memory, bytes, length);
    }

    Info info() const {
        const auto info = detail::read<kid_info>(kid_model_info, model_.get());
        const auto fallback = info.fallback ? std::optional<std::string>(info.fallback) : std::nullopt;
        return {info.version, info.sha256, info.device, info.precision, info.hardware, fallback};
    }

  private:
    friend class Parser;

    template <class Open, class... Source> Model(const ModelOptions &options, Open opener, Source... source) {
        const detail::Owned<kid_model_options, kid_model_options_free> chosen(kid_model_options_new());
        detail::call(kid_model_options_set_device, chosen.get(), detail::terminated(options.device));
        detail::call(kid_model_options_set_precision, chosen.get(), detail::terminated(options.precision));
        detail::call(kid_model_options_set_frames, chosen.get(), detail::terminated_or_null(options.frames));
        detail::call(kid_model_options_set_bert, chosen.get(), detail::terminated_or_null(options.bert));
        model_.reset(detail::make<kid_model>(opener, source..., chosen.get()), kid_model_free);
    }

    std::shared_ptr<kid_model> model_;
};

/// A target that the caller chose. It gets exactly one frame.
struct GivenTarget {
    std::vector<std::size_t> tokens;
    std::string lu{};    ///< FrameNet's name for its lexical unit; empty to find it.
    std::string frame{}; ///< Its frame, which is kept; empty to predict it.
};

namespace detail {

/// Gives `use` the tokens and the targets as C's arrays and their lengths.
template <class Tokens, class Use>
auto as_arrays(const Tokens &tokens, const std::vector<GivenTarget> *targets, Use use) {
    std::vector<kid_string> words;
    for (const std::string_view token : tokens) words.push_back({token.data(), token.size()});
    std::vector<kid_given_target> given;
    if (targets) {
        // A list with no targets must not look like no list, so it needs an address.
        given.reserve(targets->size() + 1);
        for (const auto &[indices, lu, frame] : *targets)
            given.push_back({indices.data(), indices.size(), terminated_or_null(lu), terminated_or_null(frame)});
    }
    return use(words.data(), words.size(), targets ? given.data() : nullptr, given.size());
}

} // namespace detail

/// Records to parse together. It copies what it is given. A bad record keeps its place: see Result::records.
class Batch {
  public:
    /// Adds running text.
    void add_text(std::string_view text) { detail::call(kid_batch_add_text, batch_.get(), text.data(), text.size()); }

    /// Adds one sentence, as for Parser::parse_tokens.
    template <class Tokens = std::initializer_list<std::string_view>> void add_tokens(const Tokens &tokens) {
        add(tokens, nullptr);
    }

    /// Adds one sentence with its targets.
    template <class Tokens = std::initializer_list<std::string_view>>
    void add_tokens(const Tokens &tokens, const std::vector<GivenTarget> &targets) {
        add(tokens, &targets);
    }

    /// Adds one JSON record, as the command line reads it.
    void add_json(std::string_view json) { detail::call(kid_batch_add_json, batch_.get(), json.data(), json.size()); }

  private:
    friend class Parser;

    template <class Tokens> void add(const Tokens &tokens, const std::vector<GivenTarget> *targets) {
        const auto use = [&](auto... arrays) { detail::call(kid_batch_add_tokens, batch_.get(), arrays...); };
        detail::as_arrays(tokens, targets, use);
    }

    detail::Owned<kid_batch, kid_batch_free> batch_{kid_batch_new()};
};

/// How a parser behaves.
struct Options {
    std::size_t threads = 1;         ///< For one call: 1 is the caller's alone, and 0 is one for each core.
    std::vector<std::string> only{}; ///< Keep only these frames; "Killing+" adds its heirs. Empty keeps all.
    float min_score = 0;             ///< Drop frames and elements that score less.
    bool syntax = false;             ///< Whether Result::json has lemmas, tags, heads and token offsets.

    std::string lexicon = "extended";         ///< Or "framenet", for FrameNet's own words and senses alone.
    bool events = false;                      ///< Keep only the frames of things that happen or are done.
    std::optional<float> min_element_score{}; ///< The threshold for elements, in place of `min_score`.
};

/// Parses with one model, and keeps it alive. It may move between threads, and is used by one at a time.
class Parser {
  public:
    explicit Parser(const Model &model, const Options &options = {}) {
        const detail::Owned<kid_options, kid_options_free> chosen(kid_options_new());
        kid_options_set_threads(chosen.get(), options.threads);
        kid_options_set_min_score(chosen.get(), options.min_score);
        kid_options_set_syntax(chosen.get(), options.syntax);
        kid_options_set_events(chosen.get(), options.events);
        if (options.min_element_score) kid_options_set_min_element_score(chosen.get(), *options.min_element_score);
        detail::call(kid_options_set_lexicon, chosen.get(), detail::terminated(options.lexicon));
        for (const std::string &frame : options.only)
            detail::call(kid_options_add_only, chosen.get(), detail::terminated(frame));
        parser_.reset(detail::make<kid_parser>(kid_parser_new, model.model_.get(), chosen.get()));
    }

    /// Parses running text. A single line break is a space, and a blank line ends a sentence.
    Result parse(std::string_view text) { return run(kid_parse, text.data(), text.size()); }

    /// Parses many records together, which is faster than one by one.
    Result parse(const Batch &batch) { return run(kid_parse_batch, batch.batch_.get()); }

    /// Parses one sentence whose tokens, a container of any kind of string, are kept as they are.
    template <class Tokens = std::initializer_list<std::string_view>> Result parse_tokens(const Tokens &tokens) {
        return detail::as_arrays(tokens, nullptr, [&](auto... arrays) { return run(kid_parse_tokens, arrays...); });
    }

    /// Likewise, for these targets alone. Each gets one frame, in their order.
    template <class Tokens = std::initializer_list<std::string_view>>
    Result parse_tokens(const Tokens &tokens, const std::vector<GivenTarget> &targets) {
        return detail::as_arrays(tokens, &targets, [&](auto... arrays) { return run(kid_parse_tokens, arrays...); });
    }

    /// Reserves the buffers for calls of so many sentences of so many tokens, so that the first is as fast as any.
    void warm_up(std::size_t sentences, std::size_t tokens_per_sentence) {
        detail::call(kid_parser_warm_up, parser_.get(), sentences, tokens_per_sentence);
    }

    /// Sets how long each later call may take before it throws KID_DEADLINE. Zero or less has always passed.
    void set_deadline(std::optional<std::chrono::duration<double, std::micro>> time) {
        constexpr double for_ever = 1e18;
        std::uint64_t microseconds = KID_NO_DEADLINE;
        if (time && time->count() < for_ever) microseconds = time->count() > 0 ? std::uint64_t(time->count()) : 0;
        const kid_status status = kid_parser_set_deadline(parser_.get(), microseconds);
        if (status != KID_OK) throw Error(status, "the parser is in use, has failed, or was moved from");
    }

  private:
    template <class Function, class... Arguments> Result run(Function function, Arguments... arguments) {
        return Result(detail::make<kid_result>(function, parser_.get(), arguments...));
    }

    detail::Owned<kid_parser, kid_parser_free> parser_;
};

// A structured binding must name every field, so a new field would break it. For the structs that have grown, it names
// these first fields instead.
namespace detail {

constexpr auto bound(const Element *) {
    return std::tuple(&Element::name, &Element::core, &Element::score, &Element::span_start, &Element::span_end,
                      &Element::head, &Element::text, &Element::start, &Element::end);
}
constexpr auto bound(const Frame *) {
    return std::tuple(&Frame::name, &Frame::lu, &Frame::score, &Frame::target, &Frame::elements);
}
constexpr auto bound(const Options *) {
    return std::tuple(&Options::threads, &Options::only, &Options::min_score, &Options::syntax);
}

} // namespace detail

template <std::size_t I, class T>
constexpr auto get(T &&whole) noexcept -> decltype((std::forward<T>(whole).*std::get<I>(detail::bound(&whole)))) {
    return std::forward<T>(whole).*std::get<I>(detail::bound(&whole));
}

namespace detail {

template <std::size_t I, class T> struct BoundField {
    using type = std::remove_reference_t<decltype(kid::get<I>(std::declval<T &>()))>;
};

} // namespace detail

} // namespace kid

template <> struct std::tuple_size<kid::Element> : std::integral_constant<std::size_t, 9> {};
template <> struct std::tuple_size<kid::Frame> : std::integral_constant<std::size_t, 5> {};
template <> struct std::tuple_size<kid::Options> : std::integral_constant<std::size_t, 4> {};
template <std::size_t I> struct std::tuple_element<I, kid::Element> : kid::detail::BoundField<I, kid::Element> {};
template <std::size_t I> struct std::tuple_element<I, kid::Frame> : kid::detail::BoundField<I, kid::Frame> {};
template <std::size_t I> struct std::tuple_element<I, kid::Options> : kid::detail::BoundField<I, kid::Options> {};

#endif // KID_HPP
