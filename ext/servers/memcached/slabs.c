#include "servers/memcached/slabs.h"

#include "base/memory.h"

#include <math.h>

static void add_class(Slabs *slabs, uint32_t previous_bytes, uint32_t chunk_bytes) {
    const uint8_t class_id = slabs->class_count++;
    slabs->classes[class_id].chunks_per_page = floor((double)PAGE_BYTES / chunk_bytes);
    memset(&slabs->class_by_size[previous_bytes / CHUNK_ALIGNMENT + 1], class_id,
           (chunk_bytes - previous_bytes) / CHUNK_ALIGNMENT);
}

/* The server takes a small -I only with a slab_chunk_max to match, which must divide a page. */
static uint32_t largest_chunk_for(uint64_t item_bytes_max) {
    uint32_t bytes = CHUNK_BYTES_MAX;
    while (bytes / 2 >= item_bytes_max)
        bytes /= 2;
    return bytes;
}

/* A factor too small to reach the largest size in CLASSES_MAX steps leaves a gap below it. */
static void add_classes(Slabs *slabs, double growth_factor, uint32_t largest) {
    uint32_t previous = 0, bytes = CHUNK_BYTES_MIN;
    while (slabs->class_count < CLASSES_MAX - 1 && bytes < largest / growth_factor) {
        bytes = (bytes + CHUNK_ALIGNMENT - 1) / CHUNK_ALIGNMENT * CHUNK_ALIGNMENT;
        add_class(slabs, previous, bytes);
        previous = bytes;
        bytes = (uint32_t)(bytes * growth_factor);
    }
    add_class(slabs, previous, largest);
}

/* Adds records that are each a list of their own. */
static bool add_records(Slabs *slabs, size_t count, uint8_t class_id) {
    const size_t end = slabs->chunk_count + count;
    if (end > UINT32_MAX)
        return job_out_of_memory(slabs->job);
    Chunk *chunks =
        memory_reserve(slabs->job, slabs->chunks, &slabs->chunk_capacity, end, sizeof *chunks);
    if (!chunks)
        return false;
    for (ChunkId id = (ChunkId)slabs->chunk_count; id < end; id++)
        chunks[id] = (Chunk){.older = id, .newer = id, .class_id = class_id};
    slabs->chunks = chunks;
    slabs->chunk_count = end;
    return true;
}

bool slabs_start(Job *job, Slabs *slabs, uint64_t page_limit, double growth_factor,
                 uint64_t item_bytes_max, double scale) {
    slabs->job = job;
    slabs->page_limit = page_limit;
    add_classes(slabs, growth_factor, largest_chunk_for(item_bytes_max));
    for (uint8_t class_id = 0; class_id < slabs->class_count; class_id++)
        slabs->classes[class_id].chunks_per_page *= scale;
    return add_records(slabs, (size_t)CLASSES_MAX * LIST_COUNT, 0);
}

bool slabs_add_page(Slabs *slabs, uint8_t class_id) {
    SlabClass *class = &slabs->classes[class_id];
    ChunkId page = list_oldest(slabs, class_id, LIST_SPARE_PAGES);
    if (is_anchor(page)) {
        page = (ChunkId)slabs->chunk_count;
        const double before = ceil(class->pages_made++ * class->chunks_per_page);
        const uint32_t chunks =
            (uint32_t)(ceil(class->pages_made * class->chunks_per_page) - before);
        if (!add_records(slabs, 1 + chunks, class_id))
            return false;
        slabs->chunks[page].bytes = chunks;
    }
    list_remove(slabs, page);
    list_append(slabs, class_id, LIST_PAGES, page);
    for (ChunkId id = page + 1; id < page_end(slabs, page); id++)
        slabs_free(slabs, id);
    class->pages++;
    slabs->peak_pages = max_u64(slabs->peak_pages, ++slabs->pages);
    return true;
}

void slabs_drop_page(Slabs *slabs, ChunkId page) {
    const uint8_t class_id = slabs->chunks[page].class_id;
    list_remove(slabs, page);
    list_append(slabs, class_id, LIST_SPARE_PAGES, page);
    slabs->classes[class_id].pages--;
    slabs->pages--;
}
