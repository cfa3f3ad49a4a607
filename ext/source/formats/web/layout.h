/* Which field of a row holds each part of a web request. Text, JSON, CSV files and tables all share
 * this: each cuts its rows into cells, and a layout says what the cells mean. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_LAYOUT_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_LAYOUT_H

#include "base/buffer.h"
#include "source/formats/web/names.h"

/* Start with zeros. */
typedef struct WebLayout {
    uint16_t columns[WEB_PART_COUNT]; /* from 1, or 0 if the log lacks the part */
    bool is_day_first;                /* 01/03/2024 is in March */

    /* A column that could as well be the part, or 0. If it is the part's own column, the doubt is
     * whether that is a size at all, or in which order its dates are written. */
    uint16_t rivals[WEB_PART_COUNT];

    /* A table may have a column for its key already, or else this is 0. Its rows are then requests
     * only if they show it by a method, a status or a cache status. */
    uint16_t key_column;
    bool shows_http;
} WebLayout;

enum { SAMPLE_COLUMNS_MAX = 200 };

/* Some of the first rows. A cell that a row lacks has no data. */
typedef struct WebSample {
    const Bytes *names; /* NULL if no column has one; a name may be empty */
    Bytes *cells;       /* row after row */
    size_t column_count, row_count;
    size_t size; /* of the text that web_sample_add_row() has copied */
} WebSample;

/* Adds a copy of a row, which belongs to the job. `has_room` is false once the sample is full. */
bool web_sample_add_row(Job *job, WebSample *sample, const Bytes *cells, bool *has_room);

/* Finds the parts that `layout` does not yet have, by the columns' names and then by their values.
 * With no rows it goes by the names alone. */
bool web_layout_infer(Job *job, const WebSample *sample, WebLayout *layout);

/* Whether it has a target, and enough besides to be a web log and not a list of URLs. */
bool web_layout_has_requests(const WebLayout *layout);

/* For named columns, a log_format is a JSON object such as {"path": "$request_uri"}. Where
 * `names` is NULL, a column is named by its position. */
bool web_is_mapping(const char *log_format);
bool web_layout_of_mapping(Job *job, const char *log_format, const WebSample *sample,
                           WebLayout *layout);
void web_layout_write_mapping(const WebLayout *layout, const Bytes *names, Buffer *log_format);

/* Appends the name of the variable that stands for the part. */
void web_layout_write_variable(const WebLayout *layout, WebPart part, Buffer *text);

#endif
