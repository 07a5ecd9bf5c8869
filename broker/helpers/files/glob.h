/* The work of a glob step, which has its identity's rights. It trusts no pattern and no name. */
#pragma once

/* Reads patterns, and writes each one's matches and then an empty one. Each ends with a NUL. */
int pb_glob_answer(char **arguments);
