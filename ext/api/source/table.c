#include "api/source/table.h"

#include "api/families.h"
#include "api/glue/arguments.h"
#include "base/memory.h"
#include "source/formats/excerpt.h"
#include "source/formats/web/table.h"
#include "source/load.h"

#include <math.h>
#include <stdio.h>

/* A table's reader, with its state. */
typedef struct Feed {
    Reader reader;
    Input input;
    Query *query;
    ColumnNames header;
    Key key;     /* of the latest row, where it has one column */
    Buffer json; /* its fields */
    Loader loader;

    /* Copies of the first rows, if they were read ahead to see whether they are web requests. The
     * query is not run again, since it may be slow or read a pipe. */
    sqlite3_value **held;
    size_t held_count, held_taken; /* of values */
    sqlite3_value **held_row;      /* the latest row, if it is one of those */
    bool has_ended;

    Web *web;           /* NULL unless they are */
    Bytes *cells;       /* the latest row as text */
    NumberText *digits; /* of its numbers */
} Feed;

/* From SQL values to an access */

/* A NULL part is empty, and a key of nothing but NULLs is NULL. */
static bool join_key(Feed *feed, sqlite3_value **values) {
    Key keys[CHOICE_COLUMNS_MAX];
    Bytes parts[CHOICE_COLUMNS_MAX];
    feed->key = (Key){.is_null = true};
    for (size_t i = 0; i < feed->reader.columns->key_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): key_count is at most count */
        if (!value_key(feed->input.job, values[i], &keys[i]))
            return false;
        feed->key.is_null &= keys[i].is_null;
        feed->key.is_blob |= keys[i].is_blob;
        parts[i] = keys[i].bytes;
    }
    bool is_joined = columns_join_key(&feed->reader, parts);
    feed->key.bytes = feed->reader.access.key;
    return is_joined;
}

/* An op is a word even if it is written as a number. */
static bool store_value(Reader *reader, BoundColumn *column, sqlite3_value *value) {
    Job *job = reader->input->job;
    int type = sqlite3_value_type(value);
    Cell cell = {0};
    NumberText digits;
    if (type == SQLITE_TEXT) {
        Bytes text = value_bytes(value);
        return text.data ? columns_store_text(reader, column, text_trim(text))
                         : job_out_of_memory(job);
    }
    if (type == SQLITE_INTEGER && column->role != ROLE_OP) {
        int64_t integer = sqlite3_value_int64(value);
        if (integer >= 0 && columns_store_quickly(reader, column, integer))
            return true;
        cell = (Cell){.is_number = true, .number = number_of_integer(integer)};
    } else if (type == SQLITE_BLOB) {
        cell.text = bytes_of_text("a BLOB");
    } else if (type != SQLITE_NULL) {
        cell.is_number = column->role != ROLE_OP && value_number(value, &cell.number);
        if (!cell.is_number)
            cell.text = value_key_bytes(job, value, type, &digits);
    }
    return columns_store(reader, column, &cell);
}

static bool store_values(Reader *reader, sqlite3_value **values) {
    Columns *columns = reader->columns;
    reader->access.size = ABSENT;
    for (size_t i = columns->key_count; i < columns->count; i++)
        if (!store_value(reader, &columns->items[i], values[i]))
            return false;
    return reader->access.repeats <= 1 || reader_set_count(reader, reader->access.repeats);
}

/* Takes a value for each of the reader's columns. A row that is no request, as when its key is
 * NULL, is left with no `repeats`. */
ALWAYS_INLINE bool read_row(Feed *feed, sqlite3_value **values) {
    Reader *reader = &feed->reader;
    Access *access = &reader->access;
    feed->input.line++;
    if (!(reader->columns->key_count == 1 ? value_key(feed->input.job, values[0], &feed->key)
                                          : join_key(feed, values)))
        return false;
    /* Field by field: one wide copy would stall on the two narrow stores just made. */
    access->key.data = feed->key.bytes.data;
    access->key.size = feed->key.bytes.size;
    access->is_blob = feed->key.is_blob;
    access->repeats = !feed->key.is_null;
    return reader->columns->count == 1 || feed->key.is_null || store_values(reader, values);
}

