/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "isolate.h"

#include "process.h"
#include "support.h"
#include <locale.h>
#include <pthread.h>
#include <unistd.h>

/* Bounds every wait in a test, at many times what the slowest takes on a loaded machine. */
#define DEADLINE_US (G_GUINT64_CONSTANT (120) * G_USEC_PER_SEC)

typedef struct
{
  Needs needs;
  gboolean as_nobody;
  void (*func) (void);
} Test;

static GPtrArray *messages;
/* TSan cannot see a GMutex. */
static pthread_mutex_t messages_lock = PTHREAD_MUTEX_INITIALIZER;

static void
keep_message (const char *domain, GLogLevelFlags level, const char *text, gpointer unused)
{
  pthread_mutex_lock (&messages_lock);
  g_ptr_array_add (messages, g_strdup (text));
  pthread_mutex_unlock (&messages_lock);
}

guint
count_messages (const char *text)
{
  guint n = 0;

  pthread_mutex_lock (&messages_lock);
  for (guint i = 0; i < messages->len; i++)
    n += strstr (messages->pdata[i], text) != NULL;
  pthread_mutex_unlock (&messages_lock);
  return n;
}

static const char *
find_lack (const Test *test)
{
  if ((test->as_nobody || (test->needs & NEEDS_ROOT)) && geteuid () != 0)
    return "needs root";
  if ((test->needs & NEEDS_KERNEL_MODE) && !may_count (TRUE))
    return "this user may not count in kernel mode";
  if ((test->needs & NEEDS_PERF) && !may_count (FALSE))
    return "this user may not use perf";
  return NULL;
}

static void
run (gconstpointer data)
{
  const Test *test = data;
  const char *lack = find_lack (test);

  if (lack != NULL)
    g_test_skip (lack);
  else if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, DEADLINE_US, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
    }
  else
    {
      setlocale (LC_ALL, "C.UTF-8");
      messages = g_ptr_array_new_with_free_func (g_free);
      g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, keep_message, NULL);
      if (test->as_nobody)
        become_nobody ();
      warm_process ();
      test->func ();
    }
}

/* GLib would free only the data of the tests that it runs, and a subprocess runs one. */
static gconstpointer
keep (const Test *test)
{
  static GSList *kept;

  kept = g_slist_prepend (kept, g_memdup2 (test, sizeof *test));
  return kept->data;
}

void
add_test (const char *path, Needs needs, void (*func) (void))
{
  Test test = { needs, FALSE, func };

  g_test_add_data_func (path, keep (&test), run);
  if ((needs & ALSO_UNPRIVILEGED) && geteuid () == 0)
    {
      g_autofree char *second = g_strconcat (path, "-unprivileged", NULL);

      test.as_nobody = TRUE;
      g_test_add_data_func (second, keep (&test), run);
    }
}
