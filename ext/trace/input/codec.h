/* gzip and zstd behind one interface. The libraries take their memory from the job, except for
 * the frames of zstd before 0.8, whose decoders call malloc. */
#ifndef LRUBLOOM_TRACE_INPUT_CODEC_H
#define LRUBLOOM_TRACE_INPUT_CODEC_H

#include "base/job.h"

enum { CODEC_MAGIC_SIZE = 4 };

/* What one call of a decoder did. */
typedef struct Decoded {
    size_t taken, given; /* bytes */
    bool ends_member;    /* the data may stop here, or go on with another member */
    const char *fault;   /* the library's words for what is wrong, or NULL */
} Decoded;

typedef struct Codec {
    const char *name;
    void *(*start)(Job *job); /* a decoder, or NULL once the job has failed */
    Decoded (*decode)(void *decoder, Bytes packed, uint8_t *out, size_t room);
    void (*end)(void *decoder);
} Codec;

/* The codec whose data begins so, or NULL. Give it CODEC_MAGIC_SIZE bytes if there are as many. */
const Codec *codec_recognize(Bytes start);

#endif
