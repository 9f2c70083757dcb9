/* contract MODEL: holds the library to the rules at the top of kid.h. */

#define _DEFAULT_SOURCE
#include <assert.h>
#include <kid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const char TEXT[] = "He received the book. She got it.";
static const kid_string WORDS[] = {{"He", 2}, {"received it", 8}, {"it", 2}};
static kid_error *error;

/* The call, which is given &error, must fail with this status and a message that has these words. */
#define FAILS(call, status, words)                                                                                     \
    do {                                                                                                               \
        assert((call) == status && kid_error_status(error) == status && strstr(kid_error_message(error), words));     \
        kid_error_free(error);                                                                                         \
        error = NULL;                                                                                                  \
    } while (0)

static bool equals(kid_string text, const char *wanted) {
    return text.length == strlen(wanted) && !memcmp(text.data, wanted, text.length);
}

static void null_pointers_give_a_status(kid_model *model, kid_parser *parser) {
    kid_result *result = (kid_result *)&result;
    kid_model *other_model;
    kid_parser *other_parser;
    kid_batch *batch = kid_batch_new();
    kid_options *options = kid_options_new();
    kid_model_options *opening = kid_model_options_new();
    const kid_string no_word = {NULL, 1};
    const kid_given_target no_target = {NULL, 1, NULL, NULL};
    kid_info info;

    FAILS(kid_parse(NULL, "a", 1, &result, &error), KID_BAD_ARGUMENT, "`parser`");
    assert(result == NULL);
    FAILS(kid_parse(parser, NULL, 1, &result, &error), KID_BAD_ARGUMENT, "`text`");
    FAILS(kid_parse(parser, "a", 1, NULL, &error), KID_BAD_ARGUMENT, "`result`");
    FAILS(kid_parse(parser, "a", SIZE_MAX, &result, &error), KID_BAD_ARGUMENT, "length");
    FAILS(kid_parse_tokens(NULL, WORDS, 3, NULL, 0, &result, &error), KID_BAD_ARGUMENT, "`parser`");
    FAILS(kid_parse_tokens(parser, NULL, 3, NULL, 0, &result, &error), KID_BAD_ARGUMENT, "`tokens`");
    FAILS(kid_parse_tokens(parser, &no_word, 1, NULL, 0, &result, &error), KID_BAD_ARGUMENT, "`tokens[0]`");
    FAILS(kid_parse_tokens(parser, WORDS, 3, NULL, 1, &result, &error), KID_BAD_ARGUMENT, "`targets`");
    FAILS(kid_parse_tokens(parser, WORDS, 3, &no_target, 1, &result, &error), KID_BAD_ARGUMENT, "targets");
    FAILS(kid_parse_batch(NULL, batch, &result, &error), KID_BAD_ARGUMENT, "`parser`");
    FAILS(kid_parse_batch(parser, NULL, &result, &error), KID_BAD_ARGUMENT, "`batch`");
    FAILS(kid_batch_add_text(NULL, "a", 1, &error), KID_BAD_ARGUMENT, "`batch`");
    FAILS(kid_batch_add_text(batch, NULL, 1, &error), KID_BAD_ARGUMENT, "`text`");
    FAILS(kid_batch_add_tokens(NULL, WORDS, 3, NULL, 0, &error), KID_BAD_ARGUMENT, "`batch`");
    FAILS(kid_batch_add_json(NULL, "{}", 2, &error), KID_BAD_ARGUMENT, "`batch`");
    FAILS(kid_batch_add_json(batch, NULL, 2, &error), KID_BAD_ARGUMENT, "`json`");
    FAILS(kid_model_open(NULL, NULL, &error), KID_BAD_ARGUMENT, "`model`");
    FAILS(kid_model_open_memory(NULL, 9, NULL, &other_model, &error), KID_BAD_ARGUMENT, "`bytes`");
    FAILS(kid_parser_new(NULL, NULL, &other_parser, &error), KID_BAD_ARGUMENT, "`model`");
    FAILS(kid_parser_new(model, NULL, NULL, &error), KID_BAD_ARGUMENT, "`parser`");
    FAILS(kid_parser_warm_up(NULL, 1, 1, &error), KID_BAD_ARGUMENT, "`parser`");
    FAILS(kid_options_add_only(NULL, "Motion", &error), KID_BAD_ARGUMENT, "`options`");
    FAILS(kid_options_add_only(options, NULL, &error), KID_BAD_ARGUMENT, "`frame`");
    FAILS(kid_options_set_lexicon(NULL, "framenet", &error), KID_BAD_ARGUMENT, "`options`");
    FAILS(kid_options_set_lexicon(options, NULL, &error), KID_BAD_ARGUMENT, "`lexicon`");
    FAILS(kid_model_options_set_device(NULL, "cpu", &error), KID_BAD_ARGUMENT, "`options`");
    FAILS(kid_model_options_set_device(opening, NULL, &error), KID_BAD_ARGUMENT, "`device`");
    FAILS(kid_model_options_set_precision(opening, NULL, &error), KID_BAD_ARGUMENT, "`precision`");
    FAILS(kid_model_options_set_frames(NULL, NULL, &error), KID_BAD_ARGUMENT, "`options`");
    FAILS(kid_model_options_set_bert(NULL, NULL, &error), KID_BAD_ARGUMENT, "`options`");
    assert(kid_parse(NULL, NULL, 1, NULL, NULL) == KID_BAD_ARGUMENT);
    assert(kid_options_set_threads(NULL, 1) == KID_BAD_ARGUMENT);
    assert(kid_options_set_min_score(NULL, 1) == KID_BAD_ARGUMENT);
    assert(kid_options_set_min_element_score(NULL, 1) == KID_BAD_ARGUMENT);
    assert(kid_options_set_events(NULL, true) == KID_BAD_ARGUMENT);
    assert(kid_options_set_syntax(NULL, true) == KID_BAD_ARGUMENT);
    assert(kid_parser_set_deadline(NULL, 1) == KID_BAD_ARGUMENT);
    assert(kid_model_info(NULL, &info) == KID_BAD_ARGUMENT && kid_model_info(model, NULL) == KID_BAD_ARGUMENT);
    assert(!*kid_result_json(NULL) && !kid_result_record_count(NULL) && !kid_result_sentence_count(NULL));
    assert(!*kid_error_message(NULL) && kid_error_status(NULL) == KID_OK);

    /* None of those calls added a record, and no text at all is no mistake. */
    assert(kid_parse_batch(parser, batch, &result, NULL) == KID_OK && kid_result_record_count(result) == 0);
    kid_result_free(result);
    assert(kid_parse(parser, NULL, 0, &result, NULL) == KID_OK && !*kid_result_json(result));
    kid_result_free(result);

    kid_batch_free(batch), kid_options_free(options), kid_model_options_free(opening);
    kid_batch_free(NULL), kid_options_free(NULL), kid_model_options_free(NULL);
    kid_result_free(NULL), kid_parser_free(NULL), kid_model_free(NULL), kid_error_free(NULL);
}

