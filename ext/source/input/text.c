#include "source/input/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void text_record_error(Input *input, uint64_t line, const char *format, ...) {
    if (input->is_slice)
        return;
    char predicate[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(predicate, sizeof predicate, format, arguments);
    va_end(arguments);
    if (line == 0)
        job_record_error(input->job, "%s %s", input->name.text, predicate);
    else
        job_record_error(input->job, "%s %" PRIu64 " of %s %s", input->is_table ? "row" : "line",
                         line, input->name.text, predicate);
}

bool text_start(Input *input) {
    input_drop_nul_runs(input);
    if (!input_gather(input, 3))
        return false;
    const char *start = (const char *)input->window.unread.data;
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0)
        return text_fail(input, 1, "begins with the mark of UTF-16; save the file as UTF-8");
    input->window.unread = text_without_bom(input->window.unread);
    return true;
}

bool text_peek(Input *input, size_t offset, uint64_t number, Line *line) {
    for (size_t size = 0;;) {
        Bytes rest = bytes_after(input->window.unread, offset);
        size += strcspn((const char *)rest.data + size, "\r\n");
        if (size > KEY_SIZE_MAX)
            return text_fail(input, number, "is longer than the limit of 1 MiB; check the format");
        uint8_t stop = rest.data[size];
        if (stop == '\0' && size < rest.size)
            return text_fail(input, number,
                             "holds a NUL byte, so it is UTF-16 or binary data; save text as "
                             "UTF-8, unpack all but gzip, zstd, xz and bzip2, or give the format");
        /* What follows a CR must be seen, since it may be an LF. */
        if (stop == '\n' || size + 1 < rest.size || input->has_ended) {
            size_t ending = stop == '\r' && rest.data[size + 1] == '\n' ? 2 : stop != '\0';
            *line = (Line){{rest.data, size}, size + ending};
            return true;
        }
        if (!input_extend(input))
            return false;
    }
}

/* Apart, so that the short way through text_next() saves no registers. */
__attribute__((noinline)) static bool take_any_line(Input *input, Bytes *text) {
    Line line;
    do {
        text_skip_empty_lines(input);
        if (!text_peek(input, 0, ++input->line, &line))
            return false;
        input_skip(input, line.span);
        *text = text_trim(text_without_bom(line.text));
    } while (text->size == 0 && line.span > 0);
    return true;
}

enum { PREFIX_SIZE = 16 };

/* Sets the top bit of the first byte that is a blank or a control, and perhaps of later ones. */
static uint64_t flag_blanks(uint64_t word) {
    const uint64_t each_byte = UINT64_MAX / 0xff;
    return (word - each_byte * '!') & ~word & each_byte * 0x80;
}

/* The place of the first such byte among PREFIX_SIZE, or else of the last of them. */
static size_t find_blank(const uint8_t *prefix) {
    uint64_t low = flag_blanks(load_le64(prefix));
    uint64_t high = flag_blanks(load_le64(prefix + 8));
    size_t in_low = (size_t)__builtin_ctzll(low | 1ULL << 63) / 8;
    size_t in_high = (size_t)__builtin_ctzll(high | 1ULL << 63) / 8;
    /* A branch here would be mispredicted for keys of about eight bytes. */
    return in_low + (low == 0) * (1 + in_high);
}

/* Most lines are one short word and an LF, and need no search beyond the prefix. */
bool text_next(Input *input, Bytes *text) {
    Bytes unread = input->window.unread;
    size_t size = unread.size >= PREFIX_SIZE ? find_blank(unread.data) : 0;
    if (size == 0 || unread.data[size] != '\n' || text_without_bom(unread).size < unread.size)
        return take_any_line(input, text);
    *text = (Bytes){unread.data, size};
    input_skip(input, size + 1);
    input->line++;
    return true;
}
