/* What is on the screen, as the accessibility bus of alice's session tells a screen reader. */
#pragma once

#include "harness.h"

/* The numbers are AT-SPI's. */
typedef enum {
    ROLE_FRAME = 23,
    ROLE_LABEL = 29,
    ROLE_ITEM = 32,
    ROLE_TAB = 37,
    ROLE_PASSWORD = 40,
    ROLE_BUTTON = 43,
    ROLE_SPIN_BUTTON = 52,
    ROLE_TEXT = 61,
    ROLE_TOGGLE = 62,
    ROLE_ENTRY = 79,
    ROLE_HEADING = 83,
} Role;

typedef struct {
    char *name;
    char *text; /* what one of ROLE_TEXT holds; otherwise NULL */
    char *owner;
    char *path;
    Role role;
    gboolean focused;
    gboolean sensitive;
    int x; /* on the screen, which GTK 4 does not tell */
    int y;
    int width;
    int height;
} Widget;

GDBusConnection *widgets_connect(const char *session_bus);

/* Every Widget that is showing now. */
GPtrArray *widgets_list(GDBusConnection *bus);

/* The first widget of that role whose name holds `part`, or NULL. */
const Widget *widgets_find(GPtrArray *widgets, Role role, const char *part);

/* Does what a screen reader does for a click. A widget that is off ignores it. */
void widgets_press(GDBusConnection *bus, const Widget *widget);

/* Its top left corner, from that of its window. */
void widgets_locate(GDBusConnection *bus, const Widget *widget, int *x, int *y);
