/* The parts of the page. Text from the advice reaches it only through html_text(). */
#ifndef LRUBLOOM_ADVICE_RENDER_HTML_H
#define LRUBLOOM_ADVICE_RENDER_HTML_H

#include "advice/render/words.h"

extern const char page_style[];

/* Appends any text so that it stays text, in an element or a quoted attribute. */
void html_text(Buffer *html, const char *text);

/* plots.c. Each scales with the page while its text keeps its size. */
void plot_curve(Buffer *html, View advice, View answer);
void plot_causes(Buffer *html, View misses);
void plot_timeline(Buffer *html, View misses);

/* A bar that fills this share of its cell. */
void plot_bar(Buffer *html, const char *style, double share);

#endif
