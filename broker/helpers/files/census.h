/* A count of a whole workspace, hidden names included. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    uintmax_t bytes; /* the sizes of its files, each file once however many names it has */
    bool complete;   /* false if a folder could not be entered */
    void *linked;    /* private */
} PbCensus;

void pb_census_take(PbCensus *census, int root);

/* Whether every hard link of this file, which has several, was found in the workspace. */
bool pb_census_has_all_names(const PbCensus *census, const struct stat *st);

void pb_census_clear(PbCensus *census);
