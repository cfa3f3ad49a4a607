#include "trace/reading.h"

void tally_add(Tally *sum, const Tally *tally) {
    sum->skipped += tally->skipped;
    sum->unreadable += tally->unreadable;
    sum->server_lookups += tally->server_lookups;
    sum->server_hits += tally->server_hits;
    sum->cut_queries += tally->cut_queries;
    sum->sized_bytes += tally->sized_bytes;
    sum->estimated_bytes += tally->estimated_bytes;
}

void reading_add_file(Reading *reading, const Tally *tally, const Caveats *caveats) {
    tally_add(&reading->tally, tally);
    if (!reading->caveats.unused_column)
        reading->caveats.unused_column = caveats->unused_column;
    if (!reading->caveats.ambiguous_time.text[0])
        reading->caveats.ambiguous_time = caveats->ambiguous_time;
    if (!reading->caveats.op_column.text[0])
        reading->caveats.op_column = caveats->op_column;
    reading->caveats.dropped_lines += caveats->dropped_lines;
}
