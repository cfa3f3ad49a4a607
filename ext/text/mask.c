/* Text is masked a piece at a time. A piece lies between separators such as / : and space, and is
 * made of words joined by - _ . and the like. Tokens have such joints too, and some of their parts
 * look like words by chance, so a piece is masked from its first suspect word to its end. */
#include "text/mask.h"

#include "text/number.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HEX DIGITS "abcdefABCDEF"
#define WORD DIGITS LOWER UPPER
#define JOINTS "-_.+~%@"
#define FIELD_ENDS " \t,;|\"'[]{}"

/* The longest start of `text` whose bytes are all in the set, or all outside it. */
static Bytes span(Bytes text, const char *set, bool inside) {
    size_t size = 0;
    while (size < text.size && byte_is_among(text.data[size], set) == inside)
        size++;
    return (Bytes){text.data, size};
}

static Bytes skip(Bytes text, const char *set) {
    return bytes_after(text, span(text, set, true).size);
}

/* In the pattern, 9 stands for any digit and A for any letter. */
static bool starts_like(Bytes text, const char *pattern) {
    for (size_t i = 0; pattern[i]; i++) {
        const char *set = pattern[i] == '9' ? DIGITS : pattern[i] == 'A' ? LOWER UPPER : NULL;
        if (i == text.size ||
            (set ? !byte_is_among(text.data[i], set) : text.data[i] != (uint8_t)pattern[i]))
            return false;
    }
    return true;
}

static bool is_one_of(Bytes word, const char *const *words, size_t count) {
    while (count > 0 && !bytes_match(word, words[count - 1]))
        count--;
    return count > 0;
}

/* The size of the text up to the end of the first Redis command's name, or else its whole size.
 * MONITOR writes `[0 client] "SET" "key"`, and wrappers may escape, double or drop the quotes. */
static size_t size_before_redis_arguments(Bytes text) {
    static const char *const writes[] = {"set",   "setex", "psetex", "setnx", "mset", "hset",
                                         "hmset", "lpush", "rpush",  "sadd",  "zadd", "auth"};
    Bytes first = span(text, " ", false);
    if (is_one_of(first, writes, COUNT_OF(writes)))
        return first.size;
    for (size_t i = 0; i < min_u64(text.size, KEY_SIZE_MAX); i++) {
        Bytes rest = bytes_after(text, i + 1);
        if (text.data[i] == '[' && starts_like(rest, "9") && starts_like(skip(rest, DIGITS), " ")) {
            Bytes client = bytes_after(skip(rest, DIGITS), 1);
            rest = bytes_after(client, span(client, " ", false).size);
            if (rest.size > 0 && rest.data[-1] == ']')
                return text.size - skip(skip(skip(rest, " \\\""), WORD "._"), "\\\"").size;
        } else if (text.data[i] == '"' && starts_like(rest, "AAA")) {
            Bytes quote = skip(rest, LOWER UPPER "._");
            rest = skip(quote, "\\\"");
            if (rest.size < quote.size && (starts_like(rest, " \"") || starts_like(rest, " \\")))
                return text.size - rest.size;
        }
    }
    return text.size;
}

/* Whether letters could be a word or an abbreviation. Few random strings can be pronounced. */
static bool is_pronounceable(Bytes letters) {
    size_t vowels = 0, rare = 0, consonants_in_a_row = 0;
    if (letters.size <= 5)
        return true;
    for (size_t i = 0; i < letters.size && consonants_in_a_row <= 4; i++) {
        bool is_vowel = byte_is_among(letters.data[i], "aeiouyAEIOUY");
        vowels += is_vowel;
        rare += byte_is_among(letters.data[i], "jqxzJQXZ");
        consonants_in_a_row = is_vowel ? 0 : consonants_in_a_row + 1;
    }
    return letters.size < 16 && consonants_in_a_row <= 4 && 7 * vowels >= letters.size &&
           rare < 2 && skip(letters, HEX).size > 0;
}

/* Letters that are all capitals, all small, or words in camelCase. */
static bool is_plain(Bytes letters) {
    if (skip(letters, UPPER).size == 0)
        return is_pronounceable(letters);
    for (Bytes rest = letters; rest.size > 0;) {
        Bytes hump = {rest.data, 1 + span(bytes_after(rest, 1), LOWER, true).size};
        if (!is_pronounceable(hump) || (hump.size < 3 && hump.size < letters.size))
            return false;
        rest = bytes_after(rest, hump.size);
    }
    return true;
}

