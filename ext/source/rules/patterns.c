#include "source/rules/patterns.h"

#include "base/hash.h"
#include "base/memory.h"
#include "source/input/scan.h"

#include <stdlib.h>

enum {
    SAMPLE_READS = 1 << 14,
    RAREST = 1000,   /* a text gets a pattern of its own if one read in this many has it */
    FOLDERS_MAX = 6, /* deeper ones are passed over */
    EXTENSION_MAX = sizeof ".woff2" - 1,

    /* Texts in one place are an open set if there are many, or several and new ones keep coming. */
    SEVERAL_TEXTS = 12,
    MANY_TEXTS = 48,
    FOLDER_PATHS_MIN = 8, /* a first folder with this many paths stands out from an open set */

    SLOT_COUNT = 4 * PATTERNS_MAX,
};

/* A place in a path: the part that was last read, and what is left. */
typedef struct Cursor {
    Bytes text, rest, query;
    PartKind kind, next;
    uint16_t http_status;
    unsigned folders;
} Cursor;

static Cursor cursor_start(Bytes key, uint16_t http_status) {
    Cursor cursor = {.query = key, .http_status = http_status};
    cursor.rest = scan_take_cell(&cursor.query, '?');
    return cursor;
}

static Bytes take_host(Bytes *rest) {
    size_t size = scan_find(*rest, '/');
    if (size > 0 && scan_begins(bytes_after(*rest, size - 1), "://"))
        size += 2 + scan_find(bytes_after(*rest, size + 2), '/');
    if (size == rest->size)
        return scan_first(*rest, 0);
    const Bytes host = scan_first(*rest, size);
    *rest = bytes_after(*rest, size + 1);
    return host;
}

/* Leaves the last segment's name in `rest`. */
static Bytes take_extension(Bytes *rest) {
    const Bytes segment = *rest = scan_take_last(rest, '/');
    Bytes name = segment;
    const Bytes letters = scan_take_last(&name, '.');
    if (name.size == 0 || letters.size == 0 || letters.size >= EXTENSION_MAX ||
        scan_count_digits(letters) == letters.size)
        return scan_first(segment, 0);
    *rest = name;
    return bytes_after(segment, name.size);
}

static void cursor_advance(Cursor *cursor) {
    cursor->kind = cursor->next;
    if (cursor->kind == PART_FOLDER &&
        (cursor->folders == FOLDERS_MAX || scan_find(cursor->rest, '/') == cursor->rest.size))
        cursor->kind = PART_EXTENSION;
    cursor->next = cursor->kind + (cursor->kind != PART_FOLDER && cursor->kind != PART_END);
    cursor->folders += cursor->kind == PART_FOLDER;
    const Bytes query = cursor->query;
    cursor->text = cursor->kind == PART_HOST        ? take_host(&cursor->rest)
                   : cursor->kind == PART_FOLDER    ? scan_take_cell(&cursor->rest, '/')
                   : cursor->kind == PART_EXTENSION ? take_extension(&cursor->rest)
                   : cursor->kind == PART_NAME      ? cursor->rest
                   : cursor->kind == PART_QUERY
                       ? scan_first(query, scan_find_either(query, '=', '&'))
                       : scan_first(query, 0);
}

/* Such as "de" or "pt-BR". */
static bool is_language(Bytes text) {
    static const char codes[] = "ar cs da de el en es fi fr he hi hu it ja ko nl no pl pt ro ru sv "
                                "th tr uk vi zh ";
    if (text.size != 2 && (text.size != 5 || (text.data[2] != '-' && text.data[2] != '_')))
        return false;
    for (const char *code = codes; *code; code += 3)
        if (memcmp(code, text.data, 2) == 0)
            return true;
    return false;
}

/* A number, a date, a hash or a language: the same page goes by many of these. */
static bool is_id(const Cursor *cursor) {
    const Bytes text = cursor->text;
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++)
        digits += scan_is_digit(text.data[i]);
    return text.size > PART_TEXT_MAX ||
           (cursor->kind == PART_FOLDER && cursor->folders == 1 && is_language(text)) ||
           (cursor->kind != PART_HOST && digits > 0 && (digits >= 3 || digits == text.size));
}

/* Hashes are taken for the texts, since a collision would only misfile a path. */
static uint64_t wild_hash(uint16_t parent, PartKind kind) {
    return hash_mix((uint64_t)parent << 8 | kind) | 1;
}

static uint64_t part_hash(uint16_t parent, const Cursor *cursor) {
    const uint64_t text =
        cursor->kind == PART_STATUS ? cursor->http_status : hash_xxh3(cursor->text);
    return hash_mix(text + wild_hash(parent, cursor->kind)) | 1;
}

