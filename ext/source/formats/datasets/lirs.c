/* The traces of the LIRS paper: a block number a line. A line holding * is no request. */
#include "source/formats/format.h"
#include "source/input/text.h"
#include "text/mask.h"

static bool next(Reader *reader, bool *found) {
    Input *input = reader->input;
    Bytes *key = &reader->access.key;
    do {
        if (!text_next(input, key))
            return false;
    } while (bytes_equal(*key, bytes_of_text("*")));
    *found = key->size > 0;
    uint64_t block;
    return scan_read_digits(*key, &block) == key->size ||
           text_fail(input, input->line, "is %s, not a block number or *; check the format",
                     mask_quote_line(*key).text);
}

const Format format_lirs = {"lirs", .content = CONTENT_KEYS, .next = next};