/* How much of a word may be shown: all of "logo" and "mp4", the "item" of "item42", or none. */
static size_t plain_size(Bytes word) {
    Bytes letters = span(word, LOWER UPPER, true);
    if (letters.size == 0 || skip(bytes_after(word, letters.size), DIGITS).size > 0 ||
        !is_plain(letters))
        return 0;
    return word.size == letters.size + 1 && letters.size <= 4 ? word.size : letters.size;
}

/* Whether what follows this word is a secret or a person's name, however plain it looks. */
static bool introduces_secret(Bytes word) {
    static const char *const words[] = {
        "account",  "apikey", "authorization", "basic",    "bearer",   "cookie",
        "customer", "email",  "invite",        "passwd",   "password", "pwd",
        "reset",    "secret", "sess",          "session",  "sid",      "sessionid",
        "sessions", "token",  "tokens",        "username", "user",     "users"};
    return is_one_of(word, words, COUNT_OF(words));
}

typedef struct Masker {
    Masked out;
    Bytes rest;
    bool is_line;
    bool in_query;
    bool expects_secret; /* the last word introduces one */
} Masker;

static void put(Masked *out, Bytes bytes) {
    for (size_t i = 0; i < bytes.size && out->size <= MASKED_SIZE_MAX; i++)
        out->data[out->size++] = bytes.data[i];
}

static void keep(Masker *masker, size_t size) {
    put(&masker->out, (Bytes){masker->rest.data, size});
    masker->rest = bytes_after(masker->rest, size);
}

static void hide(Masker *masker, size_t size) {
    if (size > 0)
        put(&masker->out, bytes_of_text("*"));
    masker->rest = bytes_after(masker->rest, size);
    masker->expects_secret = false;
}

/* The size of a file's extension at the end of a piece, with its dot, or 0. */
static size_t extension_size(Bytes piece) {
    const uint8_t *dot = memrchr(piece.data, '.', piece.size);
    Bytes ending = dot ? bytes_after(piece, (size_t)(dot + 1 - piece.data)) : (Bytes){0};
    bool is_extension =
        dot && ending.size <= 5 && starts_like(ending, "A") && skip(ending, LOWER DIGITS).size == 0;
    return is_extension ? ending.size + 1 : 0;
}

static void mask_piece(Masker *masker, Bytes piece) {
    bool is_address =
        memchr(piece.data, '@', piece.size) || memmem(piece.data, piece.size, "%40", 3);
    if (is_address || masker->expects_secret) {
        /* The scheme of "Authorization: Bearer x" hands the secret on to the next piece. */
        hide(masker, piece.size);
        masker->expects_secret = bytes_match(piece, "bearer") || bytes_match(piece, "basic");
        return;
    }
    for (Bytes rest = skip(piece, JOINTS); rest.size > 0; rest = skip(rest, JOINTS)) {
        Bytes word = span(rest, WORD, true);
        size_t shown = plain_size(word);
        if (shown < word.size) {
            rest = bytes_after(rest, shown);
            keep(masker, piece.size - rest.size);
            hide(masker, rest.size - extension_size(rest));
            keep(masker, extension_size(rest));
            return;
        }
        masker->expects_secret = introduces_secret(word);
        rest = bytes_after(rest, word.size);
    }
    keep(masker, piece.size);
}

/* The size of the IPv6 or hardware address that the text begins with, or 0. */
static size_t colon_address_size(Bytes text) {
    Bytes address = span((Bytes){text.data, min_size(text.size, 48)}, HEX ":.", true);
    if (span(bytes_after(text, address.size), LOWER UPPER, true).size > 0)
        while (address.size > 0 && address.data[address.size - 1] != ':')
            address.size--;
    size_t colons = 0;
    for (size_t i = 0; i < address.size; i++)
        colons += address.data[i] == ':';
    if (colons < 5 && !memmem(address.data, address.size, "::", 2))
        return 0;
    return address.size - (address.data[address.size - 1] == ':');
}

