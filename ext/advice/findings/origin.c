/* The load on the origin: usually, in the busiest minute, and in that minute with the cache
 * emptied.
 */
#include "advice/findings/outcomes.h"
#include "base/memory.h"

enum { MINUTE = 60, HOUR = 3600, PERIODS = 40 };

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

static void add_row(const Workload *workload, const uint8_t *outcomes, uint32_t position,
                    Load *load) {
    const double misses = (outcomes[position] < OUTCOME_HIT) / trace_scale(workload->trace);
    load->requests += misses;
    load->bytes += workload->has_sizes ? misses * (double)workload->trace->sizes[position] : 0;
}

/* A cache that is emptied at the start of the busiest minute. It is usually warm again long before
 * the trace ends, so it is replayed only as far as it is asked about. */
typedef struct Restart {
    const Workload *workload;
    uint32_t begin;
    const uint8_t *running; /* each row's outcome without the restart */
    uint8_t *restarted;     /* and with it, from `begin` up to the run's position */
    Job job;                /* owns the run */
    Run *run;
} Restart;

/* The origin's load in some period, without the restart and with it. */
typedef struct Loads {
    Load running, restarted;
} Loads;

/* Adds the misses from `*position` up to `seconds` after the restart, and moves on to there. */
static void add_misses(Restart *restart, double seconds, uint32_t *position, Loads *loads) {
    const Workload *workload = restart->workload;
    const Trace *trace = workload->trace;
    const double until = trace->times[restart->begin] + seconds;
    for (; *position < trace->count && trace->times[*position] < until; ++*position) {
        if (*position == restart->run->position && job_advance(&restart->job, SPAN_MAX)) {
            const Span span = run_span(restart->run, trace->count);
            memcpy(restart->restarted + span.begin, span.outcomes, span.end - span.begin);
        }
        add_row(workload, restart->running, *position, &loads->running);
        add_row(workload, restart->restarted, *position, &loads->restarted);
    }
}

/* Each period is a tenth longer than the last, and has enough misses to judge by. ABSENT if the log
 * ends first. */
static double seconds_to_warm(Restart *restart) {
    enum { MISSES_MIN = 200 };
    const Trace *trace = restart->workload->trace;
    const double start = trace->times[restart->begin];
    Loads loads = {0};
    double from = 0, until = 0;
    for (uint32_t at = restart->begin; at < trace->count;) {
        until = fmax(1.1 * until + 1, trace->times[at] - start + 1);
        add_misses(restart, until, &at, &loads);
        if (loads.restarted.requests * trace_scale(trace) < MISSES_MIN && at < trace->count)
            continue;
        if (loads.restarted.requests <= (1 + WARM_EXCESS) * loads.running.requests)
            return round(round_to_digits(from, 2));
        loads = (Loads){0};
        from = until;
    }
    return ABSENT;
}

static json_t *rate_of(double per_second) {
    return json_real(round_to_digits(per_second, 6));
}

static json_t *periods_value(Restart *restart, double step) {
    const Trace *trace = restart->workload->trace;
    const double start = trace->times[restart->begin];
    json_t *periods = json_array();
    for (uint32_t i = 1, at = restart->begin;
         i <= PERIODS && start + i * step <= trace->reading.last_time; i++) {
        Loads loads = {0};
        add_misses(restart, i * step, &at, &loads);
        list_add(
            restart->workload->job, periods,
            object_value((Field[]){{"seconds", json_real(i * step)},
                                   {"per_second", rate_of(loads.running.requests / step)},
                                   {"restart_per_second", rate_of(loads.restarted.requests / step)},
                                   {0}}));
    }
    return periods;
}

static json_t *bytes_rate_of(const Workload *workload, double per_second) {
    return workload->has_sizes ? json_real(round(per_second)) : json_null();
}