/* Stepping through a query */

static bool step(Feed *feed, bool *found) {
    *found = feed->held_taken < feed->held_count;
    feed->held_row = *found ? feed->held + feed->held_taken : NULL;
    feed->held_taken += *found ? feed->header.count : 0;
    return *found || feed->has_ended || query_step(feed->query, found);
}

/* SQLite calls these values unprotected, but the outer statement holds the connection's mutex. */
static sqlite3_value *value_at(const Feed *feed, size_t index) {
    return feed->held_row ? feed->held_row[index]
                          : sqlite3_column_value(feed->query->statement, (int)index);
}

static bool next(Reader *reader, bool *found) {
    Feed *feed = reader->state;
    while (step(feed, found)) {
        if (!*found)
            return true;
        sqlite3_value *values[BOUND_COLUMNS_MAX];
        size_t i = 0;
        do
            values[i] = value_at(feed, reader->columns->items[i].index);
        while (++i < reader->columns->count);
        if (!read_row(feed, values))
            return false;
        if (reader->access.repeats > 0)
            return true;
        reader->tally.skipped++;
    }
    return false;
}

/* Web requests */

static bool write_cells(Feed *feed) {
    Job *job = feed->input.job;
    for (size_t i = 0; i < feed->header.count; i++) {
        sqlite3_value *value = value_at(feed, i);
        int type = sqlite3_value_type(value);
        feed->cells[i] = type == SQLITE_NULL   ? bytes_of_text("")
                         : type == SQLITE_TEXT ? value_bytes(value)
                         : type == SQLITE_BLOB
                             ? value_blob(value)
                             : value_key_bytes(job, value, type, &feed->digits[i]);
        if (!feed->cells[i].data)
            return job_out_of_memory(job);
    }
    return true;
}

static bool next_request(Reader *reader, bool *found) {
    Feed *feed = reader->state;
    while (step(feed, found)) {
        if (!*found)
            return log_check_unreadable(reader);
        feed->input.line++;
        if (!write_cells(feed) || !web_table_read(reader, feed->web, feed->cells, found))
            return false;
        if (*found)
            return true;
    }
    return false;
}

static void free_held_rows(void *resource) {
    Feed *feed = resource;
    for (size_t i = 0; i < feed->held_count; i++)
        sqlite3_value_free(feed->held[i]);
}

static bool hold_first_rows(Job *scratch, Feed *feed, WebSample *sample) {
    Job *job = feed->input.job;
    size_t capacity = 0;
    for (bool has_room = true, found; has_room;) {
        if (!query_step(feed->query, &found))
            return false;
        if ((feed->has_ended = !found))
            return true;
        sqlite3_value **held = memory_reserve(
            job, feed->held, &capacity, feed->held_count + feed->header.count, sizeof(void *));
        if (!held)
            return false;
        feed->held = held;
        for (size_t i = 0; i < feed->header.count; i++)
            if (!(held[feed->held_count++] = sqlite3_value_dup(value_at(feed, i))))
                return job_out_of_memory(job);
        if (!write_cells(feed) || !web_sample_add_row(scratch, sample, feed->cells, &has_room))
            return false;
    }
    return true;
}

/* Sets `feed->web` if the rows are web requests. */
static bool find_requests(Feed *feed) {
    Job scratch, *job = feed->input.job;
    Web *web = memory_allocate(job, 1, sizeof *web);
    feed->cells = memory_allocate(job, feed->header.count, sizeof *feed->cells);
    feed->digits = memory_allocate(job, feed->header.count, sizeof *feed->digits);
    WebSample sample = {feed->header.names, NULL, min_u64(feed->header.count, SAMPLE_COLUMNS_MAX)};
    bool is_web = false;
    job_begin_child(&scratch, job, true);
    bool is_sound =
        job_ok(job) && hold_first_rows(&scratch, feed, &sample) &&
        (sample.row_count == 0 || web_table_start(&feed->reader, web, &sample, &is_web));
    memory_free_all(&scratch);
    feed->web = is_web ? web : NULL;
    feed->reader.next = is_web ? next_request : next;
    return job_adopt(job, &scratch) && is_sound;
}

