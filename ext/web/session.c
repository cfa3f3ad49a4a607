/* The page's two calls. It keeps the trace from one question to the next, and reads the files again
 * only if something that their reading depends on has changed. */
#include "advice/advice.h"
#include "advice/finding.h"
#include "base/memory.h"
#include "web/platform.h"

#include <stdlib.h>

/* A module serves one page, so this is its only state. */
static struct {
    Host host;
    Job job; /* owns the rest */
    Question question;
    json_t *read_as; /* see reading_of(); NULL unless the trace is whole */
    Trace trace;
    AdviceInput input;
    Buffer memo;
} kept;

static Host page_host(void) {
    Host host = host_defaults();
    host.progress = PROGRESS_ON_STDERR;
    host.is_command = true;
    return host;
}

/* The reply is `value`, or the job's error and the `stage` at which it came. This ends the job. */
static void reply(Job *job, json_t *value, const char *stage) {
    static const char no_memory[] = "{\"error\": \"out of memory\", \"stage\": \"reading\"}";
    Job own;
    job_begin(&own, job->host);
    Buffer text = {.job = &own};
    if (!job_ok(job))
        value = document_keep(
            &own, object_value((Field[]){
                      {"error", text_value(&own, job->message ? job->message : "out of memory")},
                      {"stage", json_string(stage)},
                      {0},
                  }));
    if (value && advice_write(&text, value))
        js_reply(text.data, text.size);
    else
        js_reply((const uint8_t *)no_memory, strlen(no_memory));
    job_end(&own);
    job_end(job);
}

static json_t *choices_value(Job *job, const Option *option) {
    json_t *names = json_array();
    for (size_t i = 0; strcmp(option->name, "server") == 0 && i < server_count; i++)
        list_add(job, names, json_string(servers[i]->policy.name));
    for (size_t i = 0; strcmp(option->name, "routing") == 0 && i < COUNT_OF(routing_names); i++)
        list_add(job, names, json_string(routing_names[i]));
    return names;
}

/* Replies with the version, the report's style sheet and the options, of which a page has all but
 * the file of members. */
void EXPORTED(describe)(void) {
    Host host = page_host();
    Job job;
    job_begin(&job, &host);
    json_t *list = json_array();
    for (const Option *option = options; option->group <= ABOUT_FILES; option++)
        if (strcmp(option->name, "members") != 0)
            list_add(&job, list,
                     object_value((Field[]){
                         {"name", json_string(option->name)},
                         {"flag", json_string(option_name(&job, option->name).text)},
                         {"help", json_string(option->help)},
                         {"isSwitch", json_boolean(!option->value)},
                         {"isAboutFiles", json_boolean(option->group == ABOUT_FILES)},
                         {"choices", choices_value(&job, option)},
                         {0},
                     }));
    reply(&job,
          document_keep(&job, json_pack("{ss, ss, so}", "version", LRUBLOOM_VERSION, "style",
                                        page_style, "options", list)),
          "question");
}

/* All that the trace depends on. What the question hints at matters only to a log's rules. */
static json_t *reading_of(const Question *question, const json_t *request, bool has_rules) {
    const RuleHints hints = question_rule_hints(question);
    const Current *current = question->current;
    return document_keep(question->job,
                         json_pack("[O, o, f, s?, b, f, b]", json_object_get(request, "selection"),
                                   json_deep_copy(question->description), question->sampling.rate,
                                   hints.log_format, current && current->drops_query,
                                   has_rules ? hints.ttl : 0, has_rules && hints.is_varnish));
}

static bool read_question(Job *job, const json_t *request, Question *question) {
    const json_t *first = json_array_get(json_object_get(request, "files"), 0);
    return request && question_read(job, json_object_get(request, "options"), question) &&
           question_finish(question, json_string_value(first));
}

/* The trace's job reads the question for itself, since the trace borrows from it. */
static bool read_files(Job *job, Bytes request_text) {
    job_end(&kept.job);
    kept.read_as = NULL;
    kept.host = page_host();
    job_begin(&kept.job, &kept.host);
    kept.input = (AdviceInput){.trace = &kept.trace, .memo = &kept.memo};
    kept.memo = (Buffer){.job = &kept.job};
    const json_t *request = document_parse(&kept.job, "the request", request_text);
    const json_t *files = json_object_get(request, "files");
    const char **names = memory_allocate(&kept.job, json_array_size(files), sizeof *names);
    for (size_t i = 0; names && i < json_array_size(files); i++)
        names[i] = json_string_value(json_array_get(files, i));
    Question unread;
    if (names && read_question(&kept.job, request, &kept.question) &&
        read_question(&kept.job, request, &unread)) {
        kept.question.is_first_of_many = true;
        if (question_load_files(&kept.question, names, json_array_size(files), &kept.input))
            kept.read_as = reading_of(&unread, request, kept.trace.rules);
    }
    return kept.read_as ||
           job_fail(job, "%s", kept.job.message ? kept.job.message : "out of memory");
}

