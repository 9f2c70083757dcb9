/* Runs under the stand-in CUDA driver, and has it fail while a parser is at work. */

#include <assert.h>
#include <dlfcn.h>
#include <kid.h>
#include <string.h>

static kid_status parse(kid_parser *parser) {
    kid_result *result;
    const kid_status status = kid_parse(parser, "He left.", 8, &result, NULL);
    kid_result_free(result);
    return status;
}

int main(void) {
    void (*configure)(const char *);
    kid_model_options *options = kid_model_options_new();
    kid_model *model, *other;
    kid_parser *parser;
    void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_configure");

    assert(symbol);
    memcpy(&configure, &symbol, sizeof symbol);
    assert(!kid_model_options_set_device(options, "cuda", NULL) && !kid_model_open_with(NULL, options, &model, NULL));
    assert(!kid_parser_new(model, NULL, &parser, NULL));

    /* An open model has the buffers for a sentence, so only another model lacks memory. */
    configure("memory=1");
    assert(parse(parser) == KID_OK);
    assert(kid_model_open_with(NULL, options, &other, NULL) == KID_OUT_OF_MEMORY);
    configure("fail_launch=1");
    assert(parse(parser) == KID_DEVICE_LOST);

    kid_parser_free(parser), kid_model_free(model), kid_model_options_free(options);
    return 0;
}
