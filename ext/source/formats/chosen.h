/* Columns that a description chooses by name, in a format that has no fixed places for them: the
 * members of a JSON line, or the fields of a log. They replace what the format would give. */
#ifndef LRUBLOOM_SOURCE_FORMATS_CHOSEN_H
#define LRUBLOOM_SOURCE_FORMATS_CHOSEN_H

#include "source/formats/format.h"

enum { CHOSEN_MAX = 2 * CHOICE_COLUMNS_MAX + ROLE_COUNT };

typedef struct ChosenColumn {
    const char *name;
    Role role;
    bool is_optional; /* it is only the role's default, so the file need not have it */
    bool was_found;
} ChosenColumn;

typedef struct Chosen {
    ChosenColumn columns[CHOSEN_MAX]; /* in order of role */
    size_t count;
    bool has_applied;
    Buffer key; /* where several are joined */
} Chosen;

/* Lists the description's choices, and if `has_defaults` the other roles under their own names.
 * The result belongs to the job. */
Chosen *chosen_create(Reader *reader, bool has_defaults);

/* Sets the reader's row from `cells`, one for each column. That of an absent column has no data.
 * A row that the format has already made takes nothing from the optional columns. */
LineKind chosen_apply(Reader *reader, Chosen *chosen, const Bytes *cells, bool has_row);

/* The same, with the cells taken from the row's fields. */
LineKind chosen_apply_fields(Reader *reader, Chosen *chosen);

/* A column that is needed and has been in no row so far, or NULL. */
const ChosenColumn *chosen_find_missing(const Chosen *chosen);

/* At the end of the file, fails if `reader->chosen` has such a column. */
bool chosen_check_found(Reader *reader);

#endif
