/* The machine and this process: its share of cores and memory, the clock, and signals. */
#ifndef LRUBLOOM_OS_MACHINE_H
#define LRUBLOOM_OS_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* A locale in which the C library knows Unicode. */
#ifdef __APPLE__
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

typedef struct Allowance {
    uint64_t cores;
    uint64_t memory; /* in bytes */
} Allowance;

/* What the process may use, within its own limits and those of its cgroup. */
Allowance machine_allowance(void);

/* The cgroup's part, with UINT64_MAX for no limit. `membership` is a file like /proc/self/cgroup,
 * and `mount` a folder like /sys/fs/cgroup. */
Allowance cgroup_allowance(const char *membership, const char *mount);

/* Seconds from an arbitrary start. The clock never runs backwards, and counts time asleep. */
double machine_seconds(void);

/* Asks for huge pages for a large array, where random reads would otherwise miss the TLB too. */
void machine_prefer_huge_pages(void *data, size_t size);

/* Makes a write past the limit on a file's size fail, where it would kill the process, and has all
 * threads share one heap, so that each reuses what another has freed. An extension leaves these
 * choices to its host. */
void machine_prepare_command(void);

#endif
