/* What macOS lacks of the GNU C library. There, CMake puts this before every file. */
#ifndef LRUBLOOM_OS_MACOS_H
#define LRUBLOOM_OS_MACOS_H

#include <string.h>

static inline void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

static inline void *memrchr(const void *data, int byte, size_t size) {
    while (size-- > 0)
        if (((const char *)data)[size] == (char)byte)
            return (char *)data + size;
    return NULL;
}

/* Unlike on Linux, this clock counts time asleep. */
#define CLOCK_BOOTTIME CLOCK_MONOTONIC

#endif
