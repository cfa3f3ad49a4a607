/* lru_advice_render on any text. The screen has no control character, and the page no markup but
 * its own. */
#include "advice/advice.h"
#include "fuzz/fuzz.h"

static void check_printable(const Buffer *text) {
    for (Bytes rest = buffer_bytes(text); rest.size > 0;) {
        size_t size = rest.data[0] == '\n' ? 1 : bytes_printable_size(rest);
        CHECK(size > 0);
        rest = bytes_after(rest, size);
    }
}

static bool render(Job *job, Bytes data, void *context) {
    bool is_page = *(const bool *)context;
    const json_t *advice = document_parse(job, "the advice", data);
    Buffer text = {.job = job};
    if (!advice || !(is_page ? advice_render_html : advice_render_text)(advice, &text))
        return false;
    check_printable(&text);
    CHECK(!is_page || !memmem(text.data, text.size, "<script", strlen("<script")));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(render, (Bytes){data, size}, &(bool){false});
    run_trial(render, (Bytes){data, size}, &(bool){true});
    return 0;
}
