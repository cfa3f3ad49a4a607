/* Bloom filters and their parameters as arguments and results. */
#ifndef LRUBLOOM_API_FUNCTIONS_BLOOM_H
#define LRUBLOOM_API_FUNCTIONS_BLOOM_H

#include "api/glue/call.h"
#include "bloom/filter.h"

/* A checked shape from the arguments at these positions. The scheme defaults to sha256. */
bool argument_bloom_shape(Call *call, int m_index, int k_index, int scheme_index,
                          BloomShape *shape);

/* A filter that borrows from the value, which errors call `noun`. For NULL it is all zeros, and so
 * has no `bits`. */
bool value_bloom_filter(Job *job, sqlite3_value *value, const char *noun, BloomFilter *filter);

static inline bool argument_bloom_filter(Call *call, int index, BloomFilter *filter) {
    return value_bloom_filter(&call->job, call->argv[index], call->signature->arguments[index],
                              filter);
}

/* Hands over a filter that has bits of its own. One that is all zeros is the shapeless filter. */
bool result_bloom_filter(Call *call, BloomFilter *filter);

int register_bloom_build(Connection *connection);

#endif
