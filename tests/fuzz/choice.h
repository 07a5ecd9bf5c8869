/* For a target with several parsers: an input's first line names the one that gets the rest. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *name;
    /* `bytes` has a NUL after it, and may be overwritten. */
    void (*check)(char *bytes, gsize length);
} PbtChoice;

/* `choices` ends with one that has no name. Returns what libFuzzer is to be told. */
int pbt_choice_run(const PbtChoice *choices, const uint8_t *data, size_t size);

/* Ends `text` at its first form feed, and returns what came after that, which may be empty. */
char *pbt_choice_divide(char *text);
