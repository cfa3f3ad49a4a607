/*   SELECT lrubloom_write('out/' || name, json, (SELECT count(*) FROM reports)) FROM reports;
 *
 * The scripts in sql/ write through this, since the shell's writefile() cuts a file short when a
 * write fails. It is of no use for anything else: it takes only the names of their files, and only
 * in a program whose SQL could already write them. */
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "os/replace.h"

#include <inttypes.h>

enum { PATH, TEXT, FILES };

typedef struct Files {
    Replacement replacement;
    int64_t count, expected;
} Files;

/* Loading the extension must not give SQL the power to write files where it had none. */
static bool check_host_writes_files(Call *call) {
    sqlite3_stmt *statement = NULL;
    int code =
        sqlite3_prepare_v2(call->connection->db, "SELECT writefile('', '')", -1, &statement, NULL);
    sqlite3_finalize(statement);
    if (code == SQLITE_NOMEM)
        return job_out_of_memory(&call->job);
    return code == SQLITE_OK ||
           job_fail(&call->job, "this program lets SQL write no files, as it has no writefile(); "
                                "use the sqlite3 shell, or write them from the program");
}

static bool check_name(Job *job, const char *path) {
    static const char *const names[] = {"advice.json", "advice.html",   "trace_stats.json",
                                        "hits.json",   "scan.json",     "sizing.json",
                                        "bloom.json",  "pipeline.json", "hll.json"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(slash ? slash + 1 : path, names[i]) == 0)
            return true;
    return job_fail(job, "%s is not one of lrubloom's reports; write other files with writefile()",
                    bytes_quote(bytes_of_text(path)).text);
}

static bool step(Call *call, void *state) {
    Files *files = state;
    const char *path = "";
    const char *text = "";
    return job_may_use_files(&call->job) && (files->count++ > 0 || check_host_writes_files(call)) &&
           argument_text(call, PATH, &path) && check_name(&call->job, path) &&
           argument_text(call, TEXT, &text) &&
           argument_integer(call, FILES, 1, INT64_MAX, &files->expected) &&
           replacement_add(&call->job, &files->replacement, path, bytes_of_text(text));
}

/* SQLite finishes an aggregate even when its statement has failed, which only the count shows. */
static bool finish(Call *call, void *state) {
    Files *files = state;
    if (files->count != files->expected)
        return job_fail(&call->job, "files is %" PRId64 ", but there were %" PRId64 " rows",
                        files->expected, files->count);
    return replacement_commit(&call->job, &files->replacement) &&
           result_integer(call, files->count);
}

static const Function function = {
    {"lrubloom_write", {"path", "text", "files"}, 3},
    SQLITE_DIRECTONLY,
    .state_size = sizeof(Files),
    .step = step,
    .finish = finish,
};

int register_write(Connection *connection) {
    return functions_register(connection, &function, 1);
}
