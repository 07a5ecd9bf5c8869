/* The one error domain. A code says why a call failed, or why the broker ended a job, and one table
 * says what follows from it. Programs go by the code; the message is for people. */
#pragma once

#include "base/states.h"

typedef enum {
    PB_ERROR_NONE,

    /* Of a call */
    PB_ERROR_INVALID_REQUEST,
    PB_ERROR_LIMIT_EXCEEDED,
    PB_ERROR_BUSY, /* of a job too */
    PB_ERROR_ID_CONFLICT,
    PB_ERROR_NOT_FOUND,
    PB_ERROR_ACCESS_DENIED,
    PB_ERROR_FAILED,
    PB_ERROR_RESTARTING,
    PB_ERROR_UNREACHABLE,

    /* Of a job */
    PB_ERROR_POLICY_DENIED,
    PB_ERROR_ACCOUNT_DENIED,
    PB_ERROR_APPROVAL_REQUIRED,
    PB_ERROR_APPROVAL_REFUSED,
    PB_ERROR_APPROVAL_TIMEOUT,
    PB_ERROR_POLKIT_UNAVAILABLE,
    PB_ERROR_ESCALATOR_FAILED,
    PB_ERROR_LIMITS_FAILED,
    PB_ERROR_AUDIT_FAILED,
    PB_ERROR_STORE_FAILED,
    PB_ERROR_CANCELLED,
    PB_ERROR_REQUESTER_LEFT,
    PB_ERROR_TIMED_OUT,
    PB_ERROR_INTERRUPTED,
    PB_ERROR_VALUE_FAILED,
    PB_ERROR_LATER_REFUSED,
    PB_ERROR_COPY_FAILED,
    PB_ERROR_UNCONFIRMED,

    PB_ERROR_COUNT,
} PbError;

/* Exit statuses, as a shell and timeout(1) give them. */
enum {
    PB_STATUS_TIMED_OUT = 124,
    PB_STATUS_REFUSED = 125, /* also when the broker fails, and for a wrong command line */
    PB_STATUS_CANNOT_START = 126,
    PB_STATUS_NOT_FOUND = 127,
    PB_STATUS_SIGNAL = 128,
};

/* Whether sending the same again can help. */
typedef enum {
    PB_RETRY_NO, /* not until somebody changes the request or the machine, or looks at what ran */
    PB_RETRY_LATER,
    PB_RETRY_AT_ONCE, /* nothing was done, and a client may repeat the call by itself */
} PbRetry;

typedef struct {
    const char *bus_name; /* after PB_BUS_ERRORS; the first code with a name is what it means */
    PbRetry retry;
    int status;
    const char *name; /* in a job's result and records; NULL for a code that ends no job */
    PbJobState state; /* of the job that it ends */
} PbErrorInfo;

/* Why the broker cannot go on with a job. */
typedef struct {
    PbError code;
    const char *message;
} PbFault;

#define PB_ERROR (pb_error_quark())
GQuark pb_error_quark(void);

const PbErrorInfo *pb_error_get_info(PbError code);

/* PB_ERROR_NONE for NULL, and PB_ERROR_FAILED for an error of another domain. */
PbError pb_error_get_code(const GError *error);

/* The code in a job's result. One that this release does not know is PB_ERROR_FAILED. */
PbError pb_error_from_name(const char *name);

/* The whole D-Bus name. GDBus's own errors keep theirs. */
char *pb_error_to_bus_name(const GError *error);

/* PB_ERROR_NONE for a D-Bus name that is not planbroker's. */
PbError pb_error_from_bus_name(const char *name);

/* These set `error` and return FALSE. The second says "cannot <what>: ...", from errno. */
gboolean pb_fail(GError **error, PbError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean pb_fail_errno(GError **error, const char *what);
