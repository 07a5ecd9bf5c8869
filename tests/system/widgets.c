#include "widgets.h"

#define ACCESSIBLE "org.a11y.atspi.Accessible"

enum {
    STATE_FOCUSED = 1 << 12,
    STATE_SENSITIVE = 1 << 24,
    STATE_SHOWING = 1 << 25,
    WINDOW_DEPTH = 2, /* below the desktop and the programs, which do not count as showing */
};

typedef struct {
    GDBusConnection *bus;
    const char *owner;
    const char *path;
} Object;

GDBusConnection *widgets_connect(const char *session_bus)
{
    g_autofree char *address = pbt_shell_output(
        "alice",
        "busctl --address=%s --json=short call org.a11y.Bus /org/a11y/bus org.a11y.Bus GetAddress |"
        "    jq -r .data[0]",
        session_bus);
    g_autoptr(GError) error = NULL;
    GDBusConnection *bus =
        g_dbus_connection_new_for_address_sync(address,
                                               G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                   G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                               NULL, NULL, &error);

    g_assert_no_error(error);
    return bus;
}

/* The one value of the reply, or NULL for a widget that has just gone. */
static GVariant *ask(const Object *object, const char *interface, const char *method,
                     GVariant *parameters)
{
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_sync(object->bus, object->owner, object->path, interface, method,
                                    parameters, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);

    return reply ? g_variant_get_child_value(reply, 0) : NULL;
}

static void add_widget(GPtrArray *widgets, const Object *object, guint32 state)
{
    g_autoptr(GVariant) role = ask(object, ACCESSIBLE, "GetRole", NULL);
    g_autoptr(GVariant) boxed = ask(object, "org.freedesktop.DBus.Properties", "Get",
                                    g_variant_new("(ss)", ACCESSIBLE, "Name"));
    g_autoptr(GVariant) place =
        ask(object, "org.a11y.atspi.Component", "GetExtents", g_variant_new("(u)", 0));

    if (!role || !boxed || !place)
        return;

    g_autoptr(GVariant) name = g_variant_get_variant(boxed);
    Widget *widget = g_new0(Widget, 1);

    widget->role = g_variant_get_uint32(role);
    widget->name = g_variant_dup_string(name, NULL);
    widget->owner = g_strdup(object->owner);
    widget->path = g_strdup(object->path);
    widget->sensitive = (state & STATE_SENSITIVE) != 0;
    widget->focused = (state & STATE_FOCUSED) != 0;
    g_variant_get(place, "(iiii)", &widget->x, &widget->y, &widget->width, &widget->height);
    g_ptr_array_add(widgets, widget);

    g_autoptr(GVariant) text =
        widget->role == ROLE_TEXT
            ? ask(object, "org.a11y.atspi.Text", "GetText", g_variant_new("(ii)", 0, -1))
            : NULL;
    widget->text = text ? g_variant_dup_string(text, NULL) : NULL;
}

static void walk(GPtrArray *widgets, const Object *object, guint depth)
{
    g_autoptr(GVariant) states = ask(object, ACCESSIBLE, "GetState", NULL);
    g_autoptr(GVariant) children = NULL;
    guint32 state = 0;

    if (states)
        g_variant_get_child(states, 0, "u", &state);
    if (depth >= WINDOW_DEPTH) {
        if (!(state & STATE_SHOWING))
            return;
        add_widget(widgets, object, state);
    }
    children = ask(object, ACCESSIBLE, "GetChildren", NULL);
    for (gsize i = 0; children && i < g_variant_n_children(children); i++) {
        Object child = {object->bus};

        g_variant_get_child(children, i, "(&s&o)", &child.owner, &child.path);
        walk(widgets, &child, depth + 1);
    }
}

static void free_widget(gpointer data)
{
    Widget *widget = data;

    g_free(widget->name);
    g_free(widget->text);
    g_free(widget->owner);
    g_free(widget->path);
    g_free(widget);
}

GPtrArray *widgets_list(GDBusConnection *bus)
{
    const Object desktop = {bus, "org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"};
    GPtrArray *widgets = g_ptr_array_new_with_free_func(free_widget);

    walk(widgets, &desktop, 0);
    return widgets;
}

const Widget *widgets_find(GPtrArray *widgets, Role role, const char *part)
{
    for (guint i = 0; i < widgets->len; i++) {
        const Widget *widget = widgets->pdata[i];

        if (widget->role == role && strstr(widget->name, part))
            return widget;
    }
    return NULL;
}

void widgets_press(GDBusConnection *bus, const Widget *widget)
{
    g_autoptr(GVariant) done = ask(&(Object){bus, widget->owner, widget->path},
                                   "org.a11y.atspi.Action", "DoAction", g_variant_new("(i)", 0));

    g_assert_nonnull(done);
}

void widgets_locate(GDBusConnection *bus, const Widget *widget, int *x, int *y)
{
    g_autoptr(GVariant) place =
        ask(&(Object){bus, widget->owner, widget->path}, "org.a11y.atspi.Component", "GetExtents",
            g_variant_new("(u)", 1));

    g_assert_nonnull(place);
    g_variant_get(place, "(iiii)", x, y, NULL, NULL);
}
