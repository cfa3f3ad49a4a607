/* Binds the roles of a request (key, size, time and so on) to the columns of a source, and reads
 * each row's cells into an access. Tables, CSV files, JSON lines and the fields of logs all go
 * through here, so a description means the same for each. */
#ifndef LRUBLOOM_SOURCE_COLUMNS_H
#define LRUBLOOM_SOURCE_COLUMNS_H

#include "source/cells.h"
#include "source/formats/format.h"

enum { BOUND_COLUMNS_MAX = 2 * CHOICE_COLUMNS_MAX + ROLE_COUNT };

typedef struct BoundColumn {
    Role role;
    Need need;
    const char *name; /* NULL if it was chosen by position */
    size_t index;     /* among a row's cells, from 0 */
    bool is_default;  /* the user did not choose it: it only has the role's own name */
    bool was_found;   /* in some line of a log */

    /* A default column in which no cell suits the role is some other column of the same name. So
     * its first bad cell is remembered, and becomes an error only once a good one turns up. */
    bool has_value;
    uint64_t bad_line; /* 0 if there is none */
    Quoted bad_cell;

    /* A whole number below this is a size or a time just as it stands. */
    int64_t verbatim_below;
} BoundColumn;

typedef struct Columns {
    BoundColumn items[BOUND_COLUMNS_MAX]; /* in order of role, so the key's come first */
    size_t count, key_count;
    size_t first_index[ROLE_COUNT]; /* of each role's first column, read or not; else SIZE_MAX */
    bool is_raw;                    /* a bad size or time is simply absent, as in trace_file */
    bool has_rows;
    uint8_t separator; /* of a CSV file, which tells what a comma in a number means */
    Buffer key;        /* where several columns are joined */
} Columns;

/* Sets `reader->columns` to the description's choices. With `adds_defaults`, every other role gets
 * a column of its own name. */
bool columns_choose(Reader *reader, bool adds_defaults);

/* The names at the top of a table or CSV file. */
typedef struct ColumnNames {
    const Bytes *names; /* NULL if the columns have none */
    size_t count;
    uint64_t line;       /* where they stand in a file; 0 for a table */
    const char *listing; /* shows them in an error, as in "it is 'url,bytes'" */
    const char *hint;    /* ends the remedy */
} ColumnNames;

/* The index of the first column from `start` on with this name in any letter case, or the count. */
size_t column_names_find(const ColumnNames *header, const char *name, size_t start);

/* Finds each column's index, and keeps only those that exist and that this call reads. */
bool columns_locate(Reader *reader, const ColumnNames *header);

/* Makes the access's key from one cell for each of the key's columns, with tabs between them. */
bool columns_join_key(Reader *reader, const Bytes *parts);

/* Reads a cell that is no part of the key into the reader's access. The row's size must start as
 * ABSENT, since each column of sizes adds to it. Errors name `input->line`. */
bool columns_store(Reader *reader, BoundColumn *column, const Cell *cell);
bool columns_store_text(Reader *reader, BoundColumn *column, Bytes text);

/* The same for a whole number from 0 up, which most cells are. Returns false, having done nothing,
 * if the cell needs the care of columns_store(). */
ALWAYS_INLINE bool columns_store_quickly(Reader *reader, const BoundColumn *column,
                                         int64_t number) {
    Access *access = &reader->access;
    if (number >= column->verbatim_below)
        return false;
    if (column->role == ROLE_SIZE)
        access->size = number;
    else
        access->time = (double)number;
    return true;
}

/* Reads a line of a log, given a cell for each column. A column that the line lacks has no data.
 * The reader's `settled_roles` keep what its format made of the line. */
LineKind columns_read_line(Reader *reader, const Bytes *cells);

/* A column that is needed and that no line of a log has had so far, or NULL. */
const BoundColumn *columns_find_missing(const Columns *columns);

/* At the end of a log, fails if there is such a column. */
bool columns_check_found(Reader *reader);

#endif
