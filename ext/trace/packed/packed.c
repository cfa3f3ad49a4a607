/* A packed trace. Numbers are varints unless it says otherwise, and a double is a varint of its
 * bits. Version 2 is written, and version 1 is still read.
 *
 *   'L' 'B' 'T' version
 *   flags       1 for sizes, 2 for times; in version 2 also 4 for ops, 8 for TTLs, 16 for costs,
 *               32 for a sample, 64 for the sizes of real keys and 128 for prompts. Any other is
 *               refused.
 *   rows, keys
 *   each key    2 * length + (1 if a BLOB), then its bytes, in order of first access
 *   each id     little-endian, in the fewest of 1 to 4 bytes that hold keys - 1
 *   the rest    by version, below
 *   checksum    XXH3-64 of all before it, as 8 bytes, little-endian
 *
 * Version 1, where the flags say so:
 *   each size   size + 1, or 0 if absent
 *   each time   a whole one below 2^53, or -1 if absent: 2 * zigzag(its difference from the last
 *               such, at first 0); any other: the byte 1, then a double as 8 bytes
 *
 * Version 2:
 *   columns     the sizes, times, ops, TTLs and costs that the flags name, as blocks.h draws them
 *   key sizes   likewise a column, of the size of each row's real key or 0, if the flags say so
 *   prompts     likewise, 1 for each block that is not its prompt's first
 *   format      2 * its name's length + (1 if a server's log), then the name, if it was a file
 *   record      fills, guessed sizes, skipped lines, unreadable lines, the server's lookups, its
 *               hits, sized bytes, estimated bytes, and two doubles, the first and last times
 *
 * and then, for a sample:
 *   doubles     its rate, its scale, and the shortest TTL or 0
 *   error       of a milestone, in reads
 *   sizes       a bit for each size class that has rows, from the lowest; then the rows, bytes,
 *               largest size and keys of each of those
 *   milestones  how many follow the first, which is all zeros; then what each adds to the one
 *               before: the sample's rows, and the source's reads, passes, writes, deletes, bytes
 *               read and bytes passed
 */
#include "trace/packed/packed.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/stored.h"
#include "os/thread.h"
#include "trace/packed/blocks.h"

#include <math.h>

enum { SIZES, TIMES, OPS, TTLS, COSTS, COLUMN_COUNT };
enum { HAS_SIZES = 1, HAS_TIMES = 2, HAS_OPS = 4, HAS_TTLS = 8, HAS_COSTS = 16, IS_SAMPLE = 32 };

enum {
    HAS_KEY_SIZES = 64,
    HAS_PROMPTS = 128,
    NEWEST_VERSION = 2,
    V1_FLAGS = HAS_SIZES | HAS_TIMES,
    V2_FLAGS = V1_FLAGS | HAS_OPS | HAS_TTLS | HAS_COSTS | IS_SAMPLE | HAS_KEY_SIZES | HAS_PROMPTS,
    CHECKSUM_SIZE = 8,
    FORMAT_NAME_MAX = 63,
    PARALLEL_ROWS_MIN = 1 << 18, /* below this, starting a thread takes longer than decoding */
};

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

static size_t id_width(uint64_t keys) {
    size_t width = 1;
    while (width < sizeof(KeyId) && keys > (uint64_t)1 << (8 * width))
        width++;
    return width;
}

/* Writing */

static void write_keys(const Dictionary *keys, Buffer *blob) {
    for (KeyId id = 0; id < keys->count && job_step(blob->job, id); id++) {
        Bytes key = dictionary_key(keys, id);
        buffer_append_varint(blob, key_label(key.size, dictionary_is_blob(keys, id)));
        buffer_append(blob, key);
    }
}

static void write_ids(const Trace *trace, Buffer *blob) {
    size_t width = id_width(trace->keys.count);
    /* Each id is written whole, and the next covers its spare bytes. */
    uint8_t *at = buffer_extend(blob, trace->count * width + sizeof(KeyId));
    if (!at)
        return;
    blob->size -= sizeof(KeyId);
    for (uint32_t i = 0; i < trace->count && job_step(blob->job, i); i++)
        store_le32(at + i * width, trace->ids[i]);
}

