/* Gathers numbered accesses that arrive in any order, and packs them in order of number. */
#ifndef LRUBLOOM_TRACE_PACKED_PACKER_H
#define LRUBLOOM_TRACE_PACKED_PACKER_H

#include "base/buffer.h"
#include "trace/builder.h"

/* Start with zeros. */
typedef struct Packer {
    TraceBuilder *builder;
    struct Place *places;
    size_t count, capacity;
    bool is_shuffled;
} Packer;

bool packer_add(Job *job, Packer *packer, Number number, const Access *access);

/* Fills an empty buffer. Accesses with equal numbers stay as they arrived. */
bool packer_finish(Packer *packer, Buffer *blob);

#endif
