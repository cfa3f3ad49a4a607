/* RapidJSON's reader, for C. It needs no C++ runtime: parsing in place allocates nothing. */
#include "source/input/json_events.h"

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#define RAPIDJSON_NEW(object) nullptr
#define RAPIDJSON_DELETE(object) (void)(object)
#include <rapidjson/reader.h>

namespace {

struct Relay : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Relay> {
    JsonListener *listener;
    void *context;

    bool tell(JsonEvent event, const char *text = "", size_t size = 0) const {
        return listener(context, event, text, size);
    }

    bool Null() const {
        return tell(EVENT_WORD);
    }

    bool Bool(bool value) const {
        return value ? tell(EVENT_WORD, "true", 4) : tell(EVENT_WORD, "false", 5);
    }

    /* The base class sends numbers here too. */
    bool String(const char *text, size_t size, bool) const {
        return tell(EVENT_SCALAR, text, size);
    }

    bool Key(const char *text, size_t size, bool) const {
        return tell(EVENT_NAME, text, size);
    }

    bool StartObject() const {
        return tell(EVENT_OBJECT);
    }

    bool EndObject(size_t) const {
        return tell(EVENT_END);
    }

    bool StartArray() const {
        return tell(EVENT_ARRAY);
    }

    bool EndArray(size_t) const {
        return tell(EVENT_END);
    }
};

} // namespace

bool json_events_parse(char *text, JsonListener *listener, void *context) {
    using namespace rapidjson;
    constexpr unsigned flags = kParseInsituFlag | kParseNumbersAsStringsFlag | kParseNanAndInfFlag;
    Relay relay{{}, listener, context};
    InsituStringStream stream(text);
    return !Reader().Parse<flags>(stream, relay).IsError();
}
