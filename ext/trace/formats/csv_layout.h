/* What the first rows of a CSV file settle: its separator, its header, and where the columns are.
 */
#ifndef LRUBLOOM_TRACE_FORMATS_CSV_LAYOUT_H
#define LRUBLOOM_TRACE_FORMATS_CSV_LAYOUT_H

#include "base/buffer.h"
#include "trace/formats/format.h"
#include "trace/input/row.h"

typedef struct Layout {
    uint8_t separator;
    uint64_t positions[ROLE_COUNT]; /* from 1, or 0 where there is no such column */
    uint64_t line;                  /* of the header, or else of the first row */
    size_t min_cells, max_cells;    /* of every row, going by that one */
    Buffer header;                  /* as written; empty if there is none */
} Layout;

/* Takes all that comes before the first request off the input. `usual` is the separator that the
 * file's name suggests. */
bool layout_find(Reader *reader, Splitter *splitter, uint8_t usual, Layout *layout);

#endif
