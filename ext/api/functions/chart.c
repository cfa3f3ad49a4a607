/*   SELECT lru_chart(policy, capacity, hit_rate) FROM lru_replay('trace', '[10, 100]', 'all');
 *   SELECT lru_chart(NULL, minute, rate, 'text', 'Hits', 'time', 'hit rate', 'time') FROM minutes;
 */
#include "chart/chart.h"
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"

enum { SERIES, X, Y, FORMAT, TITLE, X_LABEL, Y_LABEL, X_SCALE };
enum { FORMAT_SVG, FORMAT_TEXT };

static const char *const formats[] = {"svg", "text"};
static const char *const scales[] = {"auto", "linear", "log", "bytes", "time"};

typedef struct Request {
    bool has_rows;
    int format;
    Chart chart;
} Request;

/* The options are taken from the first row, and every other must agree. */
static bool check_unchanged(Call *call, int index, bool is_same) {
    return is_same ||
           job_fail(&call->job, "%s must be the same in every row, but it became %s",
                    call->signature->arguments[index], value_quote(call->argv[index]).text);
}

static bool read_label(Call *call, const Request *request, int index, Bytes *label) {
    Key text = {0};
    if (index < call->argc && !value_key(&call->job, call->argv[index], &text))
        return false;
    if (request->has_rows)
        return check_unchanged(call, index, bytes_equal(*label, text.bytes));
    Buffer copy = {.job = &call->job};
    buffer_append(&copy, text.bytes);
    *label = buffer_bytes(&copy);
    return job_ok(&call->job);
}

static bool read_options(Call *call, Request *request) {
    Chart *chart = &request->chart;
    int format = FORMAT_SVG;
    int scale = SCALE_AUTO;
    if (!argument_choice(call, FORMAT, formats, COUNT_OF(formats), &format) ||
        !argument_choice(call, X_SCALE, scales, COUNT_OF(scales), &scale))
        return false;
    if (!request->has_rows) {
        request->format = format;
        chart->x_scale = (Scale)scale;
    }
    return check_unchanged(call, FORMAT, format == request->format) &&
           check_unchanged(call, X_SCALE, (Scale)scale == chart->x_scale) &&
           read_label(call, request, TITLE, &chart->title) &&
           read_label(call, request, X_LABEL, &chart->x_label) &&
           read_label(call, request, Y_LABEL, &chart->y_label);
}

static bool step(Call *call, void *state) {
    Request *request = state;
    if (!read_options(call, request))
        return false;
    request->has_rows = true;
    if (!argument_given(call, X) || !argument_given(call, Y))
        return true;
    Key name;
    Point point = {0};
    return value_key(&call->job, call->argv[SERIES], &name) && argument_real(call, X, &point.x) &&
           argument_real(call, Y, &point.y) &&
           chart_add(&call->job, &request->chart, name.bytes, point);
}

static bool finish(Call *call, void *state) {
    const Request *request = state;
    if (request->chart.series_count == 0)
        return true;
    Buffer drawing = {.job = &call->job};
    bool is_drawn = request->format == FORMAT_SVG ? chart_draw_svg(&request->chart, &drawing)
                                                  : chart_draw_text(&request->chart, &drawing);
    return is_drawn && result_text(call, buffer_bytes(&drawing));
}

static const Function function = {
    {"lru_chart", {"series", "x", "y", "format", "title", "x_label", "y_label", "x_scale"}, 3},
    FUNCTION_PURE,
    .state_size = sizeof(Request),
    .step = step,
    .finish = finish,
};

int register_chart(Connection *connection) {
    return functions_register(connection, &function, 1);
}
