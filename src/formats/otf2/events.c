#include "formats/otf2/translation.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Times are held within some 70 years of the first tick, so that differences cannot overflow. */
#define FURTHEST_TIME (INT64_C(1) << 61)

int64_t nanoseconds(const struct translator *t, uint64_t tick)
{
    const struct definitions *definitions = t->definitions;
    __extension__ __int128 ns = tick;
    ns -= definitions->first_tick;
    if (definitions->resolution != SECOND)
        ns = ns * SECOND / definitions->resolution;
    return (int64_t)MAX(MIN(ns, FURTHEST_TIME), -FURTHEST_TIME);
}

int stamp_event(const struct translator *t, struct event *event, uint64_t tick, struct error *err)
{
    event->time = nanoseconds(t, tick);
    return event->name == STRTAB_NONE ? FAIL_MEMORY(err) : 0;
}

int emit_event(struct translator *t, struct event *event, uint64_t tick, struct error *err)
{
    return stamp_event(t, event, tick, err) < 0 ? error_code(err)
                                                : requests_write(&t->requests, event, err);
}

/*
 * The trace's name for a string, or for "KIND ID" if that is not defined. `recorded` is what the
 * definition says of a region, and NULL for a metric.
 */
static uint32_t name_of(struct translator *t, uint64_t string, uint64_t id,
                        const struct call_type *recorded)
{
    char fallback[48];
    const char *text = definitions_string(t->definitions, string);
    if (!text) {
        snprintf(fallback, sizeof fallback, "%s %" PRIu64, recorded ? "region" : "metric", id);
        t->unnamed++;
    }
    const struct str name = str_trim_end(str_of(text ? text : fallback));
    return recorded ? trace_call_name(t->trace, name, call_type_recorded(name, *recorded))
                    : trace_name(t->trace, name, 0);
}

uint32_t region_name(struct translator *t, uint64_t region)
{
    uint64_t *known = map_put(&t->names, region);
    if (known && !*known) {
        const uint64_t facts = defined(&t->definitions->regions, region);
        const struct call_type recorded = call_type_of_word(facts >> 32);
        *known = name_of(t, (uint32_t)facts, region, &recorded) + 1u;
    }
    return known ? (uint32_t)*known - 1 : STRTAB_NONE;
}

struct event link_event(struct translator *t, enum link_kind kind, uint64_t flow)
{
    const uint32_t name =
        t->stack.count ? t->stack.items[t->stack.count - 1] : trace_name(t->trace, STR(""), 0);
    return (struct event){.kind = EVENT_LINK, .link = kind, .name = name, .flow = flow};
}

/* "power (node1)" for the values of "power" that are about another place than their recorder. */
static uint32_t name_with_scope(struct translator *t, uint32_t name, uint64_t use)
{
    static const char *const kinds[SCOPE_KINDS] = {NULL, "location", "process", "node", "group"};
    const struct definitions *all = t->definitions;
    const uint64_t *scope = map_find(&all->scopes, use);
    const char *kind = scope ? kinds[(*scope >> 56) % SCOPE_KINDS] : NULL;
    if (!kind || name == STRTAB_NONE)
        return name;
    const uint64_t id = *scope << 8 >> 8;
    const char *node =
        *scope >> 56 == SCOPE_NODE ? definitions_string(all, defined(&all->nodes, id)) : NULL;
    struct buf text = {0};
    buf_str_add(&text, strtab_get(&t->trace->names, name));
    if (node)
        buf_printf(&text, " (%s)", node);
    else
        buf_printf(&text, " (%s %" PRIu64 ")", kind, id);
    name = text.failed ? STRTAB_NONE : trace_name(t->trace, buf_str(&text), 0);
    buf_release(&text);
    return name;
}

/* `scale` is as in struct definitions, or NULL. */
static void set_value(struct event *event, uint64_t kind, uint64_t bits, const uint64_t *scale)
{
    event->value_type = kind == VALUE_KIND_REAL ? VALUE_REAL : VALUE_INTEGER;
    event->integer = (int64_t)bits;
    if (kind != VALUE_KIND_REAL && (scale || (kind == VALUE_KIND_UNSIGNED && bits > INT64_MAX))) {
        event->value_type = VALUE_REAL;
        event->real = kind == VALUE_KIND_UNSIGNED ? (double)bits : (double)(int64_t)bits;
    }
    if (!scale)
        return;
    double factor;
    memcpy(&factor, scale, sizeof factor);
    /* A thousandth has no exact form, but a thousand has. */
    event->real = factor < 1 ? event->real / round(1 / factor) : event->real * factor;
}

static int take_values(struct translator *t, const struct record *record, struct error *err)
{
    const struct definitions *all = t->definitions;
    const uint64_t *use = map_find(&all->counter_set_uses, record->words[1]);
    const struct id_list *set =
        definitions_list(all, &all->counter_sets, use ? *use : record->words[1]);
    for (size_t i = 0; 2 * i + 3 < record->count; i++) {
        const uint64_t counter = set && i < set->count ? all->ids.items[set->first + i] : NO_ID;
        const uint32_t name = name_of(t, defined(&all->counters, counter), i, NULL);
        struct event event = {.kind = EVENT_VALUE,
                              .name = name_with_scope(t, name, record->words[1])};
        set_value(&event, record->words[2 * i + 2], record->words[2 * i + 3],
                  map_find(&all->scales, counter));
        if (emit_event(t, &event, record->words[0], err) < 0)
            return error_code(err);
    }
    return 0;
}

