/*   SELECT tenant, trace_pack(rowid, url, bytes, at) FROM log GROUP BY tenant;
 *   INSERT INTO traces VALUES (trace_load('file:access.log*'));
 */
#include "api/families.h"
#include "api/glue/function.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "base/memory.h"
#include "trace/builder.h"
#include "trace/packed/packed.h"
#include "trace/sort.h"

enum { N, KEY, SIZE, TIME };

/* A row's number is real + excess. The excess is what a double loses of a large integer, such as a
 * time in nanoseconds. */
typedef struct Place {
    double real;
    double excess;
} Place;

static Place place_of(Number number) {
    Place place = {.real = number.real};
    if (number.is_whole) {
        uint64_t rounded = number.real < 0 ? (uint64_t)(int64_t)number.real : (uint64_t)number.real;
        place.excess = (int32_t)((uint64_t)number.integer - rounded);
    }
    return place;
}

static bool precedes(const Place *a, const Place *b) {
    return a->real < b->real || (a->real == b->real && a->excess < b->excess);
}

/* Gathers numbered rows, which may arrive in any order. */
typedef struct Packer {
    TraceBuilder *builder;
    Place *places;
    size_t count, capacity;
    bool is_shuffled;
    int64_t undated_times; /* for time_unit_guess() */
} Packer;

static bool add_row(Job *job, Packer *packer, Number number, const Access *access) {
    if (!packer->builder)
        packer->builder = trace_builder_start(job, (Needs){NEED_OPTIONAL, NEED_OPTIONAL});
    if (packer->count == packer->capacity)
        packer->places = memory_reserve(job, packer->places, &packer->capacity, packer->count + 1,
                                        sizeof(Place));
    if (!packer->builder || !packer->places || !trace_builder_add(packer->builder, access))
        return false;
    Place *place = &packer->places[packer->count];
    *place = place_of(number);
    if (packer->count++ > 0 && precedes(place, place - 1))
        packer->is_shuffled = true;
    return true;
}

/* The arrivals in order of number: a stable sort by the excess, and then one by the real. */
static uint32_t *sort_arrivals(Job *job, Place *places, uint32_t count) {
    uint32_t *arrivals = sort_positions(job, count);
    double *keys = memory_resize(job, NULL, count, sizeof *keys);
    if (!arrivals || !keys)
        return NULL;
    for (uint32_t i = 0; i < count && job_step(job, i); i++)
        keys[i] = places[i].excess;
    if (!job_ok(job) || !sort_by_key(job, keys, arrivals, count))
        return NULL;
    for (uint32_t i = 0; i < count && job_step(job, i); i++)
        keys[i] = places[arrivals[i]].real;
    memory_free(job, places);
    if (!job_ok(job) || !sort_by_key(job, keys, arrivals, count))
        return NULL;
    memory_free(job, keys);
    return arrivals;
}

static bool step(Call *call, void *state) {
    Packer *packer = state;
    Key key;
    Number number;
    if (!value_key(&call->job, call->argv[KEY], &key))
        return false;
    if (key.is_null)
        return true;
    Access access = {{key.bytes.data, key.bytes.size}, key.is_blob, ABSENT, ABSENT};
    if (call->argc > SIZE && value_number(call->argv[SIZE], &number))
        access.size = size_of_number(number);
    if (call->argc > TIME && value_number(call->argv[TIME], &number) && number.real >= 0)
        access.time = time_in_seconds(number, time_unit_guess(number.real, &packer->undated_times));
    if (!value_number(call->argv[N], &number))
        return argument_refuse(call, N, "a number that orders the rows, such as rowid");
    return add_row(&call->job, packer, number, &access);
}

static bool result_packed(Call *call, const Trace *trace) {
    Buffer blob = {.job = &call->job};
    return packed_write(trace, &blob) && result_blob_handed_over(call, blob.data, blob.size);
}

/* Rows with equal numbers stay as they arrived. */
static bool finish(Call *call, void *state) {
    Job *job = &call->job;
    Packer *packer = state;
    Trace trace = {0};
    if (packer->builder && !trace_builder_finish(packer->builder, &trace))
        return false;
    if (packer->is_shuffled) {
        const Trace arrived = trace;
        uint32_t *arrivals = sort_arrivals(job, packer->places, arrived.count);
        if (!arrivals || !trace_select(job, &arrived, arrivals, arrived.count, &trace))
            return false;
    } else {
        memory_free(job, packer->places);
    }
    return trace_survey(job, &trace) && trace_trim_period(job, &trace) &&
           result_packed(call, &trace);
}

static bool load(Call *call) {
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL, .takes_sample = true, .copies = 1};
    Trace trace;
    return source_read(call, 0, needs, &trace) && result_packed(call, &trace);
}

static const Function functions[] = {
    {
        {"trace_pack", {"n", "key", "size", "time"}, 2},
        FUNCTION_PURE,
        .state_size = sizeof(Packer),
        .step = step,
        .finish = finish,
    },
    {{"trace_load", {"source"}, 1}, SQLITE_DIRECTONLY, .scalar = load},
};

int register_trace_pack(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
