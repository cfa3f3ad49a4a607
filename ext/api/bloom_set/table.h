/* What the files of the bloom_set module share. */
#ifndef LRUBLOOM_API_BLOOM_SET_TABLE_H
#define LRUBLOOM_API_BLOOM_SET_TABLE_H

#include "api/bloom_set/store.h"

typedef struct SetTable {
    sqlite3_vtab base;
    SetStore *store;
    bool awaits_savepoint; /* it was created in this transaction and has been told of none */
    int savepoints;        /* how many are open, not counting one that failed to open */
} SetTable;

static inline SetStore *set_store_of(sqlite3_vtab *table) {
    return ((SetTable *)table)->store;
}

/* schema.c */
int set_table_create(sqlite3 *db, void *stores, int argc, const char *const *argv,
                     sqlite3_vtab **table, char **error);
int set_table_connect(sqlite3 *db, void *stores, int argc, const char *const *argv,
                      sqlite3_vtab **table, char **error);
int set_table_disconnect(sqlite3_vtab *table);
int set_table_destroy(sqlite3_vtab *table);
int set_table_rename(sqlite3_vtab *table, const char *name);
int set_table_is_shadow(const char *suffix);

/* write.c */
int set_table_update(sqlite3_vtab *table, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);
int set_table_begin(sqlite3_vtab *table);
int set_table_sync(sqlite3_vtab *table);
int set_table_end(sqlite3_vtab *base);
int set_table_savepoint(sqlite3_vtab *base, int savepoint);
int set_table_release(sqlite3_vtab *table, int savepoint);
int set_table_rollback_to(sqlite3_vtab *base, int savepoint);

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

/* A probe for a pointer of this type fills in the BloomSetStats that it points to. That lets
 * bloom_set_stats leave it to SQLite to find a table by its name, and to lock it. */
#define SET_STATS_POINTER "lrubloom_set_stats"

#endif
