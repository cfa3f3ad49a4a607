/* What was read, so that a misreading can be seen. */
#include "advice/finding.h"
#include "source/formats/redis/capture.h"

enum { EXAMPLE_KEYS = 3, EXAMPLE_KEYS_TRIED = 100, FILES_NAMED_MAX = 3 };

/* The first few keys that still differ once they are masked. */
static json_t *example_keys(const Study *study) {
    const Dictionary *keys = &study->workload->trace->keys;
    json_t *examples = json_array();
    KeyId end = (KeyId)min_u64(EXAMPLE_KEYS_TRIED, keys->count);
    for (KeyId id = 0; id < end && json_array_size(examples) < EXAMPLE_KEYS; id++) {
        const Bytes whole = dictionary_key(keys, id);
        json_t *key = key_value(
            study, study->workload->trace->reading.capture ? captured_key_family(whole) : whole);
        bool is_new = true;
        for (size_t i = 0; i < json_array_size(examples); i++)
            is_new &= !json_equal(key, json_array_get(examples, i));
        if (is_new)
            list_add(study->job, examples, key);
        else
            json_decref(key);
    }
    return examples;
}

/* The first web request as it was understood, with its line and its key masked. */
static json_t *layout_value(const Study *study) {
    Job *job = study->job;
    const char *text = study->workload->trace->reading.layout;
    json_t *layout = text ? document_parse(job, "the layout", bytes_of_text(text)) : NULL;
    if (!layout)
        return json_null();
    const json_t *line = json_object_get(layout, "line");
    if (line && !study->question->shows_keys) {
        Masked masked = mask_line(document_bytes(line));
        field_put(job, layout, "line", document_string(job, masked_bytes(&masked)));
    }
    field_put(job, layout, "key", key_value(study, document_bytes(json_object_get(layout, "key"))));
    return json_incref(layout);
}

static bool measure(Study *study) {
    const Workload *workload = study->workload;
    Job *job = workload->job;
    const Trace *trace = workload->trace;
    const Reading *reading = &trace->reading;
    const Tally *tally = &reading->tally;
    json_t *files = json_array();
    for (size_t i = 0; i < reading->file_count; i++)
        list_add(job, files, text_value(job, reading->files[i]));
    bool suits_a_server = reading->is_log && workload->has_sizes && workload->has_times;
    const char *server = suits_a_server ? server_of_format(reading->format)->policy.name : NULL;
    json_t *value = object_value((Field[]){
        {"format", text_value(job, reading->format)},
        {"files", files},
        {"reads", count_value(workload->warmup + workload->counted)},
        {"writes", count_value(reading->writes)},
        {"fills", count_value(reading->fills)},
        {"deletes", count_value(reading->deletes)},
        {"skipped", count_value(tally->skipped)},
        {"unreadable", count_value(tally->unreadable)},
        {"first_time", seconds_value(reading->first_time)},
        {"last_time",
         seconds_value(study->question->traffic == 1
                           ? reading->last_time
                           : reading->first_time + (reading->last_time - reading->first_time) *
                                                       study->question->traffic)},
        {"example_keys", example_keys(study)},
        {"layout", layout_value(study)},
        {"sample", trace->sample ? json_real(trace->sample->rate) : json_null()},
        {"is_sampled_to_fit", json_boolean(trace->sample && study->input->samples_to_fit)},
        {"guessed_sizes", count_value(trace_scale_up(trace, reading->guessed_sizes))},
        {"estimated_bytes_share", rate_value(tally->estimated_bytes, tally->sized_bytes)},
        {"likely_server", text_value(job, server)},
        {0},
    });
    return study_put(study, "reading", value) &&
           study_put(study, "source", text_value(job, study->input->source));
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return strcmp(path, "/dev/stdin") == 0 ? "standard input" : slash ? slash + 1 : path;
}

void say_source(View advice, Buffer *text) {
    View files = view_list(view_object(advice, "reading"), "files");
    size_t count = list_size(files);
    if (count == 0)
        buffer_append_text(text, view_has(advice, "source")
                                     ? quote(view_text(advice, "source")).text
                                     : "a packed trace");
    else if (count > FILES_NAMED_MAX)
        buffer_printf(text, "%s files, %s to %s", show_count(count).text,
                      file_name_of(list_text(files, 0)), file_name_of(list_text(files, count - 1)));
    else
        for (size_t i = 0; i < count; i++)
            buffer_printf(text, "%s%s", joint(i, count), file_name_of(list_text(files, i)));
}

