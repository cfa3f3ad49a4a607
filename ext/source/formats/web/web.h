/* The rules that turn a line of any web server's log into a row. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_WEB_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_WEB_H

#include "source/formats/log.h"
#include "source/formats/web/request.h"

/* The state of a web log's reader, or the start of it. */
typedef struct Web {
    WebRequest request;
    Buffer key;
    Bytes url;
} Web;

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

/* Takes a request line in quotes off the front, and splits it. */
bool web_take_request(Bytes *rest, WebRequest *request);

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

/* LINE_ASIDE for a comment or a message of nginx, Apache or their container; else unreadable. */
LineKind web_judge_other_line(Bytes line);

/* Adds a field unless it is empty or a dash. */
void web_add_field(Fields *fields, const char *name, Bytes text);

/* Format.list_fields, for a reader whose state begins with a Web. */
void web_list_fields(Reader *reader, Fields *fields);

#endif