/* The usual load is that of the advised hit rate, which corrects the replay slightly. */
static json_t *origin_value(Restart *restart, Totals usual, double duration) {
    const Workload *workload = restart->workload;
    const double left = workload->trace->reading.last_time - workload->trace->times[restart->begin];
    const double minute = left >= MINUTE ? MINUTE : fmax(nextafter(left, INFINITY), 1e-3);
    const double warming = seconds_to_warm(restart);
    const double step =
        ceil(fmin(warming == ABSENT ? left : fmax(2 * warming, MINUTE), left) / PERIODS);
    Loads peak = {0};
    add_misses(restart, minute, &(uint32_t){restart->begin}, &peak);
    return object_value((Field[]){
        {"per_second", rate_of((double)(usual.accesses - usual.hits) / duration)},
        {"peak_per_second", rate_of(peak.running.requests / minute)},
        {"restart_per_second", rate_of(peak.restarted.requests / minute)},
        {"seconds_to_warm", seconds_value(warming)},
        {"bytes_per_second", bytes_rate_of(workload, (double)usual.missed_bytes / duration)},
        {"peak_bytes_per_second", bytes_rate_of(workload, peak.running.bytes / minute)},
        {"restart_bytes_per_second", bytes_rate_of(workload, peak.restarted.bytes / minute)},
        {"peak_seconds", json_real(round_to_digits(minute, 3))},
        {"by_time", periods_value(restart, fmax(step, 1))},
        {0},
    });
}

static bool measure_restart(Study *study, Found subject, const uint8_t *running, double duration) {
    Trace *trace = study->workload->trace;
    Setup setup = candidate_setup(subject.candidate->cold, subject.capacity);
    Restart restart = {study->workload, find_busiest_minute(study->workload), running,
                       memory_allocate(study->job, trace->count, 1)};
    if (!restart.restarted || !setup_prepare(study->job, &setup, trace))
        return false;
    job_begin_child(&restart.job, study->job, true);
    job_stage(study->job, "restarting the cache", trace->count - restart.begin);
    restart.run = run_start(&restart.job, &setup, trace);
    if (restart.run) {
        restart.run->position = restart.begin;
        const Totals *usual = candidate_totals(subject.candidate, subject.capacity);
        study_put(study, "origin", origin_value(&restart, *usual, duration));
    }
    memory_free_all(&restart.job);
    memory_free(study->job, restart.restarted);
    return job_adopt(study->job, &restart.job);
}

/* Made-up reads have no times of their own. */
static bool measure(Study *study) {
    const Workload *workload = study->workload;
    const Trace *trace = workload->trace;
    const Found subject = study_subject(study);
    if (!workload->has_times || !subject.candidate || trace->reading.caveats.backward_rows > 0 ||
        (trace_census(trace) && trace_census(trace)->has_made_up_reads))
        return true;
    const uint32_t first =
        (uint32_t)min_u64(position_after_reads(trace, workload->warmup), trace->count - 1);
    const double duration =
        trace->reading.last_time - fmax(trace->reading.first_time, trace->times[first]);
    RowOutcomes running;
    return duration < 1 || trace->reading.last_time > 0x1p40 ||
           (outcomes_of_subject(study, &running) &&
            measure_restart(study, subject, running.outcomes, duration));
}

static Shown per_second(View view, const char *name) {
    const double rate = view_real(view, name);
    const uint64_t tenths = round_to_count(10 * rate);
    return rate < 1 ? shown_of("%s", number_format(round_to_digits(rate, 2)).text)
                    : shown_of("%s.%d", show_count(tenths / 10).text, (int)(tenths % 10));
}

/* To the minute from five minutes on, and to the hour from five hours. */
static NumberText roughly(double seconds) {
    const double unit = seconds >= 5 * HOUR ? HOUR : seconds >= 5 * MINUTE ? MINUTE : 1;
    return duration_format(unit * round(seconds / unit));
}

static void say_origin(View advice, Buffer *text) {
    if (!view_has(advice, "origin"))
        return;
    View origin = view_object(advice, "origin");
    buffer_printf(next_sentence(text), "It gets %s requests a second",
                  per_second(origin, "per_second").text);
    if (view_real(origin, "peak_seconds") >= MINUTE)
        buffer_printf(text, ", and %s in the busiest minute",
                      view_real(origin, "peak_per_second") > view_real(origin, "per_second")
                          ? per_second(origin, "peak_per_second").text
                          : "no more");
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
                      roughly(view_real(origin, "seconds_to_warm")).text);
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
                  half > 0 ? roughly(view_real(period, "seconds")).text : "Restart");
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
