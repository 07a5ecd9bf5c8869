/* For each refusal of the shell compiler, a script that meets it. The programs are a, b, c and d.
 */
#pragma once

#include "agent-client/shell/syntax/refusals.h"

typedef struct {
    const char *refused;
    const char *advised; /* the same wish, written as the advice says */
} PbtAdvice;

extern const PbtAdvice PBT_ADVICE[PB_REFUSAL_COUNT];
