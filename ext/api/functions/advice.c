/*   SELECT lru_advise('file:access.log', '{"server": "nginx", "ttl": "10m", "target": 0.8}');
 *   SELECT lru_advice_render(lru_advise('requests'), 'html');
 */
#include "advice/advice.h"
#include "advice/files.h"
#include "advice/options.h"
#include "advice/render/render.h"
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/source/source.h"
#include "base/memory.h"

enum { SOURCE, OPTIONS };
enum { ADVICE, FORMAT };

static bool read_source(Call *call, Sampling sampling, Evidence *evidence) {
    Source source;
    if (!source_find(call, SOURCE, &source))
        return false;
    Sampling *own = &source.description.sample;
    if (!source.packed.data && (sampling_is_fixed(&sampling) || (own->rate == 0 && !own->is_auto)))
        *own = (Sampling){sampling.rate, sampling.is_auto, own->seed};
    evidence->samples_to_fit = own->is_auto;
    return source_load(&call->job, &source, ADVICE_NEEDS, evidence->trace);
}

static bool read_evidence(Call *call, const json_t *options, Sampling sampling,
                          Evidence *evidence) {
    Job *job = &call->job;
    if (sqlite3_value_type(call->argv[SOURCE]) != SQLITE_BLOB &&
        !argument_text(call, SOURCE, &evidence->source))
        return false;
    bool is_file = evidence->source && strncmp(evidence->source, "file:", strlen("file:")) == 0;
    if (!options_describe_files(options) && !(is_file && sampling_is_fixed(&sampling)))
        return read_source(call, sampling, evidence);
    if (!is_file)
        return job_fail(job, "options such as key and format are for a source 'file:path'; leave "
                             "them out, and name the columns in a description or a query");
    const char **path = memory_allocate(job, 1, sizeof *path);
    if (!path)
        return false;
    *path = evidence->source + strlen("file:");
    return advice_load_files(job, path, 1, options, sampling, evidence);
}

static bool advise_function(Call *call) {
    json_t *options = NULL;
    Question question;
    Trace trace, members;
    if (!argument_document(call, OPTIONS, &options) ||
        !question_read(&call->job, options, &question))
        return false;
    Evidence evidence = {.trace = &trace, .members = question.members ? &members : NULL};
    if ((question.members &&
         !source_read_text(call, "members", question.members, (Needs){0}, &members)) ||
        !read_evidence(call, options, question.sampling, &evidence))
        return false;
    const json_t *advice = advise(&call->job, &question, evidence);
    Buffer text = {.job = &call->job};
    return advice && advice_write(&text, advice) && result_json(call, &text);
}

static bool render(Call *call) {
    enum { TEXT, HTML };
    static const char *const formats[] = {"text", "html"};
    json_t *advice = NULL;
    int format = TEXT;
    Buffer text = {.job = &call->job};
    return argument_document(call, ADVICE, &advice) &&
           argument_choice(call, FORMAT, formats, COUNT_OF(formats), &format) &&
           (format == TEXT ? advice_render_text(advice, &text)
                           : advice_render_html(advice, &text)) &&
           result_text(call, buffer_bytes(&text));
}

static const Function functions[] = {
    {{"lru_advise", {"source", "options"}, 1},
     SQLITE_DIRECTONLY | SQLITE_RESULT_SUBTYPE,
     .scalar = advise_function},
    {{"lru_advice_render", {"advice", "format"}, 1}, FUNCTION_PURE, .scalar = render},
};

int register_advice(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
