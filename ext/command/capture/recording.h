/* What a capture has seen so far, and its text, whose format source/formats/redis/capture.h gives.
 * Real keys stay in memory until the end, when all of them are there to name the families by. */
#ifndef LRUBLOOM_COMMAND_CAPTURE_RECORDING_H
#define LRUBLOOM_COMMAND_CAPTURE_RECORDING_H

#include "command/capture/connection.h"
#include "source/formats/format.h"
#include "trace/dictionary.h"

/* One key of a census. */
typedef struct CensusKey {
    KeyId id;
    int16_t frequency; /* its LFU counter, or -1 */
    bool is_extra;
    int64_t size;  /* of its value, or ABSENT */
    double idle;   /* seconds since its last use */
    double expiry; /* by machine_seconds(), or 0 */
} CensusKey;

typedef struct RecordedRow {
    KeyId id;
    uint8_t op, status;
    int64_t size;
    double time, ttl;
} RecordedRow;

/* For a Buffer that is an array. */
#define ITEMS(type, buffer) ((type *)(buffer).data)
#define ITEM_COUNT(type, buffer) ((buffer).size / sizeof(type))

typedef struct Recording {
    Job *job;
    Capture facts;
    uint8_t secret[32];
    Dictionary keys;
    Buffer key;                       /* room to pad one */
    Buffer census, requests, touches; /* arrays */
    Buffer is_in_census;              /* a byte for each id, up to the last that is */
    uint64_t prefixes[1024];          /* a bit for each start of a key that has been seen */
    double evicted_in_census;         /* by the server, while it was being taken */
    double started;                   /* `facts.start` by machine_seconds() */
} Recording;

Recording *recording_create(Job *job);

/* Chooses the share of the keys to keep. */
void recording_expect_keys(Recording *recording, double count);

/* Whether the census should ask about a key: it is in the sample and new, or it is an extra, the
 * first with its start. If so, this begins its record. A key in database 3 has "3:" before it. */
bool recording_wants(Recording *recording, Bytes key, CensusKey *record);
void recording_add_key(Recording *recording, CensusKey record);

/* Marks the start and the end of the requests. */
void recording_start(Recording *recording);
void recording_stop(Recording *recording);

/* A stream of requests from one server. */
typedef struct Stream {
    Connection *connection; /* NULL once it has been left */
    Reader *reader;
    bool has_offset;
    double offset; /* from the server's clock to ours */
} Stream;

bool stream_begin(Stream *stream, Connection *connection, const Format *format);

/* Records what has arrived. */
bool stream_read(Stream *stream, Recording *recording);

/* Closes the connection, and records the rows that were held back. */
bool stream_end(Stream *stream, Recording *recording);

/* Whether it has all the requests that it has room for. If so, it says that it stopped early. */
bool recording_is_full(Recording *recording);

/* Adds a sentence on what is missing, unless it is there already. */
void recording_lacks(Recording *recording, const char *sentence);

/* In writing.c. Appends the text, but for its last newline. One that is not whole has no counters
 * and no "done".
 */
bool recording_write(Recording *recording, bool is_whole, Buffer *text);

#endif
