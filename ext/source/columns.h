/* Which columns of a table or CSV file are read, and for what. */
#ifndef LRUBLOOM_SOURCE_PICKS_H
#define LRUBLOOM_SOURCE_PICKS_H

#include "base/buffer.h"
#include "source/cells.h"

typedef struct Pick {
    size_t index; /* of the column, from 0 */
    Role role;
    Need need;
} Pick;

enum { PICKS_MAX = 2 * CHOICE_COLUMNS_MAX + ROLE_COUNT };

typedef struct Picks {
    /* Set by the caller. */
    const Description *description;
    bool is_plain;
    Needs needs;

    Pick items[PICKS_MAX]; /* in order of role, so the key's come first */
    size_t count, key_count;
    bool ignores_op, ignores_ttl; /* a plain source has a column of that name */
} Picks;

/* The columns that there are. */
typedef struct Header {
    const Bytes *names; /* NULL if they have none */
    size_t width;
} Header;

/* The index of the first column from `start` on that has the name in any letter case, or else the
 * width. */
size_t header_find(Header header, const char *name, size_t start);

typedef struct PickFault {
    Role role;
    Column column;     /* a name that is missing, or a position past the last */
    bool is_ambiguous; /* or a name that two columns have */
} PickFault;

/* Records no error, since only the caller can say where the header is. */
bool picks_find(Picks *picks, Header header, PickFault *fault);

/* A key of several columns is their cells with tabs between. */
static inline void key_append_part(Buffer *key, size_t index, Bytes part) {
    if (index > 0)
        buffer_append_byte(key, '\t');
    buffer_append(key, part);
}

/* Fails if an append did, or the key is too long. */
bool key_check_joined(const Buffer *key);

/* Stores a cell that is no part of the key. False if the row must be refused for it. In a plain
 * source a bad value is merely absent, unless it is required. */
ALWAYS_INLINE bool picks_store(const Picks *picks, const Pick *pick, const Cell *cell,
                               Access *access) {
    bool is_optional = pick->need != NEED_REQUIRED;
    if (!picks->is_plain)
        return cell_store(picks->description, pick->role, cell, access) &&
               (is_optional || pick->role != ROLE_TIME || access->time != ABSENT);
    if (pick->role == ROLE_SIZE) {
        access->size = cell->is_number ? size_of_number(cell->number) : ABSENT;
        return is_optional || access->size != ABSENT;
    }
    access->time = cell->is_number ? time_of_number(cell->number) : ABSENT;
    if (!cell->is_number && picks->description->style != STYLE_RAW)
        cell_store(picks->description, ROLE_TIME, cell, access);
    return is_optional || access->time != ABSENT;
}

/* What to do about a cell that picks_store() refused. */
Refusal picks_remedy(const Picks *picks, const Pick *pick);

#endif