/* A path of the sample. */
typedef struct Item {
    Cursor cursor;
    uint64_t hash; /* of its part */
    uint32_t reads;
} Item;

typedef struct Tree {
    Patterns *patterns;
    uint32_t least_reads; /* of a text with a pattern of its own */
    bool is_full;
    uint64_t hashes[SLOT_COUNT]; /* a table from a parent and a part, or 0 where it is empty */
    uint16_t children[SLOT_COUNT];
} Tree;

static size_t find_slot(const Tree *tree, uint64_t hash) {
    size_t slot = (hash >> 32) % SLOT_COUNT;
    while (tree->hashes[slot] != 0 && tree->hashes[slot] != hash)
        slot = (slot + 1) % SLOT_COUNT;
    return slot;
}

static int compare_items(const void *left, const void *right) {
    const uint64_t a = ((const Item *)left)->hash;
    const uint64_t b = ((const Item *)right)->hash;
    return (a > b) - (a < b);
}

/* The run of sorted items that have the first one's part. */
typedef struct Run {
    size_t count;
    uint32_t reads;
} Run;

static Run run_from(const Item *items, const Item *end) {
    Run run = {0};
    for (; items + run.count < end && items[run.count].hash == items->hash; run.count++)
        run.reads += items[run.count].reads;
    return run;
}

/* Says for each kind of part whether the sorted items' texts are an open set. */
static void find_open_sets(const Item *items, const Item *end, bool is_open[PART_END]) {
    size_t texts[PART_END] = {0};
    size_t rare[PART_END] = {0};
    for (Run run; items < end; items += run.count) {
        run = run_from(items, end);
        texts[items->cursor.kind]++;
        rare[items->cursor.kind] += run.reads <= 2;
    }
    for (PartKind kind = 0; kind < PART_END; kind++)
        is_open[kind] = texts[kind] > MANY_TEXTS ||
                        (texts[kind] > SEVERAL_TEXTS && 4 * rare[kind] > texts[kind]);
}

static bool keeps_text(const Tree *tree, const Pattern *parent, const Cursor *cursor, Run run,
                       bool is_open) {
    if (cursor->kind == PART_STATUS)
        return cursor->http_status == 0 || run.reads >= tree->least_reads;
    if (run.reads < tree->least_reads || is_id(cursor))
        return false;
    if (is_open && cursor->kind == PART_FOLDER)
        return parent->is_top && run.count >= FOLDER_PATHS_MIN;
    if (is_open && cursor->kind == PART_NAME) /* a busy endpoint, but not a popular title */
        return run.reads >= 10 * tree->least_reads &&
               !memchr(cursor->text.data, '-', cursor->text.size);
    return true;
}

static void grow(Tree *tree, uint16_t index, Item *items, Item *end);

/* NOLINTNEXTLINE(misc-no-recursion): a path has a bounded number of parts */
static void add_child(Tree *tree, uint16_t parent, Item *items, size_t count, bool is_open) {
    Patterns *patterns = tree->patterns;
    tree->is_full |= patterns->count == PATTERNS_MAX;
    if (tree->is_full)
        return;
    const Cursor *cursor = &items->cursor;
    const uint16_t index = patterns->count++;
    Pattern *child = &patterns->each[index];
    *child = (Pattern){.parent = parent,
                       .http_status = cursor->http_status,
                       .kind = cursor->kind,
                       .is_wild = items->hash == wild_hash(parent, cursor->kind),
                       .is_among_many = is_open};
    const bool opens_path = cursor->kind != PART_FOLDER
                                ? cursor->kind < PART_NAME
                                : cursor->folders == 1 && is_language(cursor->text);
    child->is_top = patterns->each[parent].is_top && cursor->http_status == 0 && opens_path;
    child->size = child->is_wild ? 0 : (uint8_t)cursor->text.size;
    memcpy(child->text, cursor->text.data, child->size);
    const size_t slot = find_slot(tree, items->hash);
    tree->hashes[slot] = items->hash;
    tree->children[slot] = index;
    grow(tree, index, items, items + count);
}

