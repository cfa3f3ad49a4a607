#include "advice/findings/misses.h"

#include "advice/fields.h"
#include "advice/findings/groups.h"
#include "advice/findings/working_set.h"
#include "advice/outcomes.h"
#include "base/memory.h"
#include "text/mask.h"

enum { GROUPS_SHOWN = 8, PERIODS_MAX = 36 };

/* As counts, or if `whole` is not 0 as shares of it. */
static json_t *causes_value(Job *job, const Outcomes *outcomes, uint64_t whole) {
    json_t *causes = json_object();
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        field_put(job, causes, cause_names[cause],
                  whole > 0 ? rate_value(outcomes->of[cause], whole)
                            : count_value(outcomes->of[cause]));
    return causes;
}

typedef struct Group {
    uint32_t reads, misses;
    KeyId example; /* the first key that missed */
} Group;

/* A sample seldom has the busiest keys, so it does not tell a group's reads. */
static json_t *group_value(const Record *record, json_t *name, json_t *example, Group group) {
    bool is_whole = !record->workload->trace->sample;
    return object_value((Field[]){
        {"group", name},
        {"reads", is_whole ? count_value(group.reads) : json_null()},
        {"misses", count_value(round_to_count(record->weight * group.misses))},
        {"hit_rate", is_whole ? rate_value(group.reads - group.misses, group.reads) : json_null()},
        {"share_of_misses", rate_value(group.misses, max_u64(count_misses(&record->rows), 1))},
        {"example_key", example},
        {0},
    });
}

/* A prefix can end inside a secret, such as at the dot of an e-mail address, and then no longer
 * looks like one. So it shows no more than a whole key of the group would. */
static json_t *prefix_value(Job *job, Bytes prefix, Bytes example, bool shows_keys) {
    Masked part = mask_key(prefix, shows_keys);
    Masked whole = mask_key(example, shows_keys);
    bool is_safe = part.size <= whole.size && memcmp(part.data, whole.data, part.size) == 0;
    return document_string(job, masked_bytes(is_safe ? &part : &whole));
}

/* The groups with the most misses, and then the rest as one without a name. */
static json_t *largest_groups(const Record *record, const Dictionary *names, Group *groups,
                              bool shows_keys) {
    Job *job = record->workload->job;
    json_t *list = json_array();
    uint32_t misses = (uint32_t)count_misses(&record->rows);
    Group rest = {misses + (uint32_t)record->rows.of[OUTCOME_HIT], misses};
    for (size_t shown = 0; shown < GROUPS_SHOWN && rest.misses > 0; shown++) {
        KeyId worst = 0;
        for (KeyId id = 1; id < names->count; id++)
            worst = groups[id].misses > groups[worst].misses ? id : worst;
        Group group = groups[worst];
        Bytes example = dictionary_key(&record->workload->trace->keys, group.example);
        json_t *name = prefix_value(job, dictionary_key(names, worst), example, shows_keys);
        list_add(job, list, group_value(record, name, key_value(job, example, shows_keys), group));
        groups[worst].misses = 0;
        rest = (Group){rest.reads - group.reads, rest.misses - group.misses};
    }
    if (rest.reads > 0)
        list_add(job, list, group_value(record, json_null(), json_null(), rest));
    return list;
}

static json_t *groups_value(const Record *record, bool shows_keys) {
    Job *job = record->workload->job;
    const Trace *trace = record->workload->trace;
    Dictionary names = {0};
    KeyId *group_of = keys_group(job, &trace->keys, &names);
    Group *groups = group_of ? memory_allocate(job, names.count, sizeof *groups) : NULL;
    if (!groups)
        return NULL;
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        Group *group = &groups[group_of[trace->ids[i]]];
        if (group->misses == 0)
            group->example = trace->ids[i];
        group->reads += record->outcomes[i] != OUTCOME_WRITE;
        group->misses += record->outcomes[i] < OUTCOME_HIT;
    }
    json_t *list = job_ok(job) ? largest_groups(record, &names, groups, shows_keys) : NULL;
    memory_free(job, groups);
    memory_free(job, group_of);
    return list;
}

/* Equal periods: of seconds, of rows for a trace without times, or of reads for a sample. */
typedef struct Timeline {
    const char *unit;
    double start, step;
    Outcomes periods[PERIODS_MAX];
} Timeline;

static double round_duration_from(double least) {
    static const double steps[] = {0.001, 0.01, 0.1, 1,   2,    5,    10,    15,    30,   60,
                                   120,   300,  600, 900, 1800, 3600, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i] >= least)
            return steps[i];
    return ceil(least / 86400) * 86400;
}

static uint64_t round_step(uint64_t count) {
    return grid_round_from(DECIMAL_GRID, count / PERIODS_MAX + 1);
}

