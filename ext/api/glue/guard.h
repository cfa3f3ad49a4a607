/* Keeps a database's own schema from calling the functions that read files, run SQL or have
 * effects.
 *
 * SQLITE_DIRECTONLY covers stored views, triggers and defaults, but it has three gaps:
 *
 *   - SQLite 3.40 does not apply it to a CHECK, unless the function is deterministic.
 *   - No version applies it to a CHECK, generated column or index that was parsed before the
 *     function was registered.
 *   - A virtual table can build statements from its arguments, and SQLite takes them for the
 *     host's. Examples are content= in fts5 and uncompress= in fts4.
 *
 * A function cannot ask SQLite who called it. But schema text runs only while its database is in a
 * transaction, and it has to spell the function's name. So a function refuses to run while a
 * database that is in use names it in one of these places. The temp schema is the host's own. */
#ifndef LRUBLOOM_API_GLUE_GUARD_H
#define LRUBLOOM_API_GLUE_GUARD_H

#include "api/glue/call.h"

/* Fails the call if a schema may have made it. It takes no lock that is not held already, and one
 * check holds for the rest of the statement. */
bool guard_check(Call *call, bool is_table_function);

#endif
