/* All that lrubloom remembers about one SQLite connection. Connections share nothing. */
#ifndef LRUBLOOM_API_GLUE_CONNECTION_H
#define LRUBLOOM_API_GLUE_CONNECTION_H

#include "base/job.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

/* New hosts demand this flag of a function that returns JSON, and old ones ignore it. */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x001000000
#endif

typedef struct Connection {
    Host host; /* first, so that a Host pointer is a Connection pointer */
    sqlite3 *db;
    int references;
    sqlite3_stmt *poll;      /* asks whether to stop; NULL between jobs */
    const char *registering; /* the name of the latest function, for the message of a failed load */
    struct NamedCache *live_caches;  /* see api/live/catalog.h */
    struct LiveTable *planned_table; /* the lru_cache table that SQLite last planned a query on */
    bool has_lost_cache_history;     /* see api/live/table.c */
    struct Feed *feed;               /* where the table being scanned as a source sends its rows */
    int query_depth;  /* how many of the user's queries are running inside one another */
    bool is_too_deep; /* the innermost was refused, and the others are failing in turn */
} Connection;

/* Starts with one reference. NULL if out of memory. */
Connection *connection_create(sqlite3 *db);
void connection_release(Connection *connection);

/* What SQLite holds for each function or module: its declaration and a reference to the
 * connection, which thus lasts until the last of them is dropped. */
typedef struct Binding {
    Connection *connection;
    const void *declaration;
} Binding;

Binding *binding_create(Connection *connection, const void *declaration);
void binding_destroy(void *binding);

#endif
