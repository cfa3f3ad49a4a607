/* The load on the origin: usually, in the busiest minute, and in that minute with the cache
 * emptied.
 */
#include "advice/findings/outcomes.h"
#include "base/memory.h"

enum { MINUTE = 60, PERIODS = 40 };

/* An emptied cache is warm once it misses at most this much more often than a running one. */
#define WARM_EXCESS 0.1

typedef struct Load {
    double requests, bytes;
} Load;

/* The first row of the minute that has the most reads. In a shorter log, that is its first. */
static uint32_t find_busiest_minute(const Workload *workload) {
    const Trace *trace = workload->trace;
    const double first = trace->reading.first_time, last = trace->reading.last_time;
    uint32_t begin = position_after_reads(trace, workload->warmup), reads = 0, most = 0;
    while (begin + 1 < trace->count && trace->times[begin] < first)
        begin++;
    uint32_t busiest = begin;
    for (uint32_t end = begin; begin < trace->count && trace->times[begin] + MINUTE <= last;
         begin++) {
        for (; end < trace->count &&
               (end <= begin || trace->times[end] < trace->times[begin] + MINUTE);
             end++)
            reads += op_is_read(trace_op_at(trace, end));
        busiest = reads > most ? begin : busiest;
        most = reads > most ? reads : most;
        reads -= op_is_read(trace_op_at(trace, begin));
    }
    return busiest;
}

/* Adds the misses from `*position` up to a time, and moves on to there. */
static void add_misses(const Workload *workload, const uint8_t *outcomes, double until,
                       uint32_t *position, Load *load) {
    const Trace *trace = workload->trace;
    for (; *position < trace->count && trace->times[*position] < until; ++*position) {
        const double misses = (outcomes[*position] < OUTCOME_HIT) / trace_scale(trace);
        load->requests += misses;
        load->bytes += workload->has_sizes ? misses * (double)trace->sizes[*position] : 0;
    }
}

static Load load_between(const Workload *workload, const uint8_t *outcomes, uint32_t begin,
                         double seconds) {
    Load load = {0};
    add_misses(workload, outcomes, workload->trace->times[begin] + seconds, &begin, &load);
    return (Load){load.requests / seconds, load.bytes / seconds};
}

/* The outcomes from `begin` on, of a cache that is empty there. */
static uint8_t *replay_restart(const Study *study, Found subject, uint32_t begin) {
    Trace *trace = study->workload->trace;
    Setup setup = candidate_setup(subject.candidate->cold, subject.capacity);
    uint8_t *outcomes = memory_resize(study->job, NULL, trace->count, 1);
    if (!outcomes || !setup_prepare(study->job, &setup, trace))
        return NULL;
    Job own;
    job_begin_child(&own, study->job, true);
    job_stage(study->job, "restarting the cache", trace->count - begin);
    Run *run = run_start(&own, &setup, trace);
    if (run)
        run->position = begin;
    while (run && run->position < trace->count && job_advance(&own, SPAN_MAX)) {
        const Span span = run_span(run, trace->count);
        memcpy(outcomes + span.begin, span.outcomes, span.end - span.begin);
    }
    memory_free_all(&own);
    return job_adopt(study->job, &own) ? outcomes : NULL;
}

/* Each period is a tenth longer than the last, and has enough misses to judge by. ABSENT if the log
 * ends first. */
static double seconds_to_warm(const Workload *workload, const uint8_t *running,
                              const uint8_t *restarted, uint32_t begin) {
    enum { MISSES_MIN = 200 };
    const Trace *trace = workload->trace;
    const double start = trace->times[begin];
    Load usual = {0}, cold = {0};
    double from = 0, until = 0;
    for (uint32_t a = begin, b = begin; a < trace->count;) {
        until = fmax(1.1 * until + 1, trace->times[a] - start + 1);
        add_misses(workload, running, start + until, &a, &usual);
        add_misses(workload, restarted, start + until, &b, &cold);
        if (cold.requests * trace_scale(trace) < MISSES_MIN && a < trace->count)
            continue;
        if (cold.requests <= (1 + WARM_EXCESS) * usual.requests)
            return round(round_to_digits(from, 2));
        usual = cold = (Load){0};
        from = until;
    }
    return ABSENT;
}

