#include "api/functions/bloom_values.h"

#include "api/glue/arguments.h"
#include "api/glue/results.h"

bool argument_bloom_shape(Call *call, int m_index, int k_index, int scheme_index,
                          BloomShape *shape) {
    int64_t m = 0;
    int64_t k = 0;
    int scheme = BLOOM_SHA256;
    if (!argument_integer(call, m_index, 1, BLOOM_M_MAX, &m) ||
        !argument_integer(call, k_index, 1, BLOOM_K_MAX, &k) ||
        !argument_choice(call, scheme_index, bloom_scheme_names, BLOOM_SCHEMES, &scheme))
        return false;
    *shape = (BloomShape){(uint64_t)m, (uint32_t)k, (BloomScheme)scheme};
    return bloom_shape_check(&call->job, *shape);
}

bool argument_rate(Call *call, int index, double *rate) {
    return argument_real(call, index, rate) &&
           ((*rate > 0 && *rate < 1) || argument_refuse(call, index, "above 0 and below 1"));
}

bool value_bloom_filter(Job *job, sqlite3_value *value, const char *noun, BloomFilter *filter) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        *filter = (BloomFilter){0};
        return true;
    }
    if (type != SQLITE_BLOB)
        return job_fail(job, "%s must be a Bloom filter from bloom_build, not %s", noun,
                        value_quote(value).text);
    Bytes blob = value_blob(value);
    return blob.data ? bloom_filter_read(job, blob, filter) : job_out_of_memory(job);
}

bool result_bloom_filter(Call *call, BloomFilter *filter) {
    return (filter->stored || bloom_filter_create(&call->job, filter->shape, filter)) &&
           result_blob_handed_over(call, filter->stored, bloom_stored_size(filter->shape));
}
