/* A chart as SVG. It has no ids, style sheet or script, so that a page can hold several, and it
 * brings its own white ground, so that it reads the same on a dark page. From the top: the title,
 * the y label, the plot, the x caption and the legend. */
#include "base/memory.h"
#include "chart/markup.h"
#include "chart/plot.h"
#include "text/number.h"

#include <math.h>

/* In pixels. */
enum {
    WIDTH = 640,
    MARGIN = 16,
    INNER_WIDTH = WIDTH - 2 * MARGIN,
    PLOT_HEIGHT = 280,
    PLOT_RIGHT = WIDTH - MARGIN - 12,
    FONT_SIZE = 14,
    DIGIT_WIDTH = 8,
    TITLE_DIGIT_WIDTH = 10,
    ROW_HEIGHT = 22,
    TEXT_DROP = 5, /* from the middle of a digit to its baseline */
    TICK_LENGTH = 5,
    SAMPLE_WIDTH = 30,
    GAP = 8,
};

/* A line of more points than this has no markers. */
enum { MARKED_POINTS_MAX = 24 };
#define INVISIBLE_ERROR 0.2

/* Okabe and Ito's colours for colour-blind readers, less their yellow, which is lost on white. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73",     "#e69f00",
                                      "#cc79a7", "#56b4e9", "currentColor"};
static const char *const dashes[] = {"none", "7 4", "2 3", "9 3 2 3", "14 4"};
_Static_assert(COUNT_OF(colours) * COUNT_OF(dashes) == CHART_SERIES_MAX, "a style for each");

/* Paths from a point: a circle, a square, a triangle and a diamond. */
static const char *const markers[] = {"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0z",
                                      "m-3-3h6v6h-6z", "m0-4.4l4.2 7.2h-8.4z",
                                      "m0-4.2l4.2 4.2l-4.2 4.2l-4.2-4.2z"};

typedef struct Legend {
    Label names[CHART_SERIES_MAX];
    bool is_marked[CHART_SERIES_MAX];
    int columns;
    int column_width;
    int rows;
} Legend;

typedef struct Drawing {
    const Chart *chart;
    Buffer *svg;
    Plot plot;
    int left; /* the plot's corner */
    int top;
    Label title, x_caption, y_label;
    Legend legend;
} Drawing;

static NumberText pixels(double length) {
    return number_format(round(length * 10) / 10);
}

static void draw_text(Buffer *svg, double x, double y, const char *attributes, const char *text) {
    if (!*text)
        return;
    buffer_printf(svg, "<text x=\"%s\" y=\"%s\"%s>", pixels(x).text, pixels(y).text, attributes);
    markup_append(svg, text);
    buffer_append_text(svg, "</text>\n");
}

static void draw_line(Buffer *svg, size_t style, Line line) {
    buffer_printf(svg,
                  "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" "
                  "stroke-dasharray=\"%s\" points=\"",
                  colours[style % COUNT_OF(colours)], dashes[style / COUNT_OF(colours)]);
    for (size_t i = 0; i < line.count; i++)
        buffer_printf(svg, "%s%s,%s", i > 0 ? " " : "", pixels(line.points[i].x).text,
                      pixels(line.points[i].y).text);
    buffer_append_text(svg, "\"/>\n");
}

static void draw_markers(Buffer *svg, size_t style, Line line) {
    buffer_printf(svg, "<path fill=\"%s\" d=\"", colours[style % COUNT_OF(colours)]);
    for (size_t i = 0; i < line.count; i++)
        buffer_printf(svg, "M%s %s%s", pixels(line.points[i].x).text, pixels(line.points[i].y).text,
                      markers[style % COUNT_OF(markers)]);
    buffer_append_text(svg, "\"/>\n");
}

