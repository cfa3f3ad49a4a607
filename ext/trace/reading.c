#include "trace/reading.h"

void tally_add(Tally *sum, const Tally *tally) {
    sum->skipped += tally->skipped;
    sum->unreadable += tally->unreadable;
    sum->server_lookups += tally->server_lookups;
    sum->server_hits += tally->server_hits;
    sum->sized_bytes += tally->sized_bytes;
    sum->estimated_bytes += tally->estimated_bytes;
}

void reading_add_file(Reading *reading, const Tally *tally, const Doubts *doubts) {
    tally_add(&reading->tally, tally);
    reading->doubts.ignores_op |= doubts->ignores_op;
    reading->doubts.ignores_ttl |= doubts->ignores_ttl;
    if (!reading->doubts.ambiguous_time.text[0])
        reading->doubts.ambiguous_time = doubts->ambiguous_time;
    if (!reading->doubts.op_column.text[0])
        reading->doubts.op_column = doubts->op_column;
    reading->doubts.flushes += doubts->flushes;
    reading->doubts.lost_changes += doubts->lost_changes;
}
