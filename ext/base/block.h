/* The list in which a job keeps its allocations, newest first. For job.c and memory.c alone. */
#ifndef LRUBLOOM_BASE_BLOCK_H
#define LRUBLOOM_BASE_BLOCK_H

#include <stddef.h>

/* Stands before the data of every allocation. */
typedef struct Block {
    _Alignas(max_align_t) struct Block *next;
    struct Block **link; /* the pointer that points here */
    size_t size;         /* with this header */
    void (*close)(void *resource);
} Block;

void block_link_first(Block **list, Block *block);
void block_unlink(Block *block);

/* Makes the block's neighbours point to where realloc has put it. */
void block_relink(Block *block);

/* Calls the block's `close`, if it has one, at most once. */
void block_close(Block *block);

/* Closes all the blocks, and only then frees them. Returns their total size. */
size_t blocks_free(Block **list);

void blocks_move(Block **to, Block **from);

#endif
