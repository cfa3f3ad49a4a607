/* The limits of a cgroup, read from made-up copies of the kernel's files. */
#include "check.h"

#include "os/machine.h"

static Allowance allowance_of(const char *system) {
    char membership[100];
    char mount[100];
    snprintf(membership, sizeof membership, "fixtures/cgroups/%s/cgroup", system);
    snprintf(mount, sizeof mount, "fixtures/cgroups/%s", system);
    return cgroup_allowance(membership, mount);
}

static void the_tightest_ancestor_binds_in_version_2(Job *job) {
    (void)job;
    Allowance allowance = allowance_of("v2");
    CHECK(allowance.cores == 3 && allowance.memory == 500000000);
}

static void a_container_finds_its_group_at_the_top_in_version_1(Job *job) {
    (void)job;
    Allowance allowance = allowance_of("v1");
    CHECK(allowance.cores == 1 && allowance.memory == 268435456);
}

static void without_cgroups_there_is_no_limit(Job *job) {
    (void)job;
    Allowance allowance = allowance_of("none");
    CHECK(allowance.cores == UINT64_MAX && allowance.memory == UINT64_MAX);
}

int main(void) {
    RUN(the_tightest_ancestor_binds_in_version_2);
    RUN(a_container_finds_its_group_at_the_top_in_version_1);
    RUN(without_cgroups_there_is_no_limit);
}
