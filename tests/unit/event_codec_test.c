#include "support/fixture.h"

#include "base/array.h"
#include "model/detail.h"
#include "model/event_codec.h"

#include <stdlib.h>

enum {
    ROUNDS = 20000,
    ROOM = 256
};

/* Zero half of the time, since that is what leaves a part out; else any 64 bits. */
static uint64_t random_field(uint64_t *seed)
{
    return random_below(seed, 2) ? random_next(seed) : 0;
}

static struct event random_event(uint64_t *seed, enum event_kind kind, char detail[static ROOM])
{
    static const char category[] = "cpu_op", args[] = "{\"size\":[1,2,3],\"name\":\"a\\u0000b\"}";
    struct event event = {.kind = (uint8_t)kind};
    event.time = (int64_t)random_field(seed);
    event.name = (uint32_t)random_field(seed);
    event.peer = (uint32_t)random_field(seed);
    event.tag = (int32_t)random_field(seed);
    event.channel = (uint32_t)random_field(seed);
    event.flow = random_field(seed);
    if (kind == EVENT_FLOW)
        event.flow_phase = (uint8_t)(FLOW_START + random_below(seed, FLOW_END));
    if (kind == EVENT_VALUE || (kind == EVENT_MARK && random_below(seed, 2)))
        event.value_type = random_below(seed, 2) ? VALUE_INTEGER : VALUE_REAL;
    if (kind == EVENT_SEND || kind == EVENT_RECV || event.value_type != VALUE_NONE) {
        event.integer = (int64_t)random_field(seed);
    } else if (random_below(seed, 2)) {
        const size_t category_size = random_below(seed, sizeof category);
        detail_put(detail, (struct event_detail){{category, category_size},
                                                 {args, random_below(seed, sizeof args)}});
        event.detailed = true;
        event.detail = detail;
    }
    return event;
}

static struct str encode(const struct event *event, char room[static ROOM])
{
    const size_t size = event_encode(event, room);
    assert_in_range(size, 1, event_encoded_bound(event));
    return (struct str){room, size};
}

static void assert_same_event(const struct event *a, const struct event *b)
{
    assert_true(a->time == b->time && a->name == b->name && a->kind == b->kind);
    assert_true(a->value_type == b->value_type && a->flow_phase == b->flow_phase);
    assert_true(a->peer == b->peer && a->tag == b->tag && a->channel == b->channel);
    assert_true(a->flow == b->flow && a->detailed == b->detailed);
    if (a->detailed)
        assert_memory_equal(a->detail, b->detail, detail_size(event_detail(a)));
    else
        assert_true(a->integer == b->integer);
}

static void every_kind_of_event_survives(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        char detail[ROOM], room[ROOM], again[ROOM];
        const struct event event = random_event(&seed, round % (EVENT_FLOW + 1), detail);
        const struct str bytes = encode(&event, room);
        struct str rest = bytes;
        struct event decoded;
        assert_true(event_decode(&rest, &decoded));
        assert_int_equal(rest.size, 0);
        assert_same_event(&event, &decoded);
        /* The copy's detail is at another address, so a stored pointer would show here. */
        assert_int_equal(encode(&decoded, again).size, bytes.size);
        assert_memory_equal(room, again, bytes.size);
    }
}

/* From a heap block of exactly this size, so that the address sanitizer sees any read beyond it. */
static bool decodes_within_bounds(struct str bytes)
{
    char *const copy = array_new(bytes.size, 1), room[ROOM];
    assert_non_null(copy);
    struct str rest = {memcpy(copy, bytes.data, bytes.size), bytes.size};
    struct event event;
    const bool decoded = event_decode(&rest, &event);
    if (decoded) {
        assert_true(rest.size < bytes.size && rest.data + rest.size == copy + bytes.size);
        assert_true(event.kind <= EVENT_LINK && event.value_type <= VALUE_REAL);
        assert_true(!event.detailed ||
                    event.detail + detail_size(event_detail(&event)) == rest.data);
        assert_true(encode(&event, room).size <= bytes.size);
    }
    free(copy);
    return decoded;
}

static void a_cut_event_is_refused(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (unsigned round = 0; round < ROUNDS / 20; round++) {
        char detail[ROOM], room[ROOM];
        const struct event event = random_event(&seed, round % (EVENT_FLOW + 1), detail);
        for (struct str bytes = encode(&event, room); bytes.size-- > 0;)
            assert_false(decodes_within_bounds(bytes));
    }
}

static void damaged_bytes_are_safe(void **state)
{
    (void)state;
    uint64_t seed = 3;
    unsigned refused = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        char detail[ROOM], room[ROOM];
        const struct event event = random_event(&seed, round % (EVENT_FLOW + 1), detail);
        const struct str bytes = encode(&event, room);
        for (uint64_t flips = 1 + random_below(&seed, 4); flips; flips--) {
            const size_t at = random_below(&seed, bytes.size);
            room[at] = (char)random_below(&seed, 256);
        }
        refused += !decodes_within_bounds(bytes);
    }
    assert_in_range(refused, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_of_event_survives),
                                       cmocka_unit_test(a_cut_event_is_refused),
                                       cmocka_unit_test(damaged_bytes_are_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
