/*   'requests'   'aux.requests'   'SELECT url AS key FROM log ORDER BY at'   'file:web.txt'
 *   '{"file": "access.log*"}'   '{"from": "log", "key": "url"}' */
#include "api/source/source.h"

#include "api/glue/arguments.h"
#include "base/memory.h"
#include "source/load.h"
#include "text/document.h"
#include "trace/packed/packed.h"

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

static bool has_column(const Query *query, const char *name) {
    for (int i = 0; i < sqlite3_column_count(query->statement); i++) {
        const char *candidate = sqlite3_column_name(query->statement, i);
        if (!candidate)
            job_out_of_memory(&query->call->job);
        else if (sqlite3_stricmp(candidate, name) == 0)
            return true;
    }
    return false;
}

/* Finds a name for the rowid that no column of the table has taken. */
static bool name_rowid(Job *job, SourceTable *table) {
    static const char *const names[] = {"rowid", "_rowid_", "oid"};
    for (size_t i = 0; i < COUNT_OF(names) && !table->rowid; i++)
        table->rowid = has_column(table->query, names[i]) ? NULL : names[i];
    return table->rowid ? job_ok(job)
                        : job_fail(job,
                                   "columns called rowid, _rowid_ and oid hide the order of %s; "
                                   "pass a query with ORDER BY",
                                   table->subject);
}

static bool prepare_relation(Call *call, Relation *relation, SourceTable *table) {
    if (relation->kind == KIND_WITHOUT_ROWID)
        return job_fail(&call->job,
                        "%s is a WITHOUT ROWID table, which has no order of arrival; pass a query "
                        "such as 'SELECT key FROM ... ORDER BY ...'",
                        bytes_quote(bytes_of_text(relation->name)).text);
    table->schema = buffer_text(&relation->schema);
    table->name = relation->name;
    table->query = query_prepare(call, table->subject, "SELECT * FROM \"%w\".\"%w\"", table->schema,
                                 table->name);
    return table->query && (relation->kind == KIND_OWN_ORDER || name_rowid(&call->job, table));
}

/* Leaves the table without a query if the text is no table, view or query. */
static bool find_rows(Call *call, const char *text, SourceTable *table) {
    Relation relation = {.schema = {.job = &call->job}};
    if (!find_relation(call, table->subject, text, &relation))
        return false;
    if (relation.kind != KIND_NONE)
        return prepare_relation(call, &relation, table);
    if (query_is_likely(text))
        table->query = query_prepare_untrusted(call, table->subject, text);
    return job_ok(&call->job);
}

static bool find_described(Call *call, const char *text, Source *source) {
    Job *job = &call->job;
    Description *description = &source->description;
    json_t *object = document_parse(job, source->table.subject, bytes_of_text(text));
    if (!object || !description_apply(job, object, description) ||
        !description_check(job, description))
        return false;
    const char *from = description->from;
    return !from || (find_rows(call, from, &source->table) && source->table.query) ||
           job_fail(job,
                    "no such table: %s; from must be a table, a view or one read-only query, and "
                    "a path goes in file",
                    bytes_quote(bytes_of_text(from)).text);
}

static bool find_text(Call *call, const char *subject, const char *text, Source *source) {
    *source = (Source){.table = {subject}};
    if (!find_rows(call, text, &source->table) || source->table.query)
        return job_ok(&call->job);
    if (document_is_object(bytes_of_text(text)))
        return find_described(call, text, source);
    if (strncmp(text, "file:", 5) != 0)
        return job_fail(&call->job,
                        "no such table: %s; %s must be a table, a view, one read-only query, "
                        "'file:path', a JSON description or a BLOB from trace_pack",
                        bytes_quote(bytes_of_text(text)).text, subject);
    const char **path = memory_allocate(&call->job, 1, sizeof *path);
    if (path)
        *path = text + 5;
    source->description.files = path;
    source->description.file_count = 1;
    return path != NULL;
}

/* A JSONB object's first byte has 12 in its low half. So has the L that begins a packed trace. */
static bool check_not_jsonb(Call *call, const char *subject, Bytes blob) {
    bool is_object = blob.size > 0 && blob.data[0] % 16 == 12;
    return !is_object || (blob.size > 1 && memcmp(blob.data, "LB", 2) == 0) ||
           job_fail(&call->job,
                    "%s is a BLOB but no packed trace; if it is JSONB, wrap it in json()", subject);
}

bool source_find(Call *call, int index, Source *source) {
    const char *subject = call->signature->arguments[index];
    const char *text = "";
    if (sqlite3_value_type(call->argv[index]) != SQLITE_BLOB)
        return argument_text(call, index, &text) && find_text(call, subject, text, source);
    *source = (Source){0};
    return argument_blob(call, index, &source->packed) &&
           check_not_jsonb(call, subject, source->packed);
}

bool source_load(Job *job, const Source *source, Needs needs, Trace *trace) {
    if (source->packed.data)
        return packed_read(job, source->packed, needs, trace) &&
               trace_check_needs(job, trace, needs);
    return source->table.query
               ? source_table_load(&source->table, (ReadOptions){&source->description, needs},
                                   trace)
               : trace_load_files(job, &source->description, needs, trace);
}

bool source_read(Call *call, int index, Needs needs, Trace *trace) {
    Source source;
    return source_find(call, index, &source) && source_load(&call->job, &source, needs, trace);
}

bool source_read_text(Call *call, const char *subject, const char *text, Needs needs,
                      Trace *trace) {
    Source source;
    return find_text(call, subject, text, &source) &&
           source_load(&call->job, &source, needs, trace);
}