static void bad_options_and_models_are_told_apart(const char *path, kid_model *model) {
    kid_model *other;
    kid_parser *parser;
    kid_options *options = kid_options_new();
    kid_model_options *opening = kid_model_options_new();

    FAILS(kid_model_open("no such file \xff", &other, &error), KID_BAD_MODEL, "no such file");
    FAILS(kid_model_open_memory("not a model", 11, NULL, &other, &error), KID_BAD_MODEL, "model");
    FAILS(kid_model_options_set_device(opening, "tpu", &error), KID_BAD_OPTIONS, "tpu");
    FAILS(kid_model_options_set_precision(opening, "\xff", &error), KID_BAD_OPTIONS, "UTF-8");
    assert(kid_model_options_set_device(opening, "cuda:999", NULL) == KID_OK);
    FAILS(kid_model_open_with(path, opening, &other, &error), KID_DEVICE_UNAVAILABLE, "");
    FAILS(kid_options_set_lexicon(options, "wordnet", &error), KID_BAD_OPTIONS, "wordnet");
    assert(kid_options_set_min_element_score(options, 2) == KID_OK);
    FAILS(kid_parser_new(model, options, &parser, &error), KID_BAD_OPTIONS, "element score");
    assert(kid_options_set_min_element_score(options, 1) == KID_OK);
    assert(kid_options_add_only(options, "Geting", NULL) == KID_OK);
    FAILS(kid_parser_new(model, options, &parser, &error), KID_BAD_OPTIONS, "Getting");
    assert(other == NULL && parser == NULL);
    kid_options_free(options), kid_model_options_free(opening);
}