static void write_double(Buffer *blob, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    buffer_append_varint(blob, bits);
}

static void write_count(Buffer *blob, double count) {
    buffer_append_varint(blob, round_to_count(count));
}

static void write_size_classes(const SizeClass *classes, Buffer *blob) {
    uint64_t present = 0;
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        present |= (uint64_t)(classes[i].rows > 0) << i;
    buffer_append_varint(blob, present);
    for (const SizeClass *class = classes; class < classes + SIZE_CLASS_COUNT; class ++) {
        if (class->rows == 0)
            continue;
        write_count(blob, class->rows);
        write_count(blob, class->bytes);
        write_count(blob, class->largest);
        write_count(blob, class->keys);
    }
}

static void write_sample(const Sample *sample, Buffer *blob) {
    write_double(blob, sample->rate);
    write_double(blob, sample->scale);
    write_double(blob, sample->shortest_ttl);
    write_count(blob, sample->milestone_error);
    write_size_classes(sample->size_classes, blob);
    buffer_append_varint(blob, sample->milestone_count - 1);
    for (const Milestone *from = sample->milestones; from < sample_end(sample); from++) {
        buffer_append_varint(blob, from[1].position - from->position);
        for (Total total = 0; total < TOTAL_COUNT; total++)
            write_count(blob, from[1].totals[total] - from->totals[total]);
    }
}

static void write_record(const Reading *reading, Buffer *blob) {
    Bytes format = bytes_of_text(reading->format ? reading->format : "");
    buffer_append_varint(blob, 2 * format.size + reading->is_log);
    buffer_append(blob, format);
    for (size_t i = 0; i < COUNT_OF(record_fields); i++) {
        uint64_t value;
        memcpy(&value, (const uint8_t *)reading + record_fields[i], sizeof value);
        buffer_append_varint(blob, value);
    }
}

bool packed_write(const Trace *trace, Buffer *blob) {
    const void *columns[COLUMN_COUNT] = {trace->sizes, trace->times, trace->ops, trace->ttls,
                                         trace->costs};
    uint64_t flags = (trace->sample ? IS_SAMPLE : 0U) | (trace->key_sizes ? HAS_KEY_SIZES : 0U) |
                     (trace->continues ? HAS_PROMPTS : 0U);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        flags |= (uint64_t)(columns[i] != NULL) << i;
    uint8_t prefix[STORED_PREFIX_SIZE];
    stored_write_prefix(prefix, STORED_TRACE, NEWEST_VERSION);
    buffer_append(blob, (Bytes){prefix, sizeof prefix});
    buffer_append_varint(blob, flags);
    buffer_append_varint(blob, trace->count);
    buffer_append_varint(blob, trace->keys.count);
    write_keys(&trace->keys, blob);
    write_ids(trace, blob);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (columns[i])
            blocks_write(blob, kinds[i], columns[i], trace->count);
    if (trace->key_sizes)
        blocks_write(blob, WORD_BYTE, trace->key_sizes, trace->count);
    if (trace->continues)
        blocks_write(blob, WORD_BYTE, trace->continues, trace->count);
    write_record(&trace->reading, blob);
    if (trace->sample)
        write_sample(trace->sample, blob);
    uint8_t *checksum = buffer_extend(blob, CHECKSUM_SIZE);
    if (checksum)
        store_le64(checksum, hash_xxh3((Bytes){blob->data, blob->size - CHECKSUM_SIZE}));
    return job_ok(blob->job);
}

/* Reading. Each function takes its section off the front of `rest`. False means that the job has
 * failed, or else that the section is malformed. */

static bool read_keys(Job *job, Bytes *rest, uint64_t count, Dictionary *keys) {
    for (uint64_t id = 0; id < count; id++) {
        uint64_t label;
        if (!take_varint(rest, &label) || label >> 1 > min_u64(rest->size, KEY_SIZE_MAX) ||
            !dictionary_append(job, keys, (Bytes){rest->data, label >> 1}, label & 1) ||
            !job_step(job, id))
            return false;
        *rest = bytes_after(*rest, label >> 1);
    }
    return true;
}

