/* A bloom_set in memory, tied to its shadow table, NAME_buckets(id INTEGER PRIMARY KEY, data).
 *
 * When SQLite reloads a schema in the middle of a transaction, it connects a table a second time
 * while the first connection still has keys to save. So they all share one store. */
#ifndef LRUBLOOM_API_BLOOM_SET_STORE_H
#define LRUBLOOM_API_BLOOM_SET_STORE_H

#include "api/glue/call.h"
#include "api/glue/table.h"
#include "bloom/set/set.h"

#define SHADOW_SUFFIX "buckets"

/* The module's data: the stores of one connection. */
typedef struct SetStores {
    Connection *connection;
    struct SetStore *first;
} SetStores;

typedef enum SetStatement { SET_READ, SET_WRITE, SET_DELETE, SET_STATEMENTS } SetStatement;

typedef struct SetStore {
    BloomSet set;
    SetStores *stores;
    struct SetStore *next;
    int references;
    char *schema;
    char *name;
    char *shadow; /* the shadow table's name as SQL */
    sqlite3_stmt *statements[SET_STATEMENTS];
    unsigned data_version; /* of the database, when memory was last known to match it */
    int sqlite_code;       /* if the call in progress failed in SQLite, how */
    int cursors;           /* that are open */
    int calls;             /* in progress: more than one only by way of the shadow table */
    bool must_forget;      /* when they have ended */
} SetStore;

/* Finds or makes the store; NULL if out of memory. It reads nothing, so that a damaged set can
 * still be dropped. */
SetStore *set_store_open(SetStores *stores, const char *schema, const char *name);
void set_store_close(SetStore *store);

/* Each use of `store->set` lies between these two. The second is due even if the first fails. It
 * returns an SQLite code, and with an error puts a message in `table`. */
bool set_store_begin_call(SetStore *store, Call *call);
int set_store_end_call(SetStore *store, Call *call, sqlite3_vtab *table);

/* Runs SQL from an sqlite3_mprintf() format, during a call. */
bool set_store_execute(Job *job, SetStore *store, const char *format, ...);

/* Drops what is in memory, saved or not. */
void set_store_forget(SetStore *store);

/* Drops what is in memory unless there are changes to save. */
void set_store_forget_if_saved(SetStore *store);

/* The same, but only if the database may have changed since the last check. The caller must be in
 * a read transaction. */
void set_store_check_for_changes(SetStore *store);

/* Reads every stored row. Fails the job if any is damaged. */
bool set_store_verify(Job *job, SetStore *store);

typedef struct SetTable {
    sqlite3_vtab base;
    SetStore *store;
    bool awaits_savepoint; /* it was created in this transaction and has been told of none */
    int savepoints;        /* how many are open, not counting one that failed to open */
} SetTable;

static inline SetStore *set_store_of(sqlite3_vtab *table) {
    return ((SetTable *)table)->store;
}

/* cursor.c */
int set_table_best_index(sqlite3_vtab *table, sqlite3_index_info *info);
int set_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int set_cursor_close(sqlite3_vtab_cursor *base);
int set_cursor_filter(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int argc,
                      sqlite3_value **argv);
int set_cursor_next(sqlite3_vtab_cursor *cursor);
int set_cursor_eof(sqlite3_vtab_cursor *cursor);
int set_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column);
int set_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);

extern const TableFunction set_stats_function;

/* module.c */
int register_bloom_set(Connection *connection);

#endif