static void count_timeline(const Record *record, Timeline *timeline) {
    const Workload *workload = record->workload;
    const Trace *trace = workload->trace;
    double first = trace->reading.first_time;
    bool is_timed = workload->has_times && trace->reading.last_time > first;
    *timeline = (Timeline){"rows", .step = (double)round_step(trace->count)};
    if (is_timed) {
        double step = round_duration_from((trace->reading.last_time - first) / (PERIODS_MAX - 2));
        *timeline = (Timeline){"seconds", first - fmod(first, step), step};
    }
    for (uint32_t i = 0; i < trace->count && job_step(workload->job, i); i++) {
        double place = (is_timed ? trace->times[i] - timeline->start : i) / timeline->step;
        Outcomes *period = &timeline->periods[place < PERIODS_MAX ? (int)place : PERIODS_MAX - 1];
        period->of[record->outcomes[i]]++;
    }
}

static void estimate_timeline(const Record *record, Timeline *timeline) {
    uint64_t reads = count_reads(record->workload->trace);
    uint64_t step = round_step(reads);
    *timeline = (Timeline){"reads", .step = (double)step};
    for (uint64_t from = record->workload->warmup; from < reads;) {
        uint64_t to = min_u64((from / step + 1) * step, reads);
        timeline->periods[from / step] = record_estimate(record, from, to);
        from = to;
    }
}

/* From the first period that has a read to the last. */
static json_t *periods_value(Job *job, const Timeline *timeline, uint64_t reads_left) {
    json_t *list = json_array();
    for (size_t i = 0; i < PERIODS_MAX && reads_left > 0; i++) {
        const Outcomes *period = &timeline->periods[i];
        uint64_t misses = count_misses(period);
        uint64_t reads = misses + period->of[OUTCOME_HIT];
        if (reads == 0 && json_array_size(list) == 0)
            continue;
        reads_left -= reads;
        double start = round_half_even(timeline->start + (double)i * timeline->step, 3);
        list_add(job, list,
                 object_value((Field[]){
                     {"start", seconds_value(start)},
                     {"reads", count_value(reads)},
                     {"misses", count_value(misses)},
                     {"hit_rate", rate_value(reads - misses, reads)},
                     {"by_cause", causes_value(job, period, 0)},
                     {0},
                 }));
    }
    return list;
}

json_t *misses_value(const Question *question, Workload *workload, Found chosen) {
    Job *job = workload->job;
    Record record;
    Timeline timeline;
    if (!record_replay(workload, chosen.candidate, chosen.capacity, &record))
        return NULL;
    (workload->trace->sample ? estimate_timeline : count_timeline)(&record, &timeline);
    Outcomes all = record_total(&record);
    uint64_t misses = count_misses(&all);
    json_t *value = object_value((Field[]){
        {"total", count_value(misses)},
        {"by_cause", causes_value(job, &all, 0)},
        {"share_by_cause", causes_value(job, &all, max_u64(misses, 1))},
        {"by_group", groups_value(&record, question->shows_keys)},
        {"by_time", periods_value(job, &timeline, workload->counted)},
        {"time_unit", json_string(timeline.unit)},
        {"time_step", seconds_value(timeline.step)},
        {0},
    });
    memory_free(job, record.outcomes);
    return value;
}

/* Rounded down, so that a target out of reach never seems to be met. */
static json_t *rate_below_value(uint64_t part, uint64_t whole) {
    enum { MILLION = 1000000 };
    return rate_value(part * MILLION / whole, MILLION);
}

/* A cache that was running before the trace began might have held a key at its first read, unless
 * that comes a whole TTL into the trace. A server's clock may add a second to the TTL. */
json_t *shortfall_value(const Question *question, Workload *workload, const Answer *answer) {
    const Trace *trace = workload->trace;
    const Candidate *simplest = answer->choices.each[0];
    Record record;
    if (!record_replay(workload, simplest, answer->ample, &record))
        return NULL;
    double horizon =
        trace->reading.first_time + longest_ttl(trace, question->ttl) + (question->server ? 1 : 0);
    Outcomes all = record_total(&record);
    uint64_t cold = 0;
    for (uint32_t i = 0; i < trace->count && job_step(workload->job, i); i++)
        cold += record.outcomes[i] == OUTCOME_FIRST && trace_time_at(trace, i) < horizon;
    memory_free(workload->job, record.outcomes);
    const Totals *totals = candidate_totals(simplest, answer->ample);
    cold = min_u64(round_to_count(record.weight * (double)cold), workload->counted - totals->hits);
    bool is_short = totals->hits + cold >= hits_for_rate(workload->counted, question->target);
    return object_value((Field[]){
        {"limit", json_string(is_short ? "log" : "workload")},
        {"hit_rate", rate_below_value(totals->hits, workload->counted)},
        {"hit_rate_error", error_value(workload, totals)},
        {"warm_hit_rate", rate_value(totals->late_hits, totals->late_accesses)},
        {"running_hit_rate", rate_below_value(totals->hits + cold, workload->counted)},
        {"share_by_cause", causes_value(workload->job, &all, workload->counted)},
        {0},
    });
}
