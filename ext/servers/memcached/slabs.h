/* memcached's memory. It is taken in pages, and a page is cut into the equal chunks of one class.
 *
 * The model keeps a record of each chunk, since the slab mover empties one particular page. The
 * records are nodes of circular lists, all in one array:
 *
 *   [an anchor for each list of each class] [page, its chunks...] [page, its chunks...] ...
 *
 * For a sample there are as many pages as ever, and each has only the sample's share of its chunks.
 *
 * Sizes are those of memcached 1.6 on a 64-bit machine, as `memcached -vv` prints them. */
#ifndef LRUBLOOM_SERVERS_MEMCACHED_SLABS_H
#define LRUBLOOM_SERVERS_MEMCACHED_SLABS_H

#include "trace/dictionary.h"

enum {
    PAGE_BYTES = 1 << 20,
    CHUNK_BYTES_MIN = 96,        /* an item's 48-byte header, and the default -n */
    CHUNK_BYTES_MAX = 512 << 10, /* the default slab_chunk_max */
    CHUNK_ALIGNMENT = 8,
    CLASSES_MAX = 63,
};

typedef uint32_t ChunkId;

/* An anchor, so never a chunk. */
enum { NO_CHUNK = 0 };

/* The lists of a class. The first three are the segments of its LRU. */
typedef enum List {
    LIST_HOT,
    LIST_WARM,
    LIST_COLD,
    LIST_FREE,
    LIST_PAGES,
    LIST_SPARE_PAGES, /* the records of pages that it gave up, for the next that it gets */
    LIST_COUNT,
} List;

typedef struct Chunk {
    ChunkId older, newer;
    KeyId key;         /* NO_KEY if it is free */
    ChunkId next_part; /* of an item too large for one chunk, or NO_CHUNK */

    /* Of the item, in its first chunk. */
    uint32_t bytes;               /* in a page's record, its number of chunks */
    uint32_t used_at, expires_at; /* seconds of the Clock */
    uint8_t segment;              /* a List */
    bool was_fetched, is_active;

    uint8_t class_id;
} Chunk;

typedef struct SlabClass {
    double chunks_per_page; /* on average; whole unless it is scaled */
    uint32_t pages, free_chunks;
    uint32_t pages_made; /* spare ones too */
} SlabClass;

typedef struct Slabs {
    Job *job;
    Chunk *chunks; /* moves when a class gains a page */
    size_t chunk_count, chunk_capacity;
    uint64_t pages, page_limit, peak_pages;
    uint8_t class_count;
    SlabClass classes[CLASSES_MAX];
    uint8_t class_by_size[CHUNK_BYTES_MAX / CHUNK_ALIGNMENT + 1];
} Slabs;

/* Sets up Slabs that are all zeros. */
bool slabs_start(Job *job, Slabs *slabs, uint64_t page_limit, double growth_factor,
                 uint64_t item_bytes_max, double scale);

/* Gives a class a page of free chunks, whatever the limit. False if the job is out of memory. */
bool slabs_add_page(Slabs *slabs, uint8_t class_id);

/* Gives up a page, none of whose chunks is in use or on the free list. */
void slabs_drop_page(Slabs *slabs, ChunkId page);

/* The smallest class that fits, or else the largest. */
static inline uint8_t slabs_class_for(const Slabs *slabs, uint64_t bytes) {
    return slabs
        ->class_by_size[(min_u64(bytes, CHUNK_BYTES_MAX) + CHUNK_ALIGNMENT - 1) / CHUNK_ALIGNMENT];
}

static inline ChunkId list_anchor(uint8_t class_id, List list) {
    return (ChunkId)class_id * LIST_COUNT + list;
}

static inline bool is_anchor(ChunkId id) {
    return id < CLASSES_MAX * LIST_COUNT;
}

/* The list's anchor if it is empty. */
static inline ChunkId list_oldest(const Slabs *slabs, uint8_t class_id, List list) {
    return slabs->chunks[list_anchor(class_id, list)].newer;
}

static inline void list_append(Slabs *slabs, uint8_t class_id, List list, ChunkId id) {
    Chunk *chunks = slabs->chunks;
    const ChunkId anchor = list_anchor(class_id, list), newest = chunks[anchor].older;
    chunks[id].older = newest;
    chunks[id].newer = anchor;
    chunks[newest].newer = id;
    chunks[anchor].older = id;
}

static inline void list_remove(Slabs *slabs, ChunkId id) {
    Chunk *chunks = slabs->chunks;
    const ChunkId older = chunks[id].older, newer = chunks[id].newer;
    chunks[older].newer = newer;
    chunks[newer].older = older;
}

/* A page's chunks are those from `page` + 1 up to this. */
static inline ChunkId page_end(const Slabs *slabs, ChunkId page) {
    return page + 1 + slabs->chunks[page].bytes;
}

static inline void slabs_free(Slabs *slabs, ChunkId id) {
    Chunk *chunk = &slabs->chunks[id];
    chunk->key = NO_KEY;
    chunk->expires_at = UINT32_MAX;
    list_append(slabs, chunk->class_id, LIST_FREE, id);
    slabs->classes[chunk->class_id].free_chunks++;
}

/* Takes a free chunk off its list. */
static inline void slabs_claim(Slabs *slabs, ChunkId id) {
    list_remove(slabs, id);
    slabs->classes[slabs->chunks[id].class_id].free_chunks--;
}

/* Claims the chunk that was freed last. The class must have one. */
static inline ChunkId slabs_take(Slabs *slabs, uint8_t class_id) {
    const ChunkId id = slabs->chunks[list_anchor(class_id, LIST_FREE)].older;
    slabs_claim(slabs, id);
    return id;
}

/* Whether the class has a free chunk, or could take a page. It gets its first past any limit. */
static inline bool slabs_find_room(Slabs *slabs, uint8_t class_id) {
    const SlabClass *class = &slabs->classes[class_id];
    while (class->free_chunks == 0)
        if ((slabs->pages >= slabs->page_limit && class->pages > 0) ||
            !slabs_add_page(slabs, class_id))
            return false;
    return true;
}

#endif
