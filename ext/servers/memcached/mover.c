/* memcached's slab mover, in its default mode, slab_automove=1.
 *
 * Once a second it samples each class. A class with pages to spare returns them. Otherwise one page
 * may go from the class whose victims are oldest to the evicting class whose victims are youngest.
 */
#include "servers/memcached/items.h"

/* From the source, but for the ratio of ages: slab_automove_ratio, from `stats settings`. */
#define SPARE_PAGES 2.5 /* a class with more than this free returns a page */
#define AGE_RATIO 0.8
enum {
    SOURCE_PAGES_MIN = 3,
    WHOLE_SHARE = 1000,
    RECEIVER_SHARE = 250, /* of the evictions; or else it must evict in most seconds */
    NO_CLASS = UINT8_MAX,
};

static void record(ClassHistory *history, uint64_t place, Activity new) {
    Activity *old = &history->samples[place], *sum = &history->sum;
    sum->age += new.age - old->age;
    sum->eviction_share += new.eviction_share - old->eviction_share;
    sum->evicting = (uint16_t)(sum->evicting + new.evicting - old->evicting);
    sum->needy = (uint16_t)(sum->needy + new.needy - old->needy);
    *old = new;
}

static void take_samples(Mover *mover, Items *items) {
    uint64_t evictions = 0;
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++)
        evictions += items->lrus[class_id].evictions;
    mover->sample_count++;
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++) {
        const uint32_t pages = items->slabs.classes[class_id].pages;
        if (pages == 0)
            continue;
        ClassHistory *history = &mover->histories[class_id];
        Lru *lru = &items->lrus[class_id];
        Activity activity = {.age = items_cold_age(items, class_id),
                             .evicting = lru->evictions > 0,
                             .needy = lru->evictions || lru->failures || pages > history->pages};
        if (lru->evictions > 0)
            activity.eviction_share =
                (uint32_t)((uint64_t)lru->evictions * WHOLE_SHARE / evictions);
        record(history, mover->sample_count % mover->window, activity);
        history->pages = pages;
        lru->evictions = lru->failures = 0;
    }
}

static void take_idle_samples(Mover *mover, const Items *items, uint32_t count) {
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++) {
        if (items->slabs.classes[class_id].pages == 0)
            continue;
        const Activity idle = {.age = items_cold_age(items, class_id)};
        uint64_t place = mover->sample_count % mover->window;
        for (uint32_t i = 0; i < count; i++) {
            place = place + 1 < mover->window ? place + 1 : 0;
            record(&mover->histories[class_id], place, idle);
        }
    }
    mover->sample_count += count;
}

/* Copies a chunk in use to a free one. A whole item counts as newly linked, in the same segment. */
static void rescue(Items *items, ChunkId from) {
    Slabs *slabs = &items->slabs;
    Chunk *chunks = slabs->chunks;
    const ChunkId to = slabs_take(slabs, chunks[from].class_id);
    chunks[to] = chunks[from];
    ChunkId *first = &items->keys[chunks[to].key].item, *reference = first;
    while (*reference != from)
        reference = &chunks[*reference].next_part;
    *reference = to;
    if (reference == first) {
        chunks[to].used_at = items->clock.now;
        items_move(items, to, (List)chunks[to].segment);
    }
    slabs_free(slabs, from);
}

/* Takes the page's free chunks off their list, and marks them as the server does. */
static void claim_free_chunks(Slabs *slabs, ChunkId begin, ChunkId end) {
    for (ChunkId id = begin; id < end; id++) {
        Chunk *chunk = &slabs->chunks[id];
        if (chunk->key == NO_KEY && chunk->newer != id) {
            slabs_claim(slabs, id);
            chunk->older = chunk->newer = id;
        }
    }
}

/* It is always the class's first page, which often has the most popular keys. Its items move to
 * free chunks of other pages while there are any, and the rest are evicted. */
static void give_up_page(Items *items, uint8_t class_id) {
    Slabs *slabs = &items->slabs;
    const ChunkId page = list_oldest(slabs, class_id, LIST_PAGES), end = page_end(slabs, page);
    claim_free_chunks(slabs, page + 1, end);
    for (ChunkId id = page + 1; id < end; id++) {
        const KeyId key = slabs->chunks[id].key;
        if (key == NO_KEY)
            continue;
        const Chunk *item = &slabs->chunks[items->keys[key].item];
        const bool has_parts = item->next_part != NO_CHUNK;
        if (slabs->classes[class_id].free_chunks > 0 && !item_is_reclaimable(items, item))
            rescue(items, id);
        else
            items_remove(items, key, OUTCOME_EVICTED);
        claim_free_chunks(slabs, id, has_parts ? end : id + 1);
    }
    slabs_drop_page(slabs, page);
}

static uint8_t class_with_spare_pages(const Mover *mover, const Slabs *slabs) {
    for (uint8_t class_id = 0; class_id < slabs->class_count; class_id++) {
        const SlabClass *class = &slabs->classes[class_id];
        if (class->free_chunks > SPARE_PAGES * class->chunks_per_page &&
            mover->histories[class_id].sum.needy == 0)
            return class_id;
    }
    return NO_CLASS;
}

static void move_page(const Mover *mover, Items *items) {
    uint8_t source = NO_CLASS, receiver = NO_CLASS;
    uint64_t oldest = 0, youngest = UINT64_MAX;
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++) {
        const Activity *sum = &mover->histories[class_id].sum;
        const uint64_t age = sum->age / mover->window;
        if (age > oldest && items->slabs.classes[class_id].pages >= SOURCE_PAGES_MIN) {
            source = class_id;
            oldest = age;
        }
        if (age < youngest && (sum->evicting > mover->window / 2 ||
                               sum->eviction_share > RECEIVER_SHARE * mover->window)) {
            receiver = class_id;
            youngest = age;
        }
    }
    if (source != NO_CLASS && receiver != NO_CLASS &&
        (double)youngest < AGE_RATIO * (double)oldest &&
        mover->histories[receiver].samples[mover->sample_count % mover->window].evicting) {
        give_up_page(items, source);
        slabs_add_page(&items->slabs, receiver);
    }
}

/* After returning a page the server samples again at once, without waiting for the next second. */
void mover_run(Mover *mover, Items *items, uint32_t seconds) {
    take_samples(mover, items);
    uint8_t class_id;
    while ((class_id = class_with_spare_pages(mover, &items->slabs)) != NO_CLASS) {
        give_up_page(items, class_id);
        take_samples(mover, items);
    }
    if (mover->sample_count > mover->window)
        move_page(mover, items);
    if (seconds > 1)
        take_idle_samples(mover, items, (uint32_t)min_u64(seconds - 1, mover->window));
}
