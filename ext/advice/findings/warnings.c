/* Signs that the source was misread, each with its remedy, and the warnings of other findings. */
#include "advice/finding.h"

static void warn_of_gaps(const Study *study, const Reading *reading) {
    for (size_t i = 0; reading->capture && i < reading->capture->lack_count; i++)
        study_warn(study, json_string(reading->capture->lacks[i]));
    if (reading->caveats.dropped_lines > 0)
        study_warn(study, json_sprintf(
                              "memcached left %s out of this log, as its reader fell behind. "
                              "Capture again, on the server's own machine.",
                              show_counted(reading->caveats.dropped_lines, "line", "lines").text));
}

static void warn_of_sizes(const Study *study, const Trace *trace) {
    enum { MANY_ROWS = 100 };
    if (trace->sizes && !study->workload->has_sizes)
        study_warn(study, json_string("Nothing is given in bytes, as some rows have no usable "
                                      "size. A size is a whole number from 0 up."));
    uint64_t guessed = trace->reading.guessed_sizes;
    if (guessed >= MANY_ROWS && guessed > trace->count / 4)
        study_warn(study,
                   json_sprintf("%s rows are for keys whose size the log never tells, and were "
                                "given a mean. If those keys are unlike the rest, every size in "
                                "bytes is off. A longer log has more of them being written.",
                                show_count(trace_scale_up(trace, guessed)).text));
}

static bool measure(Study *study) {
    const Trace *trace = study->workload->trace;
    const Reading *reading = &trace->reading;
    bool uses_times = study->question->server || study->question->ttl != NO_TTL || trace->ttls;
    const Caveats *caveats = &reading->caveats;
    if (caveats->record_line.text[0])
        study_warn(study, json_sprintf("Each whole line was taken as a key, but lines such as %s "
                                       "look like records. Give the key's position in --key, or "
                                       "--format lines if they are keys.",
                                       caveats->record_line.text));
    if (reading->tally.cut_queries > 0)
        study_warn(study,
                   json_sprintf("Squid cut the query off %s, so they cannot be told apart and "
                                "count as misses unless Squid hit. Set strip_query_terms off "
                                "in squid.conf to log them whole.",
                                show_counted(reading->tally.cut_queries, "URL", "URLs").text));
    warn_of_gaps(study, reading);
    warn_of_sizes(study, trace);
    if (reading->copy_count > 0)
        study_warn(study,
                   json_sprintf("Left out %s whose content is also in another, such as %s.",
                                show_counted(reading->copy_count, "file", "files").text,
                                quote(file_name_of(reading->files[reading->file_count])).text));
    if (caveats->stray_times > 0)
        study_warn(study,
                   json_sprintf(
                       "The period leaves out %s far from all the others.",
                       show_counted(caveats->stray_times, "time that is", "times that are").text));
    if (caveats->unused_column)
        study_warn(study,
                   json_sprintf("The column %s holds no value of that kind, so it was left out.",
                                caveats->unused_column));
    if (caveats->op_column.text[0])
        study_warn(study,
                   json_sprintf("The column %s has writes or deletes, but every row counts as a "
                                "read. Add --op %s to replay them.",
                                caveats->op_column.text, caveats->op_column.text));
    if (caveats->backward_rows > 0 && uses_times)
        study_warn(study,
                   json_sprintf("Time runs backwards at row %s (%s in all), so entries expire at "
                                "the wrong moments. Sort the rows by time, as --describe "
                                "'{\"order\": \"time\"}' does for a file.",
                                show_count(caveats->backward_row).text,
                                show_count(caveats->backward_rows).text));
    if (caveats->ambiguous_time.text[0])
        study_warn(study,
                   json_sprintf("The comma in the time %s was taken for a decimal point. If it "
                                "separates thousands, remove it from the file.",
                                caveats->ambiguous_time.text));
    return job_ok(study->job);
}

static void say_warnings(View advice, Buffer *text) {
    say_each(advice, "warnings", "", text);
}

static void draw(View advice, Buffer *html) {
    View warnings = view_list(advice, "warnings");
    for (size_t i = 0; i < list_size(warnings); i++) {
        buffer_append_text(html, "<p class=\"warning\">");
        html_text(html, list_text(warnings, i));
        buffer_append_text(html, "</p>\n");
    }
}

const Finding warnings_finding = {
    .measure = measure, .say = say_warnings, .label = "Warning", .draw = draw};