static int take_mark(struct translator *t, const struct record *record, struct error *err)
{
    static const char *const names[MARK_KINDS] = {
        "PROGRAM_BEGIN",  "PROGRAM_END",     "THREAD_BEGIN",  "THREAD_END",
        "MEASUREMENT_ON", "MEASUREMENT_OFF", "UNKNOWN_RECORD"};
    const uint64_t kind = record->words[1] % MARK_KINDS;
    static const struct call_type types[MARK_KINDS] = {
        [MARK_MEASUREMENT_OFF] = {CALL_TRACING_OFF, PARADIGM_TRACER},
        [MARK_UNKNOWN] = {CALL_UNKNOWN_RECORD, PARADIGM_TRACER}};
    struct event event = {.kind = EVENT_MARK,
                          .name = trace_call_name(t->trace, str_of(names[kind]), types[kind])};
    return emit_event(t, &event, record->words[0], err);
}

static int take_flush(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t start = record->words[0], end = record->words[1];
    const uint32_t name = trace_call_name(t->trace, STR("BUFFER_FLUSH"),
                                          (struct call_type){CALL_TRACER_PAUSE, PARADIGM_TRACER});
    struct event mark = {.kind = EVENT_MARK, .name = name};
    struct event pause = {.kind = EVENT_LINK,
                          .link = LINK_PAUSE,
                          .name = name,
                          .integer = nanoseconds(t, end) - nanoseconds(t, start)};
    if (emit_event(t, &mark, start, err) < 0)
        return error_code(err);
    return end > start && end != UINT64_MAX ? emit_event(t, &pause, start, err) : 0;
}

static int take_task(struct translator *t, const struct record *record, struct error *err)
{
    struct event link =
        link_event(t, record->kind == RECORD_TASK_CREATE ? LINK_TASK_CREATE : LINK_TASK_COMPLETE,
                   record->words[1]);
    return emit_event(t, &link, record->words[0], err);
}

static int take_post(struct translator *t, const struct record *record, struct error *err)
{
    return requests_post(&t->requests, record->words[1], nanoseconds(t, record->words[0]), err);
}

static int end_location(struct translator *t, struct error *err)
{
    t->trace->exact_channels &= !t->requests.lost_order;
    return end_stack(t, err) < 0 ? error_code(err) : requests_flush(&t->requests, err);
}

int translator_take(struct translator *t, const struct record *record, struct error *err)
{
    static int (*const takers[RECORD_KINDS])(struct translator *, const struct record *,
                                             struct error *) = {
        [RECORD_ENTER] = take_call,
        [RECORD_LEAVE] = take_call,
        [RECORD_ENTER_CONTEXT] = take_call,
        [RECORD_LEAVE_CONTEXT] = take_call,
        [RECORD_SAMPLE] = take_sample,
        [RECORD_TASK_CREATE] = take_task,
        [RECORD_TASK_SWITCH] = take_task_switch,
        [RECORD_TASK_COMPLETE] = take_task,
        [RECORD_SEND] = take_message,
        [RECORD_RECV] = take_message,
        [RECORD_RECV_POSTED] = take_post,
        [RECORD_SEND_DONE] = take_send_done,
        [RECORD_COLLECTIVE_END] = take_collective,
        [RECORD_WINDOW_COLLECTIVE_END] = take_collective,
        [RECORD_JOIN] = take_join,
        [RECORD_JOIN_DONE] = take_join_done,
        [RECORD_PARTNERS] = take_partners,
        [RECORD_FLUSH] = take_flush,
        [RECORD_VALUES] = take_values,
        [RECORD_MARK] = take_mark};
    if (record->kind == RECORD_DONE || record->kind == RECORD_FAILED)
        return end_location(t, err);
    if (record->kind == RECORD_CANCELLED)
        requests_cancel(&t->requests, record->words[1]);
    return takers[record->kind] ? takers[record->kind](t, record, err) : 0;
}

void translator_begin(struct translator *t, const struct location *location,
                      struct spool_writer *writer)
{
    translator_release(t);
    *t = (struct translator){t->definitions, t->trace, .location = location,
                             .requests.writer = writer};
}

void translator_end(struct translator *t)
{
    if (t->unnamed)
        problems_add(&t->trace->problems, SEVERITY_ERROR, t->location->events->file.path, NOWHERE,
                     "some regions or metrics are not defined, and go by their numbers");
    if (t->unaddressed)
        problems_add(&t->trace->problems, SEVERITY_ERROR, t->location->events->file.path, NOWHERE,
                     "messages whose communicator or peer is not defined are left out: %" PRIu64,
                     t->unaddressed);
}

void translator_release(struct translator *t)
{
    struct map *const maps[] = {&t->names, &t->channels, &t->communicators, &t->memberships,
                                &t->suspended};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_release(maps[i]);
    requests_release(&t->requests);
    free(t->stack.items);
}
