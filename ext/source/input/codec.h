/* gzip, zstd, xz and bzip2 behind one interface. Their memory counts against the job's budget. */
#ifndef LRUBLOOM_SOURCE_INPUT_CODEC_H
#define LRUBLOOM_SOURCE_INPUT_CODEC_H

#include "base/job.h"

typedef struct Decoder Decoder;

/* What one call of a decoder did. */
typedef struct Decoded {
    size_t taken, given; /* bytes */
    bool ends_member;    /* the data may stop here, or go on with another member */
    const char *fault;   /* what is wrong with the data, or NULL */
} Decoded;

typedef struct Codec {
    const char *name;
    bool (*start)(Decoder *decoder);
    Decoded (*decode)(Decoder *decoder, Bytes packed, uint8_t *out,
                      size_t room); /* may fail the job */
    void (*end)(Decoder *decoder);  /* NULL if all its memory is the job's */
} Codec;

/* Takes an ending such as .gz off a file's name, if it has one. */
bool codec_take_ending(Bytes *name);

/* How many bytes it takes to tell the codec, given the first CODEC_MAGIC_SIZE. */
enum { CODEC_MAGIC_SIZE = 4 };
size_t codec_magic_size(Bytes start);

/* The codec whose data begins so, or NULL. */
const Codec *codec_recognize(Bytes start);

/* The decoder belongs to the job. */
Decoder *codec_start(Job *job, const Codec *codec);

#endif