/* Whether a whole field of a line is too short to be a secret, or is a date or a time. */
static bool is_harmless_field(Bytes field) {
    static const char *const dates[] = {"9999-99-99", "9999/99/99", "99/AAA/9999", "99/99/9999",
                                        "99:99:99"};
    if (field.size <= 5)
        return span(field, "=?@:", false).size == field.size;
    if (starts_like(field, "9999999999.9"))
        return skip(field, DIGITS ".").size == 0;
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        if (starts_like(field, dates[i]))
            return skip(bytes_after(field, strlen(dates[i])), DIGITS "-:.+TZ").size == 0 &&
                   colon_address_size(field) == 0;
    return false;
}

/* After an equals sign. A quoted value may have blanks in it, and so may one in a key. */
static void mask_value(Masker *masker) {
    const char *ends = masker->in_query ? "&" : "&;";
    if (masker->is_line)
        ends = masker->in_query ? "& \t\"" : "&; \t\"";
    if (starts_like(masker->rest, "\"") && !masker->in_query) {
        keep(masker, 1);
        ends = "\"";
    }
    hide(masker, span(masker->rest, ends, false).size);
    masker->in_query &= starts_like(masker->rest, "&");
}

static void mask_separator(Masker *masker) {
    uint8_t separator = masker->rest.data[0];
    bool begins_authority = starts_like(masker->rest, "://");
    keep(masker, begins_authority ? 3 : 1);
    masker->expects_secret &= byte_is_among(separator, ":/ \"\\");
    masker->in_query = separator == '?' || (masker->in_query && !byte_is_among(separator, " \t\""));
    if (begins_authority) {
        Bytes authority = span(masker->rest, "/ \t\"", false);
        const uint8_t *at = memrchr(authority.data, '@', authority.size);
        if (at) {
            hide(masker, (size_t)(at - authority.data));
            keep(masker, 1);
        }
    } else if (separator == '=') {
        mask_value(masker);
    } else if (masker->in_query && byte_is_among(separator, "?&")) {
        /* A parameter with no equals sign is all value. */
        Bytes name = span(masker->rest, "=& \t\"", false);
        if (!starts_like(bytes_after(masker->rest, name.size), "="))
            hide(masker, name.size);
    }
}

static void mask_next(Masker *masker, bool begins_field) {
    Bytes field = span(masker->rest, FIELD_ENDS, false);
    Bytes piece = span(masker->rest, WORD JOINTS, true);
    size_t address = piece.size > 0 ? colon_address_size(masker->rest) : 0;
    /* The user's name stands before the date in the Common Log Format. */
    bool is_user =
        starts_like(piece, "A") && starts_like(bytes_after(masker->rest, piece.size), " [99/");
    if (masker->is_line && begins_field && field.size > 0 && !masker->expects_secret && !is_user &&
        is_harmless_field(field)) {
        masker->expects_secret = introduces_secret(field);
        keep(masker, field.size);
    } else if (address > 0 || is_user) {
        hide(masker, max_size(address, piece.size));
    } else if (piece.size > 0) {
        mask_piece(masker, piece);
    } else {
        mask_separator(masker);
    }
}

static Masked mask(Bytes text, bool is_line, bool show_whole) {
    Masker masker = {.rest = {text.data, size_before_redis_arguments(text)}, .is_line = is_line};
    bool is_cut = masker.rest.size < text.size;
    if (show_whole)
        keep(&masker, masker.rest.size);
    while (masker.rest.size > 0 && masker.out.size <= MASKED_SIZE_MAX)
        mask_next(&masker,
                  masker.rest.data == text.data || byte_is_among(masker.rest.data[-1], FIELD_ENDS));
    if (is_cut || masker.out.size > MASKED_SIZE_MAX) {
        masker.out.size = min_size(masker.out.size, MASKED_SIZE_MAX);
        memcpy(masker.out.data + masker.out.size, "...", sizeof "...");
        masker.out.size += strlen("...");
    }
    return masker.out;
}

Masked mask_key(Bytes key, bool show_whole) {
    return mask(key, false, show_whole);
}

Quoted mask_quote_key(Bytes key) {
    Masked masked = mask(key, false, false);
    return bytes_quote(masked_bytes(&masked));
}

/* A cell that is refused for its sign, its fraction or its magnitude is no id. */
Masked mask_line(Bytes line) {
    Number number;
    return mask(line, true,
                number_parse(line, &number) && (!number.is_whole || number.integer < 0));
}

Quoted mask_quote_line(Bytes line) {
    Masked masked = mask_line(line);
    return bytes_quote(masked_bytes(&masked));
}
