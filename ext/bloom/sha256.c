/* The one use of OpenSSL in the library. */
#include "bloom/schemes.h"

/* For a short key these calls take two thirds of the time of their successors in OpenSSL 3, and
 * they neither allocate nor fail. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/sha.h>

/* sha256 uses double hashing. h1 and h2 are the first two big-endian words of the key's SHA-256, h2
 * made odd, and position i is (h1 + i * h2) mod m in unbounded integers. */

BloomWalk bloom_sha256_walk(Bytes key, uint64_t m) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, key.data, key.size);
    SHA256_Final(digest, &context);
    return (BloomWalk){load_be64(digest) % m, (load_be64(digest + 8) | 1) % m, m};
}
