#include "api/glue/guard.h"

#include "api/glue/query.h"

#include <stdio.h>

enum { TEMP_DATABASE = 1 };

static bool begins_with(const char *text, const char *prefix) {
    return sqlite3_strnicmp(text, prefix, (int)strlen(prefix)) == 0;
}

static bool mentions(const char *text, const char *name) {
    for (; *text; text++)
        if ((*text | ' ') == (*name | ' ') && begins_with(text, name))
            return true;
    return false;
}

/* Whether a CREATE TABLE or CREATE INDEX calls the function, outside its strings and comments. */
static bool calls(const char *sql, const char *name) {
    if (!mentions(sql, name))
        return false;
    bool is_in_body = false;
    Bytes previous = {0};
    for (Bytes token; (token = sql_next_token(&sql)).size > 0; previous = token) {
        /* A parameter such as $a(') can hold a lone quote, so no later quote is trusted. */
        if (strchr("$@:#", token.data[0]))
            return mentions(sql, name);
        if (token.data[0] == '(' && is_in_body && bytes_match(previous, name))
            return true;
        is_in_body |= token.data[0] == '(';
        if (token.size >= 2 && strchr("\"`[", token.data[0]))
            token = (Bytes){token.data + 1, token.size - 2};
    }
    return false;
}

/* SQLite writes these prefixes itself. Any other spelling was made by hand, and is suspect. */
static bool may_call(const char *sql, const char *name, bool is_nested) {
    if (begins_with(sql, "CREATE VIEW ") || begins_with(sql, "CREATE TRIGGER "))
        return false;
    if (begins_with(sql, "CREATE TABLE ") || begins_with(sql, "CREATE INDEX ") ||
        begins_with(sql, "CREATE UNIQUE INDEX "))
        return calls(sql, name);
    if (!begins_with(sql, "CREATE VIRTUAL TABLE "))
        return mentions(sql, name);
    return is_nested && mentions(sql + strcspn(sql, "("), name);
}

static bool check_schema(Call *call, const char *database, bool is_nested) {
    Query *query =
        query_prepare(call, "the schema",
                      "SELECT sql, name FROM \"%w\".sqlite_schema WHERE sql NOTNULL", database);
    if (!query)
        return false;
    bool has_row;
    while (query_step(query, &has_row) && has_row) {
        const char *sql = (const char *)sqlite3_column_text(query->statement, 0);
        if (!sql)
            return job_out_of_memory(&call->job);
        if (may_call(sql, call->signature->name, is_nested)) {
            const char *name = (const char *)sqlite3_column_text(query->statement, 1);
            return job_fail(&call->job,
                            "unsafe use in the definition of %s; a stored schema may not call this "
                            "function, so move that to the temp schema or drop it",
                            bytes_quote(bytes_of_text(name ? name : "")).text);
        }
    }
    query_finish(query);
    return job_ok(&call->job);
}

/* fts5 takes the name of its ranking function from a row of data, which no schema shows. This is
 * the statement that it sorts with. */
static bool is_fts5_ranking(sqlite3_stmt *statement, const char *name) {
    const char *sql = sqlite3_sql(statement);
    char order[64];
    snprintf(order, sizeof order, "' ORDER BY %s(", name);
    return sql && begins_with(sql, "SELECT rowid, rank FROM '") && mentions(sql, order);
}

bool guard_check(Call *call, bool is_table_function) {
    sqlite3 *db = call->connection->db;
    if (sqlite3_txn_state(db, NULL) == SQLITE_TXN_NONE)
        return true;
    int running = 0;
    for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
        if (!sqlite3_stmt_busy(statement))
            continue;
        running++;
        if (is_fts5_ranking(statement, call->signature->name))
            return job_fail(&call->job, "unsafe use as the rank of an fts5 table");
    }
    /* A virtual table's statement runs inside another, so there is one more than the host's and
     * our own. A table function cannot be reached from a schema in any other way. */
    bool is_nested = running > 1 + call->connection->query_depth;
    if (is_table_function && !is_nested)
        return true;
    const char *database;
    for (int i = 0; (database = sqlite3_db_name(db, i)); i++)
        if (i != TEMP_DATABASE && sqlite3_txn_state(db, database) != SQLITE_TXN_NONE &&
            !check_schema(call, database, is_nested))
            return false;
    return true;
}
