#include "source/file_set.h"

#include "base/memory.h"
#include "os/file.h"
#include "source/input/text.h"

#include <stdlib.h>

/* Listing the files */

static bool add_file(FileSet *set, const char *path) {
    if (set->count == FILES_MAX)
        return job_fail(set->job,
                        "the source has more than the limit of %d files; read a part of them",
                        FILES_MAX);
    set->files =
        memory_reserve(set->job, set->files, &set->capacity, set->count + 1, sizeof *set->files);
    if (!set->files)
        return false;
    set->files[set->count] =
        (SourceFile){path, .place = set->count, .is_regular = path_is_regular(path)};
    set->count++;
    return true;
}

static bool add_matches(FileSet *set, const char *pattern) {
    size_t count = 0;
    const char *const *paths = path_matches(set->job, pattern, &count);
    for (size_t i = 0; i < count; i++)
        if (!add_file(set, paths[i]))
            return false;
    return count > 0 ||
           job_fail(set->job,
                    "no file matches %s; check the pattern, and that its folder can be read",
                    bytes_quote(bytes_of_text(pattern)).text);
}

static bool list_files(FileSet *set, const Description *description) {
    for (size_t i = 0; i < description->file_count && job_advance(set->job, 0); i++) {
        const char *path = description->files[i];
        if (!(path_is_glob(path) ? add_matches(set, path) : add_file(set, path)))
            return false;
    }
    return job_ok(set->job);
}

/* Opening them */

/* A file is read in a job of its own, so that its descriptor and memory go as soon as it is done.
 */
typedef struct OpenFile {
    Job job;
    Job *parent;
    Reader *reader;
    bool has_row;
} OpenFile;

static void end_reading(void *resource) {
    OpenFile *open = resource;
    memory_free_all(&open->job);
    job_adopt(open->parent, &open->job);
}

static OpenFile *begin_reading(Job *job) {
    OpenFile *open = memory_allocate_resource(job, sizeof *open, end_reading);
    if (open) {
        open->parent = job;
        job_begin_child(&open->job, job, true);
    }
    return open;
}

/* Passes on the reader's failure, if any. */
static bool close_file(FileSet *set, SourceFile *file) {
    memory_free(set->job, file->open);
    file->open = NULL;
    return job_ok(set->job);
}

/* Opens the file and reads its first row. */
static bool open_file(FileSet *set, SourceFile *file) {
    OpenFile *open = file->open = begin_reading(set->job);
    if (!open)
        return false;
    open->reader = reader_open(&open->job, file->path, set->format, set->options);
    if (open->reader && reader_next(open->reader, &open->has_row))
        return true;
    close_file(set, file);
    return false;
}

/* Finding copies
 *
 * A file is a copy if its content, decompressed, is the same as another's or is the start of it,
 * as a backup of a growing log is. Sorting the files by content puts each such file just before one
 * that holds it, and any sort must compare those two. */

enum {
    HEAD_SIZE = 1024, /* kept of each file, so that most comparisons open nothing */
    PREFIX_MIN = 32,  /* a shorter file may begin like another by chance */
};

static Input *open_content(Job *job, const SourceFile *file) {
    Input *input = input_open(job, file->path, false);
    if (input)
        input_drop_nul_runs(input);
    return input;
}

static bool read_head(FileSet *set, SourceFile *file) {
    file->open = begin_reading(set->job);
    Input *input = file->open ? open_content(&file->open->job, file) : NULL;
    Buffer head = {.job = set->job};
    if (input && input_gather(input, HEAD_SIZE))
        buffer_append(&head, scan_first(input->window.unread,
                                        min_size(input->window.unread.size, HEAD_SIZE)));
    file->head = buffer_bytes(&head);
    return close_file(set, file);
}

/* Compares as memcmp() would over the length of the shorter. If that gives 0, `*excess` has the
 * sign of the difference in length. */
static int compare_starts(Bytes a, Bytes b, int *excess) {
    *excess = (a.size > b.size) - (a.size < b.size);
    return a.size > 0 && b.size > 0 ? memcmp(a.data, b.data, min_size(a.size, b.size)) : 0;
}

static int compare_whole_files(Job *job, const SourceFile *a, const SourceFile *b, int *excess) {
    OpenFile *open = job_ok(job) ? begin_reading(job) : NULL;
    Input *left = open ? open_content(&open->job, a) : NULL;
    Input *right = left ? open_content(&open->job, b) : NULL;
    int order = 0;
    for (size_t size = 1; right && order == 0 && size > 0;) {
        if (!input_gather(left, 1) || !input_gather(right, 1))
            break;
        order = compare_starts(left->window.unread, right->window.unread, excess);
        size = min_size(left->window.unread.size, right->window.unread.size);
        input_skip(left, size);
        input_skip(right, size);
        left->accesses = right->accesses = size; /* no request is sought here, so none is owed */
    }
    memory_free(job, open);
    return order;
}

static int compare_contents(const void *left, const void *right) {
    SourceFile *a = *(SourceFile *const *)left;
    SourceFile *b = *(SourceFile *const *)right;
    int excess;
    int order = compare_starts(a->head, b->head, &excess);
    if (order == 0 && a->head.size == HEAD_SIZE && b->head.size == HEAD_SIZE)
        order = compare_whole_files(a->job, a, b, &excess);
    if (order != 0)
        return order;
    bool is_a_copy = excess == 0 ? a->place > b->place : excess < 0;
    SourceFile *copy = is_a_copy ? a : b;
    if (excess == 0 || copy->head.size >= PREFIX_MIN)
        copy->original = (is_a_copy ? b : a)->path;
    return is_a_copy ? -1 : 1;
}