static void draw_grid(Buffer *svg, const Plot *plot) {
    buffer_append_text(svg, "<path stroke=\"currentColor\" stroke-opacity=\"0.13\" d=\"");
    for (size_t i = 0; i < plot->y.tick_count; i++)
        buffer_printf(svg, "M0 %sh%d", pixels(plot_y(plot, plot->y.ticks[i].value)).text,
                      plot->width);
    for (size_t i = 0; i < plot->x.tick_count; i++)
        buffer_printf(svg, "M%s 0v%d", pixels(plot_x(plot, plot->x.ticks[i].value)).text,
                      plot->height + TICK_LENGTH);
    /* The baseline is at zero if that is in sight. */
    double baseline = plot->y.low < 0 && plot->y.high >= 0 ? plot_y(plot, 0) : plot->height;
    buffer_printf(svg,
                  "\"/>\n<path stroke=\"currentColor\" stroke-opacity=\"0.6\" d=\"M0 %sh%d\"/>\n",
                  pixels(baseline).text, plot->width);
}

static void draw_ticks(const Drawing *drawing) {
    Buffer *svg = drawing->svg;
    const Plot *plot = &drawing->plot;
    buffer_append_text(svg, "<g class=\"y-ticks\" text-anchor=\"end\">\n");
    for (const Tick *tick = plot->y.ticks; tick < plot->y.ticks + plot->y.tick_count; tick++)
        draw_text(svg, -GAP, plot_y(plot, tick->value) + TEXT_DROP, "", tick->text);
    buffer_append_text(svg, "</g>\n<g class=\"x-ticks\" text-anchor=\"middle\">\n");
    for (const Tick *tick = plot->x.ticks; tick < plot->x.ticks + plot->x.tick_count; tick++) {
        double reach = (double)strlen(tick->text) * DIGIT_WIDTH / 2 + 2;
        double x = fmax(plot_x(plot, tick->value), reach - drawing->left);
        draw_text(svg, fmin(x, WIDTH - drawing->left - reach), plot->height + ROW_HEIGHT, "",
                  tick->text);
    }
    buffer_append_text(svg, "</g>\n");
}

static bool draw_plot(Drawing *drawing) {
    Buffer *svg = drawing->svg;
    buffer_printf(svg, "<g class=\"plot\" transform=\"translate(%d %d)\">\n", drawing->left,
                  drawing->top);
    draw_grid(svg, &drawing->plot);
    draw_ticks(drawing);
    for (size_t i = 0; i < drawing->chart->series_count; i++) {
        Line line;
        if (!line_trace(svg->job, &drawing->chart->series[i], &drawing->plot, &line))
            return false;
        /* Many points in one spot would make a line of no length, so count them once traced. */
        drawing->legend.is_marked[i] = line.count <= MARKED_POINTS_MAX;
        if (drawing->legend.is_marked[i])
            draw_markers(svg, i, line);
        else
            line_simplify(&line, INVISIBLE_ERROR);
        draw_line(svg, i, line);
        memory_free(svg->job, line.points);
    }
    buffer_append_text(svg, "</g>\n");
    return true;
}

static void plan_legend(Job *job, const Chart *chart, Legend *legend) {
    double widest = 0;
    for (size_t i = 0; i < chart->series_count; i++) {
        legend->names[i] =
            label_of_series(job, &chart->series[i], FONT_PROPORTIONAL,
                            (double)(INNER_WIDTH - SAMPLE_WIDTH - GAP) / DIGIT_WIDTH);
        widest = fmax(widest, legend->names[i].width);
    }
    int count = (int)chart->series_count;
    legend->column_width = SAMPLE_WIDTH + GAP + (int)(widest * DIGIT_WIDTH) + 2 * GAP;
    int most_columns = (INNER_WIDTH + 2 * GAP) / legend->column_width;
    legend->rows = (count + most_columns - 1) / most_columns;
    legend->columns = (count + legend->rows - 1) / legend->rows;
}

