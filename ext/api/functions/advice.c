/*   SELECT lru_advise('file:access.log', '{"server": "nginx", "ttl": "10m", "target": 0.8}');
 *   SELECT lru_advice_render(lru_advise('requests'), 'html');
 */
#include "advice/advice.h"
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/source/source.h"

enum { SOURCE, OPTIONS };
enum { ADVICE, FORMAT };

static bool read_source(Call *call, Question *question, AdviceInput *input) {
    Source source;
    if (!source_find(call, SOURCE, &source))
        return false;
    Description *description = &source.description;
    const Sampling *asked = &question->sampling;
    bool is_file = input->source && strncmp(input->source, "file:", strlen("file:")) == 0;
    if (!question_finish(question, is_file ? description->files[0] : NULL))
        return false;
    if (is_file)
        return question_load_files(question, description->files, 1, input);
    if (json_object_size(question->description) > 0)
        return job_fail(&call->job,
                        "options such as key and format are for a source 'file:path'; leave "
                        "them out, and name the columns in a description or a query");
    Sampling *own = &description->sample;
    if (!source.packed.data && (sampling_is_fixed(asked) || (own->rate == 0 && !own->is_auto)))
        *own = (Sampling){asked->rate, asked->is_auto, own->seed};
    input->samples_to_fit = own->is_auto;
    description->hints = question_rule_hints(question);
    /* The server's settings must drop the parameters that the source does. */
    if (input->source && document_is_object(bytes_of_text(input->source)))
        question->description =
            document_parse(&call->job, "the source", bytes_of_text(input->source));
    return job_ok(&call->job) &&
           source_load(&call->job, &source, question_needs(question), input->trace);
}

static bool advise_function(Call *call) {
    json_t *given = NULL;
    Question question;
    Trace trace, members;
    if (!argument_document(call, OPTIONS, &given) || !question_read(&call->job, given, &question))
        return false;
    AdviceInput input = {.trace = &trace, .members = question.members ? &members : NULL};
    if ((sqlite3_value_type(call->argv[SOURCE]) != SQLITE_BLOB &&
         !argument_text(call, SOURCE, &input.source)) ||
        (question.members &&
         !source_read_text(call, "members", question.members, (Needs){0}, &members)) ||
        !read_source(call, &question, &input))
        return false;
    const json_t *advice = advise(&question, &input);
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
