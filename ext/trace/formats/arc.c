/* The traces of the ARC paper. A line is four integers: a first block, a count, and two to ignore.
 * It stands for `count` requests: first, first + 1, and so on. */
#include "trace/formats/format.h"
#include "trace/input/text.h"

#include <inttypes.h>

/* No cache keeps a key in less. */
enum { BYTES_PER_BLOCK = 16 };

typedef struct Run {
    uint64_t block, left;
} Run;

/* Takes digits off the front, and the blanks after them. */
static bool take_integer(Bytes *rest, uint64_t *integer) {
    size_t size = text_count_digits(*rest);
    *integer = 0;
    for (size_t i = 0; i < size; i++)
        if (__builtin_mul_overflow(*integer, 10, integer) ||
            __builtin_add_overflow(*integer, rest->data[i] - '0', integer))
            return false;
    size_t after = rest->size - size;
    *rest = text_trim(bytes_after(*rest, size));
    return size > 0 && (after == 0 || rest->size < after);
}

static bool skip_integer(Bytes *rest) {
    if (rest->size > 0 && rest->data[0] == '-')
        *rest = bytes_after(*rest, 1);
    uint64_t ignored;
    return take_integer(rest, &ignored);
}

static bool parse_run(Input *input, Bytes line, Run *run) {
    Bytes rest = line;
    if (!take_integer(&rest, &run->block) || !take_integer(&rest, &run->left) ||
        !skip_integer(&rest) || !skip_integer(&rest) || rest.size > 0)
        return text_fail(input, input->line,
                         "is %s, not a first block, a count and two more integers; %s",
                         bytes_quote(line).text,
                         input->has_ended ? "the file may be truncated" : "check the format");
    uint64_t budget = input->job->host->memory;
    if (run->left > budget / BYTES_PER_BLOCK)
        return text_fail(input, input->line,
                         "asks for %" PRIu64 " blocks, too many for the memory budget of %" PRIu64
                         " bytes; if that is meant, raise it with lrubloom_config('memory', bytes)",
                         run->left, budget);
    return run->left == 0 || run->left - 1 <= UINT64_MAX - run->block ||
           text_fail(input, input->line, "is %s, which runs past block 2^64 - 1; check the format",
                     bytes_quote(line).text);
}

static bool next(Reader *reader, bool *found) {
    Run *run = reader->state;
    while (run->left == 0) {
        Bytes line;
        if (!text_next(reader->input, &line))
            return false;
        if (line.size == 0) {
            *found = false;
            return true;
        }
        if (!parse_run(reader->input, line, run))
            return false;
    }
    run->left--;
    reader_set_numeric_key(reader, run->block++);
    *found = true;
    return true;
}

const Format format_arc = {"arc", {".lis"}, CONTENT_KEYS, .state_size = sizeof(Run), .next = next};
