/* SQLite's interface, as an extension sees it. Only ext/api and the entry point include this. */
#ifndef LRUBLOOM_API_GLUE_SQLITE_H
#define LRUBLOOM_API_GLUE_SQLITE_H

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3

/* New hosts demand this flag of a function that returns JSON, and old ones ignore it. */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x001000000
#endif

#endif
