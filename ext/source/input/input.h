/* The bytes of a file or pipe, decompressed if need be, seen through a window that slides. */
#ifndef LRUBLOOM_SOURCE_INPUT_INPUT_H
#define LRUBLOOM_SOURCE_INPUT_INPUT_H

#include "os/file.h"
#include "source/input/codec.h"

/* The bytes that may be read for each request before the rest count against the memory budget. */
enum { INPUT_BYTES_PER_ACCESS = 4096 };

typedef struct Window {
    Bytes unread; /* followed by a NUL */
    uint8_t *data;
    size_t capacity;
} Window;

typedef struct Input {
    Job *job;
    Quoted name; /* for messages */
    Window window;
    File file;
    bool is_slice;  /* of another input, all in the window; errors in its text are not recorded */
    bool is_table;  /* it has no bytes, and `line` counts a table's rows */
    bool has_ended; /* nothing follows the window */
    bool has_more_to_come; /* but its owner will fill the window again, so rows may wait for that */
    uint64_t line;         /* the lines taken so far, if it is text */
    uint64_t accesses;     /* requests found since the last read, which the caller counts */

    /* For input.c. */
    uint64_t offset;     /* in the file, of the next read */
    uint64_t idle_bytes; /* read beyond what the requests so far allow */
    const Codec *codec;  /* NULL if the file is plain */
    Decoder *decoder;
    Window packed;
    bool is_inside_member;
    bool drops_nul_runs, is_within_line;
    uint64_t
        held_nuls; /* the latest bytes read, kept back until the length of their run is known */
    uint64_t last_nul_offset; /* where the latest read that held a NUL ended */
} Input;

/* The input belongs to the job. Compression is known by its magic number, since a pipe has no
 * telling name; `is_named_compressed` only makes a missing one an error. */
Input *input_open(Job *job, const char *path, bool is_named_compressed);

/* Adds at least a byte to the window, which may move, or finds that the input has ended. */
bool input_extend(Input *input);

/* Makes each long run of NULs a line ending, from the start of the window on. Text gets such runs
 * from logrotate's copytruncate, and from crashes. Shorter ones stay, as a sign of binary data. */
void input_drop_nul_runs(Input *input);

/* Extends the window until it holds `size` bytes or all that is left. */
static inline bool input_gather(Input *input, size_t size) {
    while (input->window.unread.size < size && !input->has_ended)
        if (!input_extend(input))
            return false;
    return true;
}

/* The bytes stay where they are until the window is next extended. */
static inline void input_skip(Input *input, size_t size) {
    input->window.unread = bytes_after(input->window.unread, size);
}

/* The rest are for a regular file that is not compressed. */

/* Where in the file the window begins, or 0 if dropped NULs leave that unknown for now. */
static inline uint64_t input_position(const Input *input) {
    uint64_t position = input->offset - min_u64(input->window.unread.size, input->offset);
    return position >= input->last_nul_offset ? position : 0;
}

/* Empties the window, and reads on from there. */
bool input_seek(Input *input, uint64_t position);

#endif
