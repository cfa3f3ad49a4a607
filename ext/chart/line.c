#include "chart/line.h"

#include "base/memory.h"

#include <math.h>

typedef struct Column {
    bool is_used;
    Point first, top, bottom, last;
} Column;

/* Both orders are total, so the order of the rows never shows. */
static bool is_before(Point a, Point b) {
    return a.x < b.x || (a.x == b.x && a.y > b.y);
}

static bool is_above(Point a, Point b) {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

static void include(Column *column, Point point) {
    if (!column->is_used)
        *column = (Column){true, point, point, point, point};
    if (is_before(point, column->first))
        column->first = point;
    if (is_before(column->last, point))
        column->last = point;
    if (is_above(point, column->top))
        column->top = point;
    if (is_above(column->bottom, point))
        column->bottom = point;
}

static void extend(Line *line, Point point) {
    if (line->count == 0 || is_before(line->points[line->count - 1], point))
        line->points[line->count++] = point;
}

bool line_trace(Job *job, const Series *series, const Plot *plot, Line *line) {
    size_t column_count = (size_t)plot->width + 1;
    Column *columns = memory_allocate(job, column_count, sizeof *columns);
    *line = (Line){memory_allocate(job, min_u64(series->count, 4 * column_count), sizeof(Point))};
    if (!columns || !line->points)
        return false;
    for (size_t i = 0; i < series->count; i++) {
        Point point = {plot_x(plot, series->points[i].x), plot_y(plot, series->points[i].y)};
        include(&columns[lround(point.x)], point);
        if (!job_step(job, i))
            return false;
    }
    for (const Column *column = columns; column < columns + column_count; column++) {
        if (!column->is_used)
            continue;
        bool is_falling = is_before(column->top, column->bottom);
        extend(line, column->first);
        extend(line, is_falling ? column->top : column->bottom);
        extend(line, is_falling ? column->bottom : column->top);
        extend(line, column->last);
    }
    memory_free(job, columns);
    return job_advance(job, 0);
}

static double squared_distance_to_segment(Point point, Point from, Point to) {
    Point along = {to.x - from.x, to.y - from.y};
    Point offset = {point.x - from.x, point.y - from.y};
    double share =
        (offset.x * along.x + offset.y * along.y) / (along.x * along.x + along.y * along.y);
    share = fmin(fmax(share, 0), 1);
    Point gap = {offset.x - share * along.x, offset.y - share * along.y};
    return gap.x * gap.x + gap.y * gap.y;
}

static bool is_straight(const Point *first, const Point *last, double tolerance) {
    for (const Point *point = first + 1; point < last; point++)
        if (squared_distance_to_segment(*point, *first, *last) > tolerance * tolerance)
            return false;
    return true;
}

void line_simplify(Line *line, double tolerance) {
    Point *points = line->points;
    size_t kept = 1;
    size_t anchor = 0;
    for (size_t i = 1; i < line->count; i++) {
        if (i + 1 == line->count || !is_straight(&points[anchor], &points[i + 1], tolerance)) {
            points[kept++] = points[i];
            anchor = i;
        }
    }
    line->count = kept;
}
