/* Turns Ctrl-C and SIGTERM into a cancellation, so that planctl can end its job first. */
#pragma once

#include <gio/gio.h>

/* From now on these signals call pb_interrupt_raise(). Ctrl-C pressed again ends planctl. The
 * cancellable belongs to this module. */
GCancellable *pb_interrupt_catch(void);

/* Before pb_interrupt_catch(): SIGHUP and SIGQUIT count among the signals too. */
void pb_interrupt_widen(void);

/* The signals end planctl again. */
void pb_interrupt_release(void);

/* Cancels, as if for this signal. */
void pb_interrupt_raise(int number);

/* The first signal raised, or 0. */
int pb_interrupt_get_signal(void);

/* Ends planctl by this signal, without a core dump. */
G_NORETURN void pb_interrupt_die(int number);
