#include "trace/packed/sample.h"

#include "base/memory.h"

#include <math.h>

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

void packed_write_sample(const Sample *sample, Buffer *blob) {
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

bool packed_read_sample(Job *job, Bytes *rest, Trace *trace) {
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
