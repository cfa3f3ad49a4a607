/* Checked memory that belongs to a job and counts against its budget.
 *
 * It comes from malloc, since SQLite's allocator stops near 2 GiB, which a long trace exceeds.
 * On failure each function records why in the job and returns NULL. A size of zero is fine. */
#ifndef LRUBLOOM_BASE_MEMORY_H
#define LRUBLOOM_BASE_MEMORY_H

#include "base/job.h"

/* An array of zeros. */
void *memory_allocate(Job *job, uint64_t count, size_t item_size);

/* Like realloc: `array` may be NULL, new items are undefined, and a failure leaves it as it was. */
void *memory_resize(Job *job, void *array, uint64_t count, size_t item_size);

/* `array`, at least doubled if it has no room for `count` items. `*capacity` is kept current. */
void *memory_reserve(Job *job, void *array, size_t *capacity, uint64_t count, size_t item_size);

/* A zeroed object that holds more than memory: a file, a statement, a thread. `close` is called
 * on it before it is freed, and at job_end() before any of the job's memory is. */
void *memory_allocate_resource(Job *job, size_t size, void (*close)(void *resource));

/* Frees a block of this job early. NULL is ignored. */
void memory_free(Job *job, void *data);

/* Lets a block outlive its job. The caller then owes it a memory_free_detached(). */
void memory_detach(Job *job, void *data);
void *memory_allocate_detached(Job *job, uint64_t count, size_t item_size);
void memory_free_detached(void *data); /* NULL is ignored */

#endif
