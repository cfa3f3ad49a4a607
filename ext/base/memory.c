#include "base/memory.h"

#include "os/machine.h"

#include <inttypes.h>
#include <stdlib.h>

/* The header before the data of every allocation. A job keeps them in a list, newest first. */
typedef struct Block {
    _Alignas(max_align_t) struct Block *next;
    struct Block **link; /* the pointer that points here */
    size_t size;         /* with this header */
    void (*close)(void *resource);
} Block;

/* Makes the block's neighbours point to it, as after realloc has moved it. */
static void block_relink(Block *block) {
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
}

static void block_link_first(Block **list, Block *block) {
    block->next = *list;
    block->link = list;
    block_relink(block);
}

static void block_unlink(Block *block) {
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
}

/* Calls the block's `close` at most once. */
static void block_close(Block *block) {
    void (*close)(void *) = block->close;
    block->close = NULL;
    if (close)
        close(block + 1);
}

static Block *block_of(void *data) {
    return (Block *)data - 1;
}

/* Charges the budget for a block of `count` items, and gives that block's size. */
static bool charge(Job *job, uint64_t count, size_t item_size, size_t old_size, size_t *size) {
    Uint128 wanted = (Uint128)count * item_size + sizeof(Block);
    uint64_t budget = min_u64(job->host->memory, PTRDIFF_MAX);
    if (wanted <= budget) {
        *size = (size_t)wanted;
        uint64_t change = (uint64_t)*size - old_size;
        if (atomic_fetch_add(&job->root->memory_used, change) + change <= budget)
            return true;
        job->root->memory_used -= change;
    }
    return job_fail(job,
                    "this needs more than the memory budget of %" PRIu64 " bytes; "
                    "raise it with %s",
                    budget, job_memory_remedy(job));
}

static void *allocate(Job *job, Block *old, uint64_t count, size_t item_size, bool zeroed) {
    size_t old_size = old ? old->size : 0;
    size_t size;
    if (!charge(job, count, item_size, old_size, &size))
        return NULL;
    Block *block = zeroed ? calloc(1, size) : realloc(old, size);
    if (!block) {
        job->root->memory_used -= (uint64_t)size - old_size;
        job_out_of_memory(job);
        return NULL;
    }
    block->size = size;
    block->close = NULL;
    if (old_size > 0)
        block_relink(block);
    else
        block_link_first(&job->blocks, block);
    machine_prefer_huge_pages(block, size);
    return block + 1;
}

void *memory_allocate(Job *job, uint64_t count, size_t item_size) {
    return allocate(job, NULL, count, item_size, true);
}

void *memory_resize(Job *job, void *array, uint64_t count, size_t item_size) {
    return allocate(job, array ? block_of(array) : NULL, count, item_size, false);
}

void *memory_reserve(Job *job, void *array, size_t *capacity, uint64_t count, size_t item_size) {
    if (array && count <= *capacity)
        return array;
    count = max_u64(count, max_u64(2 * (uint64_t)*capacity, 16));
    array = memory_resize(job, array, count, item_size);
    if (array)
        *capacity = (size_t)count;
    return array;
}

void *memory_allocate_resource(Job *job, size_t size, void (*close)(void *resource)) {
    void *resource = memory_allocate(job, 1, size);
    if (resource)
        block_of(resource)->close = close;
    return resource;
}

void memory_detach(Job *job, void *data) {
    block_unlink(block_of(data));
    job->root->memory_used -= block_of(data)->size;
}

void *memory_allocate_detached(Job *job, uint64_t count, size_t item_size) {
    void *data = memory_allocate(job, count, item_size);
    if (data)
        memory_detach(job, data);
    return data;
}

void memory_free_detached(void *data) {
    if (data)
        free(block_of(data));
}

void memory_free(Job *job, void *data) {
    if (!data)
        return;
    block_close(block_of(data));
    memory_detach(job, data);
    memory_free_detached(data);
}

void memory_free_all(Job *job) {
    for (Block *block = job->blocks; block; block = block->next)
        block_close(block);
    for (Block *block = job->blocks, *next; block; block = next) {
        next = block->next;
        memory_free(job, block + 1);
    }
}

void memory_hand_over(Job *from, Job *to) {
    while (from->blocks) {
        Block *block = from->blocks;
        block_unlink(block);
        block_link_first(&to->blocks, block);
    }
}
