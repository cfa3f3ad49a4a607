/* lrubloom for a program that links SQLite in. Link liblrubloom.a, then either
 *
 *   sqlite3_auto_extension((void (*)(void))sqlite3_lrubloom_init);   for every later connection
 *   sqlite3_lrubloom_init(db, &error, NULL);                         for this one
 */
#ifndef LRUBLOOM_H
#define LRUBLOOM_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every function, unless that has been done. Returns an SQLite code, and on failure may
 * set `*error` to a message that the caller frees with sqlite3_free(). */
int sqlite3_lrubloom_init(sqlite3 *db, char **error, const sqlite3_api_routines *routines);

#ifdef __cplusplus
}
#endif

#endif