static void say_period(View reading, Buffer *text) {
    enum { DAY_SIZE = sizeof "2026-01-05" };
    if (!view_has(reading, "first_time"))
        return;
    double start = view_real(reading, "first_time");
    double end = view_real(reading, "last_time");
    bool is_dated = time_is_date(start) && time_is_date(end);
    Shown first = is_dated ? show_time(start) : show_seconds(start);
    Shown last = is_dated ? show_time(end) : show_seconds(end);
    bool is_one_day = is_dated && memcmp(first.text, last.text, DAY_SIZE) == 0;
    if (strcmp(first.text, last.text) == 0)
        buffer_printf(text, ", at %s", first.text);
    else
        buffer_printf(text, ", from %s to %s", first.text, last.text + (is_one_day ? DAY_SIZE : 0));
    buffer_append_text(text, is_dated ? " UTC" : "");
}

static void say_requests(View reading, Buffer *text) {
    static const char *const names[][2] = {
        {"read", "reads"}, {"write", "writes"}, {"delete", "deletes"}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        count += view_count(reading, names[i][1]) > 0;
    for (size_t i = 0, said = 0; i < COUNT_OF(names); i++) {
        uint64_t requests = view_count(reading, names[i][1]);
        if (requests > 0)
            buffer_printf(text, "%s%s", joint(said++, count),
                          show_counted(requests, names[i][0], names[i][1]).text);
    }
}

static void say_counts(View reading, Buffer *text) {
    say_requests(reading, next_sentence(text));
    if (view_has(reading, "format"))
        buffer_printf(text, "; %s skipped, %s unreadable",
                      show_counted(view_count(reading, "skipped"), "line", "lines").text,
                      show_count(view_count(reading, "unreadable")).text);
    uint64_t guessed = view_count(reading, "guessed_sizes");
    if (guessed > 0)
        buffer_printf(text, "; %s guessed", show_counted(guessed, "size", "sizes").text);
    buffer_append_byte(text, '.');
    if (view_has(reading, "estimated_bytes_share") &&
        view_rate(reading, "estimated_bytes_share") > 0)
        buffer_printf(next_sentence(text),
                      "%s of the bytes are estimates, for values that are not strings.",
                      show_percent(view_rate(reading, "estimated_bytes_share")).text);
}

static void say_layout(View layout, Buffer *text) {
    static const char *const parts[][2] = {{"key", "key"},
                                           {"size", "size"},
                                           {"time", "time"},
                                           {"status", "status"},
                                           {"cache_status", "cache status"}};
    buffer_append_text(next_sentence(text), "The first request has");
    for (size_t i = 0, said = 0; i < COUNT_OF(parts); i++)
        if (view_has(layout, parts[i][0]))
            buffer_printf(text, "%s %s %s", said++ > 0 ? "," : "", parts[i][1],
                          quote(view_text(layout, parts[i][0])).text);
    buffer_append_byte(text, '.');
    if (!view_has(layout, "log_format"))
        return;
    buffer_append_text(next_sentence(text), "If that is wrong, correct this and give it:");
    buffer_append_text(next_sentence(text), "\t--log-format '");
    for (const char *at = view_text(layout, "log_format"); *at; at++)
        buffer_append(text, *at == '\'' ? bytes_of_text("'\\''") : (Bytes){(const uint8_t *)at, 1});
    buffer_append_byte(text, '\'');
}

static void say_reading(View advice, Buffer *text) {
    View reading = view_object(advice, "reading");
    say_source(advice, next_sentence(text));
    if (view_has(reading, "format"))
        buffer_printf(text, " (%s)", view_text(reading, "format"));
    say_period(reading, text);
    buffer_append_byte(text, '.');
    say_counts(reading, text);
    View keys = view_list(reading, "example_keys");
    buffer_append_text(next_sentence(text), "Keys look like ");
    for (size_t i = 0; i < list_size(keys); i++)
        buffer_printf(text, "%s%s", joint(i, list_size(keys)), quote(list_text(keys, i)).text);
    buffer_append_byte(text, '.');
    if (view_has(reading, "layout"))
        say_layout(view_object(reading, "layout"), text);
}

const Finding reading_finding = {
    {"reading", "source"}, measure, say_reading, "Read", .heading = "What was read",
    .is_background = true};