/* Opening a table */

/* JSON has neither BLOBs, which become hexadecimal text, nor infinities. */
static void append_json_value(Buffer *json, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        buffer_append_text(json, "null");
    } else if (type == SQLITE_INTEGER) {
        buffer_printf(json, "%lld", sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value);
        buffer_append_text(json, isfinite(real) ? number_format(real).text
                                 : real > 0     ? "9e999"
                                                : "-9e999");
    } else {
        Bytes bytes = type == SQLITE_TEXT ? value_bytes(value) : value_blob(value);
        if (!bytes.data) {
            job_out_of_memory(json->job);
        } else if (type == SQLITE_TEXT) {
            buffer_append_json_string(json, bytes);
        } else {
            buffer_append_byte(json, '"');
            for (size_t i = 0; i < bytes.size; i++)
                buffer_printf(json, "%02X", bytes.data[i]);
            buffer_append_byte(json, '"');
        }
    }
}

static void list_fields(Reader *reader, Fields *fields) {
    Feed *feed = reader->state;
    Buffer *json = &feed->json;
    json->size = 0;
    for (size_t i = 0; i < feed->header.count; i++) {
        buffer_append_byte(json, i > 0 ? ',' : '{');
        buffer_append_json_string(json, feed->header.names[i]);
        buffer_append_byte(json, ':');
        append_json_value(json, value_at(feed, i));
    }
    buffer_append_byte(json, '}');
    fields->object = buffer_bytes(json);
    if (feed->web)
        web_list_fields(feed->web, feed->header.names, feed->header.count, fields);
}

/* The names are copied, since SQLite's own do not outlast the query. */
static bool read_header(Job *job, const Query *query, ColumnNames *header) {
    header->count = (size_t)sqlite3_column_count(query->statement);
    Bytes *names = memory_allocate(job, header->count, sizeof *names);
    Buffer listing = {.job = job};
    for (size_t i = 0; names && i < header->count; i++) {
        const char *name = sqlite3_column_name(query->statement, (int)i);
        if (!name)
            return job_out_of_memory(job);
        Buffer copy = {.job = job};
        buffer_append_text(&copy, name);
        names[i] = bytes_of_text(buffer_text(&copy));
        buffer_append_text(&listing, i > 0 ? ", " : "it has only ");
        buffer_append_printable(&listing, names[i]);
    }
    header->names = names;
    header->listing = buffer_text(&listing);
    header->hint = ", or rename a column in a query such as 'SELECT url AS key FROM log ORDER BY "
                   "rowid'";
    return job_ok(job);
}

/* Makes the feed's query one that gives a table's rows in their order. */
static bool order_rows(Feed *feed, const SourceTable *table) {
    if (table->rowid && feed->query == table->query)
        feed->query = query_prepare(table->query->call, table->subject,
                                    "SELECT * FROM \"%w\".\"%w\" AS t NOT INDEXED ORDER BY t.%s",
                                    table->schema, table->name, table->rowid);
    return feed->query != NULL;
}

static Feed *start_feed(const SourceTable *table, ReadOptions options) {
    static const Format format = {"a table", .content = CONTENT_COLUMNS,
                                  .list_fields = list_fields};
    Job *job = &table->query->call->job;
    Feed *feed = memory_allocate_resource(job, sizeof *feed, free_held_rows);
    if (!feed)
        return NULL;
    Reader *reader = &feed->reader;
    *reader = (Reader){&feed->input, &format, options, next, feed, access_blank()};
    feed->input = (Input){job, .is_table = true};
    snprintf(feed->input.name.text, sizeof feed->input.name.text, "%s", table->subject);
    feed->query = table->query;
    feed->json.job = reader->fields.job = job;
    const char *log_format = options.description->log_format;
    if (log_format && !web_is_mapping(log_format)) {
        job_record_error(job, "a table's log_format must say what its columns are, as in "
                              "{\"path\": \"$request_uri\"}; a server's own string is for files");
        return NULL;
    }
    if (!read_header(job, table->query, &feed->header) || !columns_choose(reader, true))
        return NULL;
    ColumnNames header = feed->header;
    const Bytes key_name = bytes_of_text(role_name(ROLE_KEY));
    if (header.count == 1 && !options.description->choices[ROLE_KEY].columns[0].name)
        header.names = &key_name; /* a lone column is the key, whatever it is called */
    if (header.count > 1 && web_table_is_possible(reader, &header, NULL) &&
        !(order_rows(feed, table) && find_requests(feed)))
        return NULL;
    bool is_bound =
        feed->web ? web_table_locate(reader, feed->web, &header) : columns_locate(reader, &header);
    return is_bound ? feed : NULL;
}