static void bad_input_and_a_missed_deadline_leave_the_parser_usable(kid_parser *parser) {
    kid_result *before, *result;
    const size_t outside = 3, verb = 1;
    const kid_given_target far = {&outside, 1, NULL, NULL}, unknown = {&verb, 1, NULL, "Geting"};
    const kid_given_target garbled = {&verb, 1, "\xff", NULL};
    const kid_string cut = {"\xc3\xa9", 1};

    assert(kid_parse(parser, TEXT, strlen(TEXT), &before, &error) == KID_OK && error == NULL);
    FAILS(kid_parse(parser, "caf\xe9!", 5, &result, &error), KID_BAD_INPUT, "UTF-8 at byte 3");
    FAILS(kid_parse_tokens(parser, &cut, 1, NULL, 0, &result, &error), KID_BAD_INPUT, "`tokens[0]`");
    FAILS(kid_parse_tokens(parser, WORDS, 3, &far, 1, &result, &error), KID_BAD_INPUT, "out of range");
    FAILS(kid_parse_tokens(parser, WORDS, 3, &unknown, 1, &result, &error), KID_BAD_INPUT, "Getting");
    FAILS(kid_parse_tokens(parser, WORDS, 3, &garbled, 1, &result, &error), KID_BAD_INPUT, "UTF-8");
    assert(kid_parser_set_deadline(parser, 0) == KID_OK);
    FAILS(kid_parse(parser, TEXT, strlen(TEXT), &result, &error), KID_DEADLINE, "deadline");
    assert(kid_parser_set_deadline(parser, KID_NO_DEADLINE) == KID_OK);

    assert(kid_parser_warm_up(parser, 8, 30, NULL) == KID_OK);
    assert(kid_parse(parser, TEXT, strlen(TEXT), &result, NULL) == KID_OK);
    assert(!strcmp(kid_result_json(result), kid_result_json(before)));
    kid_result_free(result), kid_result_free(before);
}

static void a_bad_record_keeps_its_place_and_indices_are_checked(kid_parser *parser) {
    const size_t verb = 1;
    const kid_given_target target = {&verb, 1, NULL, "Getting"};
    kid_batch *batch = kid_batch_new();
    kid_result *result;
    kid_record record;
    kid_sentence sentence;
    kid_token token;
    kid_frame frame;
    kid_element element;
    kid_frame_status status;
    kid_reported reported;
    kid_macrorole macrorole;
    kid_event_row row;
    bool flag;

    assert(!kid_batch_add_text(batch, TEXT, strlen(TEXT), NULL) && !kid_batch_add_text(batch, "\xff", 1, NULL));
    assert(!kid_batch_add_text(batch, " ", 1, NULL) && !kid_batch_add_tokens(batch, WORDS, 3, &target, 1, NULL));
    assert(kid_parse_batch(parser, batch, &result, NULL) == KID_OK);
    kid_batch_free(batch);

    assert(kid_result_record_count(result) == 4 && kid_result_sentence_count(result) == 3);
    assert(!kid_result_record(result, 1, &record) && record.status == KID_BAD_INPUT && strstr(record.message, "UTF-8"));
    assert(strstr(kid_result_json(result), "\n{\"id\":2,\"error\":"));
    assert(!kid_result_record(result, 3, &record) && record.status == KID_OK && !*record.message);
    assert(record.first_sentence == 2 && record.sentence_count == 1);
    assert(!kid_result_sentence(result, 2, &sentence) && sentence.record == 3 && sentence.frame_count == 1);
    assert(equals(sentence.text, "He received it"));
    assert(!kid_result_frame(result, 2, 0, &frame) && equals(frame.name, "Getting") && frame.target.tokens[0] == 1);
    assert(!kid_result_frame_status(result, 2, 0, &status) && status == KID_STATED);
    assert(!kid_result_frame_reported(result, 2, 0, &reported) && !reported.is_reported && !reported.has_speaker);
    assert(reported.speaker.text.data && equals(reported.speaker.text, ""));
    assert(!kid_result_event_row(result, 2, 0, &row) && equals(row.frame, "Getting") && row.target_start == 3);
    assert(row.reported_by.data && equals(row.reported_by, ""));

    assert(kid_result_record(result, 4, &record) == KID_BAD_ARGUMENT);
    assert(kid_result_sentence(result, 3, &sentence) == KID_BAD_ARGUMENT);
    assert(kid_result_token(result, 2, 3, &token) == KID_BAD_ARGUMENT);
    assert(kid_result_token(result, SIZE_MAX, 0, &token) == KID_BAD_ARGUMENT);
    assert(kid_result_frame(result, 2, 1, &frame) == KID_BAD_ARGUMENT);
    assert(kid_result_element(result, 2, 0, frame.element_count, &element) == KID_BAD_ARGUMENT);
    assert(kid_result_element(NULL, 0, 0, 0, &element) == KID_BAD_ARGUMENT);
    assert(kid_result_frame_listed(result, 2, 1, &flag) == KID_BAD_ARGUMENT);
    assert(kid_result_frame_event(result, 3, 0, &flag) == KID_BAD_ARGUMENT);
    assert(kid_result_frame_status(NULL, 2, 0, &status) == KID_BAD_ARGUMENT);
    assert(kid_result_frame_reported(result, 2, 0, NULL) == KID_BAD_ARGUMENT);
    assert(kid_result_element_macrorole(result, 2, 0, frame.element_count, &macrorole) == KID_BAD_ARGUMENT);
    assert(kid_result_event_row(result, 2, 1, &row) == KID_BAD_ARGUMENT);
    assert(kid_result_event_row(NULL, 2, 0, &row) == KID_BAD_ARGUMENT);
    assert(kid_result_sentence(result, 0, NULL) == KID_BAD_ARGUMENT);
    kid_result_free(result);
}

