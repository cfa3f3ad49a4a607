#include "os/machine.h"

#include "base/bytes.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A cgroup file holds one or two numbers. Both are 0 if it is missing, or says "max" or -1. */
typedef struct Setting {
    uint64_t first, second;
} Setting;

static Setting read_setting(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return (Setting){0};
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long first = rest ? strtoll(line, &rest, 10) : 0;
    return first > 0 ? (Setting){(uint64_t)first, strtoull(rest, NULL, 10)} : (Setting){0};
}

static void limit_memory(Allowance *allowance, uint64_t bytes) {
    if (bytes > 0)
        allowance->memory = min_u64(allowance->memory, bytes);
}

/* The quota is CPU time in each period. */
static void limit_cores(Allowance *allowance, uint64_t quota, uint64_t period) {
    if (quota > 0 && period > 0)
        allowance->cores = min_u64(allowance->cores, (quota - 1) / period + 1);
}

/* Version 2's files, then version 1's. */
static void apply_group(Allowance *allowance, const char *folder) {
    Setting cpu = read_setting(folder, "cpu.max");
    limit_cores(allowance, cpu.first, cpu.second);
    limit_memory(allowance, read_setting(folder, "memory.max").first);
    limit_cores(allowance, read_setting(folder, "cpu.cfs_quota_us").first,
                read_setting(folder, "cpu.cfs_period_us").first);
    limit_memory(allowance, read_setting(folder, "memory.limit_in_bytes").first);
}

/* The limits of a group's ancestors apply to it too. In a container the top of the mount may be
 * the group itself, and the folders along its path may then not exist. */
static void apply_ancestry(Allowance *allowance, const char *mount, const char *controllers,
                           const char *group) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) >= PATH_MAX)
        return;
    char *top_end = folder + strlen(mount) + 1 + strlen(controllers);
    for (char *end = folder + strlen(folder); end; end = strrchr(top_end, '/')) {
        *end = '\0';
        apply_group(allowance, folder);
    }
}

/* Each line is "number:controllers:/group". Version 2 names no controllers. */
Allowance cgroup_allowance(const char *membership, const char *mount) {
    Allowance allowance = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return allowance;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory")))
            apply_ancestry(&allowance, mount, controllers, group);
    }
    fclose(file);
    return allowance;
}

static uint64_t cores_in_affinity(void) {
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (uint64_t)CPU_COUNT(&cores);
#endif
    return (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

Allowance machine_allowance(void) {
    Allowance allowance = cgroup_allowance("/proc/self/cgroup", "/sys/fs/cgroup");
    limit_cores(&allowance, cores_in_affinity(), 1);
    limit_memory(&allowance, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        limit_memory(&allowance, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        limit_memory(&allowance, limit.rlim_cur);
    return allowance;
}

double machine_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void machine_prefer_huge_pages(void *data, size_t size) {
#ifdef __linux__
    if (size >= (size_t)2 << 20) {
        size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)data - into_page, size + into_page, MADV_HUGEPAGE);
    }
#else
    (void)data, (void)size;
#endif
}

void machine_prepare_command(void) {
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, 1);
#endif
    signal(SIGXFSZ, SIG_IGN);
}
