/* The protocol between the daemon and its root helpers, over a SOCK_SEQPACKET socket.
 *
 * A message has a fixed size and carries descriptors in named slots; text travels in a file in
 * one of them. A receiver refuses any other size, version or number of descriptors.
 *
 * An upgrade replaces the helpers under a running daemon, so they have to go on understanding
 * every version that was released. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PB_WIRE_VERSION = 1,
    PB_WIRE_GRACE_MILLISECONDS = 10000, /* from SIGTERM to SIGKILL */
};

/* How a helper exits when one of sudo's settings is in its way. */
enum {
    PB_WIRE_EXIT_NO_SOCKET = 90,
    PB_WIRE_EXIT_WATCHED,
    PB_WIRE_EXIT_NO_EXEC,
};

typedef enum {
    /* From the daemon */
    PB_WIRE_FORK = 1, /* serve PB_SLOT_CHANNEL in a process of its own */
    PB_WIRE_START,
    PB_WIRE_OPEN,
    PB_WIRE_GO,   /* lets a held step start */
    PB_WIRE_STOP, /* value: SIGINT, SIGHUP or SIGQUIT to send instead of SIGTERM, or 0 */
    /* From a helper */
    PB_WIRE_HELD,    /* value: the step's pid. detail: its supervisor's */
    PB_WIRE_STARTED, /* the program runs */
    PB_WIRE_FAILED,  /* value: errno. detail: a PbWireStage. Nothing ran */
    PB_WIRE_ENDED,   /* value: the wait status. detail: how many leftovers were ended */
    PB_WIRE_OPENED,  /* with PB_SLOT_CHANNEL */
    PB_WIRE_VERDICT, /* value: what pam_acct_mgmt() said. A refusal has PB_SLOT_REPORT */
    /* About a step with PB_SLOT_TERMINAL */
    PB_WIRE_SUSPENDED, /* from a helper: it has stopped, as by Ctrl-Z */
    PB_WIRE_RESUME,    /* from the daemon */
} PbWireType;

typedef enum {
    PB_STAGE_SETUP,
    PB_STAGE_IDENTITY,
    PB_STAGE_DIRECTORY,
    PB_STAGE_PROGRAM,
    PB_STAGE_CHANGEABLE,
    PB_STAGE_OPEN,
    PB_STAGE_LOG,
} PbWireStage;

enum {
    PB_WIRE_GUARD_PATHS = 1 << 0,   /* the directory or file: follow no planted link */
    PB_WIRE_GUARD_PROGRAM = 1 << 1, /* refuse a changeable program */
    PB_WIRE_BACKGROUND = 1 << 2,    /* leave the leftovers */
    PB_WIRE_HOLD = 1 << 3,          /* wait for PB_WIRE_GO */
    PB_WIRE_ANONYMOUS = 1 << 4,     /* no HOME, USER, LOGNAME or SHELL */
    PB_WIRE_TIMED_OUT = 1 << 5,     /* on PB_WIRE_ENDED: the helper's deadline passed */
    PB_WIRE_UMASK = 1 << 6,         /* value: the umask; without this flag it is 022 */
    PB_WIRE_LOGIN = 1 << 7,         /* detail: the login uid */
    PB_WIRE_SESSION = 1 << 8,       /* open a PAM session */
    PB_WIRE_DIRECT = 1 << 9,   /* the directory was reached without a link; on PB_WIRE_OPENED too */
    PB_WIRE_FOREIGN = 1 << 10, /* another identity opened it, so this one must reach it by name */
    PB_WIRE_PARCEL = 1 << 11,  /* answer with the file in a parcel */
    PB_WIRE_OWN_INPUT = 1 << 12,  /* standard input is a pipe or text that the step may own */
    PB_WIRE_GUARD_LOGS = 1 << 13, /* the guarded paths are logs, of which none may be a link */
};

typedef enum {
    /* The first five become the step's descriptors of the same numbers. */
    PB_SLOT_STDIN,
    PB_SLOT_STDOUT,
    PB_SLOT_STDERR,
    PB_SLOT_REPORT,
    PB_SLOT_WORKSPACE,
    PB_SLOT_SPEC,
    /* The reading ends of the job's output, to drain once the daemon is gone. */
    PB_SLOT_DRAIN_STDOUT,
    PB_SLOT_DRAIN_STDERR,
    PB_SLOT_CHANNEL,
    PB_SLOT_DIRECTORY, /* the one that the spec names, held since the plan entered it */
    /* The step ends once this can be read. It is held open, unread, while the step runs. */
    PB_SLOT_LIFELINE,
    PB_SLOT_TERMINAL, /* a new one, which becomes the step's controlling terminal */
    PB_SLOT_COUNT,
} PbWireSlot;

typedef struct {
    uint32_t version;
    uint32_t type;
    uint32_t flags;
    uint32_t slots; /* one bit for each descriptor that comes along */
    int32_t value;
    int32_t detail;
    uint64_t uid;          /* what the daemon found for the account */
    uint64_t milliseconds; /* until the step's deadline */
} PbWireHeader;

typedef struct {
    PbWireHeader header;
    int fds[PB_SLOT_COUNT]; /* -1 for an empty slot */
} PbWireMessage;

/* What PB_SLOT_SPEC holds: strings that each end in NUL. The directory, the search path, the
 * variables, an empty string, and then the words, unless they are on the command line.
 *
 * Paths may come before the variables. One that starts with "." leads from the held directory to
 * the program or file. Those that start with "/" are guarded as the program is. */
typedef struct {
    const char *directory;
    const char *search_path;
    char **environment;
    char **words;
} PbWireSpec;

PbWireMessage pb_wire_message(PbWireType type, int32_t value, int32_t detail);

/* Never blocks and raises no SIGPIPE; the descriptors stay the caller's. */
bool pb_wire_send(int socket, const PbWireMessage *message);

/* Returns 1, 0 at the end, or -1 with errno; EPROTO is a malformed message. */
int pb_wire_receive(int socket, PbWireMessage *message);
void pb_wire_close(PbWireMessage *message);

/* A parcel is a socket in which a descriptor waits. Its holder keeps the file open without having
 * it among their own descriptors, every close(2) of which would wait for the file system.
 *
 * The first returns a parcel or -1. The second replaces a parcel by a copy of what it holds, and
 * leaves any other descriptor alone. */
int pb_wire_wrap(int fd);
bool pb_wire_unwrap(int *fd);

/* `spec` points into `bytes`, and into one array to free as spec->environment. */
bool pb_wire_parse_spec(char *bytes, size_t length, PbWireSpec *spec);
