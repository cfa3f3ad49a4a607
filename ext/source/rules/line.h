/* What one line of a web log states about the cache: its status, and its headers. */
#ifndef LRUBLOOM_SOURCE_RULES_LINE_H
#define LRUBLOOM_SOURCE_RULES_LINE_H

#include "source/formats/web/request.h"
#include "trace/access.h"

/* Sets the row's `evidence` and `stated_size`. `request->cache` must have been set. */
void line_read_evidence(const WebRequest *request, int64_t http_status, Access *access);

/* The seconds of a LineEvidence's `lifetime`. */
uint32_t lifetime_seconds(uint16_t lifetime);

/* The row's HTTP status, in which 0 stands for 200, 203, 206 and 304. */
static inline unsigned line_http_status(LineEvidence line) {
    return line.is_slice || line.detail == 0 ? 0 : line.detail + 99U;
}

/* The bytes of each slice, for a row that is one. */
int64_t line_slice_size(LineEvidence line);

#endif