static bool read_ids(Job *job, Bytes *rest, Trace *trace) {
    size_t width = id_width(trace->keys.count);
    if (trace->count > rest->size / width)
        return false;
    KeyId *ids = trace->ids = memory_resize(job, NULL, trace->count, sizeof *ids);
    if (!ids)
        return false;
    const uint8_t *codes = rest->data; /* safe to read past, since the checksum follows */
    const uint32_t mask = UINT32_MAX >> (32 - 8 * width);
    const uint32_t count = trace->count;
    KeyId unseen = 0;
    for (uint32_t i = 0; i < count; i++) {
        KeyId id = ids[i] = load_le32(codes + i * width) & mask;
        if (id > unseen || !job_step(job, i))
            return false;
        unseen += id == unseen;
    }
    *rest = bytes_after(*rest, count * width);
    return unseen == trace->keys.count;
}

static bool take_version1_size(Bytes *rest, int64_t *size) {
    uint64_t code = 0;
    bool is_taken = take_varint(rest, &code);
    *size = (int64_t)(code - 1);
    return is_taken && code <= (uint64_t)INT64_MAX + 1;
}

static bool take_version1_time(Bytes *rest, uint64_t *last, double *time) {
    uint64_t code;
    if (!take_varint(rest, &code))
        return false;
    if (code % 2 == 0) {
        *last += code >> 2 ^ -(code >> 1 & 1);
        *time = (double)(int64_t)*last;
        return *time >= ABSENT;
    }
    if (code != 1 || rest->size < sizeof code)
        return false;
    code = load_le64(rest->data);
    memcpy(time, &code, sizeof code);
    *rest = bytes_after(*rest, sizeof code);
    return isfinite(*time) && *time >= 0;
}

