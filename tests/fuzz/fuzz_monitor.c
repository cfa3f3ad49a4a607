/* The MONITOR reader. The input is taken as a file, and then as a key and its value. */
#include "fuzz/reading.h"

#include "base/buffer.h"

static const Description description = {0};

static void append_argument(Buffer *line, Bytes argument) {
    buffer_append_text(line, " \"");
    for (size_t i = 0; i < argument.size; i++) {
        uint8_t byte = argument.data[i];
        if (byte == '"' || byte == '\\' || byte == '\n')
            buffer_printf(line, "\\%c", byte == '\n' ? 'n' : byte);
        else if (byte < ' ' || byte > '~')
            buffer_printf(line, "\\x%02x", byte);
        else
            buffer_append_byte(line, byte);
    }
    buffer_append_byte(line, '"');
}

/* Any bytes survive being an argument. */
static bool read_as_argument(Job *job, Bytes key, void *context) {
    (void)context;
    Buffer line = {.job = job};
    buffer_append_text(&line, "1.5 [0 lua] \"SET\"");
    append_argument(&line, key);
    append_argument(&line, key);
    Outcome expected = {0};
    outcome_add(&expected, (Access){key, .size = (int64_t)key.size, .time = 1.5, .op = OP_SET});
    Outcome outcome = read_whole(buffer_bytes(&line), NULL, (ReadOptions){&description});
    CHECK(outcomes_equal(outcome, expected));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    if (!codec_recognize(text))
        read_whole_and_in_pieces(text, &format_monitor,
                                 (ReadOptions){&description, .wants_fields = true});
    run_trial(read_as_argument, text, NULL);
    return 0;
}
