/* The end of a packed trace that is a sample. Each number is a varint, and a double one of its
 * bits.
 *
 *   rate, scale      two doubles
 *   shortest TTL     a double, or 0
 *   milestone error  in reads
 *   size classes     a bit for each that has rows, from the lowest; then the rows, bytes, largest
 *                    size and keys of each of those
 *   milestones       how many follow the first, which is all zeros; then what each adds to the
 *                    one before: the sample's rows, and the source's reads, passes, writes,
 *                    deletes, bytes read and bytes passed
 */
#ifndef LRUBLOOM_TRACE_PACKED_SAMPLE_H
#define LRUBLOOM_TRACE_PACKED_SAMPLE_H

#include "base/buffer.h"
#include "trace/trace.h"

void packed_write_sample(const Sample *sample, Buffer *blob);

/* Takes it off the front of `rest`, for a surveyed trace. False means that the job has failed, or
 * else that it is malformed. */
bool packed_read_sample(Job *job, Bytes *rest, Trace *trace);

#endif
