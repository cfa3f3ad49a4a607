#include "api/source/source_rows.h"

#include "api/families.h"
#include "api/source/table.h"
#include "source/load.h"

typedef struct Feed {
    SourceColumns columns;
    Loader loader;
    Reading reading;
} Feed;

ALWAYS_INLINE bool load_latest_row(Feed *feed) {
    const Access *access = &feed->columns.access;
    if (access->repeats == 1)
        return loader_add(&feed->loader, access);
    feed->reading.tally.skipped += access->repeats == 0;
    for (uint64_t i = 0; i < access->repeats; i++)
        if (!loader_add(&feed->loader, access))
            return false;
    return true;
}

static bool feed_query(Feed *feed, Query *query) {
    bool has_row = true;
    while (has_row && query_step(query, &has_row) && has_row)
        has_row = source_columns_read_row(&feed->columns, query) && load_latest_row(feed);
    query_finish(query);
    return job_ok(feed->columns.job);
}

/* lrubloom_internal_feed(value, ...) takes a table's rows from inside SQLite's own loop, at half
 * the cost of stepping through them. It gives NULL to go on and 1 to stop. */
static void feed_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Feed *feed = ((Binding *)sqlite3_user_data(context))->connection->feed;
    if (!feed || (size_t)argc != feed->columns.picks.count)
        sqlite3_result_error(context, "lrubloom_internal_feed: only for lrubloom's own use", -1);
    else if (!source_columns_read(&feed->columns, argv) || !load_latest_row(feed))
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

/* The picked columns, as arguments in SQL. */
static const char *list_picks(Job *job, const Picks *picks, const Query *all) {
    Buffer list = {.job = job};
    for (size_t i = 0; i < picks->count; i++) {
        char *column =
            sqlite3_mprintf("%st.\"%w\"", i > 0 ? ", " : "",
                            sqlite3_column_name(all->statement, (int)picks->items[i].index));
        if (column)
            buffer_append_text(&list, column);
        else
            job_out_of_memory(job);
        sqlite3_free(column);
    }
    return buffer_text(&list);
}

static bool feed_table(Feed *feed, const Source *source) {
    Call *call = source->query->call;
    Query *scan =
        query_prepare(call, source->subject,
                      "SELECT 1 FROM \"%w\".\"%w\" AS t NOT INDEXED "
                      "WHERE lrubloom_internal_feed(%s) ORDER BY t.%s",
                      source->schema, source->table,
                      list_picks(&call->job, &feed->columns.picks, source->query), source->rowid);
    query_finish(source->query);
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

bool source_load_rows(const Source *source, Needs needs, Trace *trace) {
    Job *job = &source->query->call->job;
    Feed feed = {0};
    job_stage(job, "reading", 0);
    if (!source_columns_find(source, needs, &feed.columns) ||
        !loader_start(job, &source->description, feed.columns.picks.is_plain, needs, &feed.loader))
        return false;
    feed.reading.caveats.ignores_op = feed.columns.picks.ignores_op;
    feed.reading.caveats.ignores_ttl = feed.columns.picks.ignores_ttl;
    return (source->rowid ? feed_table(&feed, source) : feed_query(&feed, source->query)) &&
           loader_finish(&feed.loader, &feed.reading, trace);
}