static json_t *rate_of(double per_second) {
    return json_real(round_to_digits(per_second, 6));
}

static json_t *periods_value(const Workload *workload, const uint8_t *running,
                             const uint8_t *restarted, uint32_t begin, double step) {
    const double start = workload->trace->times[begin];
    json_t *periods = json_array();
    for (uint32_t i = 1, a = begin, b = begin;
         i <= PERIODS && start + i * step <= workload->trace->reading.last_time; i++) {
        Load usual = {0}, cold = {0};
        add_misses(workload, running, start + i * step, &a, &usual);
        add_misses(workload, restarted, start + i * step, &b, &cold);
        list_add(workload->job, periods,
                 object_value((Field[]){{"seconds", json_real(i * step)},
                                        {"per_second", rate_of(usual.requests / step)},
                                        {"restart_per_second", rate_of(cold.requests / step)},
                                        {0}}));
    }
    return periods;
}

static json_t *bytes_rate_of(const Workload *workload, Load load) {
    return workload->has_sizes ? json_real(round(load.bytes)) : json_null();
}

/* The usual load is that of the advised hit rate, which corrects the replay slightly. */
static json_t *origin_value(Study *study, const uint8_t *running, uint32_t begin, double duration) {
    const Workload *workload = study->workload;
    const Found subject = study_subject(study);
    uint8_t *restarted = subject.candidate ? replay_restart(study, subject, begin) : NULL;
    if (!restarted)
        return NULL;
    const Totals totals = *candidate_totals(subject.candidate, subject.capacity);
    const double left = workload->trace->reading.last_time - workload->trace->times[begin];
    const double minute = left >= MINUTE ? MINUTE : fmax(nextafter(left, INFINITY), 1e-3);
    const double warming = seconds_to_warm(workload, running, restarted, begin);
    const double step =
        ceil(fmin(warming == ABSENT ? left : fmax(2 * warming, MINUTE), left) / PERIODS);
    const Load usual = {(double)(totals.accesses - totals.hits) / duration,
                        (double)totals.missed_bytes / duration};
    const Load peak = load_between(workload, running, begin, minute);
    const Load restart = load_between(workload, restarted, begin, minute);
    json_t *origin = object_value((Field[]){
        {"per_second", rate_of(usual.requests)},
        {"peak_per_second", rate_of(peak.requests)},
        {"restart_per_second", rate_of(restart.requests)},
        {"seconds_to_warm", seconds_value(warming)},
        {"bytes_per_second", bytes_rate_of(workload, usual)},
        {"peak_bytes_per_second", bytes_rate_of(workload, peak)},
        {"restart_bytes_per_second", bytes_rate_of(workload, restart)},
        {"peak_seconds", json_real(round_to_digits(minute, 3))},
        {"by_time", periods_value(workload, running, restarted, begin, fmax(step, 1))},
        {0},
    });
    memory_free(study->job, restarted);
    return origin;
}

/* Made-up reads have no times of their own. */
static bool measure(Study *study) {
    const Workload *workload = study->workload;
    const Trace *trace = workload->trace;
    if (!workload->has_times || !study_subject(study).candidate ||
        trace->reading.caveats.backward_rows > 0 ||
        (trace_census(trace) && trace_census(trace)->has_made_up_reads))
        return true;
    const uint32_t first =
        (uint32_t)min_u64(position_after_reads(trace, workload->warmup), trace->count - 1);
    const double duration =
        trace->reading.last_time - fmax(trace->reading.first_time, trace->times[first]);
    RowOutcomes running;
    return duration < 1 || trace->reading.last_time > 0x1p40 ||
           (outcomes_of_subject(study, &running) &&
            study_put(
                study, "origin",
                origin_value(study, running.outcomes, find_busiest_minute(workload), duration)));
}

