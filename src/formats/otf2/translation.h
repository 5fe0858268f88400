/* What the parts of a translator (events.h) share. A record's first word is its time. */
#ifndef RANKFS_FORMATS_OTF2_TRANSLATION_H
#define RANKFS_FORMATS_OTF2_TRANSLATION_H

#include "formats/otf2/events.h"

/* events.c: */
int64_t nanoseconds(const struct translator *t, uint64_t tick);
/* Sets the event's time. Fails if its name is STRTAB_NONE, for want of memory. */
int stamp_event(const struct translator *t, struct event *event, uint64_t tick, struct error *err);
int emit_event(struct translator *t, struct event *event, uint64_t tick, struct error *err);
uint32_t region_name(struct translator *t, uint64_t region);
/* A link of the innermost open call, whose name it has. */
struct event link_event(struct translator *t, enum link_kind kind, uint64_t flow);

/* stack.c: */
int take_call(struct translator *t, const struct record *record, struct error *err);
int take_sample(struct translator *t, const struct record *record, struct error *err);
int take_task_switch(struct translator *t, const struct record *record, struct error *err);
int end_stack(struct translator *t, struct error *err);

/* communication.c: */
int take_message(struct translator *t, const struct record *record, struct error *err);
int take_send_done(struct translator *t, const struct record *record, struct error *err);
int take_collective(struct translator *t, const struct record *record, struct error *err);
int take_join(struct translator *t, const struct record *record, struct error *err);
int take_join_done(struct translator *t, const struct record *record, struct error *err);
int take_partners(struct translator *t, const struct record *record, struct error *err);

#endif