Reader *source_table_open(const SourceTable *table, ReadOptions options) {
    Feed *feed = start_feed(table, options);
    return feed && order_rows(feed, table) ? &feed->reader : NULL;
}

/* Loading a trace */

ALWAYS_INLINE bool load_row(Feed *feed) {
    const Access *access = &feed->reader.access;
    if (access->repeats == 1)
        return loader_add(&feed->loader, access);
    feed->reader.tally.skipped += access->repeats == 0;
    for (uint64_t i = 0; i < access->repeats; i++)
        if (!loader_add(&feed->loader, access))
            return false;
    return true;
}

static bool load_query(Feed *feed) {
    bool found;
    while (feed->reader.next(&feed->reader, &found) && found && load_row(feed))
        continue;
    query_finish(feed->query);
    return job_ok(feed->input.job);
}

/* lrubloom_internal_feed(value, ...) takes a table's rows from inside SQLite's own loop, at half
 * the cost of stepping through them. It gives NULL to go on and 1 to stop. */
static void feed_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Feed *feed = ((Binding *)sqlite3_user_data(context))->connection->feed;
    if (!feed || (size_t)argc != feed->reader.columns->count)
        sqlite3_result_error(context, "lrubloom_internal_feed: only for lrubloom's own use", -1);
    else if (!read_row(feed, argv) || !load_row(feed))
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

/* The reader's columns, as arguments in SQL. */
static const char *list_arguments(const Feed *feed) {
    const Columns *columns = feed->reader.columns;
    Buffer list = {.job = feed->input.job};
    for (size_t i = 0; i < columns->count; i++) {
        char *column = sqlite3_mprintf("%st.\"%w\"", i > 0 ? ", " : "",
                                       feed->header.names[columns->items[i].index].data);
        if (column)
            buffer_append_text(&list, column);
        else
            job_out_of_memory(list.job);
        sqlite3_free(column);
    }
    return buffer_text(&list);
}

static bool load_table(Feed *feed, const SourceTable *table) {
    Call *call = table->query->call;
    Query *scan = query_prepare(call, table->subject,
                                "SELECT 1 FROM \"%w\".\"%w\" AS t NOT INDEXED "
                                "WHERE lrubloom_internal_feed(%s) ORDER BY t.%s",
                                table->schema, table->name, list_arguments(feed), table->rowid);
    if (feed->query != table->query)
        query_finish(feed->query);
    query_finish(table->query);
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

bool source_table_load(const SourceTable *table, ReadOptions options, Trace *trace) {
    Job *job = &table->query->call->job;
    job_stage(job, "reading", 0);
    Feed *feed = start_feed(table, options);
    if (!feed)
        return false;
    const Columns *columns = feed->reader.columns;
    Role last_role = feed->web ? ROLE_OP : columns->items[columns->count - 1].role;
    Content content = last_role == ROLE_KEY    ? CONTENT_KEYS
                      : last_role <= ROLE_TIME ? CONTENT_KEYS_SIZES_TIMES
                                               : CONTENT_COLUMNS;
    if (!loader_start(job, options, content, &feed->loader) ||
        !(table->rowid && !feed->web ? load_table(feed, table) : load_query(feed)))
        return false;
    const Reader *reader = &feed->reader;
    Reading reading = {.is_log = feed->web != NULL,
                       .is_cdn = reader->is_cdn,
                       .layout = reader->layout,
                       .tally = reader->tally,
                       .caveats = reader->caveats};
    return loader_finish(&feed->loader, &reading, trace);
}
