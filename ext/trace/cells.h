/* What a cell of a table, a CSV row or a JSON line means, given the role of its column. */
#ifndef LRUBLOOM_TRACE_CELLS_H
#define LRUBLOOM_TRACE_CELLS_H

#include "trace/description.h"

/* Each of these takes the cell's text, which is empty for NULL. */

/* In bytes, after `size_unit`. ABSENT for an empty cell or "-". False if it is no size. */
bool cell_size(const Description *description, Bytes text, int64_t *size);

/* In seconds: a date, or a number in `time_unit`, which by default is `usual`. False otherwise. */
bool cell_time(const Description *description, TimeUnit usual, Bytes text, double *time);

/* By the description's `ops`, and then by the usual words. */
bool cell_op(const Description *description, Bytes text, Op *op);

/* Sets the member of the access that a role other than the key's stands for. A size is added to
 * any that the access has. False if the text cannot have that role. */
bool cell_read(const Description *description, Role role, Bytes text, Access *access);

/* Why cell_read() refused, as a predicate: "has the op 'x'; ...". */
typedef struct Refusal {
    char text[320];
} Refusal;
Refusal cell_refusal(Role role, Bytes text);

#endif
