/* How much of the machine this process may use, within its own limits and those of its cgroup. */
#ifndef LRUBLOOM_OS_MACHINE_H
#define LRUBLOOM_OS_MACHINE_H

#include <stdint.h>

typedef struct Allowance {
    uint64_t cores;
    uint64_t memory; /* in bytes */
} Allowance;

Allowance machine_allowance(void);

/* The cgroup's part, with UINT64_MAX for no limit. `membership` is a file like /proc/self/cgroup,
 * and `mount` a folder like /sys/fs/cgroup. */
Allowance cgroup_allowance(const char *membership, const char *mount);

#endif