static void *copy_block(Job *job, const void *block, uint64_t count, size_t item_size) {
    void *copy = block ? memory_resize(job, NULL, count, item_size) : NULL;
    return copy ? memcpy(copy, block, (size_t)count * item_size) : NULL;
}

/* The advice changes these parts of the trace that it is given. */
static bool copy_trace(Job *job, Trace *trace) {
    *trace = kept.trace;
    trace->sizes = copy_block(job, trace->sizes, trace->count, sizeof *trace->sizes);
    trace->times = copy_block(job, trace->times, trace->count, sizeof *trace->times);
    trace->ops = copy_block(job, trace->ops, trace->count, sizeof *trace->ops);
    trace->ttls = copy_block(job, trace->ttls, trace->count, sizeof *trace->ttls);
    trace->key_families = copy_block(job, trace->key_families, 1, sizeof *trace->key_families);
    return job_ok(job);
}

static void append_word(Buffer *line, const char *word) {
    const bool is_plain = *word && !word[strspn(word, NAME_CHARACTERS "./%+:,@-")];
    buffer_append_text(line, is_plain ? " " : " '");
    for (; *word; word++)
        buffer_append(line,
                      *word == '\'' ? bytes_of_text("'\\''") : (Bytes){(const uint8_t *)word, 1});
    buffer_append_text(line, is_plain ? "" : "'");
}

/* A configuration that came from a file is given by that file's name. */
static json_t *command_value(Job *job, const json_t *request) {
    const json_t *given = json_object_get(request, "options"),
                 *files = json_object_get(request, "files");
    const json_t *current_name = member_given(request, "currentName");
    Buffer line = {.job = job};
    buffer_append_text(&line, "lrubloom-advise");
    for (const Option *option = options; option->name; option++) {
        const json_t *value = member_given(given, option->name);
        if (value)
            buffer_printf(&line, " %s", option_name(job, option->name).text);
        if (json_is_string(value) && option->value)
            append_word(&line,
                        json_string_value(current_name && strcmp(option->name, "current") == 0
                                              ? current_name
                                              : value));
    }
    for (size_t i = 0; i < json_array_size(files); i++) {
        Buffer path = {.job = job};
        const char *name = json_string_value(json_array_get(files, i));
        buffer_printf(&path, "%s%s", name[0] == '-' ? "./" : "", name);
        append_word(&line, buffer_text(&path));
    }
    return json_string(buffer_text(&line));
}

static json_t *answer(Job *job, const Question *question, const json_t *request) {
    Trace trace;
    AdviceInput input = kept.input;
    input.trace = &trace;
    Question asked = *question;
    asked.description = kept.question.description; /* as the reading completed it */
    const json_t *advice = copy_trace(job, &trace) ? advise(&asked, &input) : NULL;
    Buffer json = {.job = job}, html = {.job = job};
    if (!advice || !advice_write(&json, advice) || !advice_render_html(advice, &html))
        return NULL;
    return document_keep(job,
                         json_pack("{ss, ss, so, so}", "json", buffer_text(&json), "html",
                                   buffer_text(&html), "stops", curve_stops((View){job, advice}),
                                   "command", command_value(job, request)));
}

/* Takes over a request from malloc(): {files, selection, options, currentName}. `selection` changes
 * whenever the user chooses files. The reply is {json, html, stops, command}. */
void EXPORTED(ask)(char *text) {
    Host host = page_host();
    Job job;
    Question question;
    job_begin(&job, &host);
    const json_t *request = document_parse(&job, "the request", bytes_of_text(text));
    if (!read_question(&job, request, &question))
        reply(&job, NULL, "question");
    else if (!(kept.read_as &&
               json_equal(kept.read_as, reading_of(&question, request, kept.trace.rules))) &&
             !read_files(&job, bytes_of_text(text)))
        reply(&job, NULL, "reading");
    else
        reply(&job, answer(&job, &question, request), "question");
    free(text);
}
