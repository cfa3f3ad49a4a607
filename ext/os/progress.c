#include "os/progress.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_DRAW_MS = 250, REDRAW_MS = 100, BAR_WIDTH = 30, MARKER_WIDTH = 5 };

/* Replaces the terminal's current line, and says whether there is a terminal. */
static bool show_line(ProgressPlace place, const char *line) {
    int terminal =
        place == PROGRESS_ON_TTY ? open("/dev/tty", O_WRONLY | O_CLOEXEC) : STDERR_FILENO;
    bool is_shown = isatty(terminal) && dprintf(terminal, "\r%s\033[K", line) > 0;
    if (place == PROGRESS_ON_TTY && terminal >= 0)
        close(terminal);
    return is_shown;
}

void progress_draw(Progress *progress, ProgressPlace place, uint64_t now_ms) {
    if (progress->next_draw_ms == 0)
        progress->next_draw_ms = now_ms + FIRST_DRAW_MS;
    if (now_ms < progress->next_draw_ms || !progress->label)
        return;
    progress->next_draw_ms = now_ms + REDRAW_MS;

    char bar[BAR_WIDTH];
    char line[120];
    memset(bar, '.', sizeof bar);
    if (progress->total > 0) {
        double share = (double)min_u64(progress->done, progress->total) / (double)progress->total;
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        snprintf(line, sizeof line, "%s [%.*s] %.0f%%", progress->label, BAR_WIDTH, bar,
                 share * 100);
    } else {
        memset(bar + now_ms / REDRAW_MS % (BAR_WIDTH - MARKER_WIDTH + 1), '#', MARKER_WIDTH);
        snprintf(line, sizeof line, "%s [%.*s]", progress->label, BAR_WIDTH, bar);
    }
    progress->place = place;
    progress->is_drawn = show_line(place, line);
}

void progress_erase(Progress *progress) {
    if (progress->is_drawn)
        show_line(progress->place, "");
    progress->is_drawn = false;
}
