/* The fixed bounds of a request. Quotas that an administrator can change are in the
 * configuration. */
#pragma once

enum {
    PB_MAX_REQUEST_BYTES = 1024 * 1024,
    PB_MAX_NODE_DEPTH = 32,
    PB_MAX_NODES = 1024,
    /* The kernel's bound on one argument or variable, less its NUL. */
    PB_MAX_ARGUMENT_BYTES = 128 * 1024 - 1,
    PB_MAX_PATH_BYTES = 4095,
    PB_MAX_EXPANDED_BYTES = 8 * 1024 * 1024,
    PB_MAX_CLAIM_CHARACTERS = 500,
    PB_MAX_ID_CHARACTERS = 256,
    PB_DEFAULT_TIMEOUT_SECONDS = 3600,
    PB_MAX_TIMEOUT_SECONDS = 30 * 24 * 3600,

    PB_DEFAULT_GRANT_SECONDS = 600,
    PB_MAX_GRANT_SECONDS = 8 * 3600,
    PB_MAX_GRANT_USERS = 8,

    PB_MAX_KEPT_PATHS = 64,
    PB_MAX_CONFIRM_SECONDS = 24 * 3600,

    PB_MAX_NAME_BYTES = 64,
    PB_MAX_EXPRESSION_DEPTH = 24,
    PB_MAX_VALUE_BYTES = 1024 * 1024,
    PB_MAX_JOB_VALUE_BYTES = 8 * 1024 * 1024,
    PB_WORD_OVERHEAD_BYTES = 16,              /* what each string counts besides its text */
    PB_MAX_EVALUATION_WORK = 8 * 1024 * 1024, /* roughly, bytes made or compared for one node */
    PB_MAX_ROUNDS = 10000,
    PB_MAX_JOB_ROUNDS = 100000,
    PB_MAX_QUESTIONS = 100,
    PB_MAX_FILLINGS = 1024, /* that share a question */
    PB_MAX_FILLING_BYTES = 2 * 1024 * 1024,
    PB_MAX_HELD_FILLING_BYTES = 16 * 1024 * 1024, /* that steps which run at once keep */
};

#define PB_VALUE_TOO_LARGE "a value takes more than %d bytes; use a file or a pipe"

#define PB_DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
