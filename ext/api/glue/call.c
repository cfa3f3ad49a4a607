#include "api/glue/call.h"

int signature_argument_count(const Signature *signature) {
    int count = 0;
    while (count < ARGUMENTS_MAX && signature->arguments[count])
        count++;
    return count;
}

/* The failure's result code, and unless that is SQLITE_NOMEM a message from sqlite3_malloc(). */
static int describe_failure(Call *call, char **message) {
    Job *job = &call->job;
    progress_erase(&job->progress);
    *message = NULL;
    if (job->status == STATUS_NO_MEMORY)
        return SQLITE_NOMEM;
    /* Hosts such as Datasette know an interrupt by SQLite's exact message. */
    bool is_interrupted = job->status == STATUS_INTERRUPTED;
    *message = is_interrupted ? sqlite3_mprintf("%s", sqlite3_errstr(SQLITE_INTERRUPT))
                              : sqlite3_mprintf("%s: %s", call->signature->name, job->message);
    if (!*message)
        return SQLITE_NOMEM;
    if (is_interrupted)
        return SQLITE_INTERRUPT;
    return call->inner_code ? call->inner_code : SQLITE_ERROR;
}

void call_report_to_context(Call *call, sqlite3_context *context) {
    char *message;
    int code = describe_failure(call, &message);
    if (code == SQLITE_NOMEM) {
        sqlite3_result_error_nomem(context);
        return;
    }
    sqlite3_result_error(context, message, -1);
    sqlite3_result_error_code(context, code);
    sqlite3_free(message);
}

int call_report_to_table(Call *call, sqlite3_vtab *table) {
    sqlite3_free(table->zErrMsg);
    return describe_failure(call, &table->zErrMsg);
}

int cursor_allocate(size_t size, sqlite3_vtab_cursor **cursor) {
    *cursor = sqlite3_malloc64(size);
    if (!*cursor)
        return SQLITE_NOMEM;
    memset(*cursor, 0, size);
    return SQLITE_OK;
}
