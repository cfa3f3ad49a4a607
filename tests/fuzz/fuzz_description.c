/* A source's description. Its drop_query never lengthens a URL, and has no more to do after once.
 */
#include "fuzz/fuzz.h"

#include "source/query_filter.h"
#include "text/document.h"

static bool describe(Job *job, Bytes text, void *context) {
    (void)context;
    Description description = {0};
    json_t *object = document_parse(job, "source", text);
    if (!object || !description_apply(job, object, &description) ||
        !description_check(job, &description))
        return false;
    Bytes once = text;
    CHECK(query_filter_apply(&description.drop_query, &once, &(Buffer){.job = job}));
    Bytes twice = once;
    CHECK(query_filter_apply(&description.drop_query, &twice, &(Buffer){.job = job}));
    CHECK(once.size <= text.size && bytes_equal(once, twice));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (document_is_object((Bytes){data, size}))
        run_trial(describe, (Bytes){data, size}, NULL);
    return 0;
}
