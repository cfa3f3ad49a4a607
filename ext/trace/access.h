/* One request of a trace, as a source hands it over. */
#ifndef LRUBLOOM_TRACE_ACCESS_H
#define LRUBLOOM_TRACE_ACCESS_H

#include "text/number.h"
#include "trace/evidence.h"

/* Stands for a value that is missing, negative or no number. */
enum { ABSENT = -1 };

/* Gets and passes are the reads. */
typedef enum Op {
    OP_GET,    /* a miss stores the key */
    OP_PASS,   /* its answer cannot be stored: always a miss, and it changes nothing */
    OP_SET,    /* stores the key with this size and TTL */
    OP_DELETE, /* removes the key */
    OP_FILL,   /* the application's answer to its own miss, which only tells a size and a TTL */
} Op;

const char *op_name(Op op);

/* From its name or another usual word for it, such as "put", in any letter case. */
bool op_of_word(Bytes word, Op *op);

static inline bool op_is_read(Op op) {
    return op <= OP_PASS;
}

/* The TTL of a write that leaves its key's expiry as it was. */
#define TTL_KEPT (-2.0)

typedef struct Access {
    Bytes key;    /* at most KEY_SIZE_MAX bytes */
    bool is_blob; /* it should go back to the user as a BLOB */
    int64_t size; /* in bytes, or ABSENT */
    double time;  /* in seconds, or ABSENT */
    Op op;
    double ttl;       /* in seconds; 0 if the row gives none; or TTL_KEPT */
    double cost;      /* of a miss, or ABSENT */
    bool is_estimate; /* its size is a guess at a value that is no string */
    uint8_t key_size; /* of the real key, where `key` only stands for it; otherwise 0 */
    bool continues;   /* it is a block of a prompt, and not the first */
    uint16_t client;  /* from client_hash(), if the call needs it; otherwise 0 */

    /* A web log's reader fills these in for the rules. */
    LineEvidence evidence;
    int64_t stated_size; /* the object's by the headers or a range, where `size` is absent; or 0 */

    /* How many requests the row stands for. Its reader hands it over that many times. */
    uint64_t repeats;
} Access;

/* A get of no key, with nothing else known. */
static inline Access access_blank(void) {
    return (Access){.size = ABSENT, .time = ABSENT, .cost = ABSENT, .repeats = 1};
}

/* Call it once `key` is set. A real key of over 255 bytes, which is rare, counts as 255. */
static inline void access_set_key_size(Access *access, uint64_t size) {
    access->key_size = size == access->key.size ? 0 : (uint8_t)min_u64(size, UINT8_MAX);
}

/* It is never 0. */
uint16_t client_hash(Bytes client);

/* What a call makes of the size or the time. An absent value is an error only where required. */
typedef enum Need { NEED_IGNORED, NEED_OPTIONAL, NEED_REQUIRED } Need;

typedef struct Needs {
    Need size, time;
    bool takes_sample; /* if not, a sample is an error, and "auto" reads the whole source */
    bool client;       /* who sent each request, where the source tells */
    uint8_t copies;    /* of the trace that the call will make, which "auto" leaves room for */
} Needs;

static inline int64_t size_of_number(Number number) {
    return number.is_whole && number.integer >= 0 ? number.integer : ABSENT;
}

/* TIME_UNIT_DEFAULT means that none was given. */
typedef enum TimeUnit {
    TIME_UNIT_DEFAULT,
    TIME_UNIT_S,
    TIME_UNIT_MS,
    TIME_UNIT_US,
    TIME_UNIT_NS,
    TIME_UNIT_FILETIME,
} TimeUnit;

/* The years 1990 and 2100, in seconds since 1970. A count that falls between them in some unit is
 * taken for a date in that unit. */
#define DATED_TIME_MIN 631152000
#define DATED_TIME_MAX 4102444800

/* The unit in which a time is such a date, or else seconds.
 *
 * A clock that starts from 0 passes through those ranges too, and must keep its unit when it does.
 * So `*undated`, which starts at 0 for each column, counts by how many the times that were no dates
 * outnumber the others. Once it is past UNDATED_TIMES_MAX, all times are seconds. */
TimeUnit time_unit_guess(double time, int64_t *undated);
enum { UNDATED_TIMES_MAX = 16 };

double time_in_seconds(Number time, TimeUnit unit);

#endif
