/* A directory of a test's own, and whole files in it. Each function fails the test on an error. */
#pragma once

#include <glib.h>

typedef char PbtScratch;

PbtScratch *pbt_scratch_new(void);
/* Removes the directory with all that it holds. */
void pbt_scratch_free(PbtScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbtScratch, pbt_scratch_free)

/* Makes the directories that `name` needs. A `length` of -1 is a string's. */
void pbt_scratch_write(const char *directory, const char *name, const char *bytes, gssize length);
gboolean pbt_scratch_has(const char *directory, const char *name);