static bool read_version1(Job *job, Bytes *rest, uint64_t flags, uint64_t wanted, Trace *trace) {
    if (flags & wanted & HAS_SIZES)
        trace->sizes = memory_resize(job, NULL, trace->count, sizeof *trace->sizes);
    if (flags & wanted & HAS_TIMES)
        trace->times = memory_resize(job, NULL, trace->count, sizeof *trace->times);
    int64_t size;
    for (uint32_t i = 0; flags & HAS_SIZES && i < trace->count; i++)
        if (!take_version1_size(rest, trace->sizes ? &trace->sizes[i] : &size) || !job_step(job, i))
            return false;
    uint64_t last = 0;
    double time;
    for (uint32_t i = 0; flags & HAS_TIMES && i < trace->count; i++)
        if (!take_version1_time(rest, &last, trace->times ? &trace->times[i] : &time) ||
            !job_step(job, i))
            return false;
    return job_ok(job) && trace_survey(job, trace) && trace_trim_period(job, trace);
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

static bool read_bytes(Job *job, Bytes *rest, uint32_t count, uint8_t **column) {
    Bytes blocks;
    return blocks_take(rest, count, &blocks) && (*column = memory_resize(job, NULL, count, 1)) &&
           blocks_read(job, blocks, WORD_BYTE, *column, count);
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

static bool take_double(Bytes *rest, double *value) {
    uint64_t bits = 0;
    bool is_taken = take_varint(rest, &bits);
    memcpy(value, &bits, sizeof bits);
    return is_taken && isfinite(*value) && *value >= 0;
}

static bool take_share(Bytes *rest, double *share) {
    return take_double(rest, share) && *share >= SAMPLE_RATE_MIN && *share < 1;
}

static bool take_count(Bytes *rest, double *count) {
    uint64_t value = 0;
    bool is_taken = take_varint(rest, &value);
    *count = (double)value;
    return is_taken;
}

static bool read_size_classes(Bytes *rest, SizeClass *classes) {
    uint64_t present;
    if (!take_varint(rest, &present))
        return false;
    for (; present != 0; present &= present - 1) {
        SizeClass *class = &classes[__builtin_ctzll(present)];
        if (!take_count(rest, &class->rows) || !take_count(rest, &class->bytes) ||
            !take_count(rest, &class->largest) || !take_count(rest, &class->keys) ||
            class->rows < fmax(class->keys, 1))
            return false;
    }
    return true;
}

/* Reads what follows `to[-1]` in a sample of this many rows. */
static bool read_milestone(Bytes *rest, uint32_t rows, Milestone *to) {
    uint64_t added_rows;
    double added[TOTAL_COUNT];
    *to = to[-1];
    if (!take_varint(rest, &added_rows) || added_rows > rows - to->position)
        return false;
    to->position += (uint32_t)added_rows;
    for (Total total = 0; total < TOTAL_COUNT; total++) {
        if (!take_count(rest, &added[total]))
            return false;
        to->totals[total] += added[total];
    }
    return added[TOTAL_PASSES] <= added[TOTAL_READS] && to->totals[TOTAL_READS] < 0x1p53;
}

static bool read_sample(Job *job, Bytes *rest, Trace *trace) {
    Sample *sample = memory_allocate(job, 1, sizeof *sample);
    uint64_t count;
    if (!sample || !take_share(rest, &sample->rate) || !take_share(rest, &sample->scale) ||
        !take_double(rest, &sample->shortest_ttl) || !take_count(rest, &sample->milestone_error) ||
        !read_size_classes(rest, sample->size_classes) || !take_varint(rest, &count) ||
        count == 0 || count >= MILESTONES_MAX)
        return false;
    sample->milestone_count = count + 1;
    sample->milestones = memory_allocate(job, sample->milestone_count, sizeof(Milestone));
    for (size_t i = 1; i <= count; i++)
        if (!sample->milestones || !read_milestone(rest, trace->count, &sample->milestones[i]))
            return false;
    const Milestone *end = sample_end(sample);
    if (end->position != trace->count || end->totals[TOTAL_READS] < (double)trace->reading.reads)
        return false;
    trace_set_sample(trace, sample);
    return true;
}

static bool read_version2(Job *job, Bytes *rest, uint64_t flags, uint64_t wanted, Trace *trace) {
    return read_columns(job, rest, flags, wanted, trace) &&
           (!(flags & HAS_KEY_SIZES) || read_bytes(job, rest, trace->count, &trace->key_sizes)) &&
           (!(flags & HAS_PROMPTS) || read_bytes(job, rest, trace->count, &trace->continues)) &&
           trace_survey(job, trace) && read_format(job, rest, &trace->reading) &&
           read_record(rest, &trace->reading) &&
           (!(flags & IS_SAMPLE) || read_sample(job, rest, trace));
}

static bool read_contents(Job *job, Bytes blob, Needs needs, Trace *trace) {
    uint8_t version = blob.data[STORED_VERSION_AT];
    Bytes rest = bytes_after(blob, STORED_PREFIX_SIZE);
    uint64_t flags;
    uint64_t rows;
    uint64_t keys;
    if (!take_varint(&rest, &flags) || (version == 1 && flags > V1_FLAGS))
        return false;
    if (flags > V2_FLAGS)
        return job_fail(job, "this packed trace has parts that only a later release can read; "
                             "upgrade lrubloom");
    if (!take_varint(&rest, &rows) || rows > ACCESSES_MAX || !take_varint(&rest, &keys) ||
        keys > rows)
        return false;
    uint64_t wanted = HAS_OPS | HAS_TTLS | HAS_COSTS | (needs.size ? HAS_SIZES : 0) |
                      (needs.time || flags & HAS_TTLS ? HAS_TIMES : 0);
    *trace = (Trace){.count = (uint32_t)rows};
    return read_keys(job, &rest, keys, &trace->keys) && read_ids(job, &rest, trace) &&
           (version == 1 ? read_version1 : read_version2)(job, &rest, flags, wanted, trace) &&
           rest.size == 0;
}

bool packed_read(Job *job, Bytes blob, Needs needs, Trace *trace) {
    if (!stored_check_prefix(job, blob, STORED_TRACE, NEWEST_VERSION))
        return false;
    if (blob.size < STORED_PREFIX_SIZE + CHECKSUM_SIZE)
        return stored_damaged(job, STORED_TRACE, "it is cut short");
    blob.size -= CHECKSUM_SIZE;
    if (hash_xxh3(blob) != load_le64(blob.data + blob.size))
        return stored_damaged(job, STORED_TRACE, "it was cut short or altered");
    return read_contents(job, blob, needs, trace) ||
           stored_damaged(job, STORED_TRACE, "its contents contradict its header");
}
