#include "chart/plot.h"

#include "base/memory.h"
#include "os/machine.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <wchar.h>
#include <wctype.h>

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

enum { REPLACEMENT_CHARACTER = 0xfffd, ELLIPSIS = 0x2026 };

/* These would reorder whatever follows the label. */
static bool changes_direction(wchar_t c) {
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static wchar_t take_character(Bytes *text) {
    wchar_t c = 0;
    size_t size = mbrtowc(&c, (const char *)text->data, text->size, &(mbstate_t){0});
    bool is_character = size >= 1 && size <= text->size;
    *text = bytes_after(*text, is_character ? size : 1);
    if (is_character && iswspace((wint_t)c))
        return ' ';
    return is_character && iswprint((wint_t)c) && !changes_direction(c) ? c : REPLACEMENT_CHARACTER;
}

static double width_of(wchar_t c, Font font) {
    int columns = wcwidth(c);
    if (font == FONT_FIXED || columns != 1)
        return columns;
    if (wcschr(L"MWmw@%\u2026\ufffd", c))
        return 1.8;
    if (wcschr(L" .,:;'()fijlrt", c))
        return 0.6;
    return iswupper((wint_t)c) ? 1.3 : 1;
}

static Label fit(Bytes text, Font font, double room) {
    Label label = {0};
    size_t size = 0;
    double ellipsis_width = width_of(ELLIPSIS, font);
    /* The last place at which an ellipsis would still fit. */
    size_t cut_size = 0;
    double cut_width = 0;
    while (text.size > 0) {
        wchar_t c = take_character(&text);
        label.width += width_of(c, font);
        if (label.width > room || size + 2 * MB_LEN_MAX >= sizeof label.text) {
            size = cut_size + wcrtomb(label.text + cut_size, ELLIPSIS, &(mbstate_t){0});
            label.width = cut_width + ellipsis_width;
            break;
        }
        size += wcrtomb(label.text + size, c, &(mbstate_t){0});
        if (label.width + ellipsis_width <= room) {
            cut_size = size;
            cut_width = label.width;
        }
    }
    label.text[size] = '\0';
    return label;
}

/* The C library knows Unicode only under a UTF-8 locale, which is set for this thread alone. */
Label label_make(Job *job, Bytes text, Font font, double room) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
    if (!utf8) {
        job_record_error(job, "cannot load the locale " UTF8_LOCALE "; install it to draw charts");
        return (Label){0};
    }
    locale_t hosts = uselocale(utf8);
    Label label = fit(text, font, room);
    uselocale(hosts);
    freelocale(utf8);
    return label;
}

Label label_of_series(Job *job, const Series *series, Font font, double room) {
    Bytes name = series->name.size > 0 ? series->name : bytes_of_text("(no name)");
    return label_make(job, name, font, room);
}
