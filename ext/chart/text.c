/* A chart for the terminal: ASCII but for the user's labels, and narrower than 80 columns. */
#include "base/memory.h"
#include "chart/plot.h"

#include <math.h>

enum { WIDTH = 79, RIGHT_MARGIN = 3, HEIGHT_MAX = 16, LEGEND_GAP = 3 };

static const char symbols[] = "*ox#@%&=~^$ABCDEFGHIJKLMNPQRSTUVWYZ";
_Static_assert(sizeof symbols == CHART_SERIES_MAX + 1, "a symbol for each");

typedef struct Row {
    char cells[WIDTH];
} Row;

/* The plot's rows, then the x axis and its ticks' texts. */
typedef struct Screen {
    Plot plot;
    int left; /* the plot's first column */
    Row rows[HEIGHT_MAX + 3];
} Screen;

static void put_text(Row *row, long column, const char *text) {
    for (; *text; text++)
        row->cells[column++] = *text;
}

static void draw_y_axis(Screen *screen) {
    const Plot *plot = &screen->plot;
    for (int row = 0; row <= plot->height; row++)
        put_text(&screen->rows[row], screen->left - 1, "|");
    for (const Tick *tick = plot->y.ticks; tick < plot->y.ticks + plot->y.tick_count; tick++) {
        Row *row = &screen->rows[lround(plot_y(plot, tick->value))];
        put_text(row, screen->left - 2 - (long)strlen(tick->text), tick->text);
        put_text(row, screen->left - 1, "+");
    }
}

static void draw_x_axis(Screen *screen) {
    const Plot *plot = &screen->plot;
    Row *rule = &screen->rows[plot->height + 1];
    memset(rule->cells + screen->left, '-', (size_t)plot->width + 1);
    for (const Tick *tick = plot->x.ticks; tick < plot->x.ticks + plot->x.tick_count; tick++) {
        double column = screen->left + round(plot_x(plot, tick->value));
        double length = (double)strlen(tick->text);
        put_text(rule, lround(column), "+");
        put_text(rule + 1, lround(fmin(fmax(column - length / 2, 0), WIDTH - length)), tick->text);
    }
}

static void draw_segment(Screen *screen, Point from, Point to, char symbol) {
    double across = round(to.x) - round(from.x);
    double down = round(to.y) - round(from.y);
    int steps = (int)fmax(1, fmax(across, fabs(down)));
    for (int step = 0; step <= steps; step++) {
        long row = lround(from.y + (to.y - from.y) * step / steps);
        long column = lround(from.x + (to.x - from.x) * step / steps);
        screen->rows[row].cells[screen->left + column] = symbol;
    }
}

/* Where lines share a cell the earlier series shows, so the last is drawn first. */
static bool draw_lines(Job *job, const Chart *chart, Screen *screen) {
    for (size_t i = chart->series_count; i-- > 0;) {
        Line line;
        if (!line_trace(job, &chart->series[i], &screen->plot, &line))
            return false;
        for (size_t j = 0; j < line.count; j++)
            draw_segment(screen, line.points[j > 0 ? j - 1 : 0], line.points[j], symbols[i]);
        memory_free(job, line.points);
    }
    return true;
}

static bool draw_screen(Job *job, const Chart *chart, Screen *screen) {
    Plot *plot = &screen->plot;
    if (!axis_fit_y(job, chart, &plot->y))
        return false;
    /* Every tick falls exactly on a row. */
    int intervals = (int)max_u64(plot->y.tick_count - 1, 1);
    plot->height = HEIGHT_MAX / intervals * intervals;
    screen->left = (int)axis_widest_tick(&plot->y) + 2;
    plot->width = WIDTH - RIGHT_MARGIN - screen->left - 1;
    if (!axis_fit_x(job, chart, plot->width, &plot->x))
        return false;
    memset(screen->rows, ' ', sizeof screen->rows);
    draw_y_axis(screen);
    draw_x_axis(screen);
    return draw_lines(job, chart, screen);
}

static void append_row(Buffer *text, const Row *row) {
    size_t size = WIDTH;
    while (size > 0 && row->cells[size - 1] == ' ')
        size--;
    buffer_printf(text, "%.*s\n", (int)size, row->cells);
}

static void append_heading(Buffer *text, Bytes heading) {
    if (heading.size > 0)
        buffer_printf(text, "%s\n", label_make(text->job, heading, FONT_FIXED, WIDTH).text);
}

static void append_caption(Buffer *text, const Chart *chart, const Screen *screen) {
    Buffer caption = {.job = text->job};
    axis_append_caption(&screen->plot.x, chart->x_label, &caption);
    if (caption.size == 0)
        return;
    int room = screen->plot.width + 1;
    Label label = label_make(text->job, buffer_bytes(&caption), FONT_FIXED, room);
    buffer_printf(text, "%*s%s\n", screen->left + (room - (int)label.width) / 2, "", label.text);
}

static void append_legend(Buffer *text, const Chart *chart, int left) {
    int column = 0;
    for (size_t i = 0; i < chart->series_count; i++) {
        Label name = label_of_series(text->job, &chart->series[i], FONT_FIXED, WIDTH - left - 2);
        int width = 2 + (int)name.width;
        if (column > 0 && column + LEGEND_GAP + width > WIDTH) {
            buffer_append_byte(text, '\n');
            column = 0;
        }
        int gap = column > 0 ? LEGEND_GAP : left;
        buffer_printf(text, "%*s%c %s", gap, "", symbols[i], name.text);
        column += gap + width;
    }
    buffer_append_byte(text, '\n');
}

bool chart_draw_text(const Chart *chart, Buffer *text) {
    Screen screen;
    if (!draw_screen(text->job, chart, &screen))
        return false;
    append_heading(text, chart->title);
    append_heading(text, chart->y_label);
    for (int row = 0; row <= screen.plot.height + 2; row++)
        append_row(text, &screen.rows[row]);
    append_caption(text, chart, &screen);
    if (chart_has_legend(chart))
        append_legend(text, chart, screen.left);
    if (!job_ok(text->job))
        return false;
    text->size--; /* whoever prints a value ends its last line */
    return true;
}
