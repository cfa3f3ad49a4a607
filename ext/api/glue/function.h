/* Scalar, aggregate and window functions, declared as data.
 *
 * The layer gives each callback a Call, turns `false` into an SQL error, and ends the job: after
 * a scalar returns, or after an aggregate's group is finished. */
#ifndef LRUBLOOM_API_GLUE_FUNCTION_H
#define LRUBLOOM_API_GLUE_FUNCTION_H

#include "api/glue/call.h"

/* A function of its arguments alone is safe in any view, trigger or index. */
enum { FUNCTION_PURE = SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

typedef struct Function {
    Signature signature;

    /* SQLite's flags. Without SQLITE_INNOCUOUS, no stored schema may call it: see guard.h. */
    int flags;

    bool (*scalar)(Call *call);

    /* An aggregate's state starts as zeros. `finish` has no arguments, runs even if `step` never
     * did, and is left out after a failure. */
    size_t state_size;
    bool (*step)(Call *call, void *state);
    bool (*finish)(Call *call, void *state);

    /* Makes it a window function, whose `finish` is called for every row and must keep the state.
     */
    bool (*inverse)(Call *call, void *state);
} Function;

/* Registers each function for every number of arguments it takes. Returns an SQLite code. */
int functions_register(Connection *connection, const Function *functions, size_t count);

#endif
