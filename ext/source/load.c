#include "source/load.h"

#include "base/memory.h"
#include "source/file_set.h"
#include "source/keyspace/keyspace.h"
#include "source/missing.h"
#include "source/nodes.h"
#include "source/query_filter.h"
#include "source/records.h"
#include "source/rules/rules.h"
#include "text/mask.h"
#include "trace/rearrange.h"

#include <inttypes.h>

bool access_refine(const Description *description, Access *access, Buffer *scratch) {
    const Choice *choices = description->choices;
    if (choices[ROLE_OP].is_left_out)
        access->op = OP_GET;
    if (choices[ROLE_SIZE].is_left_out || (access->size == 0 && access->op == OP_GET))
        access->size = ABSENT;
    if (choices[ROLE_TIME].is_left_out)
        access->time = ABSENT;
    if (choices[ROLE_TTL].is_left_out)
        access->ttl = 0;
    if (choices[ROLE_COST].is_left_out)
        access->cost = ABSENT;
    return !query_filter_is_set(&description->drop_query) ||
           query_filter_apply(&description->drop_query, &access->key, scratch);
}

static bool changes_rows(const Description *description) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (description->choices[role].is_left_out)
            return true;
    return query_filter_is_set(&description->drop_query);
}

/* A user who says what the operations are has no use for rules that would change them. */
static bool has_rules(const Description *description) {
    const Choice *op = &description->choices[ROLE_OP];
    return !description->ignores_rules && !op->is_left_out && op->count == 0;
}

bool loader_start(Job *job, ReadOptions options, Content content, Loader *loader) {
    const Description *description = options.description;
    const Needs needs = options.needs;
    *loader = (Loader){description, changes_rows(description), .needs = needs, .scratch.job = job};
    loader->is_direct = !loader->changes_rows;
    /* Times are kept even for a call that ignores them, until the rows are in order. */
    loader->builder = trace_builder_start(
        job, content == CONTENT_KEYS ? (Needs){0} : (Needs){needs.size, NEED_OPTIONAL});
    if (!loader->builder)
        return false;
    if (content > CONTENT_KEYS_SIZES_TIMES)
        trace_builder_keep_operations(loader->builder);
    if (has_rules(description))
        trace_builder_keep_evidence(loader->builder);
    const Sampling *sampling = &description->sample;
    if (!needs.takes_sample)
        return !sampling_is_fixed(sampling) || trace_refuse_sample(job);
    if (sampling->is_auto || sampling_is_fixed(sampling)) {
        loader->sampler = sampler_start(job, sampling, needs, loader->builder);
        loader->is_direct = false;
    }
    return job_ok(job);
}

static inline bool pass_on(Loader *loader, const Access *access) {
    return loader->sampler ? sampler_add(loader->sampler, access)
                           : trace_builder_add(loader->builder, access);
}

/* Most rows need no copy, which would stall on the narrow stores that their reader just made. */
bool loader_add_refined(Loader *loader, const Access *access) {
    if (!loader->changes_rows && access->size != 0 && access->stated_size == 0)
        return pass_on(loader, access);
    Access refined = *access;
    if (refined.stated_size > 0 && has_rules(loader->description) &&
        loader->description->choices[ROLE_SIZE].count == 0)
        refined.size = refined.stated_size;
    else
        refined.evidence.is_least_size = false;
    return access_refine(loader->description, &refined, &loader->scratch) &&
           pass_on(loader, &refined);
}

static bool refuse_untimed_row(Job *job, const Trace *trace) {
    uint32_t row = 0;
    while (trace->times[row] != ABSENT)
        row++;
    return job_fail(job,
                    "request %" PRIu32 ", for the key %s, has no time (%" PRIu64 " in all), so "
                    "the source cannot be put in order of time; give it one, or add \"order\": "
                    "\"read\" to %s",
                    row + 1, mask_quote_key(dictionary_key(&trace->keys, trace->ids[row])).text,
                    trace->reading.untimed_rows, job_remedy(job, "a description", "--describe"));
}

/* Decides whether the rows must be sorted, and fails if they should be and cannot. */
static bool check_order(Job *job, Order order, const Trace *trace, bool *must_sort) {
    *must_sort = false;
    if (order == ORDER_READ || trace->count == 0)
        return true;
    if (!trace->times)
        return order == ORDER_DEFAULT ||
               job_fail(job,
                        "the order is time, but the source has no times; name their column in %s",
                        job_remedy(job, "the description's \"time\"", "--time"));
    *must_sort = trace->reading.caveats.backward_rows > 0;
    return trace->reading.untimed_rows == 0 || refuse_untimed_row(job, trace);
}

static bool apply_rules(Job *job, const Description *description, Trace *trace) {
    if (!trace->reading.is_keyspace)
        return !trace->evidence || rules_apply(job, description->hints, trace);
    if (!has_rules(description) || !trace->times)
        return true;
    return key_families_learn(job, trace) &&
           (!trace_census(trace) || census_make_up_reads(job, trace));
}

