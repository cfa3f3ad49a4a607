#include "api/source/source_rows.h"

#include "api/families.h"
#include "api/source/access_values.h"
#include "base/buffer.h"

#include <inttypes.h>

enum { NOWHERE = -1 };

static int find_column(const Query *query, const char *name) {
    for (int i = 0; i < sqlite3_column_count(query->statement); i++) {
        const char *candidate = sqlite3_column_name(query->statement, i);
        if (!candidate)
            job_out_of_memory(&query->call->job);
        else if (sqlite3_stricmp(candidate, name) == 0)
            return i;
    }
    return NOWHERE;
}

static bool refuse_columns(Feed *feed, const Query *query, const char *missing,
                           const char *purpose) {
    Job *job = &feed->call->job;
    Buffer names = {.job = job};
    for (int i = 0; i < sqlite3_column_count(query->statement) && job_ok(job); i++)
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", sqlite3_column_name(query->statement, i));
    return job_fail(job,
                    "%s has no column called %s%s, only %s; name it in a query such as "
                    "'SELECT ... AS %s FROM ... ORDER BY rowid'",
                    feed->subject, missing, purpose, buffer_text(&names), missing);
}

static bool locate_columns(Feed *feed, const Query *query) {
    bool is_alone = sqlite3_column_count(query->statement) == 1;
    feed->key_at = is_alone ? 0 : find_column(query, "key");
    feed->size_at = feed->needs.size && !is_alone ? find_column(query, "size") : NOWHERE;
    feed->time_at = feed->needs.time && !is_alone ? find_column(query, "time") : NOWHERE;
    if (feed->key_at == NOWHERE)
        return refuse_columns(feed, query, "key", "");
    if (feed->size_at == NOWHERE && feed->needs.size == NEED_REQUIRED)
        return refuse_columns(feed, query, "size", " for a capacity in bytes");
    if (feed->time_at == NOWHERE && feed->needs.time == NEED_REQUIRED)
        return refuse_columns(feed, query, "time", " for the ttl");
    return job_ok(&feed->call->job);
}

static bool refuse_value(Feed *feed, const char *column, sqlite3_value *value, const char *unit) {
    return job_fail(&feed->call->job,
                    "row %" PRIu64 " of %s has %s for its %s, which must be %s from 0 up",
                    feed->rows, feed->subject, value_quote(value).text, column, unit);
}

/* `size` and `time` are NULL where they are not read. */
ALWAYS_INLINE bool feed_row(Feed *feed, sqlite3_value *key_value, sqlite3_value *size,
                            sqlite3_value *time) {
    Key key;
    feed->rows++;
    if (!value_key(&feed->call->job, key_value, &key))
        return false;
    if (key.is_null)
        return true;
    /* Field by field: one wide copy would stall on the two narrow stores just made. */
    Access access = {{key.bytes.data, key.bytes.size}, key.is_blob, ABSENT, ABSENT};
    if (size && (access.size = value_size(size)) < 0 && feed->needs.size == NEED_REQUIRED)
        return refuse_value(feed, "size", size, "a whole number of bytes");
    if (time && (access.time = value_time(time)) < 0 && feed->needs.time == NEED_REQUIRED)
        return refuse_value(feed, "time", time, "a number of seconds");
    return trace_builder_add(feed->builder, &access);
}

/* SQLite calls these values unprotected, but the outer statement holds the connection's mutex. */
static sqlite3_value *column_value(const Query *query, int column) {
    return column == NOWHERE ? NULL : sqlite3_column_value(query->statement, column);
}

bool feed_query(Feed *feed, Query *query) {
    bool has_row = locate_columns(feed, query);
    while (has_row && query_step(query, &has_row) && has_row)
        has_row = feed_row(feed, column_value(query, feed->key_at),
                           column_value(query, feed->size_at), column_value(query, feed->time_at));
    query_finish(query);
    return job_ok(&feed->call->job);
}

/* lrubloom_internal_feed(key [, size] [, time]) takes a table's rows from inside SQLite's own
 * loop, at half the cost of stepping through them. It gives NULL to go on and 1 to stop. */
static void feed_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Feed *feed = ((Binding *)sqlite3_user_data(context))->connection->feed;
    if (!feed || argc == 0)
        sqlite3_result_error(context, "lrubloom_internal_feed: only for lrubloom's own use", -1);
    else if (!feed_row(feed, argv[0], feed->size_at == NOWHERE ? NULL : argv[argc > 1],
                       feed->time_at == NOWHERE ? NULL : argv[argc - 1]))
        sqlite3_result_int(context, 1);
}

int register_source_feed(Connection *connection) {
    Binding *binding = binding_create(connection, NULL);
    if (!binding)
        return SQLITE_NOMEM;
    return sqlite3_create_function_v2(connection->db, "lrubloom_internal_feed", -1,
                                      SQLITE_UTF8 | SQLITE_DIRECTONLY, binding, feed_function, NULL,
                                      NULL, binding_destroy);
}

/* A name for the rowid that no column of the table has taken. */
static const char *rowid_name(const Query *all) {
    static const char *const names[] = {"rowid", "_rowid_", "oid"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (find_column(all, names[i]) == NOWHERE)
            return names[i];
    return NULL;
}

bool feed_table(Feed *feed, Query *all, const char *schema, const char *table) {
    Call *call = feed->call;
    const char *rowid = rowid_name(all);
    if (!locate_columns(feed, all))
        return false;
    if (!rowid)
        return job_fail(&call->job,
                        "columns called rowid, _rowid_ and oid hide the order of %s; pass a query "
                        "with ORDER BY",
                        feed->subject);
    Query *scan = query_prepare(
        call, feed->subject,
        "SELECT 1 FROM \"%w\".\"%w\" AS t NOT INDEXED WHERE lrubloom_internal_feed(t.\"%w\"%s%s) "
        "ORDER BY t.%s",
        schema, table, sqlite3_column_name(all->statement, feed->key_at),
        feed->size_at == NOWHERE ? "" : ", t.size", feed->time_at == NOWHERE ? "" : ", t.time",
        rowid);
    query_finish(all);
    if (!scan)
        return false;
    Feed *outer = call->connection->feed;
    call->connection->feed = feed;
    bool has_stopped;
    query_step(scan, &has_stopped);
    call->connection->feed = outer;
    query_finish(scan);
    return job_ok(&call->job);
}
