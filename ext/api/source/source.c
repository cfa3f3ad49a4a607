/*   'requests'   'aux.requests'   'SELECT url AS key FROM log ORDER BY at'   'file:web.txt'
 *
 * This file works out which of these an argument is. source_rows.c reads the first three. */
#include "api/source/source.h"

#include "api/glue/arguments.h"
#include "api/source/source_rows.h"
#include "base/buffer.h"
#include "trace/file.h"
#include "trace/packed.h"

typedef enum Kind { KIND_NONE, KIND_ROWID_TABLE, KIND_WITHOUT_ROWID, KIND_OWN_ORDER } Kind;

typedef struct Relation {
    Kind kind;
    Buffer schema;
    const char *name;
} Relation;

/* Looks for a table or view in one schema, or if `schema` is NULL wherever SQLite would. */
static bool find_in_schema(Call *call, const char *subject, const char *schema, const char *name,
                           Relation *relation) {
    Query *query = query_prepare(call, subject,
                                 "SELECT schema, type IN ('view', 'virtual'), wr "
                                 "FROM pragma_table_list(%Q) "
                                 "WHERE coalesce(schema = %Q COLLATE NOCASE, 1) "
                                 "ORDER BY schema <> 'temp', rowid",
                                 name, schema);
    bool found;
    if (!query || !query_step(query, &found))
        return false;
    if (found) {
        const char *home = (const char *)sqlite3_column_text(query->statement, 0);
        if (!home)
            return job_out_of_memory(&call->job);
        buffer_append_text(&relation->schema, home);
        relation->name = name;
        relation->kind = sqlite3_column_int(query->statement, 1)   ? KIND_OWN_ORDER
                         : sqlite3_column_int(query->statement, 2) ? KIND_WITHOUT_ROWID
                                                                   : KIND_ROWID_TABLE;
    }
    query_finish(query);
    return job_ok(&call->job);
}

static bool find_relation(Call *call, const char *subject, const char *text, Relation *relation) {
    if (!find_in_schema(call, subject, NULL, text, relation))
        return false;
    const char *dot = strchr(text, '.');
    if (relation->kind != KIND_NONE || !dot)
        return true;
    Buffer schema = {.job = &call->job};
    buffer_append(&schema, (Bytes){(const uint8_t *)text, (size_t)(dot - text)});
    return find_in_schema(call, subject, buffer_text(&schema), dot + 1, relation);
}

static bool feed_relation(Feed *feed, Relation *relation) {
    const char *schema = buffer_text(&relation->schema);
    if (relation->kind == KIND_WITHOUT_ROWID)
        return job_fail(&feed->call->job,
                        "%s is a WITHOUT ROWID table, which has no order of arrival; pass a query "
                        "such as 'SELECT key FROM ... ORDER BY ...'",
                        bytes_quote(bytes_of_text(relation->name)).text);
    Query *all = query_prepare(feed->call, feed->subject, "SELECT * FROM \"%w\".\"%w\"", schema,
                               relation->name);
    if (!all)
        return false;
    return relation->kind == KIND_OWN_ORDER ? feed_query(feed, all)
                                            : feed_table(feed, all, schema, relation->name);
}

static bool feed_text(Feed *feed, const char *text) {
    Call *call = feed->call;
    Relation relation = {.schema = {.job = &call->job}};
    if (!find_relation(call, feed->subject, text, &relation))
        return false;
    if (relation.kind != KIND_NONE)
        return feed_relation(feed, &relation);
    if (strncmp(text, "file:", 5) == 0)
        return trace_file_feed(&call->job, text + 5, feed->needs, feed->builder);
    if (!query_is_likely(text))
        return job_fail(&call->job,
                        "no such table: %s; %s must be a table, a view, one read-only query, "
                        "'file:path' or a BLOB from trace_pack",
                        bytes_quote(bytes_of_text(text)).text, feed->subject);
    Query *query = query_prepare_untrusted(call, feed->subject, text);
    return query && feed_query(feed, query);
}

static bool read_text_source(Call *call, int index, Needs needs, Trace *trace) {
    const char *text = "";
    if (!argument_text(call, index, &text))
        return false;
    job_stage(&call->job, "reading", 0);
    Feed feed = {.call = call,
                 .subject = call->signature->arguments[index],
                 .needs = needs,
                 .builder = trace_builder_start(&call->job, needs)};
    return feed.builder && feed_text(&feed, text) && trace_builder_finish(feed.builder, trace);
}

bool source_read(Call *call, int index, Needs needs, Trace *trace) {
    Bytes blob;
    bool ok = sqlite3_value_type(call->argv[index]) == SQLITE_BLOB
                  ? argument_blob(call, index, &blob) && packed_read(&call->job, blob, needs, trace)
                  : read_text_source(call, index, needs, trace);
    return ok && trace_check_needs(&call->job, trace, needs);
}