static bool prepare_for_replay(Job *job, const Loader *loader, Trace *trace) {
    Reading *reading = &trace->reading;
    bool must_sort;
    if (!check_order(job, loader->description->order, trace, &must_sort) ||
        (must_sort && !trace_sort_by_time(job, trace)))
        return false;
    if (must_sort)
        reading->caveats.backward_rows = reading->caveats.backward_row = 0;
    if (!trace_trim_period(job, trace) || (must_sort && !trace_renumber(job, trace)) ||
        !apply_rules(job, loader->description, trace))
        return false;
    if (loader->description->choices[ROLE_TTL].is_left_out) {
        memory_free(job, trace->ttls);
        trace->ttls = NULL;
        reading->touch_count = 0;
    }
    /* In a log of a keyspace a fill follows a read, so dropping it leaves the keys in their order.
     */
    if (!missing_values_fill(job, trace) || !touches_apply(job, trace) ||
        (reading->fills > 0 && !(trace_drop_fills(job, trace) && trace_renumber(job, trace))) ||
        (reading->capture && !census_finish(job, trace)))
        return false;
    trace_drop_blank_columns(job, trace);
    if (loader->needs.time == NEED_IGNORED && !trace->ttls) {
        memory_free(job, trace->times);
        trace->times = NULL;
    }
    return loader->needs.size != NEED_REQUIRED || trace->sizes || trace->count == 0 ||
           job_fail(job,
                    "this needs sizes, but no request of the source has one; name their "
                    "column in %s, or give capacities in entries",
                    job_remedy(job, "the description's \"size\"", "--size"));
}

bool loader_finish(Loader *loader, const Reading *reading, Trace *trace) {
    Job *job = loader->scratch.job;
    if (!trace_builder_finish(loader->builder, trace))
        return false;
    trace->reading = *reading;
    bool by_time = loader->description->order != ORDER_READ && trace->times;
    bool has_chosen_key =
        loader->description->choices[ROLE_KEY].count == 1 && !loader->description->is_raw;
    if ((has_chosen_key && !records_check_column(job, trace)) || !trace_survey(job, trace) ||
        (loader->sampler && !sampler_finish(loader->sampler, by_time, trace)))
        return false;
    if (trace->sample && trace->continues)
        return job_fail(job,
                        "a sample of blocks would break up the prompts; leave out %s, or raise the "
                        "memory budget with %s",
                        job_remedy(job, "\"sample\"", "--sample"), job_memory_remedy(job));
    return (!loader->file_starts || trace->sample ||
            nodes_mark_files(job, loader->file_starts, trace)) &&
           prepare_for_replay(job, loader, trace) && trace_check_needs(job, trace, loader->needs);
}

static bool load_rows(FileSet *files, Loader *loader) {
    uint32_t *starts = loader->file_starts =
        memory_allocate(files->job, files->count, sizeof *starts);
    size_t file = 0;
    uint32_t rows = 0;
    bool found;
    for (; starts && file_set_next(files, &found) && found; rows++) {
        while (file < files->started)
            starts[file++] = rows;
        if (!loader_add(loader, &files->reader->access))
            return false;
    }
    while (starts && file < files->count)
        starts[file++] = rows;
    return true;
}

static bool are_all_numbered(const FileSet *files) {
    for (size_t i = 0; i < files->reading.file_count; i++)
        if (!files->files[i].format->take_numbered)
            return false;
    return true;
}

/* The same for binary files, many rows at a time. */
static bool load_numbered_rows(FileSet *files, Loader *loader) {
    if (loader->needs.time == NEED_IGNORED && loader->description->order != ORDER_TIME)
        trace_builder_drop_sorted_times(loader->builder);
    NumberedRows rows;
    bool found;
    while (file_set_next(files, &found) && found) {
        files->reader->format->take_numbered(files->reader, &rows);
        if (!trace_builder_add_numbered(loader->builder, &rows))
            return false;
    }
    return true;
}

bool trace_load_files(Job *job, const Description *description, Needs needs, Trace *trace) {
    FileSet files;
    Loader loader;
    ReadOptions options = {description, needs, .wants_touches = true};
    if (!file_set_open(job, options, &files))
        return false;
    Description whole = *description;
    if (files.reading.format == format_capture.name) {
        if (sampling_is_fixed(&description->sample))
            return job_fail(job, "a capture is a sample already where it needs to be; leave out %s",
                            job_remedy(job, "\"sample\"", "--sample"));
        whole.sample = (Sampling){0};
        options.description = &whole;
    }
    if (!loader_start(job, options, files.content, &loader))
        return false;
    const bool is_numbered = loader.is_direct && are_all_numbered(&files);
    if (!(is_numbered ? load_numbered_rows : load_rows)(&files, &loader) || !job_ok(job) ||
        !loader_finish(&loader, &files.reading, trace))
        return false;
    return files.reading.format != format_lines.name || description->format ||
           description->is_raw || records_check_keys(job, trace);
}
