/*   SELECT n, key FROM trace_zipf(1000000, 50000, 0.8, 42);
 */
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "trace/zipf.h"

/* Beyond these, a double cannot tell one rank's share from the next one's. */
#define KEYS_MAX 1000000000000
enum { ALPHA_MAX = 100 };

typedef struct Generator {
    Zipf zipf;
    int64_t accesses;
    uint64_t rank;
} Generator;

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Generator *generator = state;
    int64_t keys = 0;
    int64_t seed = 0;
    double alpha = 1;
    if (!argument_integer(call, 0, 0, INT64_MAX, &generator->accesses) ||
        !argument_integer(call, 1, 1, KEYS_MAX, &keys) || !argument_real(call, 2, &alpha) ||
        !argument_integer(call, 3, INT64_MIN, INT64_MAX, &seed))
        return false;
    if (alpha < 0 || alpha > ALPHA_MAX)
        return argument_refuse(call, 2, "from 0 to 100");
    generator->zipf = zipf_start((uint64_t)keys, alpha, (uint64_t)seed);
    return true;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)call;
    Generator *generator = state;
    *has_row = row < (uint64_t)generator->accesses;
    generator->rank = zipf_next(&generator->zipf);
    return true;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    if (index == 0)
        return result_count(call, row + 1);
    char digits[20];
    char *end = digits + sizeof digits;
    char *first = number_write_digits(((Generator *)state)->rank, end);
    return result_text(call, (Bytes){(const uint8_t *)first, (size_t)(end - first)});
}

static const TableFunction function = {
    {"trace_zipf", {"accesses", "keys", "alpha", "seed"}, 2},
    {"n INTEGER", "key TEXT"},
    .is_pure = true,
    .is_numbered = true,
    .state_size = sizeof(Generator),
    .start = start,
    .next = next,
    .column = column,
};

int register_trace_zipf(Connection *connection) {
    return table_register(connection, &function);
}
