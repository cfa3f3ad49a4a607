/* The formats that have only keys. */
#include "source/formats/format.h"
#include "source/input/text.h"
#include "text/mask.h"

#include <inttypes.h>

/* lines: one key a line. Blank lines and blanks around a key are dropped; all else is part of it.
 */

static bool next_line(Reader *reader, bool *found) {
    if (!text_next(reader->input, &reader->access.key))
        return false;
    *found = reader->access.key.size > 0;
    return true;
}

const Format format_lines = {"lines", .content = CONTENT_KEYS, .next = next_line};

/* lirs: the traces of the LIRS paper, a block number a line. A line holding * is no request. */

static bool next_lirs(Reader *reader, bool *found) {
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

const Format format_lirs = {"lirs", .content = CONTENT_KEYS, .next = next_lirs};

/* arc: the traces of the ARC paper. A line is four integers: a first block, a count, and two to
 * ignore. It stands for `count` requests: first, first + 1, and so on. */

/* The least memory that a key takes in any replay. */
enum { BYTES_PER_BLOCK = 16 };

typedef struct Run {
    uint64_t block, left;
} Run;

/* Takes digits off the front, and the blanks after them. */
ALWAYS_INLINE bool take_integer(Bytes *rest, uint64_t *integer) {
    size_t digits = scan_read_digits(*rest, integer);
    size_t end = digits;
    while (end < rest->size && (rest->data[end] == ' ' || rest->data[end] == '\t'))
        end++;
    *rest = bytes_after(*rest, end);
    return digits > 0 && digits <= SCAN_DIGITS_MAX && (end > digits || rest->size == 0);
}

static bool skip_integer(Bytes *rest) {
    if (rest->size > 0 && rest->data[0] == '-')
        *rest = bytes_after(*rest, 1);
    uint64_t ignored;
    return take_integer(rest, &ignored);
}

/* A line of block numbers holds no secret, but a line of some other file may. */
static Quoted quote_line(Bytes line) {
    size_t size = strspn((const char *)line.data, "0123456789 ");
    return size >= line.size && scan_find(line, ' ') < line.size ? bytes_quote(line)
                                                                 : mask_quote_line(line);
}

static bool parse_run(Input *input, Bytes line, Run *run) {
    Bytes rest = line;
    if (!take_integer(&rest, &run->block) || !take_integer(&rest, &run->left) ||
        !skip_integer(&rest) || !skip_integer(&rest) || rest.size > 0)
        return text_fail(input, input->line, "is %s, not four integers of up to %d digits; %s",
                         quote_line(line).text, SCAN_DIGITS_MAX,
                         input->has_ended ? "the file may be truncated" : "check the format");
    if (run->left > UINT64_MAX - run->block)
        return text_fail(input, input->line, "is %s, which counts past 2^64; check the format",
                         quote_line(line).text);
    uint64_t budget = input->job->host->memory;
    return run->left <= budget / BYTES_PER_BLOCK ||
           text_fail(input, input->line,
                     "asks for %" PRIu64 " blocks, too many for the memory budget of %" PRIu64
                     " bytes; if that is meant, raise it with %s",
                     run->left, budget, job_memory_remedy(input->job));
}

static bool next_arc(Reader *reader, bool *found) {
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

const Format format_arc = {
    "arc", {".lis"}, CONTENT_KEYS, .state_size = sizeof(Run), .next = next_arc};
