/* The elements of the page. Text from the advice reaches it only through the first two. */
#ifndef LRUBLOOM_ADVICE_RENDER_HTML_H
#define LRUBLOOM_ADVICE_RENDER_HTML_H

#include "advice/render/words.h"

extern const char page_style[];

/* Appends any text so that it stays text, in an element or a quoted attribute. */
void html_text(Buffer *html, const char *text);

/* Wraps the sentences in an element, whose `opening` may have attributes, and any lines of
 * settings in a block of their own. Appends nothing if there are no words. */
void html_words(Buffer *html, View view, const char *opening, Wording *wording);

/* A table's cell with a bar that fills this share of it. */
void html_bar(Buffer *html, const char *style, double share);

/* Plots scale with the page while their text keeps its size, so a position is a percentage of the
 * plot's width or height. */
static inline NumberText plot_position(double percent) {
    return number_format(round_half_even(percent, 2));
}

/* A line across the plot, a mark below it, and an entry of its legend. */
void plot_rule(Buffer *html, const char *style, double height, const char *label);
void plot_tick(Buffer *html, double x, const char *label);
void plot_key(Buffer *html, const char *style, const char *label);

#endif