static bool find_copies(FileSet *set) {
    const size_t item_size = sizeof(SourceFile *);
    SourceFile **sorted = memory_allocate(set->job, set->count, item_size);
    size_t count = 0;
    for (SourceFile *file = set->files; sorted && file < set->files + set->count; file++) {
        if (file->is_regular && !read_head(set, file))
            return false;
        file->job = set->job;
        if (file->head.size > 0)
            sorted[count++] = file;
    }
    if (sorted)
        qsort(sorted, count, item_size, compare_contents);
    memory_free(set->job, sorted);
    return job_ok(set->job);
}

/* Putting them in order */

static bool read_first_row(FileSet *set, SourceFile *file) {
    if (!open_file(set, file))
        return false;
    const Reader *reader = file->open->reader;
    bool uses_time = reader_need(reader, ROLE_TIME) != NEED_IGNORED;
    file->format = reader->format;
    file->has_rows = file->open->has_row;
    file->is_log = reader->format->is_log || reader->layout;
    set->reading.is_cdn |= reader->is_cdn;
    file->first_time = file->has_rows && uses_time ? reader->access.time : ABSENT;
    return set->count == 1 || !file->is_regular || close_file(set, file);
}

static int compare_first_times(const void *left, const void *right) {
    const SourceFile *a = left;
    const SourceFile *b = right;
    if (!a->original != !b->original)
        return a->original ? 1 : -1;
    if (a->first_time != b->first_time)
        return a->first_time < b->first_time ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static bool put_in_order(FileSet *set) {
    bool has_untimed = false;
    for (SourceFile *file = set->files; file < set->files + set->count; file++) {
        if (!file->original && !read_first_row(set, file))
            return false;
        has_untimed |= file->has_rows && file->first_time == ABSENT;
    }
    for (size_t i = 0; has_untimed && i < set->count; i++)
        set->files[i].first_time = ABSENT;
    qsort(set->files, set->count, sizeof *set->files, compare_first_times);
    const char **paths = memory_allocate(set->job, set->count, sizeof *paths);
    for (size_t i = 0; paths && i < set->count; i++) {
        paths[i] = set->files[i].path;
        ++*(set->files[i].original ? &set->reading.copy_count : &set->reading.file_count);
    }
    set->reading.files = paths;
    return paths != NULL;
}

/* The first file with rows gives the source's format. Logs cannot be mixed with other files, or a
 * stray note that a glob catches would have its lines taken for keys. */
static bool settle_format(FileSet *set) {
    const SourceFile *first = set->files;
    for (const SourceFile *file = first; file < set->files + set->reading.file_count; file++) {
        if (!file->has_rows)
            continue;
        if (!first->has_rows)
            first = file;
        if (file->is_log != first->is_log)
            return job_fail(set->job,
                            "%s is read as %s, but %s as %s; leave one out, or give the format",
                            bytes_quote(bytes_of_text(first->path)).text, first->format->name,
                            bytes_quote(bytes_of_text(file->path)).text, file->format->name);
        set->content = file->format->content > set->content ? file->format->content : set->content;
    }
    set->reading.format = first->format->name;
    set->reading.is_log = first->is_log;
    set->reading.is_keyspace = first->format->is_keyspace;
    for (size_t i = 0; i < set->reading.file_count; i++)
        if (set->files[i].format == &format_capture && set->reading.file_count > 1)
            return job_fail(set->job,
                            "%s is a capture, which stands alone; leave out the other files",
                            bytes_quote(bytes_of_text(set->files[i].path)).text);
    return true;
}

bool file_set_open(Job *job, ReadOptions options, FileSet *set) {
    const Description *description = options.description;
    *set = (FileSet){.job = job, .options = options};
    if (description->format && !(set->format = trace_format_named(job, description->format)))
        return false;
    return job_may_use_files(job) && list_files(set, description) &&
           (set->count == 1 || find_copies(set)) && put_in_order(set) && settle_format(set);
}

/* Copies what a reader has found besides its rows, since its memory goes with its file. */
static bool keep_findings(FileSet *set) {
    const Reader *reader = set->reader;
    Reading *reading = &set->reading;
    if (reader->layout && !reading->layout) {
        Buffer copy = {set->job};
        buffer_append_text(&copy, reader->layout);
        reading->layout = buffer_text(&copy);
    }
    if (reader->capture && (reading->capture = memory_allocate(set->job, 1, sizeof(Capture))))
        *reading->capture = *reader->capture;
    const size_t added = reader->touches.size / sizeof(Touch);
    Touch *touches = added ? memory_resize(set->job, reading->touches, reading->touch_count + added,
                                           sizeof(Touch))
                           : NULL;
    if (touches) {
        memcpy(touches + reading->touch_count, reader->touches.data, reader->touches.size);
        reading->touches = touches;
        reading->touch_count += added;
    }
    return job_ok(set->job);
}

bool file_set_move_on(FileSet *set, bool *found) {
    for (*found = false; !*found;) {
        if (set->reader) {
            reading_add_file(&set->reading, &set->reader->tally, &set->reader->caveats);
            if (!keep_findings(set))
                return false;
            set->reader = NULL;
            if (!close_file(set, &set->files[set->started - 1]))
                return false;
        }
        if (set->started == set->reading.file_count)
            return true;
        SourceFile *file = &set->files[set->started++];
        if (!file->open && !open_file(set, file))
            return false;
        set->reader = file->open->reader;
        *found = file->open->has_row;
    }
    return true;
}
