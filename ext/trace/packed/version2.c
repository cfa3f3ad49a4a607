/* After the ids, format version 2 has:
 *
 *   columns     those of sizes, times, ops, TTLs and costs that the flags name, in that order and
 *               as blocks.h draws them
 *   format      varint of 2 * its name's length + (1 if a server's log), then the name, which is
 *               empty if the source was no file
 *   the record  10 varints: fills, guessed sizes, skipped lines, unreadable lines, the server's
 *               lookups, its hits, sized bytes, estimated bytes, and the bits of two doubles, the
 *               first and last times
 *   the sample  if the flags say so, as sample.h draws it
 */
#include "trace/packed/versions.h"

#include "base/memory.h"
#include "os/thread.h"
#include "trace/packed/blocks.h"
#include "trace/packed/sample.h"

#include <math.h>

enum { SIZES, TIMES, OPS, TTLS, COSTS, COLUMN_COUNT };

enum { FORMAT_NAME_MAX = 63 };

/* Below this, starting a thread takes longer than decoding. */
enum { PARALLEL_ROWS_MIN = 1 << 18 };

static const WordKind kinds[COLUMN_COUNT] = {WORD_SIZE, WORD_AMOUNT, WORD_OP, WORD_TTL,
                                             WORD_AMOUNT};

/* Where the record's fields are in a Reading. Each takes 8 bytes. */
static const size_t record_fields[] = {
    offsetof(Reading, fills),
    offsetof(Reading, guessed_sizes),
    offsetof(Reading, tally.skipped),
    offsetof(Reading, tally.unreadable),
    offsetof(Reading, tally.server_lookups),
    offsetof(Reading, tally.server_hits),
    offsetof(Reading, tally.sized_bytes),
    offsetof(Reading, tally.estimated_bytes),
    offsetof(Reading, first_time),
    offsetof(Reading, last_time),
};

void packed_write_v2(const Trace *trace, Buffer *blob) {
    const void *columns[COLUMN_COUNT] = {trace->sizes, trace->times, trace->ops, trace->ttls,
                                         trace->costs};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (columns[i])
            blocks_write(blob, kinds[i], columns[i], trace->count);
    Bytes format = bytes_of_text(trace->reading.format ? trace->reading.format : "");
    buffer_append_varint(blob, 2 * format.size + trace->reading.is_log);
    buffer_append(blob, format);
    for (size_t i = 0; i < COUNT_OF(record_fields); i++) {
        uint64_t value;
        memcpy(&value, (const uint8_t *)&trace->reading + record_fields[i], sizeof value);
        buffer_append_varint(blob, value);
    }
    if (trace->sample)
        packed_write_sample(trace->sample, blob);
}

typedef struct Decoding {
    uint32_t count;
    Bytes blocks[COLUMN_COUNT];
    void *columns[COLUMN_COUNT]; /* NULL for each that is absent or not wanted */
    bool is_malformed[COLUMN_COUNT];
} Decoding;

static bool decode_column(Job *job, void *context, size_t i) {
    Decoding *decoding = context;
    decoding->is_malformed[i] =
        decoding->columns[i] &&
        !blocks_read(job, decoding->blocks[i], kinds[i], decoding->columns[i], decoding->count);
    return job_ok(job);
}

static bool read_columns(Job *job, Bytes *rest, uint64_t flags, uint64_t wanted, Trace *trace) {
    Decoding decoding = {trace->count};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (flags >> i & 1 && !blocks_take(rest, trace->count, &decoding.blocks[i]))
            return false;
        if ((flags & wanted) >> i & 1)
            decoding.columns[i] = memory_resize(job, NULL, trace->count, i == OPS ? 1 : 8);
    }
    bool is_parallel = trace->count >= PARALLEL_ROWS_MIN;
    if (!job_ok(job) ||
        (is_parallel && !run_in_parallel(job, decode_column, &decoding, COLUMN_COUNT)))
        return false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if ((!is_parallel && !decode_column(job, &decoding, i)) || decoding.is_malformed[i])
            return false;
    trace->sizes = decoding.columns[SIZES];
    trace->times = decoding.columns[TIMES];
    trace->ops = decoding.columns[OPS];
    trace->ttls = decoding.columns[TTLS];
    trace->costs = decoding.columns[COSTS];
    return true;
}

static bool is_time_or_absent(double time) {
    return time == ABSENT || (time >= 0 && isfinite(time));
}

static bool read_format(Job *job, Bytes *rest, Reading *reading) {
    uint64_t code;
    if (!take_varint(rest, &code) || code / 2 > min_u64(rest->size, FORMAT_NAME_MAX))
        return false;
    Bytes name = {rest->data, code / 2};
    *rest = bytes_after(*rest, name.size);
    reading->is_log = code % 2;
    if (name.size == 0)
        return true;
    Buffer copy = {.job = job};
    buffer_append_printable(&copy, name);
    reading->format = buffer_text(&copy);
    return job_ok(job) && copy.size == name.size;
}

static bool read_record(Bytes *rest, Reading *reading) {
    for (size_t i = 0; i < COUNT_OF(record_fields); i++) {
        uint64_t value;
        if (!take_varint(rest, &value))
            return false;
        memcpy((uint8_t *)reading + record_fields[i], &value, sizeof value);
    }
    return is_time_or_absent(reading->first_time) && is_time_or_absent(reading->last_time);
}

bool packed_read_v2(Job *job, Bytes *rest, uint64_t flags, Needs needs, Trace *trace) {
    uint64_t wanted = HAS_OPS | HAS_TTLS | HAS_COSTS | (needs.size ? HAS_SIZES : 0) |
                      (needs.time || flags & HAS_TTLS ? HAS_TIMES : 0);
    return read_columns(job, rest, flags, wanted, trace) && trace_survey(job, trace) &&
           read_format(job, rest, &trace->reading) && read_record(rest, &trace->reading) &&
           (!(flags & IS_SAMPLE) || packed_read_sample(job, rest, trace));
}
