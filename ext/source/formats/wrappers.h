/* Takes off what collectors of logs put around a program's own line, in any combination:
 *
 *   Docker, journald, shippers   {"log":"...\n","time":"..."}   {"MESSAGE":"..."}
 *   CRI, --timestamps            2024-03-01T10:00:00.000412345Z stdout F ...
 *   syslog, journalctl           <134>Mar  1 10:00:00 web1 nginx[7]: ...   and RFC 5424
 *   Compose, kubectl --prefix    web-1  | ...   [pod/web-5d9/nginx] ...
 *   a terminal's colour codes */
#ifndef LRUBLOOM_SOURCE_FORMATS_WRAPPERS_H
#define LRUBLOOM_SOURCE_FORMATS_WRAPPERS_H

#include "base/buffer.h"

/* Start with `{.job = job}`. */
typedef struct Unwrapper {
    Job *job;
    bool keeps_json; /* a JSON object is the program's own line, unless it is Docker's */
    Bytes stamp;     /* the time on the latest line's innermost wrapper, or nothing */

    struct JsonPicker *picker; /* NULL until an object is met */
    Buffer colourless;
} Unwrapper;

/* The line within the wrappers, which is shorter if there were any. It lasts until the next call.
 * If memory runs out, the job fails and the line is returned as it is. */
Bytes unwrap_line(Unwrapper *unwrapper, Bytes line);

#endif