/* Gives a pattern its descendants, from the items that match it. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void grow(Tree *tree, uint16_t index, Item *items, Item *end) {
    Pattern *pattern = &tree->patterns->each[index];
    pattern->end = tree->patterns->count;
    if (items->cursor.next == PART_END)
        return;
    for (Item *item = items; item < end; item++) {
        cursor_advance(&item->cursor);
        item->hash = part_hash(index, &item->cursor);
    }
    qsort(items, (size_t)(end - items), sizeof *items, compare_items);
    bool is_open[PART_END];
    find_open_sets(items, end, is_open);
    for (Item *item = items; item < end;) {
        const Run run = run_from(item, end);
        const PartKind kind = item->cursor.kind;
        const bool is_kept = keeps_text(tree, pattern, &item->cursor, run, is_open[kind]);
        for (size_t i = 0; i < run.count; i++, item++)
            item->hash = is_kept ? item->hash : wild_hash(index, kind);
    }
    qsort(items, (size_t)(end - items), sizeof *items, compare_items);
    for (Run run; items < end; items += run.count) {
        run = run_from(items, end);
        add_child(tree, index, items, run.count, is_open[items->cursor.kind]);
    }
    pattern->end = tree->patterns->count;
}

/* Takes a read at random from each stretch of the trace, and returns how many paths they have. */
static size_t draw_items(const Trace *trace, const uint16_t *statuses, uint32_t reads,
                         Item *items) {
    uint64_t random = 0;
    for (uint64_t i = 0; i < reads; i++) {
        const uint64_t start = i * trace->count / reads;
        const uint64_t size = (i + 1) * trace->count / reads - start;
        items[i] = (Item){.hash = trace->ids[start + random_next(&random) % size], .reads = 1};
    }
    qsort(items, reads, sizeof *items, compare_items);
    size_t count = 0;
    for (size_t i = 0; i < reads; count++) {
        const KeyId id = (KeyId)items[i].hash;
        const Run run = run_from(items + i, items + reads);
        items[count] =
            (Item){cursor_start(dictionary_key(&trace->keys, id), statuses[id]), 0, run.reads};
        i += run.count;
    }
    return count;
}

static uint16_t match(const Tree *tree, Cursor cursor) {
    uint16_t index = 0;
    while (cursor.next != PART_END) {
        cursor_advance(&cursor);
        size_t slot = find_slot(tree, part_hash(index, &cursor));
        if (tree->hashes[slot] == 0)
            slot = find_slot(tree, wild_hash(index, cursor.kind));
        if (tree->hashes[slot] == 0)
            break;
        index = tree->children[slot];
    }
    return index;
}

Patterns *patterns_find(Job *job, const Trace *trace, const uint16_t *statuses) {
    const uint32_t reads = (uint32_t)min_u64(trace->count, SAMPLE_READS);
    Patterns *patterns = memory_allocate(job, 1, sizeof *patterns);
    Tree *tree = memory_allocate(job, 1, sizeof *tree);
    Item *items = memory_resize(job, NULL, reads, sizeof *items);
    uint16_t *of = memory_resize(job, NULL, trace->keys.count, sizeof *of);
    if (!patterns || !tree || !items || !of)
        return NULL;
    /* A tree that overflows is made again with fewer texts. Wildcards alone always fit. */
    for (uint32_t least = reads / RAREST + 1; !tree->patterns || tree->is_full; least *= 2) {
        memset(tree, 0, sizeof *tree);
        tree->patterns = patterns;
        tree->least_reads = least;
        patterns->each[0] = (Pattern){.is_top = true};
        patterns->count = 1;
        grow(tree, 0, items, items + draw_items(trace, statuses, reads, items));
    }
    for (KeyId id = 0; id < trace->keys.count && job_step(job, id); id++)
        of[id] = match(tree, cursor_start(dictionary_key(&trace->keys, id), statuses[id]));
    patterns->of = of;
    memory_free(job, items);
    memory_free(job, tree);
    return job_ok(job) ? patterns : NULL;
}

static void append_part(const Pattern *pattern, Buffer *name) {
    buffer_append(name,
                  pattern->is_wild ? bytes_of_text("*") : (Bytes){pattern->text, pattern->size});
}

void patterns_name(const Patterns *patterns, uint16_t index, Buffer *name) {
    const Pattern *parts[PART_END + FOLDERS_MAX];
    size_t count = 0;
    for (; index > 0; index = patterns->each[index].parent)
        parts[count++] = &patterns->each[index];
    const PartKind last = count > 0 ? parts[0]->kind : PART_STATUS;
    Bytes extension = {0};
    while (count > 0) {
        const Pattern *part = parts[--count];
        const bool is_query = part->kind == PART_QUERY && (part->is_wild || part->size > 0);
        if (part->kind == PART_FOLDER || part->kind == PART_NAME || is_query)
            buffer_append_byte(name, is_query ? '?' : '/');
        if (part->kind == PART_EXTENSION)
            extension = (Bytes){part->text, part->size};
        else if (part->kind != PART_STATUS)
            append_part(part, name);
        if (part->kind == PART_NAME && extension.size > 0)
            buffer_append(name, extension);
        if (is_query && !part->is_wild)
            buffer_append_text(name, "=*");
    }
    if (last < PART_NAME)
        buffer_append_text(name, last == PART_STATUS ? "*" : "/*");
    if (last == PART_EXTENSION && extension.size > 0)
        buffer_append(name, extension);
}
