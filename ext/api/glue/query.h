/* SQL that a call runs on its own connection. Statements belong to the call's job. */
#ifndef LRUBLOOM_API_GLUE_QUERY_H
#define LRUBLOOM_API_GLUE_QUERY_H

#include "api/glue/call.h"

typedef struct Query {
    Call *call;
    const char *subject; /* what errors say could not be read, such as "the source" */
    sqlite3_stmt *statement;
} Query;

/* Prepares SQL of our own making, from an sqlite3_mprintf() format. NULL on failure. */
Query *query_prepare(Call *call, const char *subject, const char *format, ...);

/* Whether text begins as a query does. */
bool query_is_likely(const char *text);

/* Prepares a user's text as `SELECT * FROM (text)`, if it is one read-only query without
 * parameters. That guards against mistakes; it is no sandbox. */
Query *query_prepare_untrusted(Call *call, const char *subject, const char *text);

bool query_step(Query *query, bool *has_row);

/* Releases the statement, and with it any lock, before the job ends. */
void query_finish(Query *query);

/* Takes the next token from SQL text: an ASCII word, a number, a string or name with its quotes, or
 * any other single byte. Comments are skipped. The token is empty at the end of the text. */
Bytes sql_next_token(const char **sql);

#endif
