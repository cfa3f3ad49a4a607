/* memcached's slab mover, in its default mode, slab_automove=1.
 *
 * Once a second it samples each class. A class with pages to spare returns them. Otherwise one page
 * may go from the class whose victims are oldest to the evicting class whose victims are youngest.
 */
#ifndef LRUBLOOM_SERVERS_MEMCACHED_MOVER_H
#define LRUBLOOM_SERVERS_MEMCACHED_MOVER_H

#include "servers/memcached/items.h"

/* Samples that it judges by: slab_automove_window, from `stats settings`. */
enum { MOVER_WINDOW = 30 };

/* What one class did in a second, or the sum of that over the window. */
typedef struct Activity {
    uint64_t age;             /* of its next victim */
    uint32_t eviction_share;  /* of all the classes' evictions, in thousandths */
    uint16_t evicting, needy; /* seconds with evictions; with any want of room */
} Activity;

typedef struct History {
    Activity samples[MOVER_WINDOW], sum;
    uint32_t pages; /* at the last sample */
} History;

/* Start with zeros. */
typedef struct Mover {
    uint64_t sample_count;
    History histories[CLASSES_MAX];
} Mover;

/* Call it once a second, and first on the empty cache. */
void mover_run(Mover *mover, Items *items);

#endif
