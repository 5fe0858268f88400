#include "formats/chrome/derive/device.h"

#include <stdlib.h>

void device_add(struct device *device, struct kernel kernel)
{
    device->paths->failed |= !ARRAY_PUSH(&device->kernels, kernel);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->correlation, b->correlation);
}

void device_start(struct device *device)
{
    array_sort(device->kernels.items, device->kernels.count, sizeof(struct kernel),
               compare_kernels);
}

void device_launch(struct device *device, uint64_t correlation, struct origin origin)
{
    uint64_t *slot = map_put(&device->launches, correlation);
    if (slot)
        *slot = (uint64_t)origin.step << 32 | origin.path;
    device->paths->failed |= !slot;
}

static struct origin origin_of(const struct device *device, uint64_t correlation,
                               struct origin otherwise)
{
    const uint64_t *slot = map_find(&device->launches, correlation);
    return slot ? (struct origin){(uint32_t)*slot, (uint32_t)(*slot >> 32)} : otherwise;
}

/* Steps follow each other, so the last kernels of one count towards the next once that has begun.
 */
static void extend_step(struct device *device, uint32_t step, int64_t from, int64_t to)
{
    struct step *steps = device->rank->steps.items;
    if (step == NO_STEP)
        return;
    for (; device->steps_begun <= step; device->steps_begun++)
        steps[device->steps_begun].start = steps[device->steps_begun].end = from;
    steps[device->steps_begun - 1].end = MAX(from, to);
}

static void spend(struct device *device, struct origin origin, int64_t until)
{
    const int64_t now = device->writer->now;
    extend_step(device, origin.step, now, until);
    writer_move(device->writer, now, origin.path);
    writer_move(device->writer, until, origin.path);
}

void device_advance(struct device *device, int64_t until, struct origin host)
{
    struct writer *writer = device->writer;
    if (writer->now == INT64_MIN)
        writer_move(writer, until, EMPTY_PATH);
    while (writer->now < until) {
        const struct kernel *kernels = device->kernels.items;
        while (device->next < device->kernels.count && kernels[device->next].end <= writer->now)
            device->next++;
        const struct kernel *kernel =
            device->next < device->kernels.count ? &kernels[device->next] : NULL;
        struct origin origin = kernel ? origin_of(device, kernel->correlation, host) : host;
        int64_t idle_until = kernel ? kernel->start : INT64_MAX;
        struct wait_span wait;
        const bool waits = writer_find_wait(writer, idle_until, &wait);
        if (idle_until <= writer->now) {
            origin.path = paths_extend(device->paths, origin.path, kernel->function);
            spend(device, origin, kernel->end);
        } else if (waits && wait.from <= writer->now) {
            origin = origin_of(device, wait.last->correlation, host);
            extend_step(device, origin.step, wait.from, wait.to);
            writer_wait(writer, &wait, origin.path);
        } else {
            if (waits) {
                origin = origin_of(device, wait.last->correlation, host);
                idle_until = wait.from;
            }
            spend(device, origin, MIN(until, idle_until));
        }
    }
}

void device_finish(struct device *device)
{
    const struct job_rank *rank = device->rank;
    int64_t end = device->writer->now;
    for (size_t i = device->next; i < device->kernels.count; i++)
        end = MAX(end, device->kernels.items[i].end);
    for (size_t i = 0; i < rank->operations.count; i++)
        end = MAX(end, rank->operations.items[i].end);
    if (device->writer->now == INT64_MIN && device->kernels.count)
        writer_move(device->writer, device->kernels.items[0].start, EMPTY_PATH);
    device_advance(device, end, (struct origin){EMPTY_PATH, NO_STEP});
    /* The GPU was still busy with earlier steps while the host made these, which launched nothing.
     */
    if (rank->steps.count && device->steps_begun < rank->steps.count)
        extend_step(device, (uint32_t)rank->steps.count - 1, device->writer->now,
                    device->writer->now);
}

void device_release(struct device *device)
{
    free(device->kernels.items);
    map_release(&device->launches);
}
