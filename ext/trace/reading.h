/* A record of what was read to make a trace. */
#ifndef LRUBLOOM_TRACE_READING_H
#define LRUBLOOM_TRACE_READING_H

#include "trace/keyspace.h"

/* What a reader counts besides its rows. The tallies of several files add up. */
typedef struct Tally {
    uint64_t skipped;    /* lines that are no request */
    uint64_t unreadable; /* lines that could not be read */

    /* The reads for which the log has the server's own cache status, and the hits among them. */
    uint64_t server_lookups, server_hits;

    uint64_t cut_queries; /* reads whose query Squid left out of its log */

    /* The sum of the rows' sizes, in a format that must estimate some, and the estimated part. */
    uint64_t sized_bytes, estimated_bytes;
} Tally;

void tally_add(Tally *sum, const Tally *tally);

/* Signs that a source may have been misread. Each example is the first, and empty if there is
 * none. */
typedef struct Caveats {
    Quoted record_line;        /* one that was taken for a key, though it may be a record */
    const char *unused_column; /* one called size, say, that was left out as it holds no size */
    uint64_t stray_times;   /* rows so far from the rest in time that the period leaves them out */
    uint64_t backward_rows; /* in a source kept in its order, with a time below the one before */
    uint64_t backward_row;  /* the first of them, from 1 */
    Quoted ambiguous_time;  /* such as 5,120 between semicolons, which was taken as 5.12 */
    Quoted op_column;       /* a column that is not read, though it has writes or deletes */
    uint64_t dropped_lines; /* that memcached left out, as its watcher fell behind */
} Caveats;

typedef struct Reading {
    const char *format; /* of the first file; NULL if the source was no file */
    bool is_log;        /* the format is a server's own */
    bool is_cdn;        /* and that server is a CDN */
    bool is_keyspace;   /* or it is Redis or memcached, and the log shows its writes */
    Capture *capture;   /* NULL unless the source is one */
    Touch *touches;     /* only until they have been applied to the TTLs */
    size_t touch_count;
    const char *layout; /* how the first file's fields were understood, as JSON; or NULL */

    /* The `file_count` files in the order read, and then the `copy_count` that were left out
     * because one of those has all of their content. A packed trace has none. */
    const char *const *files;
    size_t file_count, copy_count;

    uint64_t reads, writes, deletes, fills; /* gets and passes, sets, deletes, fills */
    uint64_t guessed_sizes;                 /* rows given the mean size, as their key has none */
    double first_time, last_time; /* the period, without stray times; ABSENT if there are none */
    uint64_t untimed_rows;
    Tally tally;
    Caveats caveats;
} Reading;

/* Takes in what the reader of one more file has counted and noticed. */
void reading_add_file(Reading *reading, const Tally *tally, const Caveats *caveats);

#endif
