/* ARC (Megiddo and Modha, FAST 2003): keys seen once live in T1, keys seen again in T2, and the
 * ghosts of each in B1 and B2. A request for a ghost moves T1's target size in its list's favour.
 */
#include "cache/segments.h"

enum { T1 = 1, T2, B1, B2 };

typedef struct Arc {
    Cache cache;
    Segments lists;
    double target; /* the paper's p */
} Arc;

static bool start(Job *job, void *state) {
    Arc *arc = state;
    return segments_start(job, &arc->lists, &arc->cache);
}

/* Turns a resident into a ghost. */
ALWAYS_INLINE void demote(Arc *arc, bool for_ghost_of_t2) {
    Segments *lists = &arc->lists;
    double t1 = (double)segment_length(lists, T1);
    bool t1_is_over = t1 > 0 && (t1 > arc->target || (t1 == arc->target && for_ghost_of_t2));
    KeyId victim;
    if (t1_is_over || segment_length(lists, T2) == 0)
        segment_append(lists, B1, victim = segment_take(lists, T1));
    else
        segment_append(lists, B2, victim = segment_take(lists, T2));
    cache_note_eviction(&arc->cache, victim);
}

ALWAYS_INLINE void adapt(Arc *arc, uint8_t found_in) {
    double b1 = (double)segment_length(&arc->lists, B1);
    double b2 = (double)segment_length(&arc->lists, B2);
    double capacity = (double)arc->cache.capacity;
    if (found_in == B1)
        arc->target += b2 > b1 ? b2 / b1 : 1;
    else
        arc->target -= b1 > b2 ? b1 / b2 : 1;
    arc->target = arc->target < 0 ? 0 : arc->target > capacity ? capacity : arc->target;
}

ALWAYS_INLINE void make_room_for_stranger(Arc *arc) {
    Segments *lists = &arc->lists;
    uint64_t capacity = arc->cache.capacity;
    uint64_t b1 = segment_length(lists, B1);
    uint64_t b2 = segment_length(lists, B2);
    if (segment_length(lists, T1) + b1 >= capacity) {
        if (b1 == 0) {
            cache_note_eviction(&arc->cache, segment_take(lists, T1));
            return;
        }
        segment_take(lists, B1);
    } else if (b1 + b2 >= capacity && b2 > 0) {
        segment_take(lists, B2);
    }
    demote(arc, false);
}

ALWAYS_INLINE bool serve(void *state, Request request) {
    Arc *arc = state;
    Segments *lists = &arc->lists;
    uint8_t found_in = lists->of[request.id];
    if (found_in == T1 || found_in == T2) {
        segment_remove(lists, found_in, request.id);
        segment_append(lists, T2, request.id);
        return true;
    }
    bool is_full = !cache_has_room(&arc->cache, 1);
    if (found_in == NO_SEGMENT) {
        if (is_full)
            make_room_for_stranger(arc);
        segment_append(lists, T1, request.id);
    } else {
        adapt(arc, found_in);
        segment_remove(lists, found_in, request.id);
        if (is_full)
            demote(arc, found_in == B2);
        segment_append(lists, T2, request.id);
    }
    cache_note_insertion(&arc->cache, request.id, 1);
    return false;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    segments_prefetch(&((const Arc *)state)->lists, id);
}

static void replay(void *state, Span span) {
    Arc local = *(Arc *)state;
    cache_replay(&local, span, serve, prefetch);
    *(Arc *)state = local;
}

static KeyId *list_residents(const void *state, uint32_t position, KeyId *out) {
    (void)position;
    return segments_list(&((const Arc *)state)->lists, T2, out);
}

const Policy arc_policy = {
    .name = "arc",
    .smallest_capacity = 1,
    .state_size = sizeof(Arc),
    .start = start,
    .replay = replay,
    .list_residents = list_residents,
};
