#include "agent-client/terminal/interrupt.h"

#include "base/error.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

/* timeout(1) signals its child and then its group: that is one interruption, not two. */
enum {
    ECHO_MICROSECONDS = 200000
};

static const struct {
    int number;
    gboolean wide;
} SIGNALS[] = {{SIGINT}, {SIGTERM}, {SIGHUP, TRUE}, {SIGQUIT, TRUE}};

static gboolean widened;
static GCancellable *cancellable;
static sem_t raised;
static int first_signal;
static gint64 first_time;

void pb_interrupt_raise(int number)
{
    if (g_atomic_int_compare_and_exchange(&first_signal, 0, number)) {
        first_time = g_get_monotonic_time();
        sem_post(&raised);
    }
}

static void on_signal(int number)
{
    const int saved = errno;

    if (number == SIGINT && first_time && g_get_monotonic_time() - first_time > ECHO_MICROSECONDS)
        _exit(PB_STATUS_SIGNAL + SIGINT);
    pb_interrupt_raise(number);
    errno = saved;
}

/* A handler may not touch a GCancellable, and the main thread is inside a blocking call. */
static gpointer cancel_when_raised(gpointer unused)
{
    while (sem_wait(&raised) < 0)
        continue;
    g_cancellable_cancel(cancellable);
    return NULL;
}

/* A signal that the parent ignores, as a shell does for a command with "&", stays ignored. */
static void set_handlers(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction present;

        if ((widened || !SIGNALS[i].wide) && sigaction(SIGNALS[i].number, NULL, &present) == 0 &&
            present.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i].number, &action, NULL);
    }
}

void pb_interrupt_widen(void)
{
    widened = TRUE;
}

GCancellable *pb_interrupt_catch(void)
{
    if (!cancellable) {
        cancellable = g_cancellable_new();
        sem_init(&raised, 0, 0);
        g_thread_unref(g_thread_new("interrupt", cancel_when_raised, NULL));
    }
    set_handlers(on_signal);
    return cancellable;
}

void pb_interrupt_release(void)
{
    set_handlers(SIG_DFL);
}

int pb_interrupt_get_signal(void)
{
    return g_atomic_int_get(&first_signal);
}

void pb_interrupt_die(int number)
{
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _exit(PB_STATUS_SIGNAL + number);
}
