/* The progress bar of a long job. It appears only on a terminal. */
#ifndef LRUBLOOM_OS_PROGRESS_H
#define LRUBLOOM_OS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* PROGRESS_ON_TTY draws on /dev/tty, for a program whose stderr goes through a pipe. */
typedef enum ProgressPlace { PROGRESS_NOWHERE, PROGRESS_ON_STDERR, PROGRESS_ON_TTY } ProgressPlace;

typedef struct Progress {
    const char *label; /* NULL until there is something to show */
    uint64_t total;    /* 0 if unknown */
    _Atomic uint64_t done;
    uint64_t next_draw_ms;
    ProgressPlace place;
    bool is_drawn;
} Progress;

/* Draws the bar if it is due. The first call only starts the clock, so short jobs stay silent. */
void progress_draw(Progress *progress, ProgressPlace place, uint64_t now_ms);

void progress_erase(Progress *progress);

#endif
