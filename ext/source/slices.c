#include "source/slices.h"

#include "base/memory.h"
#include "os/thread.h"
#include "source/columns.h"
#include "source/formats/log.h"

enum {
    SLICE_SIZE = 1 << 18, /* which stays in a core's cache */
    OVERHANG = 1 << 14,   /* how far its last line may reach beyond it */
    SLICE_COUNT = 32,     /* in a round, after which their rows are given in order */
    ROWS_MAX = 1 << 14,   /* of a slice */
    ALONE_SIZE = 1 << 21, /* read by one thread at the start, and after a slice has failed */
    BUDGET_MIN = 1 << 28, /* below which the memory is better spent on the trace */
};

/* A slice owns the lines that begin within its bytes. */
typedef struct Slice {
    Job job;
    Input input;
    Reader *reader;
    bool is_whole;
    uint64_t first_line; /* its lines are numbered from here until the true number is known */
    uint64_t end;        /* of its last line, in the file */
    Access *rows;        /* their keys have only a size, and lie in `keys` */
    size_t count, capacity;
    Buffer keys;      /* end to end */
    char spacing[64]; /* so that two threads never share a cache line */
} Slice;

typedef struct Slices {
    Reader *reader;
    bool (*next_alone)(Reader *reader, bool *found);
    StartReader *start_reader;
    uint64_t alone_until; /* a place in the file; 0 while the rows come from slices */
    uint64_t start;       /* of the round */

    Slice *slices; /* NULL until the first round */
    uint8_t *buffers;
    size_t thread_count;
    atomic_size_t claimed;

    /* What is still to be given. */
    size_t next_slice;
    const Access *row, *end;
    const uint8_t *key;
} Slices;

enum { BUFFER_SIZE = 1 + SLICE_SIZE + OVERHANG + 1 };

static bool keep_row(Slice *slice) {
    Reader *reader = slice->reader;
    if (slice->count == slice->capacity) {
        Access *rows = memory_reserve(&slice->job, slice->rows, &slice->capacity, slice->count + 1,
                                      sizeof *rows);
        if (!rows)
            return false;
        slice->rows = rows;
    }
    Access *row = &slice->rows[slice->count++];
    *row = reader->access;
    row->repeats = 1 + reader->repeats;
    buffer_append(&slice->keys, row->key);
    return job_ok(&slice->job) && slice->count < ROWS_MAX;
}

/* The byte before the slice tells whether a line begins with it. */
static bool find_lines(const Input *file, Slice *slice, uint64_t start, uint8_t *buffer) {
    size_t size = file_read_at(&file->file, start - 1, buffer, BUFFER_SIZE - 1);
    uint8_t *last = size > SLICE_SIZE ? memchr(buffer + SLICE_SIZE, '\n', size - SLICE_SIZE) : NULL;
    if (!last || memchr(buffer, '\0', size))
        return false;
    const uint8_t *first = memchr(buffer, '\n', size);
    last[1] = '\0';
    slice->input.window.unread = (Bytes){first + 1, (size_t)(last - first)};
    slice->end = start + (uint64_t)(last - buffer);
    return true;
}

static bool read_slice(const Slices *round, size_t index, uint8_t *buffer) {
    const Reader *whole = round->reader;
    Slice *slice = &round->slices[index];
    slice->count = slice->keys.size = 0;
    slice->input.line = slice->first_line = whole->input->line;
    slice->reader->tally = (Tally){0};
    slice->reader->undated_times = whole->undated_times;
    bool found = find_lines(whole->input, slice, round->start + index * SLICE_SIZE, buffer);
    while (found && slice->reader->next(slice->reader, &found)) {
        if (!found)
            return slice->count > 0;
        found = keep_row(slice);
    }
    return false;
}

static bool read_slices(Job *job, void *context, size_t thread) {
    Slices *round = context;
    for (size_t index = round->claimed++; index < SLICE_COUNT; index = round->claimed++) {
        Slice *slice = &round->slices[index];
        slice->is_whole = read_slice(round, index, round->buffers + thread * BUFFER_SIZE);
        if (!slice->is_whole) {
            slice->reader = NULL; /* it may have stopped within a line */
            round->claimed = SLICE_COUNT;
        }
    }
    return job_advance(job, 0);
}

