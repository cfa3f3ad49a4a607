/* The chosen cache's misses by cause, by group of keys and over time. */
#include "advice/findings/groups.h"
#include "advice/findings/outcomes.h"
#include "base/memory.h"

enum { GROUPS_SHOWN = 8, GROUPS_NAMED_MAX = 2, PERIODS_MAX = 36 };

static const char *const cause_labels[CAUSE_COUNT] = {
    "First read of the key",     "Evicted",    "Expired", "Deleted",
    "Too large or not admitted", "Uncacheable"};

typedef struct Group {
    uint32_t reads, misses;
    KeyId example; /* the first key that missed */
} Group;

/* A sample seldom has the busiest keys, so it does not tell a group's reads. */
static json_t *group_value(const RowOutcomes *replay, json_t *name, json_t *example, Group group) {
    bool is_whole = !replay->workload->trace->sample;
    return object_value((Field[]){
        {"group", name},
        {"reads", is_whole ? count_value(group.reads) : json_null()},
        {"misses", count_value(round_to_count(replay->weight * group.misses))},
        {"hit_rate", is_whole ? rate_value(group.reads - group.misses, group.reads) : json_null()},
        {"share_of_misses", rate_value(group.misses, max_u64(count_misses(&replay->rows), 1))},
        {"example_key", example},
        {0},
    });
}

/* A prefix can end inside a secret, such as at the dot of an e-mail address, and then no longer
 * looks like one. So it shows no more than a whole key of the group would. */
static json_t *prefix_value(const Study *study, Bytes prefix, Bytes example) {
    bool shows_keys = study->question->shows_keys;
    Masked part = mask_key(prefix, shows_keys);
    Masked whole = mask_key(example, shows_keys);
    bool is_safe = part.size <= whole.size && memcmp(part.data, whole.data, part.size) == 0;
    return document_string(study->job, masked_bytes(is_safe ? &part : &whole));
}

/* The groups with the most misses, and then the rest as one without a name. */
static json_t *largest_groups(const Study *study, const RowOutcomes *replay,
                              const Dictionary *names, Group *groups) {
    Job *job = replay->workload->job;
    json_t *list = json_array();
    uint32_t misses = (uint32_t)count_misses(&replay->rows);
    Group rest = {misses + (uint32_t)replay->rows.of[OUTCOME_HIT], misses};
    for (size_t shown = 0; shown < GROUPS_SHOWN && rest.misses > 0; shown++) {
        KeyId worst = 0;
        for (KeyId id = 1; id < names->count; id++)
            worst = groups[id].misses > groups[worst].misses ? id : worst;
        Group group = groups[worst];
        Bytes example = dictionary_key(&replay->workload->trace->keys, group.example);
        json_t *name = prefix_value(study, dictionary_key(names, worst), example);
        list_add(job, list, group_value(replay, name, key_value(study, example), group));
        groups[worst].misses = 0;
        rest = (Group){rest.reads - group.reads, rest.misses - group.misses};
    }
    if (rest.reads > 0)
        list_add(job, list, group_value(replay, json_null(), json_null(), rest));
    return list;
}

static json_t *groups_value(const Study *study, const RowOutcomes *replay) {
    Job *job = replay->workload->job;
    const Trace *trace = replay->workload->trace;
    Dictionary names = {0};
    KeyId *group_of = keys_group(job, &trace->keys, &names);
    Group *groups = group_of ? memory_allocate(job, names.count, sizeof *groups) : NULL;
    if (!groups)
        return NULL;
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        Group *group = &groups[group_of[trace->ids[i]]];
        if (group->misses == 0)
            group->example = trace->ids[i];
        group->reads += replay->outcomes[i] != OUTCOME_WRITE;
        group->misses += replay->outcomes[i] < OUTCOME_HIT;
    }
    json_t *list = job_ok(job) ? largest_groups(study, replay, &names, groups) : NULL;
    memory_free(job, groups);
    memory_free(job, group_of);
    return list;
}

