/*   SELECT lrubloom_version();
 *   SELECT lrubloom_config('threads', 4);
 *   SELECT round_half_even(hit_rate, 4) FROM ...;
 */
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "text/units.h"

static bool version(Call *call) {
    return result_text(call, bytes_of_text(LRUBLOOM_VERSION));
}

static bool round_function(Call *call) {
    double real = 0;
    int64_t digits = 0;
    if (!argument_given(call, 0) || (call->argc > 1 && !argument_given(call, 1)))
        return true;
    if (sqlite3_value_type(call->argv[0]) == SQLITE_FLOAT)
        real = sqlite3_value_double(call->argv[0]); /* which may be infinite */
    else if (!argument_real(call, 0, &real))
        return false;
    return argument_integer(call, 1, INT64_MIN, INT64_MAX, &digits) &&
           result_real(call, round_half_even(real, digits));
}

static bool raise_error(Call *call) {
    const char *message = NULL;
    return argument_text(call, 0, &message) && job_fail(&call->job, "%s", message);
}

enum { THREADS_MAX = 1024, MEMORY_MIN = 1 << 16 };

static bool set(Call *call, uint64_t *setting, uint64_t value) {
    if (call->connection->host.locked && value != *setting)
        return job_fail(&call->job, "this connection is locked, so no setting can change");
    *setting = value;
    return result_count(call, value);
}

static bool configure(Call *call, uint64_t *setting, int64_t min, int64_t max) {
    int64_t value = (int64_t)*setting;
    if (!argument_integer(call, 1, min, max, &value))
        return false;
    return set(call, setting, (uint64_t)value);
}

static bool configure_memory(Call *call, uint64_t *setting) {
    const char *text = NULL;
    uint64_t bytes;
    return argument_text(call, 1, &text) &&
           (text && size_parse(bytes_of_text(text), &bytes) && bytes >= MEMORY_MIN
                ? set(call, setting, bytes)
                : configure(call, setting, MEMORY_MIN, INT64_MAX));
}

static bool config(Call *call) {
    enum { THREADS, MEMORY, PROGRESS, LOCKED };
    static const char *const names[] = {"threads", "memory", "progress", "locked"};
    Host *host = &call->connection->host;
    int setting;
    if (!value_choice(&call->job, call->argv[0], "setting", names, COUNT_OF(names), &setting))
        return false;
    switch (setting) {
    case THREADS: return configure(call, &host->threads, 1, THREADS_MAX);
    case MEMORY: return configure_memory(call, &host->memory);
    case LOCKED: return configure(call, &host->locked, 0, 1);
    default: return configure(call, &host->progress, PROGRESS_NOWHERE, PROGRESS_ON_TTY);
    }
}

static const Function functions[] = {
    {{"lrubloom_config", {"name", "value"}, 1}, SQLITE_DIRECTONLY, .scalar = config},
    {{"lrubloom_error", {"message"}, 1}, SQLITE_INNOCUOUS, .scalar = raise_error},
    {{"round_half_even", {"x", "digits"}, 1}, FUNCTION_PURE, .scalar = round_function},
    /* Last of all: the entry point takes it as proof of a finished load. */
    {{"lrubloom_version", {NULL}, 0}, FUNCTION_PURE, .scalar = version},
};

int register_helpers(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
