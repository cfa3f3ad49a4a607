/* The capacities that the advice may name: those that are short to write. */
#ifndef LRUBLOOM_ADVICE_SEARCH_GRID_H
#define LRUBLOOM_ADVICE_SEARCH_GRID_H

#include "base/bytes.h"

/* A decimal grid has the numbers of three significant digits, and its round ones are 1, 2, 5, 10...
 *
 * A binary one, for a server's settings, has those numbers of its `unit`, or from 16 of the next
 * unit on, of that: 2,530 KiB, 48 MiB. Its round ones are the powers of two. */
typedef struct Grid {
    uint64_t unit;  /* 1 if it is decimal, or else a KiB or a MiB */
    uint64_t least; /* a round capacity, below which none is tried */
} Grid;

#define DECIMAL_GRID ((Grid){1, 1})

/* No function takes more than this, so that every result fits 63 bits. */
#define CAPACITY_MAX ((uint64_t)1 << 61)

/* The last capacity up to `amount`, and the first beyond it. */
uint64_t grid_floor(Grid grid, uint64_t amount);
uint64_t grid_next(Grid grid, uint64_t amount);

/* The first round capacity from `amount` on, and the last below it. Neither is under the least. */
uint64_t grid_round_from(Grid grid, uint64_t amount);
uint64_t grid_round_below(Grid grid, uint64_t amount);

#endif