/* Equal periods: of seconds, of rows for a trace without times, or of reads for a sample. */
typedef struct Timeline {
    const char *unit;
    double start, step;
    OutcomeCounts periods[PERIODS_MAX];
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

static void count_timeline(const RowOutcomes *replay, Timeline *timeline) {
    const Workload *workload = replay->workload;
    const Trace *trace = workload->trace;
    double first = trace->reading.first_time;
    bool is_timed = workload->has_times && trace->reading.last_time > first;
    *timeline = (Timeline){"rows", .step = (double)round_step(trace->count)};
    if (is_timed) {
        double step = round_duration_from((trace->reading.last_time - first) / (PERIODS_MAX - 2));
        *timeline = (Timeline){"seconds", first - fmod(first, step), step};
    }
    for (uint32_t i = 0; i < trace->count && job_step(workload->job, i); i++) {
        double place = fmax(is_timed ? trace->times[i] - timeline->start : i, 0) / timeline->step;
        OutcomeCounts *period =
            &timeline->periods[place < PERIODS_MAX ? (int)place : PERIODS_MAX - 1];
        period->of[replay->outcomes[i]]++;
    }
}

static void estimate_timeline(const RowOutcomes *replay, Timeline *timeline) {
    uint64_t reads = count_reads(replay->workload->trace);
    uint64_t step = round_step(reads);
    *timeline = (Timeline){"reads", .step = (double)step};
    for (uint64_t from = replay->workload->warmup; from < reads;) {
        uint64_t to = min_u64((from / step + 1) * step, reads);
        timeline->periods[from / step] = outcomes_estimate(replay, from, to);
        from = to;
    }
}

/* From the first period that has a read to the last. */
static json_t *periods_value(Job *job, const Timeline *timeline, uint64_t reads_left) {
    json_t *list = json_array();
    for (size_t i = 0; i < PERIODS_MAX && reads_left > 0; i++) {
        const OutcomeCounts *period = &timeline->periods[i];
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

static bool measure(Study *study) {
    Workload *workload = study->workload;
    if (!study_subject(study).candidate)
        return true;
    Job *job = workload->job;
    RowOutcomes replay;
    Timeline timeline;
    if (!outcomes_of_subject(study, &replay))
        return false;
    (workload->trace->sample ? estimate_timeline : count_timeline)(&replay, &timeline);
    OutcomeCounts all = outcomes_total(&replay);
    uint64_t misses = count_misses(&all);
    json_t *value = object_value((Field[]){
        {"total", count_value(misses)},
        {"by_cause", causes_value(job, &all, 0)},
        {"share_by_cause", causes_value(job, &all, max_u64(misses, 1))},
        {"by_group", groups_value(study, &replay)},
        {"by_time", periods_value(job, &timeline, workload->counted)},
        {"time_unit", json_string(timeline.unit)},
        {"time_step", seconds_value(timeline.step)},
        {0},
    });
    return study_put(study, "misses", value);
}

/* Whether naming the group tells the reader anything. The group "/" is only the files at the top.
 */
static bool is_telling(View group) {
    return view_has(group, "group") && strlen(view_text(group, "group")) > 1 &&
           view_rate(group, "share_of_misses") < 0.99;
}

static void say_groups(View groups, Buffer *text) {
    size_t count = 0;
    while (count < min_u64(GROUPS_NAMED_MAX, list_size(groups)) &&
           is_telling(list_object(groups, count)))
        count++;
    for (size_t i = 0; i < count; i++) {
        View group = list_object(groups, i);
        buffer_printf(i == 0 ? next_sentence(text) : text, "%s%s %s %s%s", joint(i, count),
                      show_percent(view_rate(group, "share_of_misses")).text,
                      i == 0 ? "are under" : "under", quote(view_text(group, "group")).text,
                      i + 1 == count ? "." : "");
    }
}

static void say_misses(View advice, Buffer *text) {
    if (!view_has(advice, "misses"))
        return;
    View misses = view_object(advice, "misses");
    if (view_count(misses, "total") == 0)
        return;
    say_causes(view_object(misses, "share_by_cause"), next_sentence(text));
    buffer_append_byte(text, '.');
    if (!view_has(advice, "families"))
        say_groups(view_list(misses, "by_group"), text);
}

static void plot_causes(Buffer *html, View misses) {
    View counts = view_object(misses, "by_cause");
    View shares = view_object(misses, "share_by_cause");
    buffer_append_text(html, "<table class=\"bars\">\n<tr><th>Cause<th>Misses<th>Share<th>\n");
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        if (view_count(counts, cause_names[cause]) == 0)
            continue;
        buffer_printf(html, "<tr><td>%s<td>%s<td>%s", cause_labels[cause],
                      show_count(view_count(counts, cause_names[cause])).text,
                      show_percent(view_rate(shares, cause_names[cause])).text);
        html_bar(html, cause_names[cause], view_rate(shares, cause_names[cause]));
        buffer_append_byte(html, '\n');
    }
    buffer_append_text(html, "</table>\n");
}

static void put_groups(Buffer *html, View groups) {
    if (list_size(groups) < 2)
        return;
    bool has_rates = view_has(list_object(groups, 0), "hit_rate");
    buffer_printf(html, "<table class=\"bars\">\n<tr><th>Key prefix<th>Misses<th>%s<th>\n",
                  has_rates ? "Hit rate" : "Share");
    for (size_t i = 0; i < list_size(groups); i++) {
        View group = list_object(groups, i);
        if (view_has(group, "group")) {
            const char *name = view_text(group, "group");
            buffer_append_text(html, *name ? "<tr><td><code>" : "<tr><td>No prefix<code>");
            html_text(html, name);
            buffer_append_text(html, "</code> <small>");
            html_text(html, view_text(group, "example_key"));
            buffer_append_text(html, "</small>");
        } else {
            buffer_append_text(html, "<tr><td>All others");
        }
        buffer_printf(
            html, "<td>%s<td>%s", show_count(view_count(group, "misses")).text,
            show_percent(view_rate(group, has_rates ? "hit_rate" : "share_of_misses")).text);
        html_bar(html, "group", view_rate(group, "share_of_misses"));
        buffer_append_byte(html, '\n');
    }
    buffer_append_text(html, "</table>\n");
}

static bool is_timed(View misses) {
    return view_says(misses, "time_unit", "seconds");
}

static Shown start_of(View misses, View period) {
    return is_timed(misses) ? show_time(view_real(period, "start"))
                            : show_count(view_count(period, "start"));
}

static Shown step_of(View misses) {
    if (is_timed(misses))
        return shown_of("%s", duration_format(view_real(misses, "time_step")).text);
    uint64_t step = view_count(misses, "time_step");
    return view_says(misses, "time_unit", "rows") ? show_counted(step, "row", "rows")
                                                  : show_counted(step, "read", "reads");
}

static double share_of_reads(View period, uint64_t count) {
    return fmin(1, (double)count / (double)max_u64(1, view_count(period, "reads")));
}

static void put_period(Buffer *html, View misses, View period, double top) {
    buffer_printf(html, "<div title=\"From %s: %s in %s\">", start_of(misses, period).text,
                  show_counted(view_count(period, "misses"), "miss", "misses").text,
                  show_counted(view_count(period, "reads"), "read", "reads").text);
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        uint64_t count = view_count(view_object(period, "by_cause"), cause_names[cause]);
        if (count > 0)
            buffer_printf(html, "<i class=\"%s\" style=\"height:%s%%\"></i>", cause_names[cause],
                          plot_position(100 * share_of_reads(period, count) / top).text);
    }
    buffer_append_text(html, "</div>\n");
}

static void plot_timeline(Buffer *html, View misses) {
    View periods = view_list(misses, "by_time");
    size_t count = list_size(periods);
    if (count < 2)
        return;
    double top = 0.1;
    for (size_t i = 0; i < count; i++) {
        View period = list_object(periods, i);
        top = fmax(top, ceil(10 * share_of_reads(period, view_count(period, "misses"))) / 10);
    }
    buffer_append_text(html, "<h3>Share of reads that miss, over the log</h3>\n<div class=\"plot "
                             "short\" role=\"img\" aria-label=\"Misses over the log\">\n");
    for (int half = 0; half <= 2; half++)
        plot_rule(html, "rule axis", 50 * half, show_target(top * half / 2).text);
    buffer_append_text(html, "<div class=\"periods\">\n");
    for (size_t i = 0; i < count; i++)
        put_period(html, misses, list_object(periods, i), top);
    buffer_append_text(html, "</div>\n");
    plot_tick(html, 0, start_of(misses, list_object(periods, 0)).text);
    plot_tick(html, 100, start_of(misses, list_object(periods, count - 1)).text);
    buffer_append_text(html, "</div>\n<p class=\"legend\">");
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        if (view_count(view_object(misses, "by_cause"), cause_names[cause]) > 0)
            plot_key(html, cause_names[cause], cause_labels[cause]);
    buffer_printf(html, "<span>Each bar is %s</span></p>\n", step_of(misses).text);
}

static void draw(View advice, Buffer *html) {
    if (!view_has(advice, "misses") || view_count(view_object(advice, "misses"), "total") == 0)
        return;
    View misses = view_object(advice, "misses");
    buffer_append_text(html, "<h2>Why reads miss</h2>\n");
    plot_causes(html, misses);
    if (!view_has(advice, "families"))
        put_groups(html, view_list(misses, "by_group"));
    plot_timeline(html, misses);
}

const Finding misses_finding = {{"misses"}, measure, say_misses, "Misses", .draw = draw};
