/* What a cell of a table, a CSV row or a JSON line means, given the role of its column. */
#ifndef LRUBLOOM_SOURCE_CELLS_H
#define LRUBLOOM_SOURCE_CELLS_H

#include "source/description.h"
#include "source/input/text.h"

typedef struct Cell {
    Bytes text; /* empty for NULL; a number need have none, except as an op */
    bool is_number;
    Number number;
} Cell;

/* number_parse(), with a short way for the likes of 1709287200.25. */
bool cell_parse_number(Bytes text, Number *number);

ALWAYS_INLINE void cell_of_text(Bytes text, Cell *cell) {
    int64_t integer;
    cell->text = text;
    cell->is_number = scan_integer(text, &integer);
    if (cell->is_number)
        cell->number = number_of_integer(integer);
    else
        cell->is_number = text.size > 0 && cell_parse_number(text, &cell->number);
}

/* Sets the member of the access that a role other than the key's stands for, in the description's
 * units. A size is added to any that the access has. An empty cell or "-" sets the value that
 * means none. False if the cell cannot have that role. */
bool cell_store(const Description *description, Role role, const Cell *cell, Access *access);

/* The same, from text. */
bool cell_read(const Description *description, Role role, Bytes text, Access *access);

/* In seconds: a date, or a number in `time_unit`, which by default is `usual`. False otherwise. */
bool cell_time(const Description *description, TimeUnit usual, Bytes text, double *time);

/* By the description's `ops`, and then by the usual words. */
bool cell_op(const Description *description, Bytes text, Op *op);

/* What to do about a cell that was refused. */
const char *cell_remedy(Role role);

/* Why it was refused, as a predicate: "has the op 'x'; ...". */
typedef struct Refusal {
    char text[320];
} Refusal;
Refusal cell_refusal(Role role, Bytes text);

#endif
