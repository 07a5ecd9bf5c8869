/* Tries a sandbox with the helper that the broker uses, which needs no privilege. */
#pragma once

/* NULL if a program ran in one. Otherwise a sentence on why not, with `mend` set. */
char *pb_sandbox_find_fault(const char **mend);