static void *parse_often(void *parser) {
    for (int round = 0; round < 200; round++) {
        kid_result *result;
        const kid_status status = kid_parse(parser, TEXT, strlen(TEXT), &result, NULL);
        assert(status == KID_BAD_ARGUMENT || (status == KID_OK && kid_result_sentence_count(result) == 2));
        kid_result_free(result);
    }
    return NULL;
}

static void two_threads_on_one_parser_do_no_harm(kid_parser *parser) {
    pthread_t other;
    assert(!pthread_create(&other, NULL, parse_often, parser));
    parse_often(parser);
    assert(!pthread_join(other, NULL));
}

static void a_model_from_memory_is_the_same_at_any_alignment(const char *path, kid_model *model) {
    static char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    const size_t length = fread(bytes + 1, 1, sizeof bytes - 1, file);
    kid_model *copy;
    kid_info info, wanted;

    assert(feof(file) && !fclose(file) && !kid_model_open_memory(bytes + 1, length, NULL, &copy, NULL));
    memset(bytes, 0, sizeof bytes);
    assert(!kid_model_info(copy, &info) && !kid_model_info(model, &wanted));
    assert(strlen(info.sha256) == 64 && !strcmp(info.sha256, wanted.sha256) && !strcmp(info.version, kid_version()));
    assert(strcmp(info.device, "auto") && (info.fallback != NULL) == !strcmp(info.device, "cpu"));
    kid_model_free(copy);
}

static void a_text_too_large_to_copy_is_out_of_memory(kid_parser *parser) {
#ifdef __linux__
    const size_t length = 1 << 30;
    const char *text = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct rlimit no_more = {length, length};
    kid_result *result;
    assert(text != MAP_FAILED && !setrlimit(RLIMIT_AS, &no_more));
    assert(kid_parse(parser, text, length, &result, NULL) == KID_OUT_OF_MEMORY && !munmap((void *)text, length));
#else
    (void)parser;
#endif
}

int main(int count, char **arguments) {
    kid_model *model;
    kid_parser *parser;
    assert(count == 2 && kid_abi_version() == KID_ABI_VERSION);
    assert(!kid_model_open(arguments[1], &model, NULL) && !kid_parser_new(model, NULL, &parser, NULL));
    null_pointers_give_a_status(model, parser);
    bad_options_and_models_are_told_apart(arguments[1], model);
    a_model_from_memory_is_the_same_at_any_alignment(arguments[1], model);

    kid_model_free(model);
    bad_input_and_a_missed_deadline_leave_the_parser_usable(parser);
    a_bad_record_keeps_its_place_and_indices_are_checked(parser);
    two_threads_on_one_parser_do_no_harm(parser);
    a_text_too_large_to_copy_is_out_of_memory(parser);
    kid_parser_free(parser);
    return 0;
}
