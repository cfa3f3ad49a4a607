#include "trace/input/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void text_record_error(Input *input, uint64_t line, const char *format, ...) {
    char predicate[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(predicate, sizeof predicate, format, arguments);
    va_end(arguments);
    job_record_error(input->job, "line %" PRIu64 " of %s %s", line, input->name.text, predicate);
}

bool text_start(Input *input) {
    if (!input_gather(input, 3))
        return false;
    const char *start = (const char *)input->window.unread.data;
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0)
        return text_fail(input, 1, "begins with the mark of UTF-16; save the file as UTF-8");
    input->window.unread = text_without_mark(input->window.unread);
    return true;
}

ALWAYS_INLINE bool peek(Input *input, size_t offset, uint64_t number, Line *line) {
    for (size_t size = 0;;) {
        Bytes rest = bytes_after(input->window.unread, offset);
        size += strcspn((const char *)rest.data + size, "\r\n");
        if (size > KEY_SIZE_MAX)
            return text_fail(input, number, "is longer than the limit of 1 MiB; check the format");
        uint8_t stop = rest.data[size];
        if (stop == '\0' && size < rest.size)
            return text_fail(input, number,
                             "holds a NUL byte, so it is UTF-16 or binary data; save text as "
                             "UTF-8, unpack all but gzip and zstd, or pass trace_file a format");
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

bool text_peek(Input *input, size_t offset, uint64_t number, Line *line) {
    return peek(input, offset, number, line);
}

bool text_next(Input *input, Bytes *text) {
    Line line;
    do {
        if (!peek(input, 0, ++input->line, &line))
            return false;
        input_skip(input, line.span);
        *text = text_trim(line.text);
    } while (text->size == 0 && line.span > 0);
    return true;
}
