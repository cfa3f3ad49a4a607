/* What a user may say about how a file is to be read. */
#ifndef LRUBLOOM_TRACE_FORMATS_OPTIONS_H
#define LRUBLOOM_TRACE_FORMATS_OPTIONS_H

#include "trace/access.h"

typedef enum Role { ROLE_KEY, ROLE_SIZE, ROLE_TIME, ROLE_COUNT } Role;

/* Also the name of the role's column, unless the user chooses another. */
static inline const char *role_name(Role role) {
    return role == ROLE_KEY ? "key" : role == ROLE_SIZE ? "size" : "time";
}

/* Where a user chooses the role's column, as a message says it. */
static inline const char *role_option(Role role) {
    static const char *const options[ROLE_COUNT] = {"trace_file's key_column (advise's --key)",
                                                    "trace_file's size_column (advise's --size)",
                                                    "trace_file's time_column (advise's --time)"};
    return options[role];
}

/* The user's choice of a column: a name, a position, or neither. */
typedef struct Column {
    const char *name;
    uint64_t position; /* from 1 */
} Column;

static inline bool column_is_chosen(Column column) {
    return column.name || column.position > 0;
}

typedef struct ReadOptions {
    Column columns[ROLE_COUNT];
    Needs needs;
    uint8_t separator;      /* or 0 */
    const char *log_format; /* the nginx or Apache string that wrote the file, or NULL */
    bool recognises;        /* the first lines may choose the format, and not just the name */
} ReadOptions;

static inline bool options_choose_columns(const ReadOptions *options) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (column_is_chosen(options->columns[role]))
            return true;
    return false;
}

#endif
