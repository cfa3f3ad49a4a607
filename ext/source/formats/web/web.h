/* The rules that turn a line of any web server's log into a row. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_WEB_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_WEB_H

#include "source/formats/log.h"
#include "source/formats/web/layout.h"

/* The latest time that was parsed, since neighbouring lines mostly have the same. */
typedef struct LatestTime {
    uint8_t text[48];
    size_t size;
    double seconds; /* since 1970, or since midnight if the text is a time of day */
} LatestTime;

enum { NUMBER_ROOM = 20 };

/* The state of a web log's reader, or the start of it. It starts as zeros. */
typedef struct Web {
    WebLayout layout;
    const char *log_format; /* that says the same, or NULL */
    RoleSet own_roles; /* those that the layout fills, though the reader has a column for them */

    /* For the reader to set, where it has them: the latest line, and the time on its wrapper. */
    Bytes line, stamp;

    WebRequest request;
    Buffer key;
    Bytes url;

    Header headers[HEADER_COUNT]; /* those of the layout */
    size_t header_count;
    LatestTime time, day;
    char status_digits[NUMBER_ROOM], size_digits[NUMBER_ROOM];
    uint64_t *ids; /* hashes of recent requests' ids, if the layout has those */
} Web;

void web_set_layout(Web *web, const WebLayout *layout);

/* Forgets a doubt about a part that this call does not use, or whose column the user has chosen. */
void web_drop_needless_doubts(const Reader *reader, WebLayout *layout);

/* Fails if a doubt remains, naming both fields, and offering `log_format` to be corrected. */
bool web_refuse_doubts(const Reader *reader, const WebLayout *layout, const WebSample *sample,
                       const char *log_format);

/* Makes the reader's row from one cell for each of the layout's columns. The first row is also
 * recorded in `reader->layout`, as it was understood. */
LineKind web_read_cells(Reader *reader, Web *web, const Bytes *cells);

static inline Bytes web_time_text(const LatestTime *latest) {
    return (Bytes){latest->text, sizeof latest->text};
}

/* Makes the text the latest time, unless it is none. */
bool web_parse_new_time(LatestTime *latest, Bytes text, bool is_day_first);
ALWAYS_INLINE bool web_read_time(LatestTime *latest, Bytes text, bool is_day_first) {
    bool is_known = text.size == latest->size && text.size > 0 &&
                    memcmp(text.data, latest->text, text.size) == 0;
    return is_known || web_parse_new_time(latest, text, is_day_first);
}

/* Sets the method and the target from a request line such as "GET /a HTTP/1.1". The protocol may be
 * missing, and the target may hold blanks. */
ALWAYS_INLINE void web_split_request(Bytes line, WebRequest *request) {
    enum { USUAL_PROTOCOL_SIZE = sizeof " HTTP/1.1" - 1 };
    request->method = scan_take(&line, "GET ") ? (Bytes){line.data - 4, 3} : scan_take_word(&line);
    Bytes target = line;
    if (line.size > USUAL_PROTOCOL_SIZE &&
        scan_begins(bytes_after(line, line.size - USUAL_PROTOCOL_SIZE), " HTTP/")) {
        target.size -= USUAL_PROTOCOL_SIZE;
    } else {
        line = bytes_trim(line);
        if (scan_begins(scan_take_last(&line, ' '), "HTTP/"))
            target = line;
    }
    request->target = text_trim(target);
}

/* Three digits, or a dash where the server sent none. */
ALWAYS_INLINE bool web_is_status(Bytes text) {
    int64_t status;
    return text.size == 3 ? scan_integer(text, &status) : scan_is(text, "-");
}

ALWAYS_INLINE bool web_is_size(Bytes text) {
    int64_t size;
    return scan_integer(text, &size) || scan_is(text, "-");
}

/* Makes `web->request` the reader's row, unless it is no request. Every web request becomes a row
 * here, whatever its source. With no method it is taken for a GET, and with no status for a 200. */
LineKind web_make_row(Reader *reader, Web *web);

/* Whether a log_format accounts for the whole of nearly all of a file's first lines. */
bool text_log_fits(Input *input, const char *log_format, bool *fits);

/* LINE_ASIDE for a comment or a message of nginx, Apache or their container; else unreadable. */
LineKind web_judge_other_line(Bytes line);

/* Adds the parts of the latest request, but for any whose name is among the `taken`. */
void web_list_fields(const Web *web, const Bytes *taken, size_t taken_count, Fields *fields);

#endif
