/* The hits of a server whose capture begins with a census. The replay holds what the server held,
 * so up to the present size it needs no correction. */
#ifndef LRUBLOOM_CACHE_CENSUS_H
#define LRUBLOOM_CACHE_CENSUS_H

#include "cache/setup.h"

/* Gives a replay's totals their range, and above the present size the hits on keys that the server
 * had already evicted. This frees all of the job's memory. */
bool census_totals(Job *job, const Setup *setup, const Trace *trace, Totals *totals);

#endif
