#include "source/file_set.h"

#include "base/memory.h"
#include "source/paths.h"

#include <stdlib.h>
#include <sys/stat.h>

/* A reader works in a job of its own, so that its file and memory go as soon as it is done. */
typedef struct OpenFile {
    Job job;
    Job *parent;
    Reader *reader;
    bool has_row;
} OpenFile;

typedef struct Member {
    const char *path;
    size_t place; /* in the order given */
    const Format *format;
    bool has_rows;
    double first_time;
    dev_t device;
    ino_t inode;    /* 0 unless it is a regular file */
    OpenFile *open; /* NULL while it is closed */
} Member;

static void end_reading(void *resource) {
    OpenFile *open = resource;
    memory_free_all(&open->job);
    job_adopt(open->parent, &open->job);
}

/* Passes on the reader's failure, if any. */
static bool close_member(FileSet *set, Member *member) {
    memory_free(set->job, member->open);
    member->open = NULL;
    return job_ok(set->job);
}

/* Opens the file and reads its first row. */
static bool open_member(FileSet *set, Member *member) {
    OpenFile *open = member->open = memory_allocate_resource(set->job, sizeof *open, end_reading);
    if (!open)
        return false;
    open->parent = set->job;
    job_begin_child(&open->job, set->job, true);
    open->reader = trace_file_open(&open->job, member->path, set->format, set->options);
    if (open->reader && trace_file_next(open->reader, &open->has_row))
        return true;
    close_member(set, member);
    return false;
}

static bool look_at_member(FileSet *set, Member *member) {
    if (!open_member(set, member))
        return false;
    const Reader *reader = member->open->reader;
    bool uses_time = reader_need(reader, ROLE_TIME) != NEED_IGNORED;
    member->format = reader->format;
    member->has_rows = member->open->has_row;
    member->first_time = member->has_rows && uses_time ? reader->access.time : ABSENT;
    struct stat status;
    bool can_reopen = stat(member->path, &status) == 0 && S_ISREG(status.st_mode);
    member->device = can_reopen ? status.st_dev : 0;
    member->inode = can_reopen ? status.st_ino : 0;
    return set->count == 1 || !can_reopen || close_member(set, member);
}

static int compare_identities(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* As when globs overlap, or one catches both a log and a link to it. */
static void notice_repeats(FileSet *set) {
    qsort(set->members, set->count, sizeof *set->members, compare_identities);
    for (const Member *member = set->members + 1; member < set->members + set->count; member++)
        if (member->has_rows && member->inode != 0 && compare_identities(member - 1, member) == 0)
            set->reading.caveats.repeated_file = bytes_quote(bytes_of_text(member->path));
}

static int compare_first_times(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    if (a->first_time != b->first_time)
        return a->first_time < b->first_time ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static void put_in_order(FileSet *set) {
    bool has_untimed = false;
    for (size_t i = 0; i < set->count; i++)
        has_untimed |= set->members[i].has_rows && set->members[i].first_time == ABSENT;
    for (size_t i = 0; has_untimed && i < set->count; i++)
        set->members[i].first_time = ABSENT;
    qsort(set->members, set->count, sizeof *set->members, compare_first_times);
}

/* The first file with rows stands for all. A glob of logs that also catches another kind of file
 * would otherwise have that file's lines taken for keys. */
static bool settle_format(FileSet *set) {
    const Member *first = &set->members[0];
    for (const Member *member = first; member < set->members + set->count; member++) {
        if (!member->has_rows)
            continue;
        if (!first->has_rows)
            first = member;
        if (member->format->is_log != first->format->is_log)
            return job_fail(set->job,
                            "%s is read as %s, but %s as %s; leave one out, or give the format",
                            bytes_quote(bytes_of_text(first->path)).text, first->format->name,
                            bytes_quote(bytes_of_text(member->path)).text, member->format->name);
    }
    set->reading.format = first->format->name;
    set->reading.is_log = first->format->is_log;
    set->is_plain = set->options.description->style != STYLE_DESCRIBED && !set->reading.is_log;
    return true;
}

bool file_set_open(Job *job, ReadOptions options, FileSet *set) {
    const Description *description = options.description;
    *set = (FileSet){.job = job, .options = options};
    if (description->format && !(set->format = trace_format_named(job, description->format)))
        return false;
    Paths paths;
    if (!paths_expand(job, description, &paths) ||
        !(set->members = memory_allocate(job, paths.count, sizeof *set->members)))
        return false;
    set->count = paths.count;
    for (size_t i = 0; i < set->count; i++) {
        set->members[i] = (Member){paths.items[i], i};
        if (!look_at_member(set, &set->members[i]))
            return false;
    }
    notice_repeats(set);
    put_in_order(set);
    for (size_t i = 0; i < set->count; i++)
        paths.items[i] = set->members[i].path;
    set->reading.files = paths.items;
    set->reading.file_count = paths.count;
    return settle_format(set);
}

static bool finish_member(FileSet *set) {
    reading_add_file(&set->reading, &set->reader->tally, &set->reader->caveats);
    set->reader = NULL;
    return close_member(set, &set->members[set->started - 1]);
}

bool file_set_move_on(FileSet *set, bool *found) {
    for (*found = false; !*found;) {
        if (set->reader && !finish_member(set))
            return false;
        if (set->started == set->count)
            return true;
        Member *member = &set->members[set->started++];
        if (!member->open && !open_member(set, member))
            return false;
        set->reader = member->open->reader;
        *found = member->open->has_row;
    }
    return true;
}
