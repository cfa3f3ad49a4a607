#include "api/glue/query.h"

#include "base/memory.h"

/* A view that names itself as a source would otherwise recurse until the stack ran out. */
enum { QUERY_DEPTH_MAX = 16 };

static void finalize(void *query) {
    sqlite3_finalize(((Query *)query)->statement);
}

static bool fail_as_sqlite_did(Query *query, int code) {
    Job *job = &query->call->job;
    Connection *connection = query->call->connection;
    if (code == SQLITE_NOMEM)
        return job_out_of_memory(job);
    if (code == SQLITE_INTERRUPT)
        job_record_status(job, STATUS_INTERRUPTED);
    /* A program retries on SQLITE_BUSY, for one, so the code must reach it. */
    if (job_ok(job))
        query->call->inner_code = code;
    if (connection->is_too_deep)
        return job_fail(job,
                        "%s is nested more than %d deep; check for a view or query that names "
                        "itself",
                        query->subject, QUERY_DEPTH_MAX);
    return job_fail(job, "cannot read %s: %s", query->subject, sqlite3_errmsg(connection->db));
}

/* Takes `sql`, which came from sqlite3_mprintf(). Whatever follows its first statement is never
 * prepared, since preparing alone applies some PRAGMAs. */
static Query *prepare(Call *call, const char *subject, char *sql, bool *has_tail) {
    Query *query = memory_allocate_resource(&call->job, sizeof *query, finalize);
    if (query) {
        *query = (Query){.call = call, .subject = subject};
        call->connection->is_too_deep = false;
        const char *tail = NULL;
        int code = sql ? sqlite3_prepare_v2(call->connection->db, sql, -1, &query->statement, &tail)
                       : SQLITE_NOMEM;
        *has_tail = tail && *tail;
        if (code != SQLITE_OK)
            fail_as_sqlite_did(query, code);
    }
    sqlite3_free(sql);
    return job_ok(&call->job) ? query : NULL;
}

Query *query_prepare(Call *call, const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    bool has_tail;
    return prepare(call, subject, sql, &has_tail);
}

static const char *after(const char *text, const char *closer) {
    const char *found = strstr(text, closer);
    return found ? found + strlen(closer) : text + strlen(text);
}

/* Passes over white space and comments. SQLite takes a byte order mark for white space. */
static const char *skip_blanks(const char *sql) {
    for (;;) {
        sql += strspn(sql, " \t\n\v\f\r");
        if (strncmp(sql, "\xEF\xBB\xBF", 3) == 0)
            sql += 3;
        else if (strncmp(sql, "--", 2) == 0)
            sql = after(sql, "\n");
        else if (strncmp(sql, "/*", 2) == 0)
            sql = after(sql + 2, "*/");
        else
            return sql;
    }
}

static const char *token_end(const char *token) {
    static const char digits[] = "0123456789";
    static const char word[] = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (strchr("'\"`[", *token))
        return after(token + 1, (char[]){(char)(*token == '[' ? ']' : *token), '\0'});
    const char *end = token + strspn(token, digits);
    end += *end == '.' && (end > token || strspn(end + 1, digits) > 0);
    bool is_number = end > token;
    end += strspn(end, word);
    if (is_number && strchr("eE", end[-1]) && strspn(end, "+-") == 1 && strspn(end + 1, digits) > 0)
        end += 1 + strspn(end + 1, digits);
    return end > token ? end : token + 1;
}

Bytes sql_next_token(const char **sql) {
    const char *token = skip_blanks(*sql);
    *sql = *token ? token_end(token) : token;
    return (Bytes){(const uint8_t *)token, (size_t)(*sql - token)};
}

/* The first semicolon outside quotes and comments, or the end of the text. */
static const char *statement_end(const char *sql) {
    while (*(sql = skip_blanks(sql)) && *sql != ';')
        sql = token_end(sql);
    return sql;
}

bool query_is_likely(const char *text) {
    const char *sql = skip_blanks(text);
    return *sql == '(' || sqlite3_strnicmp(sql, "SELECT", 6) == 0 ||
           sqlite3_strnicmp(sql, "WITH", 4) == 0 || sqlite3_strnicmp(sql, "VALUES", 6) == 0;
}

Query *query_prepare_untrusted(Call *call, const char *subject, const char *text) {
    Job *job = &call->job;
    const char *end = statement_end(text);
    const char *rest = end;
    while (*rest == ';')
        rest = skip_blanks(rest + 1);
    Query *query = NULL;
    bool has_tail = *rest != '\0';
    /* In parentheses, anything but a query is a syntax error before it can take effect. */
    if (!has_tail && query_is_likely(text)) {
        char *sql = sqlite3_mprintf("SELECT * FROM (\n%.*s\n)", (int)(end - text), text);
        query = prepare(call, subject, sql, &has_tail);
    }
    if (!query || has_tail || !sqlite3_stmt_readonly(query->statement))
        job_record_error(job, "%s must be one read-only query (SELECT, WITH or VALUES), not %s",
                         subject, bytes_quote(bytes_of_text(text)).text);
    else if (sqlite3_bind_parameter_count(query->statement) > 0)
        job_record_error(job,
                         "%s has a parameter, which nothing can bind; put the value in the text "
                         "with quote()",
                         subject);
    return job_ok(job) ? query : NULL;
}

bool query_step(Query *query, bool *has_row) {
    Connection *connection = query->call->connection;
    connection->is_too_deep = connection->query_depth == QUERY_DEPTH_MAX;
    if (connection->is_too_deep)
        return fail_as_sqlite_did(query, SQLITE_ERROR);
    connection->query_depth++;
    int code = sqlite3_step(query->statement);
    connection->query_depth--;
    *has_row = code == SQLITE_ROW;
    return code == SQLITE_ROW || code == SQLITE_DONE || fail_as_sqlite_did(query, code);
}

void query_finish(Query *query) {
    memory_free(&query->call->job, query);
}
