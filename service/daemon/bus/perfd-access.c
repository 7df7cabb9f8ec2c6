/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-access.h"

#include "perfq-bus.h"

#define POLKIT_NAME "org.freedesktop.PolicyKit1"
#define POLKIT_PATH "/org/freedesktop/PolicyKit1/Authority"
#define POLKIT_ALLOW_USER_INTERACTION 1

typedef struct
{
  GDBusMethodInvocation *invocation; /* (owned) */
  const char *action;
  guint64 owner;
  PerfdCallerFunc func;
  gpointer user_data;
  PerfdCaller caller;
} Check;

static guint32 own_uid;

void
perfd_access_set_own_uid (guint32 uid)
{
  own_uid = uid;
}

gboolean
perfd_access_trusts (guint32 uid)
{
  return uid == 0 || uid == own_uid;
}

static GError *
explain_refusal (const Check *check, gboolean is_challenge, GError *failure)
{
  g_autofree char *why = NULL;

  if (failure != NULL)
    {
      g_dbus_error_strip_remote_error (failure);
      why = g_strconcat ("polkit could not be asked: ", failure->message, NULL);
    }
  else
    why = g_strdup (is_challenge ? "it has not authenticated" : "polkit refuses it");

  return g_error_new (PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_NOT_AUTHORIZED,
                      "User %u needs the polkit action %s for this, and %s. Run it as root, or "
                      "grant the action with a polkit rule",
                      check->caller.uid, check->action, why);
}

static void
on_verdict (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autofree Check *check = user_data;
  g_autoptr (GError) failure = NULL;
  g_autoptr (GError) doubt = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, &failure);
  gboolean authorized = FALSE, is_challenge = FALSE;

  if (reply != NULL)
    g_variant_get (reply, "((bba{ss}))", &authorized, &is_challenge, NULL);
  if (!authorized)
    check->caller.doubt = doubt = explain_refusal (check, is_challenge, failure);
  check->func (check->invocation, &check->caller, check->user_data);
}

/* On the call's own connection: a bus name means nothing on another bus. */
static void
ask_polkit (Check *check)
{
  GDBusMessage *call = g_dbus_method_invocation_get_message (check->invocation);
  gboolean interactive =
      (g_dbus_message_get_flags (call) & G_DBUS_MESSAGE_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION) != 0;
  GVariant *parameters = g_variant_new_parsed (
      "(('system-bus-name', {'name': <%s>}), %s, @a{ss} {}, %u, '')", check->caller.peer,
      check->action, interactive ? POLKIT_ALLOW_USER_INTERACTION : 0);

  g_dbus_connection_call (g_dbus_method_invocation_get_connection (check->invocation), POLKIT_NAME,
                          POLKIT_PATH, POLKIT_NAME ".Authority", "CheckAuthorization", parameters,
                          G_VARIANT_TYPE ("((bba{ss}))"), G_DBUS_CALL_FLAGS_NONE,
                          interactive ? G_MAXINT : -1, NULL, on_verdict, check);
}

static void
on_credentials (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_autofree Check *check = user_data;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (connection), result, NULL);
  g_autoptr (GVariant) credentials = reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
  PerfdCaller *caller = &check->caller;

  if (credentials == NULL || !g_variant_lookup (credentials, "UnixUserID", "u", &caller->uid))
    {
      g_dbus_method_invocation_return_error_literal (check->invocation, PERFQ_BUS_ERROR,
                                                     PERFQ_BUS_ERROR_NOT_AUTHORIZED,
                                                     "The bus cannot tell which user is calling");
      return;
    }

  g_variant_lookup (credentials, "ProcessID", "u", &caller->pid);
  if (check->action == NULL || perfd_access_trusts (caller->uid) || caller->uid == check->owner)
    check->func (check->invocation, caller, check->user_data);
  else
    ask_polkit (g_steal_pointer (&check));
}

void
perfd_access_check (GDBusMethodInvocation *invocation,
                    const char *action,
                    guint64 owner,
                    PerfdCallerFunc func,
                    gpointer user_data)
{
  const char *peer = g_dbus_method_invocation_get_sender (invocation);
  Check *check = g_new (Check, 1);

  *check = (Check){ invocation, action, owner, func, user_data, { .peer = peer } };
  g_dbus_connection_call (g_dbus_method_invocation_get_connection (invocation), PERFQ_DRIVER_NAME,
                          PERFQ_DRIVER_PATH, PERFQ_DRIVER_NAME, "GetConnectionCredentials",
                          g_variant_new ("(s)", peer), G_VARIANT_TYPE ("(a{sv})"),
                          G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL, on_credentials, check);
}

gboolean
perfd_access_refuse (GDBusMethodInvocation *invocation, const PerfdCaller *caller)
{
  if (caller->doubt != NULL)
    g_dbus_method_invocation_return_gerror (invocation, caller->doubt);
  return caller->doubt != NULL;
}
