#include "source/formats/log.h"

#include "source/cells.h"
#include "text/date.h"
#include "text/mask.h"

#include <inttypes.h>

/* The library's search repays its call here. The step is for files that have no LF at all. */
ALWAYS_INLINE size_t find_line_end(Bytes text) {
    enum { STEP = 2048 };
    for (size_t at = 0; at < text.size; at += STEP) {
        const uint8_t *start = text.data + at;
        size_t size = min_size(text.size - at, STEP);
        const uint8_t *feed = memchr(start, '\n', size);
        const uint8_t *carriage_return = memchr(start, '\r', feed ? (size_t)(feed - start) : size);
        if (feed || carriage_return)
            return (size_t)((carriage_return ? carriage_return : feed) - text.data);
    }
    return text.size;
}

ALWAYS_INLINE bool peek_line(Input *input, size_t offset, size_t limit, Line *line) {
    for (size_t size = 0;;) {
        Bytes rest = bytes_after(input->window.unread, offset);
        size += find_line_end(bytes_after(rest, size));
        /* What follows a CR must be seen, since it may be an LF. */
        uint8_t stop = rest.data[size];
        if (stop == '\n' || size + 1 < rest.size || input->has_ended || size > limit) {
            size_t ending = stop == '\r' && rest.data[size + 1] == '\n' ? 2 : size < rest.size;
            *line = (Line){{rest.data, size}, size + ending};
            return true;
        }
        if (!input_extend(input))
            return false;
    }
}

bool log_peek_line(Input *input, size_t offset, size_t limit, Line *line) {
    return peek_line(input, offset, limit, line);
}

Bytes log_trim_line(Bytes text) {
    while (text.size > 0 && text.data[0] == '\0')
        text = bytes_after(text, 1);
    return text_trim(text_without_bom(text));
}

bool log_take_line(Reader *reader, size_t limit, Bytes *text) {
    Input *input = reader->input;
    Line line;
    do {
        text_skip_empty_lines(input);
        if (!peek_line(input, 0, limit, &line))
            return false;
        input->line += line.span > 0;
        if (line.text.size > limit)
            return text_fail(input, input->line,
                             "is longer than the limit of %zu MiB; check the format", limit >> 20);
        input_skip(input, line.span);
        bool is_bare = line.text.size > 0 && line.text.data[0] > ' ' && line.text.data[0] < 0x80;
        *text = is_bare ? text_trim(line.text) : log_trim_line(line.text);
    } while (text->size == 0 && line.span > 0);
    return true;
}

Bytes log_without_service(Bytes line) {
    Bytes rest = line;
    Bytes name = scan_take_word(&rest);
    if (name.size == 0 || scan_find_either(name, '"', '{') < name.size || !scan_take(&rest, "|"))
        return line;
    scan_take_blanks(&rest);
    return rest;
}

bool log_check_unreadable(Reader *reader) {
    uint64_t unreadable = reader->tally.unreadable;
    Input *input = reader->input;
    return unreadable <= UNREADABLE_ALLOWED || unreadable * LINES_PER_UNREADABLE <= input->line ||
           text_fail(
               input, reader->first_unreadable_line,
               "is %s, the first of %" PRIu64 " unreadable lines in %" PRIu64
               " read as %s; give the right format, or the server's own %s, or remove those lines",
               reader->first_unreadable.text, unreadable, input->line, reader->format->name,
               job_remedy(input->job, "log_format", "--log-format"));
}

bool log_pass_over(Reader *reader, Bytes line, LineKind kind) {
    if (kind != LINE_UNREADABLE) {
        reader->tally.skipped++;
        return kind != LINE_FAILED;
    }
    if (reader->tally.unreadable++ == 0) {
        reader->first_unreadable_line = reader->input->line;
        reader->first_unreadable = mask_quote_line(line);
    }
    return reader->tally.unreadable % UNREADABLE_STRIDE != 0 || log_check_unreadable(reader);
}

bool log_refuse_long_key(Reader *reader) {
    return text_fail(reader->input, reader->input->line,
                     "has a key longer than the limit of 1 MiB; remove that line");
}

bool log_read_op(Reader *reader, Bytes word) {
    Access *access = &reader->access;
    if (!cell_op(reader->options.description, word, &access->op))
        return text_fail(reader->input, reader->input->line, "has the op %s; %s",
                         mask_quote_line(word).text, cell_remedy(reader->input->job, ROLE_OP));
    if (access->size == 0 && access->op != OP_SET && access->op != OP_FILL)
        access->size = ABSENT;
    return true;
}

bool log_parse_time(Bytes text, double *seconds) {
    /* 1e11 is the year 5138 in seconds, and 1973 in milliseconds. */
    const int64_t seconds_max = 100000000000;
    if (scan_timestamp(text, seconds))
        return true;
    if (date_parse(text, seconds))
        return *seconds >= 0;
    Number number;
    if (!number_parse(text, &number) || number.real < 0 || number.real >= 0x1p63)
        return false;
    int64_t count = number.is_whole ? number.integer : (int64_t)number.real;
    int64_t ticks = 1;
    while (count / ticks >= seconds_max)
        ticks *= 1000;
    int64_t whole = count / ticks;
    double part = (double)(count % ticks) + (number.real - (double)count);
    *seconds = (double)whole + part / (double)ticks;
    return true;
}
