/* The CSV reader. Two bytes choose its options, and the rest are the file. */
#include "fuzz/reading.h"

#include "base/buffer.h"

/* Any text without a NUL survives being a quoted cell. */
static bool read_as_one_cell(Job *job, Bytes key, void *context) {
    (void)context;
    Buffer file = {.job = job};
    buffer_append_text(&file, "size;key\r\n7;\"");
    for (size_t i = 0; i < key.size; i++) {
        if (key.data[i] == '"')
            buffer_append_byte(&file, '"');
        buffer_append_byte(&file, key.data[i]);
    }
    buffer_append_byte(&file, '"');
    Outcome expected = {0};
    outcome_add(&expected, (Access){key, .size = 7, .time = ABSENT});
    ReadOptions options = {&(Description){.is_raw = true}, {NEED_REQUIRED, NEED_OPTIONAL}};
    CHECK(outcomes_equal(read_whole(buffer_bytes(&file), &format_csv, options), expected));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Choice choices[] = {
        {.count = 0}, {{{.position = 1}}, 1}, {{{.position = 3}}, 1}, {{{.name = "lbn"}}, 1}};
    Bytes text = {data, size};
    uint8_t columns = take_choice(&text);
    uint8_t needs = take_choice(&text);
    if (codec_recognize(text))
        return 0;
    Description description = {
        .is_raw = true,
        .choices = {choices[columns & 3], choices[columns >> 2 & 3], choices[columns >> 4 & 3]}};
    ReadOptions options = {&description, {(Need)(needs % 3), (Need)(needs / 3 % 3)}};
    read_whole_and_in_pieces(text, columns >> 7 ? &format_tsv : &format_csv, options);
    if (text.size > 0 && !memchr(text.data, '\0', text.size))
        run_trial(read_as_one_cell, text, NULL);
    return 0;
}
