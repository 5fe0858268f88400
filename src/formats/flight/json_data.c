/* Reads JSON as the same plain data that a pickle gives. */
#include "formats/flight/data.h"

#include "base/byte_reader.h"
#include "base/json.h"

struct parser {
    struct data *data;
    struct str bytes;
    struct json json;
};

static int malformed(struct parser *parser, struct error *err)
{
    if (parser->json.end - parser->json.at < JSON_LOOKAHEAD && !str_ends(parser->bytes, "}"))
        return FAIL(err, INPUT_TRUNCATED, "the JSON ends too early");
    return FAIL(err, INPUT_DAMAGED, "the JSON is malformed");
}

static int push_scalar(struct parser *parser, const struct json_value *value, struct error *err)
{
    struct datum datum = {0};
    if (value->type == JSON_STRING && value->plain) {
        datum = (struct datum){DATUM_TEXT, (uint32_t)value->text.size, .text = value->text.data};
    } else if (value->type == JSON_STRING) {
        char *text = arena_alloc(&parser->data->texts, value->text.size + 1);
        if (!text)
            return FAIL_MEMORY(err);
        const char *end = json_put_decoded(text, value);
        datum = (struct datum){DATUM_TEXT, (uint32_t)(end - text), .text = text};
    } else if (str_is(value->text, "true") || str_is(value->text, "false")) {
        datum = (struct datum){DATUM_INTEGER, .integer = value->text.data[0] == 't'};
    } else if (json_to_fixed(value, 0, &datum.integer)) {
        datum.type = DATUM_INTEGER;
    }
    return ARRAY_PUSH(&parser->data->stack, datum) ? 0 : FAIL_MEMORY(err);
}

static int push_value(struct parser *parser, unsigned depth, struct error *err);

static int push_members(struct parser *parser, unsigned depth, struct error *err)
{
    struct json_value key;
    int more;
    while ((more = json_member(&parser->json, &key)) > 0)
        if (push_scalar(parser, &key, err) < 0 || push_value(parser, depth, err) < 0)
            return error_code(err);
    return more < 0 ? malformed(parser, err) : 0;
}

static int push_elements(struct parser *parser, unsigned depth, struct error *err)
{
    while (!json_take(&parser->json, ']')) {
        if (push_value(parser, depth, err) < 0)
            return error_code(err);
        if (!json_take(&parser->json, ',') && json_peek(&parser->json) != ']')
            return malformed(parser, err);
    }
    return 0;
}

static int push_value(struct parser *parser, unsigned depth, struct error *err)
{
    struct data *data = parser->data;
    if (data_claim(data, parser->bytes, err) < 0)
        return error_code(err);
    const bool is_dict = json_take(&parser->json, '{');
    if (!is_dict && !json_take(&parser->json, '[')) {
        struct json_value value;
        return json_scan(&parser->json, &value) ? push_scalar(parser, &value, err)
                                                : malformed(parser, err);
    }
    if (depth == DEEPEST_DATA)
        return FAIL(err, EFBIG, "it is nested deeper than the limit of %d", DEEPEST_DATA);
    if (!data_push_container(data, is_dict ? DATUM_DICT : DATUM_LIST))
        return FAIL_MEMORY(err);
    const size_t height = data->stack.count;
    if ((is_dict ? push_members : push_elements)(parser, depth + 1, err) < 0)
        return error_code(err);
    return data_fill(data, data->stack.items[height - 1], height) ? 0 : FAIL_MEMORY(err);
}

int json_data_read(struct data *data, struct str bytes, struct error *err)
{
    struct parser parser = {data, bytes, json_of(bytes)};
    if (str_take(&bytes, "\xef\xbb\xbf"))
        parser.json.at = bytes.data;
    int result = data_begin(data, parser.bytes, err);
    if (result == 0)
        result = push_value(&parser, 0, err);
    if (result == 0) {
        data->root = data->stack.items[0];
        json_peek(&parser.json);
        if (parser.json.at < parser.json.end)
            result = FAIL(err, INPUT_DAMAGED, "more follows the JSON, perhaps another dump");
    }
    data->position = (size_t)(parser.json.at - parser.bytes.data);
    return result;
}
