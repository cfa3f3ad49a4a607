/* What the readers of servers' logs share: the loop over lines, and what becomes of those that give
 * no row. */
#ifndef LRUBLOOM_SOURCE_FORMATS_LOG_H
#define LRUBLOOM_SOURCE_FORMATS_LOG_H

#include "source/formats/format.h"
#include "source/input/text.h"

/* A file may have this many unreadable lines, or one in this many. */
enum { UNREADABLE_ALLOWED = 10, LINES_PER_UNREADABLE = 100 };

/* The longest line where one may hold a whole value or document. Elsewhere it is KEY_SIZE_MAX. */
enum { LONG_LINE_MAX = 256 << 20 };

enum { UNREADABLE_STRIDE = 100000 }; /* unreadable lines between early checks of their share */

/* Finds the line that begins `offset` bytes into the window, whatever bytes it holds, and leaves it
 * unread. One that is longer than `limit` may be given only in part, which is longer too. */
bool log_peek_line(Input *input, size_t offset, size_t limit, Line *line);

/* A line without blanks around it, a byte order mark, or the NULs that logrotate's copytruncate can
 * leave before it. */
Bytes log_trim_line(Bytes text);

/* Takes the next line that is not blank, and trims it. `text` is empty if there is none. */
bool log_take_line(Reader *reader, size_t limit, Bytes *text);

/* The line without what `docker compose logs` puts before it, as in "web-1  | ". */
Bytes log_without_service(Bytes line);

/* Counts a line that gave no row. False once the job has failed. */
bool log_pass_over(Reader *reader, Bytes line, LineKind kind);

/* Fails if too many of the lines so far were unreadable. */
bool log_check_unreadable(Reader *reader);

/* Fails for a key longer than KEY_SIZE_MAX. */
bool log_refuse_long_key(Reader *reader);

/* Format.next, for a format whose rows come from `read_line` one for one. */
ALWAYS_INLINE bool log_next(Reader *reader, bool *found, size_t limit,
                            LineKind (*read_line)(Reader *reader, Bytes line)) {
    for (;;) {
        Bytes line;
        if (!log_take_line(reader, limit, &line))
            return false;
        *found = line.size > 0;
        if (!*found)
            return log_check_unreadable(reader);
        LineKind kind = read_line(reader, line);
        if (kind == LINE_ROW) {
            reader->input->accesses += line.size / INPUT_BYTES_PER_ACCESS;
            return true;
        }
        if (!log_pass_over(reader, line, kind))
            return false;
    }
}

/* Sets the row's operation from its word. A size of 0 then stands only on a write. */
bool log_read_op(Reader *reader, Bytes word);

/* A date, or a number since 1970 whose size tells whether it counts s, ms, us or ns. */
bool log_parse_time(Bytes text, double *seconds);

#endif
