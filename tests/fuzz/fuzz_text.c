/* The lines, lirs and arc readers. Each input is given to all three. */
#include "fuzz/reading.h"

#include "source/input/text.h"

/* The lines format, read a byte at a time. */
static Outcome model_of_lines(Bytes data) {
    Outcome outcome = {0};
    if (data.size >= 2 && data.data[0] >= 0xfe && (data.data[0] ^ data.data[1]) == 1)
        return (Outcome){.is_refused = true};
    data = text_without_bom(data);
    for (size_t start = 0, end = 0; end <= data.size && !outcome.is_refused; end++) {
        size_t nuls = 0; /* eight or more end a line */
        while (end + nuls < data.size && data.data[end + nuls] == '\0')
            nuls++;
        uint8_t byte = end < data.size && nuls < 8 ? data.data[end] : '\n';
        outcome.is_refused = byte == '\0';
        if (byte != '\n' && byte != '\r')
            continue;
        Bytes key = bytes_trim(text_without_bom((Bytes){data.data + start, end - start}));
        if (key.size > 0)
            outcome_add(&outcome, (Access){key, .size = ABSENT, .time = ABSENT});
        end += nuls > 0 ? nuls - 1 : 0;
        start = end + 1;
    }
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    if (codec_recognize(text))
        return 0;
    Outcome lines = read_whole_and_in_pieces(text, &format_lines, default_options());
    CHECK(outcomes_equal(lines, model_of_lines(text)));

    Outcome lirs = read_whole(text, &format_lirs, default_options());
    CHECK(lirs.accesses <= lines.accesses);
    CHECK(lirs.is_refused || memchr(data, '*', size) || outcomes_equal(lirs, lines));

    /* No line suits both formats. */
    Outcome arc = read_whole(text, &format_arc, default_options());
    CHECK(arc.accesses == 0 || (lirs.is_refused && lirs.accesses == 0));
    CHECK(arc.is_refused || !lines.is_refused || arc.accesses == ACCESSES_READ_MAX);
    return 0;
}
