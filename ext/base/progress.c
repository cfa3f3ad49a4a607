#include "base/progress.h"

#include "base/bytes.h"

#include <stdio.h>
#include <unistd.h>

enum { FIRST_DRAW_MS = 250, REDRAW_MS = 100, BAR_WIDTH = 30, MARKER_WIDTH = 5 };

void progress_draw(Progress *progress, uint64_t now_ms) {
    if (progress->next_draw_ms == 0)
        progress->next_draw_ms = now_ms + FIRST_DRAW_MS;
    if (now_ms < progress->next_draw_ms || !progress->label || !isatty(STDERR_FILENO))
        return;
    progress->next_draw_ms = now_ms + REDRAW_MS;
    progress->is_drawn = true;

    char bar[BAR_WIDTH];
    memset(bar, '.', sizeof bar);
    if (progress->total > 0) {
        double share = (double)min_u64(progress->done, progress->total) / (double)progress->total;
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        fprintf(stderr, "\r%s [%.*s] %.0f%%\033[K", progress->label, BAR_WIDTH, bar, share * 100);
    } else {
        memset(bar + now_ms / REDRAW_MS % (BAR_WIDTH - MARKER_WIDTH + 1), '#', MARKER_WIDTH);
        fprintf(stderr, "\r%s [%.*s]\033[K", progress->label, BAR_WIDTH, bar);
    }
}

void progress_erase(Progress *progress) {
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