static void draw_legend(const Drawing *drawing, int top) {
    const Legend *legend = &drawing->legend;
    int left = (WIDTH + 2 * GAP - legend->columns * legend->column_width) / 2;
    buffer_append_text(drawing->svg, "<g class=\"legend\">\n");
    for (size_t i = 0; i < drawing->chart->series_count; i++) {
        int row = (int)i / legend->columns;
        double x = left + (int)i % legend->columns * legend->column_width;
        double y = top + (row + 0.5) * ROW_HEIGHT;
        if (legend->is_marked[i])
            draw_markers(drawing->svg, i, (Line){&(Point){x + SAMPLE_WIDTH / 2.0, y}, 1});
        draw_line(drawing->svg, i, (Line){(Point[]){{x, y}, {x + SAMPLE_WIDTH, y}}, 2});
        draw_text(drawing->svg, x + SAMPLE_WIDTH + GAP, y + TEXT_DROP, "", legend->names[i].text);
    }
    buffer_append_text(drawing->svg, "</g>\n");
}

static int row_for(const Label *label) {
    return *label->text ? ROW_HEIGHT + 2 : 0;
}

static bool plan(Job *job, Drawing *drawing) {
    const Chart *chart = drawing->chart;
    Plot *plot = &drawing->plot;
    if (!axis_fit_y(job, chart, &plot->y))
        return false;
    drawing->left = MARGIN + (int)axis_widest_tick(&plot->y) * DIGIT_WIDTH + GAP;
    plot->width = PLOT_RIGHT - drawing->left;
    plot->height = PLOT_HEIGHT;
    double room = (double)plot->width / DIGIT_WIDTH;
    if (!axis_fit_x(job, chart, room, &plot->x))
        return false;
    Buffer caption = {.job = job};
    axis_append_caption(&plot->x, chart->x_label, &caption);
    drawing->x_caption = label_make(job, buffer_bytes(&caption), FONT_PROPORTIONAL, room);
    drawing->y_label = label_make(job, chart->y_label, FONT_PROPORTIONAL, room);
    drawing->title =
        label_make(job, chart->title, FONT_PROPORTIONAL, (double)INNER_WIDTH / TITLE_DIGIT_WIDTH);
    drawing->top = MARGIN + row_for(&drawing->title) + row_for(&drawing->y_label) + GAP;
    if (chart_has_legend(chart))
        plan_legend(job, chart, &drawing->legend);
    return job_ok(job);
}

static void draw_opening(Buffer *svg, int height, const Label *title) {
    buffer_printf(svg,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"lru-chart\" role=\"img\" "
                  "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
                  "style=\"max-width:100%%;height:auto\" color=\"#24292f\" fill=\"currentColor\" "
                  "stroke-linejoin=\"round\" font-family=\"Helvetica,Arial,sans-serif\" "
                  "font-size=\"%d\">\n<title>",
                  WIDTH, height, WIDTH, height, FONT_SIZE);
    markup_append(svg, *title->text ? title->text : "Line chart");
    buffer_printf(svg, "</title>\n<rect width=\"%d\" height=\"%d\" rx=\"6\" fill=\"#fff\"/>\n",
                  WIDTH, height);
}

bool chart_draw_svg(const Chart *chart, Buffer *svg) {
    Drawing drawing = {chart, svg};
    if (!plan(svg->job, &drawing))
        return false;
    int caption_baseline = drawing.top + PLOT_HEIGHT + ROW_HEIGHT + row_for(&drawing.x_caption);
    int legend_top = caption_baseline + GAP + 2;
    draw_opening(svg, legend_top + drawing.legend.rows * ROW_HEIGHT + GAP, &drawing.title);
    draw_text(svg, MARGIN, MARGIN + FONT_SIZE, " font-size=\"120%\" font-weight=\"bold\"",
              drawing.title.text);
    draw_text(svg, MARGIN, drawing.top - 2 * GAP, "", drawing.y_label.text);
    if (!draw_plot(&drawing))
        return false;
    draw_text(svg, (drawing.left + PLOT_RIGHT) / 2.0, caption_baseline, " text-anchor=\"middle\"",
              drawing.x_caption.text);
    if (chart_has_legend(chart))
        draw_legend(&drawing, legend_top);
    buffer_append_text(svg, "</svg>");
    return job_ok(svg->job);
}
