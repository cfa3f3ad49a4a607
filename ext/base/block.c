#include "base/block.h"

#include <stdlib.h>

void block_relink(Block *block) {
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
}

void block_link_first(Block **list, Block *block) {
    block->next = *list;
    block->link = list;
    block_relink(block);
}

void block_unlink(Block *block) {
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
}

void block_close(Block *block) {
    void (*close)(void *) = block->close;
    block->close = NULL;
    if (close)
        close(block + 1);
}

size_t blocks_free(Block **list) {
    for (Block *block = *list; block; block = block->next)
        block_close(block);
    size_t size = 0;
    while (*list) {
        Block *block = *list;
        *list = block->next;
        size += block->size;
        free(block);
    }
    return size;
}

void blocks_move(Block **to, Block **from) {
    while (*from) {
        Block *block = *from;
        block_unlink(block);
        block_link_first(to, block);
    }
}
