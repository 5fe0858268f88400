/* Both have libotf2 answer with a record for each that it reads. False if they cannot. */
#ifndef RANKFS_FORMATS_OTF2_CHILD_CALLBACKS_H
#define RANKFS_FORMATS_OTF2_CHILD_CALLBACKS_H

#include <otf2/otf2.h>
#include <stdbool.h>

bool listen_for_definitions(OTF2_Reader *reader, OTF2_GlobalDefReader *definitions);
bool listen_for_events(OTF2_Reader *reader, OTF2_EvtReader *events);

#endif
