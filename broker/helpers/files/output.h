/* The end of an answer on standard output. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* Exits if any of it was lost, so that a part does not pass for the whole. */
static inline void pb_output_finish(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write");
}
