/* Double hashing. h1 and h2 are the first two big-endian words of the key's SHA-256, h2 made odd,
 * and position i is (h1 + i * h2) mod m in unbounded integers. */
#include "bloom/schemes.h"

/* For a short key these calls take two thirds of the time of their successors in OpenSSL 3, and
 * they neither allocate nor fail. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/sha.h>

BloomWalk bloom_sha256_walk(Bytes key, uint64_t m) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, key.data, key.size);
    SHA256_Final(digest, &context);
    return (BloomWalk){load_be64(digest) % m, (load_be64(digest + 8) | 1) % m, m};
}

void bloom_sha256_add(BloomShape shape, uint8_t *bits, Bytes key) {
    BloomWalk walk = bloom_sha256_walk(key, shape.m);
    for (uint32_t i = 0; i < shape.k; i++)
        bit_set(bits, bloom_walk_next(&walk));
}

bool bloom_sha256_contains(BloomShape shape, const uint8_t *bits, Bytes key) {
    BloomWalk walk = bloom_sha256_walk(key, shape.m);
    for (uint32_t i = 0; i < shape.k; i++)
        if (!bit_is_set(bits, bloom_walk_next(&walk)))
            return false;
    return true;
}
