/* What a cell of a table, a CSV row or a log means, given the role of its column. */
#ifndef LRUBLOOM_SOURCE_CELLS_H
#define LRUBLOOM_SOURCE_CELLS_H

#include "source/formats/format.h"
#include "source/input/text.h"

typedef struct Cell {
    Bytes text; /* empty for NULL, and perhaps for a number */
    bool is_number;
    Number number;
} Cell;

/* The same as number_parse(), but faster for the likes of 1709287200.25. */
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

/* Gives the access no value for this role. Its key and its operation stay. */
void cell_clear(Access *access, Role role);

/* Sets the role's member of the reader's access, in the description's units. A size is added to
 * any that the access has. Returns false, having changed nothing, if the cell is no such value. */
bool cell_store(Reader *reader, Role role, const Cell *cell);

/* Reads a date, or a number in the description's `time_unit`, which by default is `usual`. */
bool cell_time(Reader *reader, TimeUnit usual, Bytes text, double *seconds);

/* Reads an operation by the description's `ops`, and then by the usual words. */
bool cell_op(const Description *description, Bytes text, Op *op);

/* What an error says to do about a cell that was refused. */
const char *cell_remedy(const Job *job, Role role);

#endif
