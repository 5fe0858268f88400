/* TAU's traces and profiles. */
#include "formats/format.h"

#include "formats/tau/find.h"
#include "formats/tau/profile/profile.h"
#include "formats/tau/trace/events.h"
#include "formats/tau/workers.h"

const struct format tau_format = {
    .name = "tau",
    .title = "TAU",
    .looks_for = "tautrace.N.C.T.trc, tau.trc, profile.N.C.T, MULTI__*/, tauprofile.xml",
    .find = tau_find,
    .trace = tau_trace_get,
    .profile = tau_profile_get,
    .records_waits = true,
    .workers = tau_workers_table,
};