static bool prepare_slice(const Slices *round, Slice *slice) {
    const Reader *whole = round->reader;
    if (slice->reader)
        return true;
    memory_free_all(&slice->job);
    *slice = (Slice){slice->job, .keys.job = &slice->job};
    slice->input = (Input){&slice->job, .has_ended = true, .is_slice = true};
    slice->reader = round->start_reader(&slice->input, whole->format, whole->options, whole);
    return slice->reader || job_advance(whole->input->job, 0); /* which passes on the failure */
}

static bool read_round(Slices *round, uint64_t start) {
    Job *job = round->reader->input->job;
    if (!round->slices) {
        round->thread_count = min_size(job->host->threads, SLICE_COUNT / 4);
        round->buffers = memory_resize(job, NULL, round->thread_count, BUFFER_SIZE);
        round->slices = round->buffers ? memory_allocate(job, SLICE_COUNT, sizeof(Slice)) : NULL;
        for (size_t i = 0; round->slices && i < SLICE_COUNT; i++)
            job_begin_child(&round->slices[i].job, job, false);
    }
    for (size_t i = 0; i < SLICE_COUNT; i++)
        if (!round->slices || !prepare_slice(round, &round->slices[i]))
            return false;
    round->start = start;
    round->claimed = round->next_slice = round->alone_until = 0;
    return run_in_parallel(job, read_slices, round, round->thread_count);
}

/* Adds a slice's counts to the reader's. */
static void count_slice(Reader *reader, const Slice *slice) {
    const Reader *part = slice->reader;
    uint64_t shift = reader->input->line - slice->first_line;
    if (reader->tally.unreadable == 0) {
        reader->first_unreadable = part->first_unreadable;
        reader->first_unreadable_line = part->first_unreadable_line + shift;
    }
    reader->input->line = slice->input.line + shift;
    tally_add(&reader->tally, &part->tally);
}

/* Moves on to the next slice's rows, or else leaves the reader to go on alone. */
static bool take_slice(Slices *round) {
    Reader *reader = round->reader;
    size_t index = round->next_slice;
    uint64_t start = index > 0 ? round->slices[index - 1].end : round->start;
    if (index == SLICE_COUNT)
        return read_round(round, start);
    const Slice *slice = &round->slices[round->next_slice++];
    /* The reader alone decides when too many lines are unreadable. */
    if (!slice->is_whole ||
        reader->tally.unreadable + slice->reader->tally.unreadable >= UNREADABLE_STRIDE) {
        round->alone_until = start + ALONE_SIZE;
        return input_seek(reader->input, start);
    }
    count_slice(reader, slice);
    round->row = slice->rows;
    round->end = slice->rows + slice->count;
    round->key = slice->keys.data;
    return job_advance(reader->input->job, slice->end - start);
}

/* Slices start only once the reader has learnt all that it takes from a file's first lines. */
static bool may_start_round(const Slices *round) {
    const Reader *reader = round->reader;
    return input_position(reader->input) >= round->alone_until && !reader->is_within_line &&
           reader->tally.unreadable < UNREADABLE_STRIDE &&
           (!reader->columns || !columns_find_missing(reader->columns));
}

static bool next(Reader *reader, bool *found) {
    Slices *round = reader->slices;
    while (round->row == round->end) {
        if (round->alone_until > 0 && !may_start_round(round))
            return round->next_alone(reader, found);
        if (!(round->alone_until > 0 ? read_round(round, input_position(reader->input))
                                     : take_slice(round)))
            return false;
    }
    reader->access = *round->row++;
    reader->access.key.data = round->key;
    reader->repeats = reader->access.repeats - 1;
    round->key += reader->access.key.size;
    *found = true;
    return true;
}

static void end_slices(void *resource) {
    Slices *round = resource;
    for (size_t i = 0; round->slices && i < SLICE_COUNT; i++) {
        memory_free_all(&round->slices[i].job);
        job_adopt(round->reader->input->job, &round->slices[i].job);
    }
}

bool slices_attach(Reader *reader, StartReader *start_reader) {
    const Input *input = reader->input;
    const Host *host = input->job->host;
    if (!reader->format->has_independent_lines || reader->has_dependent_lines ||
        reader->options.wants_fields || input->file.size <= ALONE_SIZE || input->codec ||
        host->threads < 2 || host->memory < BUDGET_MIN)
        return true;
    Slices *round = memory_allocate_resource(input->job, sizeof *round, end_slices);
    if (!round)
        return false;
    *round = (Slices){reader, reader->next, start_reader, .alone_until = ALONE_SIZE};
    reader->slices = round;
    reader->next = next;
    return true;
}
