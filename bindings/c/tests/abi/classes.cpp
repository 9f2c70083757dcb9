// classes MODEL [--bundled]: what kid.hpp adds to kid.h. The bundled model is too slow to open under valgrind.

#include <algorithm>
#include <cassert>
#include <fstream>
#include <kid.hpp>

using namespace std::chrono_literals;

static_assert(std::is_nothrow_move_constructible_v<kid::Parser> && !std::is_copy_constructible_v<kid::Parser>);
static_assert(std::is_copy_constructible_v<kid::Model> && std::is_copy_constructible_v<kid::Result>);

template <class Call> kid_status status_of(Call call) {
    try {
        call();
        return KID_OK;
    } catch (const kid::Error &error) {
        assert(*error.what());
        return error.status();
    }
}

void a_range_outlives_all_that_it_came_from(const std::string &path) {
    const auto tokens = kid::Parser(kid::Model::open(path)).parse(std::string("Zoë left. He got it."))[1].tokens;
    assert(tokens.size() == 4 && tokens[1].text == "got" && tokens.begin()->text == "He");
    assert(std::count_if(tokens.begin(), tokens.end(), [](const kid::Token &token) { return !token.head; }) == 1);
    assert(status_of([&] { tokens[4]; }) == KID_BAD_ARGUMENT);
}

void tokens_come_in_any_container_with_or_without_targets(kid::Parser &parser) {
    const std::vector<std::string> words{"He", "received", "it"};
    assert(parser.parse_tokens(words).json() == parser.parse_tokens({"He", "received", "it"}).json());
    assert(parser.parse_tokens({"Go", "on"})[0].tokens.size() == 2);

    const std::vector<kid::GivenTarget> targets{{{0, 2}, "", "Getting"}, {{1}}};
    const kid::Result result = parser.parse_tokens(words, targets);
    assert(result[0].frames.size() == 2 && result[0].frames[0].name == "Getting");
    assert(result[0].frames[0].target.tokens == targets[0].tokens && result[0].frames[1].target.text == "received");

    kid::Batch batch;
    batch.add_tokens(words, targets);
    assert(parser.parse(batch).json() == result.json());
    batch.add_tokens({"a", ""});
    batch.add_text("One. Two.");
    const auto records = parser.parse(batch).records();
    assert(!records[0].error && records[1].error->status() == KID_BAD_INPUT && records[1].sentences.empty());
    assert(records[2].sentences[1].text == "Two." && records[2].sentences[1].record == 2);
}

void an_empty_list_of_targets_is_not_the_same_as_none() {
    kid::Parser parser(kid::Model::bundled({"cpu"}));
    const std::string_view words[] = {"He", "received", "the", "book", "."};
    assert(!parser.parse_tokens(words)[0].frames.empty() && parser.parse_tokens(words, {})[0].frames.empty());
}

void code_that_names_only_the_first_fields_still_compiles(const kid::Model &model) {
    kid::Options options{1, {}, 0, false};
    auto &[threads, only, min_score, syntax] = options;
    threads = 2;
    assert(options.threads == 2 && only.empty() && min_score == 0 && !syntax);

    const kid::Result result = kid::Parser(model, options).parse_tokens({"He", "got", "it"}, {{{1}, "", "Getting"}});
    const auto [name, lu, score, target, elements] = result[0].frames[0];
    assert(name == "Getting" && target.text == "got" && elements.size() == result[0].frames[0].elements.size());

    const kid::Element element{"Theme", true, 1, 2, 3, 2, "it", 7, 9};
    auto [role, core, chance, first, last, head, text, start, end] = kid::Element(element);
    text.remove_prefix(1);
    assert(role == "Theme" && core && last == 3 && text == "t" && end == 9);
}

void failures_are_thrown_with_their_status(const std::string &path, kid::Parser parser) {
    assert(status_of([] { kid::Model::open("no such file"); }) == KID_BAD_MODEL);
    assert(status_of([&] { kid::Model::open(path + '\0' + "more"); }) == KID_BAD_ARGUMENT);
    assert(status_of([&] { kid::Model::open(path, {"tpu"}); }) == KID_BAD_OPTIONS);
    assert(status_of([&] { parser.parse("\xff"); }) == KID_BAD_INPUT);

    const auto parse = [&] { parser.parse("He left."); };
    parser.set_deadline(-5ms);
    assert(status_of(parse) == KID_DEADLINE);
    parser.set_deadline(std::chrono::hours::max());
    assert(status_of(parse) == KID_OK);
    parser.set_deadline(std::nullopt);

    const kid::Parser taken = std::move(parser);
    assert(status_of(parse) == KID_BAD_ARGUMENT);
}

int main(int count, char **arguments) {
    const std::string path = arguments[1];
    std::ifstream file(path, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    const kid::Model model = kid::Model::from_memory(bytes.data(), bytes.size(), {"cpu", "f32"});
    assert(model.info().precision == "f32" && !model.info().fallback);

    kid::Parser parser(model);
    parser.warm_up(4, 20);
    a_range_outlives_all_that_it_came_from(path);
    tokens_come_in_any_container_with_or_without_targets(parser);
    code_that_names_only_the_first_fields_still_compiles(model);
    if (count > 2) an_empty_list_of_targets_is_not_the_same_as_none();
    failures_are_thrown_with_their_status(path, std::move(parser));
}
