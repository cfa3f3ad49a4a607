/* Reading bytes as a trace file, for the targets that fuzz the readers. */
#ifndef LRUBLOOM_TESTS_FUZZ_READING_H
#define LRUBLOOM_TESTS_FUZZ_READING_H

#include "fuzz/fuzz.h"
#include "source/reader.h"

/* An ARC line of a few bytes can stand for millions. */
enum { ACCESSES_READ_MAX = 5000 };

typedef struct Outcome {
    bool is_refused;
    uint64_t accesses; /* before the end, the refusal or the maximum */
    uint64_t digest;   /* of their keys, sizes, times, operations and TTLs */
} Outcome;

static inline ReadOptions default_options(void) {
    static const Description description = {.is_raw = true};
    return (ReadOptions){&description};
}

void outcome_add(Outcome *outcome, Access access);
bool outcomes_equal(Outcome a, Outcome b);

/* Checks each access against what trace/access.h promises, and that any fields are JSON. */
Outcome read_whole(Bytes data, const Format *format, ReadOptions options);

/* The same, and checks that the outcome is no different when the bytes arrive a few at a time,
 * as from a slow pipe. They must not be compressed. */
Outcome read_whole_and_in_pieces(Bytes data, const Format *format, ReadOptions options);

#endif
