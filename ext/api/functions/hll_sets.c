/*   SELECT hll_count(hll_union(users)) FROM daily;
 *   SELECT day, hll_count(hll_rolling(users) OVER (ORDER BY day ROWS 6 PRECEDING)) FROM daily;
 *   SELECT hll_count(hll_union(a.users, b.users)), hll_intersection(a.users, b.users) FROM ...;
 */
#include "api/functions/hll_parts.h"
#include "api/functions/hll_values.h"
#include "api/glue/function.h"
#include "hll/format.h"
#include "hll/intersection.h"
#include "hll/rolling.h"

static bool unite_argument(Call *call, int index, Hll *into) {
    Bytes blob;
    return !argument_given(call, index) ||
           (argument_blob(call, index, &blob) && hll_unite_stored(&call->job, into, blob));
}

static bool union_of_two(Call *call) {
    Hll sketch = {0};
    return unite_argument(call, 0, &sketch) && unite_argument(call, 1, &sketch) &&
           result_sketch(call, &sketch);
}

static bool union_step(Call *call, void *state) {
    return unite_argument(call, 0, state);
}

static bool union_finish(Call *call, void *state) {
    return result_sketch(call, state);
}

static bool rolling_step(Call *call, void *state) {
    Bytes blob;
    return !argument_given(call, 0) ||
           (argument_blob(call, 0, &blob) && hll_rolling_push(&call->job, state, blob));
}

/* Rows leave a frame in the order they entered it. */
static bool rolling_inverse(Call *call, void *state) {
    if (argument_given(call, 0))
        hll_rolling_pop(&call->job, state);
    return true;
}

static bool rolling_value(Call *call, void *state) {
    Hll sketch = {0};
    bool is_done = hll_rolling_unite(&call->job, state, &sketch) && result_sketch(call, &sketch);
    hll_free(&call->job, &sketch);
    return is_done;
}

static bool intersection(Call *call) {
    if (!argument_given(call, 0) || !argument_given(call, 1))
        return true;
    Hll a;
    Hll b;
    double shared;
    return argument_sketch(call, 0, &a) && argument_sketch(call, 1, &b) &&
           hll_estimate_intersection(&call->job, &a, &b, &shared) && result_estimate(call, shared);
}

static const Function functions[] = {
    {{"hll_union", {"a", "b"}, 2}, FUNCTION_PURE, .scalar = union_of_two},
    {{"hll_union", {"sketch"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(Hll),
     .step = union_step,
     .finish = union_finish},
    {{"hll_rolling", {"sketch"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(HllRolling),
     .step = rolling_step,
     .finish = rolling_value,
     .inverse = rolling_inverse},
    {{"hll_intersection", {"a", "b"}, 2}, FUNCTION_PURE, .scalar = intersection},
};

int register_hll_sets(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