static Shown per_second(View view, const char *name) {
    const double rate = view_real(view, name);
    const uint64_t tenths = round_to_count(10 * rate);
    return rate < 1 ? shown_of("%s", number_format(round_to_digits(rate, 2)).text)
                    : shown_of("%s.%d", show_count(tenths / 10).text, (int)(tenths % 10));
}

static void say_origin(View advice, Buffer *text) {
    if (!view_has(advice, "origin"))
        return;
    View origin = view_object(advice, "origin");
    buffer_printf(next_sentence(text), "It gets %s requests a second",
                  per_second(origin, "per_second").text);
    if (view_real(origin, "peak_seconds") >= MINUTE)
        buffer_printf(text, ", and %s in the busiest minute",
                      per_second(origin, "peak_per_second").text);
    buffer_printf(text, ". A restart or a purge then makes that %s",
                  per_second(origin, "restart_per_second").text);
    if (view_has(origin, "restart_bytes_per_second"))
        buffer_printf(
            text, " (%s/s)",
            show_bytes(round_to_count(view_real(origin, "restart_bytes_per_second"))).text);
    if (!view_has(origin, "seconds_to_warm"))
        buffer_append_text(text, ", and the log ends before the cache is warm again");
    else if (view_real(origin, "seconds_to_warm") > 0)
        buffer_printf(text, ", and the cache takes %s to warm up",
                      duration_format(view_real(origin, "seconds_to_warm")).text);
    buffer_append_byte(text, '.');
}

static void put_line(Buffer *html, const char *style, View periods, const char *name, double top) {
    buffer_printf(html, "<polyline class=\"%s\" points=\"", style);
    for (size_t i = 0; i < list_size(periods); i++)
        buffer_printf(
            html, "%s,%s ",
            plot_position(100 * ((double)i + 0.5) / (double)list_size(periods)).text,
            plot_position(100 - 100 * view_real(list_object(periods, i), name) / top).text);
    buffer_append_text(html, "\"/>\n");
}

static void draw(View advice, Buffer *html) {
    if (!view_has(advice, "origin"))
        return;
    View origin = view_object(advice, "origin"), periods = view_list(origin, "by_time");
    html_words(html, advice, "p", say_origin);
    double top = 1e-9;
    for (size_t i = 0; i < list_size(periods); i++)
        top = fmax(top, fmax(view_real(list_object(periods, i), "restart_per_second"),
                             view_real(list_object(periods, i), "per_second")));
    if (list_size(periods) < 2 || top > 1e15)
        return;
    const double unit = pow(10, floor(log10(top)));
    top = ceil(top / unit) * unit;
    buffer_append_text(html, "<div class=\"plot short\" role=\"img\" aria-label=\"The origin's "
                             "load after a restart\">\n");
    for (int half = 0; half <= 2; half++) {
        plot_rule(html, "rule axis", 50 * half,
                  number_format(round_to_digits(top * half / 2, 3)).text);
        View period =
            list_object(periods, half > 0 ? list_size(periods) * (size_t)half / 2 - 1 : 0);
        plot_tick(html, 50 * half,
                  half > 0 ? duration_format(view_real(period, "seconds")).text : "Restart");
    }
    buffer_append_text(html, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    put_line(html, "baseline", periods, "per_second", top);
    put_line(html, "chosen", periods, "restart_per_second", top);
    buffer_append_text(html, "</svg>\n</div>\n<p class=\"legend\">");
    plot_key(html, "line chosen", "After a restart");
    plot_key(html, "line baseline", "Without one");
    buffer_append_text(
        html, "<span>Requests a second, from the start of the busiest minute</span></p>\n");
}

const Finding origin_finding = {{"origin"}, measure,      say_origin,
                                "Origin",   .draw = draw, .heading = "The origin's load"};
